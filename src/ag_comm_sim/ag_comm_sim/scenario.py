"""What is simulated: the field, the clock, the fleet, the users and the radio."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from ag_comm_sim.geodesy import Origin
from ag_comm_sim.settings import Settings, override, validate

MAX_UAVS = 64
MAX_USERS = 2_000
MAX_SLOTS = 1_000_000

Speed = Annotated[float, Field(ge=0, le=1_000)]
FleetSize = tuple[
    Annotated[int, Field(ge=1, le=MAX_UAVS)], Annotated[int, Field(ge=1, le=MAX_USERS)]
]


class Area(Settings):
    size_m: float = Field(2000.0, ge=1, le=1e6)


class Time(Settings):
    duration_s: float = Field(200.0, gt=0, le=1e9)
    slot_s: float = Field(0.2, ge=1e-3, le=3600)

    @property
    def slots(self) -> int:
        return round(self.duration_s / self.slot_s)

    @model_validator(mode="after")
    def _whole_slots(self) -> "Time":
        if not math.isclose(self.slots * self.slot_s, self.duration_s):
            nearest = max(self.slots, 1) * self.slot_s
            raise ValueError(
                f"duration_s {self.duration_s:g} is not a whole number of slots of "
                f"{self.slot_s:g} s; try {nearest:g}"
            )
        if self.slots > MAX_SLOTS:
            raise ValueError(f"{self.slots:,} slots is past the limit of {MAX_SLOTS:,}")
        return self


class Uavs(Settings):
    count: int = Field(2, ge=1, le=MAX_UAVS)
    altitude_m: float = Field(100.0, ge=1, le=1e5)
    speed_mps: float = Field(10.0, gt=0, le=1_000)
    safe_distance_m: float = Field(5.0, ge=0, le=1e6)
    start_radius_m: float = Field(500.0, ge=0)
    battery_wh: float | None = Field(None, gt=0)

    @property
    def start_xy(self) -> list[tuple[float, float]]:
        angles = (2 * math.pi * index / self.count for index in range(self.count))
        return [
            (self.start_radius_m * math.cos(a), self.start_radius_m * math.sin(a)) for a in angles
        ]

    @model_validator(mode="after")
    def _start_apart(self) -> "Uavs":
        if self.count > 1:
            least = self.safe_distance_m / (2 * math.sin(math.pi / self.count))
            if self.start_radius_m < least:
                raise ValueError(
                    f"start_radius_m {self.start_radius_m:g} puts {self.count} UAVs within the "
                    f"safe distance of {self.safe_distance_m:g} m; use {math.ceil(least)} or more"
                )
        return self


class Mobility(Settings):
    model: str = "random_walk"
    speed_mps: tuple[Speed, Speed] = (1.0, 5.0)
    memory_s: float = Field(20.0, gt=0)  # gauss_markov: how long speed and heading persist
    hotspots: int = Field(3, ge=1, le=100)
    # hotspots: users' distance from theirs, as a deviation.
    spread_m: float = Field(100.0, ge=0, le=1e6)
    drift_mps: Speed = 1.0  # hotspots: how fast each moves
    file: str | None = None  # tracks: a GPX or CSV file
    origin: Origin | None = None  # tracks in degrees: the field's centre
    start_s: float = Field(0.0, ge=0)  # tracks: how far into them the episode starts
    align: Literal["clock", "start"] = "clock"  # tracks: share one clock, or each begin at once
    options: dict[str, float] = Field(default_factory=dict)  # for a user's own model

    @field_validator("speed_mps", mode="before")
    @classmethod
    def _one_speed_for_all(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else (value, value)

    @model_validator(mode="after")
    def _consistent(self) -> "Mobility":
        if self.speed_mps[0] > self.speed_mps[1]:
            raise ValueError("speed_mps is [slowest, fastest]; swap the two")
        if (self.model == "tracks") != (self.file is not None):
            raise ValueError("the model 'tracks' and a file go together; give both or neither")
        return self


class Users(Settings):
    count: int = Field(10, ge=1, le=MAX_USERS)
    mobility: Mobility = Mobility()
    positions: tuple[tuple[float, float], ...] | None = None
    required_rate_bps: float | None = Field(None, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _placed_users_stand_still(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("positions"), list | tuple):
            given = {key: value for key, value in data.items() if value is not None}
            return data | {"count": len(data["positions"]), "mobility": {"model": "still"}} | given
        return data

    @model_validator(mode="after")
    def _one_position_each(self) -> "Users":
        if self.positions is not None and len(self.positions) != self.count:
            raise ValueError(
                f"count is {self.count} but {len(self.positions)} positions are given; "
                "make them agree, or leave count out"
            )
        return self


class Channel(Settings):
    model: str = "free_space"
    reference_gain_db: float = Field(-50.0, ge=-150, le=50)
    exponent: float = Field(2.0, ge=1, le=6)
    shadowing_db: float = Field(0.0, ge=0, le=30)
    shadowing_distance_m: float = Field(50.0, ge=0.1)
    options: dict[str, float] = Field(default_factory=dict)  # for a user's own model


class Radio(Settings):
    bandwidth_hz: float = Field(1e6, ge=1, le=1e11)
    tx_power_dbm: float = Field(10.0, ge=-50, le=100)
    noise_dbm_per_hz: float = Field(-170.0, ge=-220, le=-50)
    band: Literal["split", "by_load", "shared"] = "split"
    channel: Channel = Channel()


class Uplink(Settings):
    history: int = Field(4, ge=1, le=64)
    measurement_noise_db: float = Field(0.0, ge=0, le=30)


class Event(Settings):
    at_s: float = Field(ge=0)
    action: Literal["leave", "join"] = "leave"
    uavs: tuple[Annotated[int, Field(ge=0)], ...] = ()
    users: tuple[Annotated[int, Field(ge=0)], ...] = ()


_UPLINK_DEFAULTS: dict[str, Any] = {
    "time": {"slot_s": 2},
    "uavs": {"count": 1},
    "users": {"count": 5, "mobility": {"model": "still"}},
}


class Scenario(Settings):
    kind: Literal["downlink", "uplink"] = "downlink"
    area: Area = Area()
    time: Time = Time()
    uavs: Uavs = Uavs()
    users: Users = Users()
    radio: Radio = Radio()
    uplink: Uplink = Uplink()
    events: tuple[Event, ...] = ()
    # The shipped one to fly by default.
    policy: str = Field("pmaddpg", pattern=r"^[a-z][a-z0-9-]*$")

    @property
    def headline(self) -> str:
        """The figure that policies are ranked by."""
        return "sum_rate" if self.kind == "uplink" else "fair_mbit"

    @property
    def size(self) -> str:
        return f"{self.uavs.count}×{self.users.count}"

    @property
    def edge_m(self) -> float:
        """The field spans ±edge_m in x and y."""
        return self.area.size_m / 2

    @property
    def has_absences(self) -> bool:
        return bool(self.events or self.uavs.battery_wh)

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_its_kind(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and data.get("kind") == "uplink"):
            return data
        filled = {"policy": "dpg", **data}
        for name, defaults in _UPLINK_DEFAULTS.items():
            if isinstance(section := data.get(name) or {}, dict) and not section.get("positions"):
                filled[name] = defaults | section
        return filled

    @model_validator(mode="after")
    def _fits_together(self) -> "Scenario":
        if self.kind == "uplink" and (self.uavs.count != 1 or self.radio.band != "split"):
            raise ValueError(
                "an uplink has one UAV and a channel for each user; leave uavs.count and radio.band out"
            )
        if self.kind == "downlink" and self.uplink != Uplink():
            raise ValueError("the uplink section needs 'kind: uplink'")
        if self.kind == "downlink" and self.uavs.start_radius_m > self.edge_m:
            raise ValueError(
                f"uavs.start_radius_m {self.uavs.start_radius_m:g} is outside the field; "
                f"use {self.edge_m:g} or less, or raise area.size_m"
            )
        for index, (x, y) in enumerate(self.users.positions or ()):
            if max(abs(x), abs(y)) > self.edge_m:
                raise ValueError(
                    f"users.positions.{index} [{x:g}, {y:g}] is outside the field, which spans "
                    f"±{self.edge_m:g} m from its centre"
                )
        for index, event in enumerate(self.events):
            if not (event.uavs or event.users):
                raise ValueError(f"events.{index} names nobody; list its uavs or users")
            if event.action == "join" and event.uavs:
                raise ValueError(f"events.{index}: a UAV that has left cannot join again")
            for key, count in (("uavs", self.uavs.count), ("users", self.users.count)):
                if max(getattr(event, key), default=0) >= count:
                    raise ValueError(
                        f"events.{index}.{key} goes past {count - 1}; numbering starts at 0"
                    )
        return self

    def changed(self, *assignments: str) -> "Scenario":
        """A copy with `section.key=value` assignments applied."""
        return validate(Scenario, override(self.model_dump(), assignments), "scenario")
