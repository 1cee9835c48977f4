"""Connecting to a drone, and every reason not to fly it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.flight.safety import SafetyStage
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import Fleet
from ag_comm_sim.vehicles.mavlink import downloads, drone_checks, link_checks
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile, Values
from ag_comm_sim.vehicles.mavlink.autopilots.review import Change, Needs, Review
from ag_comm_sim.vehicles.mavlink.battery import Battery, cells_of
from ag_comm_sim.vehicles.mavlink.checklist import Checklist
from ag_comm_sim.vehicles.mavlink.clearance import Clearance
from ag_comm_sim.vehicles.mavlink.command_retry import wait
from ag_comm_sim.vehicles.mavlink.fences import Shape, fence_problems, fence_shapes
from ag_comm_sim.vehicles.mavlink.formation import Formation, Home
from ag_comm_sim.vehicles.mavlink.itinerary import Itinerary
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.orders import Orders
from ag_comm_sim.vehicles.mavlink.px4_events import DICTIONARY_PATH, EventDictionary
from ag_comm_sim.vehicles.mavlink.traffic import Duty
from ag_comm_sim.vehicles.steps import FlightError, Steps

# Is given the changes, and the same as a parameter file with its suffix. Returns where it saved the
# file, or None if the drone is a stand-in that has taken the changes.
Propose: TypeAlias = Callable[[Sequence[Change], str, str], Path | None]

_LONGEST_SILENCE_S = 10.0  # of a drone that has passed, and waits
_VERDICT_S = 8.0
_REASONS_S = 2.0
_ASKS_FOR_REASONS = 3


class Preflight:
    """It goes on after a problem wherever it can, so that one round names them all.

    After a pack swap, `earlier` is what it passed with before. It then keeps that home and layer.
    """

    def __init__(
        self,
        link: Link,
        scenario: Scenario,
        fleet: Fleet,
        orders: Orders,
        propose: Propose,
        earlier: Clearance | None = None,
    ) -> None:
        self._link = link
        self._scenario = scenario
        self._fleet = fleet
        self._orders = orders
        self._propose = propose
        self._earlier = earlier
        self._objections: list[str] = []  # the names of the autopilot's failed checks
        self.phase = "connect"
        self.checks = Checklist()
        self.profile: AutopilotProfile | None = None
        self.battery: Battery | None = None
        self.home = earlier.home if earlier else None  # for the peers, once it is known

    def run(self, stage: SafetyStage, starts_xy: np.ndarray) -> Generator[None, None, Clearance]:
        """Raises FlightError with all that is wrong. `starts_xy` is the whole fleet's [2, M]."""
        link = self._link
        fleet = self._fleet
        checks = self.checks
        with checks.of("link"):
            profile = self.profile = yield from link_checks.connect(link, fleet)
        self.phase = "preflight"
        if checks.note("state", drone_checks.state_problems(link)):
            raise checks.refusal()
        with checks.of("parameters"):
            values = yield from self._read_parameters(profile)
        with checks.of("link"):
            checks.note("link", (yield from link_checks.time_link(link, fleet)))
        if profile.sends_events and not link.messages.dictionary:
            yield from self._read_event_dictionary()
        checks.note("autopilot", (yield from self._ask_autopilot(profile)))
        battery = self.battery = Battery(link, profile, values)
        checks.note("battery", drone_checks.battery_problems(link, battery, fleet.safety))
        misplaced = drone_checks.position_problems(link, self.home, self._scenario, fleet.safety)
        if checks.note("position", misplaced):
            raise checks.refusal()
        with checks.of("fence"):
            shapes = yield from self._read_fence(profile, values)
        with checks.of("rally points"):
            checks.note("rally points", (yield from self._rally_problems()))

        uav = link.drone.uav
        if self._earlier:
            formation = self._earlier.formation
            itinerary = self._earlier.itinerary
        else:
            formation = yield from self._join_fleet(profile.return_speed_mps(values), starts_xy)
            itinerary = Itinerary(self._scenario, fleet.safety, formation, uav, stage)
        checks.note("layer and routes", list(formation.problems()) or [itinerary.problem])
        checks.note("fence", fence_problems(shapes, formation.area(uav), self._scenario.zones))
        mends: list[str] = []
        while not mends and (
            changes := self._review(profile, values, formation, itinerary, bool(shapes))
        ):
            text = profile.parameter_file(changes, link)
            if file := self._propose(changes, text, profile.parameter_file_suffix):
                mends = list(_mends(changes, file))
            else:
                values = yield from self._read_parameters(profile)
        checks.note("parameters", mends)
        # A pilot may have armed it meanwhile, and the next check sets a failsafe off.
        checks.note("state", drone_checks.state_problems(link))
        yield from self._check_link_failsafe(profile, values)
        if checks.problems:
            raise checks.refusal()
        fenced = bool(shapes) or profile.has_fence_limits(values)
        speeds = profile.landing_speeds_mps(values)
        return Clearance(
            profile, formation.homes[uav], formation, itinerary, battery, fenced, speeds
        )

    def recheck(self, clearance: Clearance) -> None:
        """While it waits for the others or for a post, it may be switched off, armed, moved or drained."""
        link = self._link
        checks = self.checks
        is_silent = link.silent_s > _LONGEST_SILENCE_S
        checks.note("link", ["it went silent while it waited"] if is_silent else [])
        checks.note("state", drone_checks.state_problems(link))
        checks.note(
            "battery", drone_checks.battery_problems(link, clearance.battery, self._fleet.safety)
        )
        checks.note("position", drone_checks.misplacement(link, self.home))
        if checks.problems:
            raise checks.refusal()

    def _check_link_failsafe(self, profile: AutopilotProfile, values: Values) -> Steps:
        link = self._link
        fleet = self._fleet
        checks = self.checks
        name = "link failsafe"
        if link_checks.hears_masking_station(link, fleet, profile):
            checks.note(name, [link_checks.masked_failsafe(fleet)])
        elif not (timeout_s := profile.heartbeat_timeout_s(values)):
            checks.note(name, [])
        elif not checks.problems:
            with checks.of(name):
                checks.note(
                    name, (yield from link_checks.try_link_failsafe(link, fleet, timeout_s))
                )

    # What the autopilot stores

    def _read_parameters(self, profile: AutopilotProfile) -> Generator[None, None, Values]:
        link = self._link
        required = profile.required_parameters
        optional = [(name,) for name in profile.optional_parameters]
        yield from downloads.read_parameters(link, [*required, *optional])
        if missing := [names[0] for names in required if link.parameters.keys().isdisjoint(names)]:
            raise FlightError(f"it does not report {', '.join(missing)}")
        return {name: profile.decode(each) for name, each in link.parameters.items()}

    def _read_event_dictionary(self) -> Steps:
        if packed := (yield from downloads.read_file(self._link, DICTIONARY_PATH)):
            with suppress(ValueError):  # its texts then have to do
                self._link.messages.dictionary = EventDictionary(packed)

    def _read_fence(
        self, profile: AutopilotProfile, values: Values
    ) -> Generator[None, None, list[Shape]]:
        if not profile.heeds_fence_shapes(values):
            return []
        items = yield from downloads.read_points(
            self._link, mavlink.MAV_MISSION_TYPE_FENCE, "fence"
        )
        return fence_shapes(items, self._link.to_field)

    def _rally_problems(self) -> Generator[None, None, list[str]]:
        kind = mavlink.MAV_MISSION_TYPE_RALLY
        points = yield from downloads.read_points(self._link, kind, "rally points")
        problem = "it could return to a rally point and not home; clear its rally points"
        return [problem] if points else []

    def _review(
        self,
        profile: AutopilotProfile,
        values: Values,
        formation: Formation,
        itinerary: Itinerary,
        has_shapes: bool,
    ) -> list[Change]:
        link = self._link
        uav = self._link.drone.uav
        home_z = float(formation.homes[uav].xyz[2])
        needs = Needs(
            height_m=float(itinerary.over_home[2]) - home_z,
            lowest_m=float(itinerary.lowest_z) - home_z,
            highest_m=float(itinerary.highest_z) - home_z,
            radius_m=formation.radius_m(uav),
            wait_s=formation.wait_s(uav),
            our_system_id=self._fleet.our_system_id,
            has_fence_shapes=has_shapes,
            objections=self._objections,
            volts=link.battery_volts,
            cells=cells_of(link),
        )
        review = Review(values, needs)
        profile.review(review)
        return review.changes

    # The autopilot's own verdict

    def _ask_autopilot(self, profile: AutopilotProfile) -> Generator[None, None, list[str]]:
        link = self._link
        messages = self._link.messages

        def ready() -> bool:
            # After a landing PX4 is back in offboard, where it objects to having no setpoints.
            if profile.lives_on_setpoints and not link.armed:
                link.send_setpoint(np.zeros(3))
            return link.ready_to_arm

        yield from wait(link, ready, _VERDICT_S)
        messages.objections.clear()
        for _ in range(_ASKS_FOR_REASONS):
            if link.ready_to_arm or messages.objections:
                break
            if profile.sends_events and not messages.dictionary:
                # PX4 sends texts only to a ground station. Posing as one in flight would hide the
                # loss of a real one, but this drone is not going to fly.
                link.heartbeat_type = mavlink.MAV_TYPE_GCS
            link.send_command(mavlink.MAV_CMD_RUN_PREARM_CHECKS)
            yield from wait(link, ready, _REASONS_S + link.delay_s)
        if link.ready_to_arm and link.heartbeat_type != mavlink.MAV_TYPE_GCS:
            return []
        self._objections = list(messages.objections.values())
        return [f"the autopilot will not arm{messages.because()}"]

    # The fleet

    def _join_fleet(
        self, return_speed_mps: float, starts_xy: np.ndarray
    ) -> Generator[None, None, Formation]:
        link = self._link
        orders = self._orders
        body = self._link.known_body
        self.home = Home(body.xyz, body.error_m, link.height_error_m, return_speed_mps)

        def awaited(uav: int) -> bool:
            given_up = uav in orders.peers and orders.peers[uav].duty >= Duty.WITHDRAWN
            return uav != link.drone.uav and uav not in orders.homes and not given_up

        self.phase = "wait for the fleet"  # however long; the world knows when one is overdue
        while any(map(awaited, range(self._scenario.airframes))):
            yield
        self.phase = "preflight"
        homes = orders.homes | {link.drone.uav: self.home}
        return Formation(self._scenario, self._fleet.safety, homes, starts_xy)


def _mends(changes: Sequence[Change], file: Path) -> Iterator[str]:
    for change in changes:
        yield f"{change.reason}; set {change.name} to {change.value:.8g}"
    yield f"load {file} with a ground station to make these changes"
