"""The `uavs` section: the fleet, and where it starts."""

import math
from typing import Annotated

from pydantic import Field, model_validator

from ag_comm_sim.settings import Settings, Tree
from ag_comm_sim.site.geodesy import Point

MAX_UAVS = 64


class Uavs(Settings):
    count: int = Field(2, ge=1, le=MAX_UAVS)
    altitude_m: float = Field(100.0, ge=1, le=1e5)
    speed_mps: float = Field(10.0, gt=0, le=1_000)
    climb_mps: float = Field(0.0, ge=0, le=1_000)  # up or down; 0 is level flight
    safe_distance_m: float = Field(5.0, ge=0, le=1e6)
    start_radius_m: float = Field(500.0, ge=0)
    start: tuple[Point, ...] | None = None  # in place of the circle
    # Above the ground, one for each start, in place of altitude_m.
    start_heights_m: tuple[Annotated[float, Field(ge=1, le=1e5)], ...] | None = None
    battery_wh: float | None = Field(None, gt=0)
    endurance_min: float | None = Field(None, gt=0, le=1e6)  # in hover; in place of battery_wh

    @property
    def has_battery(self) -> bool:
        return bool(self.battery_wh or self.endurance_min)

    @property
    def circle_xy(self) -> list[tuple[float, float]]:
        angles = (2 * math.pi * index / self.count for index in range(self.count))
        return [
            (self.start_radius_m * math.cos(a), self.start_radius_m * math.sin(a)) for a in angles
        ]

    @model_validator(mode="before")
    @classmethod
    def _one_for_each_start(cls, data: Tree) -> Tree:
        if isinstance(data, dict) and isinstance(data.get("start"), list | tuple):
            return data | {"count": data.get("count") or len(data["start"])}
        return data

    @model_validator(mode="after")
    def _one_battery(self) -> "Uavs":
        if self.battery_wh and self.endurance_min:
            raise ValueError("battery_wh and endurance_min both size the battery; leave one out")
        return self

    @model_validator(mode="after")
    def _starts_fit(self) -> "Uavs":
        if self.start is not None and len(self.start) != self.count:
            raise ValueError(
                f"count is {self.count} but {len(self.start)} start points are given; "
                "make them agree, or leave count out"
            )
        if self.start_heights_m is not None and len(self.start_heights_m) != self.count:
            raise ValueError(
                f"count is {self.count} but start_heights_m has {len(self.start_heights_m)} heights"
            )
        if self.start is None and self.count > 1:
            least = self.safe_distance_m / (2 * math.sin(math.pi / self.count))
            if self.start_radius_m < least:
                raise ValueError(
                    f"start_radius_m {self.start_radius_m:g} puts {self.count} UAVs within the "
                    f"safe distance of {self.safe_distance_m:g} m; use {math.ceil(least)} or more"
                )
        return self
