"""The fleet file: which drones and users are real, and where the field is."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from ag_comm_sim.flight.safety import SafetyLimits
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Settings, parse_yaml, read_yaml, validate
from ag_comm_sim.site.geodesy import Origin, run_origin
from ag_comm_sim.support.errors import InputError

Autopilot = Literal["px4", "ardupilot"]

_NETWORK = re.compile(r"(udpin|udpout|tcp):[\w.-]+:(\d{1,5})")
_TOPIC = r"^(/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*)?$"
_REHEARSAL_ORIGIN = Origin(latitude_deg=47.397742, longitude_deg=8.545594, altitude_m=488)


class Drone(Settings):
    uav: int = Field(ge=0)  # defaults to its place in the list
    system_id: int = Field(ge=1, le=254)
    connection: str
    baud: int = Field(57_600, ge=9_600)

    @field_validator("connection")
    @classmethod
    def _network_or_serial(cls, value: str) -> str:
        found = _NETWORK.fullmatch(value)
        if not (0 < int(found[2]) < 65_536 if found else value.startswith("/dev/")):
            raise ValueError(
                f"'{value}' should be udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or /dev/..."
            )
        return value

    def require_port(self, source: str) -> None:
        """Refuse a serial port that this computer lacks. `source` starts the message."""
        if self.connection.startswith("/dev/") and not Path(self.connection).is_char_device():
            raise InputError(
                f"{source}: there is no serial port {self.connection}; check the cable"
            )


class RealUser(Settings):
    user: int = Field(ge=0)  # defaults to its place in the list
    fix_topic: str = Field("", pattern=_TOPIC)  # sensor_msgs/NavSatFix
    power_topic: str = Field("", pattern=_TOPIC)  # ag_comm_msgs/MeasuredPower
    power_offset_db: float = Field(0.0, ge=-200, le=200)
    missing_link: Literal["unheard", "model"] = "unheard"


class FlightLimits(SafetyLimits):
    """More cautious than Gazebo's, for radio links and autopilots that smooth their commands."""

    reaction_s: float = Field(1.5, ge=0.1, le=10)
    altitude_step_m: float = Field(4.0, ge=0, le=100)
    takeoff_battery_percent: float = Field(50.0, ge=0, le=100)
    return_battery_percent: float = Field(30.0, ge=0, le=100)
    worst_position_error_m: float = Field(3.0, gt=0, le=50)
    farthest_home_m: float = Field(200.0, ge=0, le=5_000)  # outside the field's edge


class Fleet(Settings):
    origin: Origin
    drones: tuple[Drone, ...] = ()
    users: tuple[RealUser, ...] = ()
    safety: FlightLimits = FlightLimits()
    our_system_id: int = Field(255, ge=1, le=255)

    @field_validator("drones", "users", mode="before")
    @classmethod
    def _numbered_in_order(cls, entries: Any, info: Any) -> Any:
        if not isinstance(entries, list):
            return entries
        key = "uav" if info.field_name == "drones" else "user"
        return [
            {key: index, **each} if isinstance(each, dict) else each
            for index, each in enumerate(entries)
        ]

    @model_validator(mode="after")
    def _nothing_twice(self) -> "Fleet":
        if "altitude_m" not in self.origin.model_fields_set:
            raise ValueError(
                "origin.altitude_m is missing; give the field's height above sea level"
            )
        lists: dict[str, list[Any]] = {
            "system_id": [self.our_system_id, *(drone.system_id for drone in self.drones)],
            "connection": [
                drone.connection
                for drone in self.drones
                if not drone.connection.startswith(("tcp", "udpout"))
            ],
            "uav": [drone.uav for drone in self.drones],
            "user": [user.user for user in self.users],
        }
        for key, values in lists.items():
            if twice := next((str(value) for value in values if values.count(value) > 1), ""):
                raise ValueError(f"{key} {twice} is used twice; give each its own")
        return self

    def drone(self, uav: int) -> Drone | None:
        return next((drone for drone in self.drones if drone.uav == uav), None)

    def altitude_m(self, scenario: Scenario, uav: int) -> float:
        """Each drone has its own layer, since an autopilot's own return knows nothing of the others."""
        return (
            scenario.uavs.altitude_m
            + (uav - (scenario.uavs.count - 1) / 2) * self.safety.altitude_step_m
        )


def load_fleet(source: str, scenario: Scenario) -> Fleet:
    """A YAML file, or inline YAML in braces. Without either, the field is a rehearsal's."""
    if not source:
        return Fleet(origin=_REHEARSAL_ORIGIN)
    inline = source.startswith("{")
    name = "fleet" if inline else source
    fleet = validate(
        Fleet, parse_yaml(source, name) if inline else read_yaml(Path(source).expanduser()), name
    )
    for key, numbers, count in (
        ("uav", [drone.uav for drone in fleet.drones], scenario.uavs.count),
        ("user", [user.user for user in fleet.users], scenario.users.count),
    ):
        if max(numbers, default=0) >= count:
            raise InputError(
                f"{name}: lists {key} {max(numbers)}, but the scenario has {count}; raise {key}s.count"
            )
    return fleet.model_copy(update={"origin": run_origin(scenario.origin, fleet.origin)})
