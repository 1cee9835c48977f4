"""What is simulated: the field, the clock, the fleet, the users and the radio."""

import itertools
import math
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from ag_comm_sim.scenario.airspace import ON_A_SITE, AirspaceSettings
from ag_comm_sim.scenario.area import Area
from ag_comm_sim.scenario.backhaul import Backhaul
from ag_comm_sim.scenario.base import Base
from ag_comm_sim.scenario.direction import DIRECTIONS, Direction
from ag_comm_sim.scenario.events import Event
from ag_comm_sim.scenario.overrides import with_overrides
from ag_comm_sim.scenario.radio import USUAL_CARRIER_HZ, Channel, Radio
from ag_comm_sim.scenario.sensing import Sensing
from ag_comm_sim.scenario.time import Time
from ag_comm_sim.scenario.uavs import MAX_UAVS, Uavs
from ag_comm_sim.scenario.uplink import Uplink
from ag_comm_sim.scenario.users import MAX_USERS, Users
from ag_comm_sim.settings import Settings, Tree, replaced, validate, value_at
from ag_comm_sim.site.airspace import Airspace
from ag_comm_sim.site.geodesy import Degrees, Origin, all_in_metres
from ag_comm_sim.site.library import SiteSource, find_site
from ag_comm_sim.site.surface import MAX_SIZE_M, Site
from ag_comm_sim.site.zones import Zone
from ag_comm_sim.support.errors import InputError

__all__ = ["Channel", "FleetSize", "Scenario"]

FleetSize = tuple[
    Annotated[int, Field(ge=1, le=MAX_UAVS)], Annotated[int, Field(ge=1, le=MAX_USERS)]
]

PAPERS_OBJECTIVE = "fair_throughput"

_DEFAULTS_ON_A_SITE = {
    "radio.carrier_hz": USUAL_CARRIER_HZ,
    "radio.channel.model": "site",
    **{f"airspace.{key}": value for key, value in ON_A_SITE.items()},
}
_LEAST_USUAL_SPACING_M = 15.0
_shared_airspace = lru_cache(maxsize=4)(Airspace)


