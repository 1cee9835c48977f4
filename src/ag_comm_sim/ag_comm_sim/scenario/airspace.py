"""The `airspace` section: where UAVs may fly."""

import math

from pydantic import Field, model_validator

from ag_comm_sim.settings import Settings
from ag_comm_sim.site.airspace import LOWEST_M, Limits
from ag_comm_sim.site.geodesy import Origin, Point, all_in_metres
from ag_comm_sim.site.zones import Circle, Polygon, Zone

MAX_ZONES = 1_000
ON_A_SITE = {"floor_m": 30.0, "ceiling_m": 120.0, "clearance_m": 15.0}

_USUAL_LEGAL_CEILING_M = 120.0


class NoFly(Settings):
    """A circle, a polygon, or a file of polygons. Loading a scenario turns a file into polygons."""

    centre: Point | None = None
    radius_m: float | None = Field(None, gt=0, le=1e6)
    polygon: tuple[Point, ...] | None = Field(None, min_length=3)
    file: str | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> "NoFly":
        shapes = [each for each in (self.centre, self.polygon, self.file) if each is not None]
        if len(shapes) != 1 or (self.centre is None) != (self.radius_m is None):
            raise ValueError("a zone is a centre with a radius_m, or a polygon, or a file")
        return self

    @property
    def points(self) -> tuple[Point, ...]:
        return self.polygon or ((self.centre,) if self.centre else ())

    def in_field(self, origin: Origin | None) -> Zone:
        if self.file:
            raise ValueError(f"{self.file} is read only by load_scenario")
        places = all_in_metres(self.points, origin)
        return Circle(places[0], self.radius_m) if self.radius_m else Polygon(tuple(places))


class AirspaceSettings(Settings):
    floor_m: float | None = Field(None, ge=LOWEST_M, le=1e5)  # above the ground beneath
    ceiling_m: float | None = Field(None, ge=1, le=1e5)  # likewise
    clearance_m: float | None = Field(None, ge=0, le=500)
    no_fly: tuple[NoFly, ...] = Field((), max_length=MAX_ZONES)

    @property
    def limits(self) -> Limits:
        clearance_m = self.clearance_m or 0.0
        floor_m = max(self.floor_m or LOWEST_M, clearance_m)  # the ground is an obstacle too
        return Limits(floor_m, self.ceiling_m or math.inf, clearance_m)

    @property
    def real_ceiling_m(self) -> float:
        """Real drones always have one."""
        return self.ceiling_m or _USUAL_LEGAL_CEILING_M

    @model_validator(mode="after")
    def _leaves_room(self) -> "AirspaceSettings":
        if self.limits.floor_m > self.limits.ceiling_m:
            raise ValueError(
                f"floor_m and clearance_m keep UAVs above {self.limits.floor_m:g} m, "
                f"but ceiling_m is {self.ceiling_m:g}"
            )
        return self
