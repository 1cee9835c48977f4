"""Connecting to a drone, and every reason not to fly it."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.flight.safety import SafetyStage
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import Fleet
from ag_comm_sim.vehicles.mavlink import downloads, link_checks
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile, Values
from ag_comm_sim.vehicles.mavlink.autopilots.review import Change, Needs, Review
from ag_comm_sim.vehicles.mavlink.battery import Battery, count_cells, resting_percent
from ag_comm_sim.vehicles.mavlink.checklist import Checklist
from ag_comm_sim.vehicles.mavlink.command_retry import wait
from ag_comm_sim.vehicles.mavlink.fences import Shape, fence_problems, fence_shapes
from ag_comm_sim.vehicles.mavlink.formation import Formation, Home
from ag_comm_sim.vehicles.mavlink.homes import home_problem
from ag_comm_sim.vehicles.mavlink.itinerary import Itinerary
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.orders import Orders
from ag_comm_sim.vehicles.mavlink.px4_events import DICTIONARY_PATH, EventDictionary
from ag_comm_sim.vehicles.mavlink.traffic import Duty
from ag_comm_sim.vehicles.steps import FlightError, Steps

# Is given the changes, and the same as a parameter file with its suffix. Returns where it saved the
# file, or None if the drone is a stand-in that has taken the changes.
Propose: TypeAlias = Callable[[Sequence[Change], str, str], Path | None]

MOVED_M = 3.0  # from where it stood in its first preflight
_LONGEST_SILENCE_S = 10.0  # of a drone that has passed, and waits
_LEAST_SATELLITES = 8
_VERDICT_S = 8.0
_REASONS_S = 2.0
_ASKS_FOR_REASONS = 3


@dataclass(frozen=True)
class Clearance:
    """What a drone that has passed flies by."""

    profile: AutopilotProfile
    home: Home
    formation: Formation
    itinerary: Itinerary
    battery: Battery
    fenced: bool  # whether the autopilot has a fence of its own behind ours
    landing_speeds_mps: tuple[float, float]  # high up, and near the ground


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
        self._link, self._scenario, self._fleet = link, scenario, fleet
        self._orders, self._propose, self._earlier = orders, propose, earlier
        self.phase = "connect"
        self.checks = Checklist()
        self.profile: AutopilotProfile | None = None
        self.battery: Battery | None = None
        self.home = earlier.home if earlier else None  # for the peers, once it is known

    def run(self, stage: SafetyStage, starts_xy: np.ndarray) -> Generator[None, None, Clearance]:
        """Raises FlightError with all that is wrong. `starts_xy` is the whole fleet's [2, M]."""
        link, fleet, checks = self._link, self._fleet, self.checks
        with checks.of("link"):
            profile = self.profile = yield from link_checks.connect(link, fleet)
        self.phase = "preflight"
        if checks.note("state", self._state_problems()):
            raise checks.refusal()
        with checks.of("parameters"):
            values = yield from self._read_parameters(profile)
        with checks.of("link"):
            checks.note("link", (yield from link_checks.time_link(link, fleet)))
        if profile.sends_events and not link.messages.dictionary:
            yield from self._read_event_dictionary()
        checks.note("autopilot", (yield from self._ask_autopilot(profile)))
        battery = self.battery = self._battery(profile, values)
        checks.note("battery", self._battery_problems(battery))
        if checks.note("position", self._position_problems()):
            raise checks.refusal()
        with checks.of("fence"):
            shapes = yield from self._read_fence(profile, values)
        with checks.of("rally points"):
            checks.note("rally points", (yield from self._rally_problems()))

        uav = link.drone.uav
        if self._earlier:
            formation, itinerary = self._earlier.formation, self._earlier.itinerary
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
        yield from self._check_link_failsafe(profile, values)
        if checks.problems:
            raise checks.refusal()
        fenced = bool(shapes) or profile.has_fence_limits(values)
        speeds = profile.landing_speeds_mps(values)
        return Clearance(
            profile, formation.homes[uav], formation, itinerary, battery, fenced, speeds
        )

    def recheck(self, clearance: Clearance) -> None:
        """A spare may wait for hours, and be switched off, moved or drained in that time."""
        checks, is_silent = self.checks, self._link.silent_s > _LONGEST_SILENCE_S
        checks.note("link", ["it went silent while it waited"] * is_silent)
        checks.note("state", self._state_problems())
        checks.note("battery", self._battery_problems(clearance.battery))
        checks.note("position", self._misplacement())
        if checks.problems:
            raise checks.refusal()

    def _check_link_failsafe(self, profile: AutopilotProfile, values: Values) -> Steps:
        link, fleet, checks, name = self._link, self._fleet, self.checks, "link failsafe"
        if problems := link_checks.heard_station_problems(link, fleet, profile):
            checks.note(name, problems)
        elif not (timeout_s := profile.heartbeat_timeout_s(values)):
            checks.note(name, [])
        elif not checks.problems:
            with checks.of(name):
                checks.note(
                    name, (yield from link_checks.try_link_failsafe(link, fleet, timeout_s))
                )

    # What the autopilot stores

    def _read_parameters(self, profile: AutopilotProfile) -> Generator[None, None, Values]:
        link, required = self._link, profile.required_parameters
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
        return ["it could return to a rally point and not home; clear its rally points"] * bool(
            points
        )

    def _review(
        self,
        profile: AutopilotProfile,
        values: Values,
        formation: Formation,
        itinerary: Itinerary,
        has_shapes: bool,
    ) -> list[Change]:
        link, uav = self._link, self._link.drone.uav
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
            cells=self._cells,
        )
        review = Review(values, needs)
        profile.review(review)
        return review.changes

    # The autopilot's own verdict

    def _ask_autopilot(self, profile: AutopilotProfile) -> Generator[None, None, list[str]]:
        link, messages = self._link, self._link.messages
        self._objections: list[str] = []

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

    # The drone itself

    @property
    def _cells(self) -> int:
        volts = self._link.battery_volts
        return (self._link.drone.cells or count_cells(volts)) if volts else 0

    def _battery(self, profile: AutopilotProfile, values: Values) -> Battery:
        link, unseen = self._link, 0.0
        if profile.counts_charge_from_boot and self._cells:
            unseen = max(link.battery_percent - resting_percent(link.battery_volts, self._cells), 0)
        return Battery(link, unseen, profile.battery_failsafe_percent(values))

    def _battery_problems(self, battery: Battery) -> Iterator[str]:
        link, least = self._link, self._fleet.safety.takeoff_battery_percent
        if link.battery_percent < 0:
            yield "its battery's charge is unknown; set its battery monitor up"
        elif link.battery_percent < least:
            yield f"its battery is at {link.battery_percent}%, and must be at {least:g}% or more"
        elif battery.percent < least:
            guessed = "" if link.drone.cells else "; if that count is wrong, give its cells"
            yield (
                f"its battery reads {link.battery_volts:.1f} V, which for {self._cells} cells is about "
                f"{battery.percent:.0f}%, and must be at {least:g}% or more{guessed}"
            )

    def _state_problems(self) -> Iterator[str]:
        if self._link.armed or not self._link.on_ground:
            yield "it is already armed or in the air"

    def _misplacement(self) -> Iterator[str]:
        """The layers and the order of the descents were worked out for the first homes."""
        if home := self.home:
            moved_m = math.dist(self._link.known_body.xyz[:2], home.xyz[:2])
            if moved_m > MOVED_M + home.error_m:
                yield f"it stands {moved_m:.0f} m from its pad; put it back where it first stood"

    def _position_problems(self) -> Iterator[str]:
        link, body, limits = self._link, self._link.known_body, self._fleet.safety
        # A pad that only just passed must not fail once the drone has landed a step aside.
        place = np.append(self.home.xyz[:2], body.xyz[2]) if self.home else body.xyz
        satellites = link.latest["GPS_RAW_INT"].satellites_visible
        if not link.has_fix or satellites < _LEAST_SATELLITES:
            yield f"its GPS has no good 3-D fix ({satellites} satellites)"
        elif body.error_m > limits.worst_position_error_m:
            yield f"its position is only good to {body.error_m:.1f} m"
        elif moved := list(self._misplacement()):
            yield from moved
        elif problem := home_problem(
            self._scenario, limits, place, body.error_m, link.origin.altitude_m
        ):
            yield problem

    def _join_fleet(
        self, return_speed_mps: float, starts_xy: np.ndarray
    ) -> Generator[None, None, Formation]:
        link, orders, body = self._link, self._orders, self._link.known_body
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
