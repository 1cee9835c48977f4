"""What is simulated: the field, the clock, the fleet, the users and the radio."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from ag_comm_sim.scenario.airspace import Airspace
from ag_comm_sim.scenario.area import Area
from ag_comm_sim.scenario.direction import DIRECTIONS, Direction
from ag_comm_sim.scenario.events import Event
from ag_comm_sim.scenario.radio import Channel, Radio
from ag_comm_sim.scenario.time import Time
from ag_comm_sim.scenario.uavs import MAX_UAVS, Uavs
from ag_comm_sim.scenario.uplink import Uplink
from ag_comm_sim.scenario.users import MAX_USERS, Users
from ag_comm_sim.settings import Settings, override, validate
from ag_comm_sim.site.geodesy import Degrees, Origin, in_metres

__all__ = ["Channel", "FleetSize", "Scenario"]

FleetSize = tuple[
    Annotated[int, Field(ge=1, le=MAX_UAVS)], Annotated[int, Field(ge=1, le=MAX_USERS)]
]


class Scenario(Settings):
    kind: Literal["downlink", "uplink"] = "downlink"
    origin: Origin | None = None
    area: Area = Area()
    airspace: Airspace = Airspace()
    time: Time = Time()
    uavs: Uavs = Uavs()
    users: Users = Users()
    radio: Radio = Radio()
    uplink: Uplink = Uplink()
    events: tuple[Event, ...] = ()
    # The shipped one to fly by default.
    policy: str = Field("pmaddpg", pattern=r"^[a-z][a-z0-9-]*$")

    @property
    def direction(self) -> Direction:
        return DIRECTIONS[self.kind]

    @property
    def choosing_users(self) -> range:
        """The users who are agents, and so pick a UAV in each slot."""
        return range(self.users.count if self.direction.users_choose else 0)

    @property
    def headline(self) -> str:
        """The figure that policies are ranked by."""
        return self.direction.headline

    @property
    def size(self) -> str:
        return f"{self.uavs.count}×{self.users.count}"

    @property
    def edge_m(self) -> float:
        """The field spans ±edge_m in x and y."""
        return self.area.size_m / 2

    @property
    def field_origin(self) -> Origin | None:
        """Where the field's centre is, as far as that is known without reading a track file."""
        if given := self.origin or self.users.mobility.origin:
            return given
        points = self.users.positions or ()
        places = [(at.latitude_deg, at.longitude_deg) for at in points if isinstance(at, Degrees)]
        return Origin.amid(*zip(*places, strict=True)) if 0 < len(places) == len(points) else None

    @property
    def user_start_xy(self) -> list[tuple[float, float]]:
        """`users.positions`, all in metres."""
        origin = self.field_origin
        return [in_metres(point, origin) for point in self.users.positions or ()]

    @property
    def has_absences(self) -> bool:
        return bool(self.events or self.uavs.battery_wh)

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_its_kind(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and (direction := DIRECTIONS.get(str(data.get("kind"))))):
            return data
        filled = {"policy": direction.policy, **data}
        for name, defaults in direction.defaults.items():
            if isinstance(section := data.get(name) or {}, dict) and not section.get("positions"):
                filled[name] = {**defaults, **section}
        return filled

    @model_validator(mode="after")
    def _fits_together(self) -> "Scenario":
        self.direction.check(self.area, self.uavs, self.radio, self.uplink)
        for index, (x, y) in enumerate(self.user_start_xy):
            if max(abs(x), abs(y)) > self.edge_m:
                raise ValueError(
                    f"users.positions.{index} [{x:g}, {y:g}] is outside the field, which spans "
                    f"±{self.edge_m:g} m from its centre"
                )
        if self.airspace.ceiling_m and self.uavs.altitude_m > self.airspace.ceiling_m:
            raise ValueError(
                f"uavs.altitude_m {self.uavs.altitude_m:g} is above airspace.ceiling_m "
                f"{self.airspace.ceiling_m:g}"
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
        changed = validate(Scenario, override(self.model_dump(), assignments), "scenario")
        if changed.users.positions != self.users.positions:
            changed.users.require_metres()
        return changed