class Scenario(Settings):
    kind: Literal["downlink", "uplink"] = "downlink"
    site: SiteSource | None = None
    origin: Origin | None = None
    area: Area = Area()
    airspace: AirspaceSettings = AirspaceSettings()
    time: Time = Time()
    uavs: Uavs = Uavs()
    users: Users = Users()
    radio: Radio = Radio()
    uplink: Uplink = Uplink()
    backhaul: Backhaul | None = None
    base: Base | None = None
    sensing: Sensing | None = None
    objective: str = PAPERS_OBJECTIVE
    figures: tuple[str, ...] = ()  # the names of figures of one's own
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
        return self.direction.headline if self.objective == PAPERS_OBJECTIVE else "objective"

    @property
    def size(self) -> str:
        return f"{self.uavs.count}×{self.users.count}"

    @property
    def edge_m(self) -> float:
        """The field spans ±edge_m in x and y."""
        return self.area.size_m / 2

    @property
    def stride_m(self) -> float:
        """How far a UAV flies in one slot at full speed."""
        return self.uavs.speed_mps * self.time.slot_s

    @property
    def field_origin(self) -> Origin | None:
        """Where the field's centre is, as far as that is known without reading a track file."""
        if given := self.origin or self.users.mobility.origin:
            return given
        points = self.users.positions or ()
        places = [(at.latitude_deg, at.longitude_deg) for at in points if isinstance(at, Degrees)]
        return Origin.amid(*zip(*places, strict=True)) if 0 < len(places) == len(points) else None

    @cached_property
    def user_start_xy(self) -> list[tuple[float, float]]:
        """`users.positions`, all in metres. Those on standby wait at the centre."""
        placed = all_in_metres(self.users.positions or (), self.field_origin)
        return placed + [(0.0, 0.0)] * (self.users.standby if placed else 0)

    @cached_property
    def uav_start_xy(self) -> list[tuple[float, float]]:
        """`uavs.start` in metres, or else the points of the starting circle."""
        return all_in_metres(self.uavs.start or self.uavs.circle_xy, self.field_origin)

    @property
    def airframes(self) -> int:
        """How many drones there are. `uavs.count` of them serve at a time."""
        return self.uavs.count + (self.base.spare_uavs if self.base else 0)

    @cached_property
    def base_xy(self) -> tuple[float, float]:
        """`base.at` in metres."""
        assert self.base
        return all_in_metres([self.base.at], self.field_origin)[0]

    @property
    def reserve(self) -> float:
        """The share of a pack that a drone should land with."""
        return self.base.reserve if self.base else 0.0

    @property
    def spacing_m(self) -> float:
        """How far apart pads are, and a relief from the drone that it relieves."""
        usual_m = max(_LEAST_USUAL_SPACING_M, 3 * self.uavs.safe_distance_m)
        return (self.base and self.base.spacing_m) or usual_m

    @cached_property
    def zones(self) -> tuple[Zone, ...]:
        """`airspace.no_fly`, all in metres."""
        origin = self.field_origin
        return tuple(zone.in_field(origin) for zone in self.airspace.no_fly)

    @property
    def surface(self) -> Site | None:
        """The ground, buildings and trees of its `site`."""
        return find_site(self.site, self.area.size_m) if self.site else None

    @property
    def allowed_airspace(self) -> Airspace:
        """Where its UAVs may be."""
        return _shared_airspace(self.area.size_m, self.airspace.limits, self.zones, self.surface)

    @property
    def has_absences(self) -> bool:
        return bool(self.events or self.uavs.has_battery or self.base or self.users.standby)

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

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_a_site(cls, data: Tree) -> Tree:
        for key, default in _DEFAULTS_ON_A_SITE.items() if value_at(data, "site") else ():
            sections = itertools.accumulate(key.split(".")[:-1], lambda one, two: f"{one}.{two}")
            is_typed = all(isinstance(value_at(data, each), dict | None) for each in sections)
            if is_typed and value_at(data, key) is None:
                data = replaced(data, key, default)
        return data

    @model_validator(mode="after")
    def _places_fit(self) -> "Scenario":
        starts = self.uav_start_xy if self.uavs.start else []
        for key, places in (("users.positions", self.user_start_xy), ("uavs.start", starts)):
            for index, (x, y) in enumerate(places):
                if max(abs(x), abs(y)) > self.edge_m:
                    named = self.users.names and places is not starts
                    name = f" ('{self.users.all_names[index]}')" if named else ""
                    self._require_in_field(f"{key}.{index}{name}", x, y)
        for (one, here), (other, there) in itertools.combinations(enumerate(starts), 2):
            if math.dist(here, there) < self.uavs.safe_distance_m:
                raise ValueError(
                    f"uavs.start.{one} and uavs.start.{other} are within the safe distance of "
                    f"{self.uavs.safe_distance_m:g} m"
                )
        return self

    @model_validator(mode="after")
    def _backhaul_fits(self) -> "Scenario":
        if self.backhaul:
            if not self.direction.users_choose:
                raise ValueError("backhaul needs a downlink; leave it out")
            self.backhaul.check(self.field_origin, self.edge_m, bool(self.site), self.uavs.count)
        return self

    @model_validator(mode="after")
    def _base_fits(self) -> "Scenario":
        if self.base:
            self._require_in_field("base.at", *self.base_xy)
            if self.spacing_m < (least_m := 2 * self.uavs.safe_distance_m):
                raise ValueError(
                    f"base.spacing_m should be at least twice uavs.safe_distance_m: {least_m:g}"
                )
        return self

    def _require_in_field(self, what: str, x: float, y: float) -> None:
        if max(abs(x), abs(y)) > self.edge_m:
            raise ValueError(
                f"{what} [{x:g}, {y:g}] is outside the field, which spans "
                f"±{self.edge_m:g} m from its centre"
            )

    @model_validator(mode="after")
    def _airspace_fits(self) -> "Scenario":
        altitude_m = self.uavs.altitude_m
        limits = self.airspace.limits
        if altitude_m > limits.ceiling_m:
            raise ValueError(
                f"uavs.altitude_m {altitude_m:g} is above airspace.ceiling_m {limits.ceiling_m:g}"
            )
        if altitude_m < limits.floor_m:
            raise ValueError(
                f"uavs.altitude_m {altitude_m:g} is below the {limits.floor_m:g} m that "
                "airspace.floor_m and airspace.clearance_m ask for"
            )
        if self.site and self.area.size_m > MAX_SIZE_M:
            raise ValueError(f"a site is {MAX_SIZE_M:,.0f} m wide at most; lower area.size_m")
        if self.radio.channel.model == "site" and not self.site:
            raise ValueError("the channel 'site' needs the key 'site'")
        self.zones  # noqa: B018  # refuses degrees without an origin
        return self

    @model_validator(mode="after")
    def _fits_together(self) -> "Scenario":
        self.direction.check(self.area, self.uavs, self.radio, self.uplink)
        if not self.direction.uavs_see_users and (self.sensing or self.headline == "objective"):
            raise ValueError(
                "an uplink's UAV hears only signal strengths, and flies for the sum rate; "
                "leave sensing and objective out"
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
        changed = validate(Scenario, with_overrides(self.model_dump(), assignments), "scenario")
        if changed.users.file or (changed.site and changed.site.file and not changed.site.sha256):
            raise InputError("only load_scenario reads files; give it this key as an override")
        if changed.users.positions != self.users.positions:
            changed.users.require_metres()
        return changed
