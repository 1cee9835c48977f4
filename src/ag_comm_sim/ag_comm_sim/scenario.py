"""What is simulated: the field, the clock, the fleet, the users and the radio."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from ag_comm_sim.errors import InputError, suggest
from ag_comm_sim.settings import Settings, override, parse_yaml, read_yaml, validate

SHIPPED = Path(__file__).with_name("scenarios")
MAX_UAVS = 64
MAX_USERS = 2_000
MAX_SLOTS = 1_000_000

Speed = Annotated[float, Field(ge=0, le=1_000)]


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
    model: Literal["random_walk", "still"] = "random_walk"
    speed_mps: tuple[Speed, Speed] = (1.0, 5.0)

    @field_validator("speed_mps", mode="before")
    @classmethod
    def _one_speed_for_all(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else (value, value)

    @model_validator(mode="after")
    def _ordered(self) -> "Mobility":
        if self.speed_mps[0] > self.speed_mps[1]:
            raise ValueError("speed_mps is [slowest, fastest]; swap the two")
        return self


class Users(Settings):
    count: int = Field(10, ge=1, le=MAX_USERS)
    mobility: Mobility = Mobility()
    positions: tuple[tuple[float, float], ...] | None = None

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
    model: Literal["free_space"] = "free_space"
    reference_gain_db: float = Field(-50.0, ge=-150, le=50)


class Radio(Settings):
    bandwidth_hz: float = Field(1e6, ge=1, le=1e11)
    tx_power_dbm: float = Field(10.0, ge=-50, le=100)
    noise_dbm_per_hz: float = Field(-170.0, ge=-220, le=-50)
    channel: Channel = Channel()


class Scenario(Settings):
    kind: Literal["downlink"] = "downlink"
    area: Area = Area()
    time: Time = Time()
    uavs: Uavs = Uavs()
    users: Users = Users()
    radio: Radio = Radio()
    policy: str = Field(
        "pmaddpg", pattern=r"^[a-z][a-z0-9-]*$"
    )  # the shipped one to fly by default

    @property
    def headline(self) -> str:
        """The figure that policies are ranked by."""
        return "fair_mbit"

    @property
    def steadied(self) -> bool:
        """Whether a vehicle with inertia should turn its policy's dithering into a hover."""
        return True

    @property
    def edge_m(self) -> float:
        """The field spans ±edge_m in x and y."""
        return self.area.size_m / 2

    @model_validator(mode="after")
    def _starts_in_the_field(self) -> "Scenario":
        if self.uavs.start_radius_m > self.edge_m:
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
        return self

    def changed(self, *assignments: str) -> "Scenario":
        """A copy with `section.key=value` assignments applied."""
        return validate(Scenario, override(self.model_dump(), assignments), "scenario")


def shipped_scenarios() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def load_scenario(source: str | Path = "paper", overrides: Sequence[str] = ()) -> Scenario:
    """Load a shipped name, a YAML file, or inline YAML in braces, then apply `key=value` pairs."""
    name = str(source)
    if name.startswith("{"):
        tree, name = parse_yaml(name, "scenario"), "scenario"
    elif name in shipped_scenarios():
        tree = read_yaml(SHIPPED / f"{name}.yaml")
    elif (path := Path(name).expanduser()).exists():
        tree = read_yaml(path)
    else:
        raise InputError(f"{name}: no such file or scenario; {suggest(name, shipped_scenarios())}")
    if tree is not None and not isinstance(tree, dict):
        raise InputError(
            f"{name}: not a scenario; it should hold keys such as 'uavs: {{count: 2}}'"
        )
    if any(each.strip().startswith("users.positions") for each in overrides):
        tree = override(
            tree, ["users.count=~", "users.mobility=~"]
        )  # new places replace the file's crowd
    return validate(
        Scenario, override(tree, overrides), f"{name} with --set" if overrides else name
    )
