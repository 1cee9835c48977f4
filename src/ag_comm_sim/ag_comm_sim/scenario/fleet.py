"""The fleet file: which drones and users are real, and where the field is."""

import hashlib
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.safety import SafetyLimits
from ag_comm_sim.settings import Settings, parse_yaml, read_yaml, validate
from ag_comm_sim.site.geodesy import Origin, run_origin
from ag_comm_sim.support.errors import InputError

Autopilot = Literal["px4", "ardupilot"]

_NETWORK = re.compile(r"(udpin|udpout|tcp):[\w.-]+:(\d{1,5})")
_TOPIC = r"^(/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*)?$"
_LONGEST_KEY = 1_000
_REHEARSAL_ORIGIN = Origin(latitude_deg=47.397742, longitude_deg=8.545594, altitude_m=488)


def read_signing_key(path: Path) -> bytes:
    """64 hexadecimal digits, or a passphrase, which ground stations hash the same way."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_KEY + 1).strip()
    except OSError as error:
        raise InputError(f"{path}: cannot read the signing key ({error.strerror})") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if not text or "\n" in text or len(text) > _LONGEST_KEY:
        raise InputError(f"{path}: should hold one line, a passphrase or 64 hexadecimal digits")
    if re.fullmatch(r"[0-9a-fA-F]{64}", text):
        return bytes.fromhex(text)
    return hashlib.sha256(text.encode()).digest()


class Drone(Settings):
    uav: int = Field(ge=0)  # defaults to its place in the list
    system_id: int = Field(ge=1, le=254)
    connection: str
    baud: int = Field(57_600, ge=9_600)
    cells: int | None = Field(None, ge=1, le=32)  # of its battery, in series
    # A file, so that the key itself is in no command line and no ROS parameter.
    signing_key_file: Path | None = None

    @field_validator("connection")
    @classmethod
    def _network_or_serial(cls, value: str) -> str:
        found = _NETWORK.fullmatch(value)
        if not (0 < int(found[2]) < 65_536 if found else value.startswith("/dev/")):
            raise ValueError(
                f"'{value}' should be udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or /dev/..."
            )
        return value

    def found_from(self, folder: Path) -> "Drone":
        """With its key file looked for from `folder`."""
        key_file = (
            self.signing_key_file and (folder / self.signing_key_file.expanduser()).absolute()
        )
        return self.model_copy(update={"signing_key_file": key_file})

    def signing_key(self) -> bytes | None:
        return read_signing_key(self.signing_key_file) if self.signing_key_file else None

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
    altitude_step_m: float = Field(7.0, ge=0, le=100)  # the least; errors of height widen it
    longest_delay_s: float = Field(1.5, gt=0, le=2.5)  # of a link, there and back
    takeoff_battery_percent: float = Field(50.0, ge=0, le=100)
    return_battery_percent: float = Field(30.0, ge=0, le=100)
    worst_position_error_m: float = Field(3.0, gt=0, le=50)
    farthest_home_m: float = Field(200.0, ge=0, le=5_000)  # outside the field's edge
    worst_ground_error_m: float = Field(10.0, gt=0, le=100)  # of a home's height, against a site's
    # A barometer misjudges a climb by a share of it, since the air is not at the standard temperature.
    height_scale_error: float = Field(0.05, ge=0, le=0.3)
    # Whether to fly only where an autopilot's straight return would clear a site, and by how much.
    keep_return_clear: bool = True
    return_clearance_m: float = Field(5.0, ge=1, le=500)

    @property
    def degraded_error_m(self) -> float:
        """The position error at which a drone in flight turns home."""
        return 2 * self.worst_position_error_m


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


def load_fleet(source: str, scenario: Scenario) -> Fleet:
    """A YAML file, or inline YAML in braces. Without either, the field is the site's or a rehearsal's."""
    if not source:
        on_site = scenario.surface and scenario.surface.origin
        return Fleet(origin=Origin(**on_site.model_dump()) if on_site else _REHEARSAL_ORIGIN)
    inline = source.startswith("{")
    name = "fleet" if inline else source
    fleet = validate(
        Fleet, parse_yaml(source, name) if inline else read_yaml(Path(source).expanduser()), name
    )
    for key, numbers, count in (
        ("uav", [drone.uav for drone in fleet.drones], scenario.airframes),
        ("user", [user.user for user in fleet.users], scenario.users.count),
    ):
        if max(numbers, default=0) >= count:
            remedy = "base.spare_uavs" if key == "uav" and scenario.base else f"{key}s.count"
            raise InputError(
                f"{name}: lists {key} {max(numbers)}, but the scenario has {count}; raise {remedy}"
            )
    folder = Path() if inline else Path(source).expanduser().parent
    drones = tuple(each.found_from(folder) for each in fleet.drones)
    _require_same_ground(name, scenario, fleet)
    origin = run_origin(scenario.origin, fleet.origin)
    return fleet.model_copy(update={"origin": origin, "drones": drones})


def _require_same_ground(name: str, scenario: Scenario, fleet: Fleet) -> None:
    """Drones measure every height from the fleet file's, so on a site it must be the centre's."""
    site = scenario.surface
    if not (fleet.drones and site and site.origin and site.origin.altitude_m):
        return  # a site that was made without a ground file does not know its height
    stated_m = fleet.origin.altitude_m
    mapped_m = site.origin.altitude_m
    if abs(stated_m - mapped_m) > fleet.safety.worst_ground_error_m:
        raise InputError(
            f"{name}: origin.altitude_m is {stated_m:g}, but the ground at the site's centre is "
            f"{mapped_m:z.0f} m above sea level; give the height of that point, and not of a home"
        )
