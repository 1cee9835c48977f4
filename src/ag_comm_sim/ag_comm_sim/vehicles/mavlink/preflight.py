"""Connecting to a drone, and every reason not to fly it."""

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
from ag_comm_sim.vehicles.mavlink import downloads
from ag_comm_sim.vehicles.mavlink.autopilots import PROFILES
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile, Values
from ag_comm_sim.vehicles.mavlink.autopilots.review import Change, Needs, Review
from ag_comm_sim.vehicles.mavlink.battery import Battery, count_cells, resting_percent
from ag_comm_sim.vehicles.mavlink.command_retry import PATIENCE_S, FlightError, Steps, pause, wait
from ag_comm_sim.vehicles.mavlink.fences import Shape, fence_problems, fence_shapes
from ag_comm_sim.vehicles.mavlink.formation import Formation, Home
from ag_comm_sim.vehicles.mavlink.homes import home_problem
from ag_comm_sim.vehicles.mavlink.itinerary import Itinerary
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.orders import Orders
from ag_comm_sim.vehicles.mavlink.px4_events import DICTIONARY_PATH, EventDictionary
from ag_comm_sim.vehicles.mavlink.traffic import Duty

# Is given the changes, and the same as a parameter file with its suffix. Returns where it saved the
# file, or None if the drone is a stand-in that has taken the changes.
Propose: TypeAlias = Callable[[Sequence[Change], str, str], Path | None]

_MULTIROTORS = (2, 13, 14, 15, 29, 35)  # MAV_TYPE: quad, hexa, octo, tri, dodeca, deca
_LEAST_SATELLITES = 8
_TIMED_FOR_S = 4.0
_VERDICT_S = 8.0
_REASONS_S = 2.0
_ASKS_FOR_REASONS = 3


@dataclass(frozen=True)
class Clearance:
    """What a drone that has passed flies by."""

    profile: AutopilotProfile
    formation: Formation
    itinerary: Itinerary
    battery: Battery
    fenced: bool  # whether the autopilot has a fence of its own behind ours


class Preflight:
    """It goes on after a problem wherever it can, so that one round names them all."""

    def __init__(
        self, link: Link, scenario: Scenario, fleet: Fleet, orders: Orders, propose: Propose
    ) -> None:
        self._link, self._scenario, self._fleet = link, scenario, fleet
        self._orders, self._propose = orders, propose
        self.phase = "connect"
        self.profile: AutopilotProfile | None = None
        self.home: Home | None = None  # for the peers, once it is known

    def run(self, stage: SafetyStage, starts_xy: np.ndarray) -> Generator[None, None, Clearance]:
        """Raises FlightError with all that is wrong. `starts_xy` is the whole fleet's [2, M]."""
        link = self._link
        profile = self.profile = yield from self._connect()
        self.phase = "preflight"
        if link.armed or not link.on_ground:
            raise FlightError("preflight failed: it is already armed or in the air")
        values = yield from self._read_parameters(profile)
        problems = yield from self._time_link()
        if profile.sends_events:
            yield from self._read_event_dictionary()
        problems += yield from self._ask_autopilot(profile)
        battery = self._battery(profile, values)
        problems += self._battery_problems(battery)
        if misplaced := list(self._position_problems()):
            raise _refusal(misplaced + problems)
        shapes = yield from self._read_fence(profile, values)
        if (yield from downloads.read_points(link, mavlink.MAV_MISSION_TYPE_RALLY, "rally points")):
            problems.append("it could return to a rally point and not home; clear its rally points")

        formation = yield from self._join_fleet(profile.return_speed_mps(values), starts_xy)
        itinerary = Itinerary(self._scenario, self._fleet.safety, formation, link.drone.uav, stage)
        problems += list(formation.problems()) or filter(None, [itinerary.problem])
        problems += fence_problems(shapes, formation.area(link.drone.uav), self._scenario.zones)
        while changes := self._review(profile, values, formation, itinerary, bool(shapes)):
            text = profile.parameter_file(changes, link)
            if file := self._propose(changes, text, profile.parameter_file_suffix):
                raise _refusal(
                    [*problems, *self._heard_station_problems(profile), *_mends(changes, file)]
                )
            values = yield from self._read_parameters(profile)
        problems += self._heard_station_problems(profile)
        if not problems and (timeout_s := profile.heartbeat_timeout_s(values)):
            problems += yield from self._test_link_failsafe(timeout_s)
        if problems:
            raise _refusal(problems)
        return Clearance(
            profile, formation, itinerary, battery, bool(shapes) or profile.has_fence_limits(values)
        )

    # The link

    def _connect(self) -> Generator[None, None, AutopilotProfile]:
        link = self._link
        yield from wait(link, lambda: "HEARTBEAT" in link.latest, PATIENCE_S)
        if "HEARTBEAT" not in link.latest:
            source = f"system {link.drone.system_id} on {link.drone.connection}"
            heard = f", only from {sorted(link.strangers)}" if link.strangers else ""
            raise FlightError(link.port.signing_problem or f"no heartbeat from {source}{heard}")
        beat = link.latest["HEARTBEAT"]
        if beat.autopilot not in PROFILES or beat.type not in _MULTIROTORS:
            raise FlightError("it is not a PX4 or ArduPilot multirotor")
        profile = PROFILES[beat.autopilot]
        link.streams.wanted_hz |= profile.streams_hz
        yield from wait(link, lambda: link.delay_s, PATIENCE_S)
        if not link.delay_s:
            raise FlightError(link.port.signing_problem or "it is heard, but does not answer")
        no_position = "it reports no position; wait for a GPS fix"
        yield from wait(link, lambda: link.body, PATIENCE_S, no_position)
        needed = {mavlink.mavlink_map[stream].msgname for stream in link.streams.wanted_hz}
        incomplete = "its telemetry is incomplete"
        yield from wait(link, lambda: link.latest.keys() >= needed, PATIENCE_S, incomplete)
        # A narrow link is full until the unused streams are off.
        longest_s = self._fleet.safety.longest_delay_s
        yield from wait(link, lambda: link.delay_s <= longest_s, PATIENCE_S)
        return profile

    def _time_link(self) -> Generator[None, None, list[str]]:
        link, position = self._link, "GLOBAL_POSITION_INT"
        theirs_ms, ours_s = link.latest[position].time_boot_ms, link.heard_at[position]
        yield from wait(
            link,
            lambda: link.heard_at[position] > ours_s + _TIMED_FOR_S,
            PATIENCE_S + _TIMED_FOR_S,
            "its position stopped coming",
        )
        their_s = (link.latest[position].time_boot_ms - theirs_ms) / 1e3
        pace = their_s / (link.heard_at[position] - ours_s)
        if not 0.7 < pace < 1.3:
            return [
                f"its clock runs {pace:.2g} times as fast as the run's; a real drone needs rate 1"
            ]
        if link.delay_s > (longest_s := self._fleet.safety.longest_delay_s):
            return [
                f"its link takes {link.delay_s:.1f} s there and back, and may take {longest_s:g}"
            ]
        return []

    def _heard_station_problems(self, profile: AutopilotProfile) -> list[str]:
        shared = self._fleet.our_system_id in self._link.stations
        return [self._masked_failsafe] if shared and not profile.lives_on_setpoints else []

    def _test_link_failsafe(self, timeout_s: float) -> Generator[None, None, list[str]]:
        """A station on another of its ports may be unheard by us, so we fall silent and watch."""
        link, usual = self._link, self._link.heartbeat_type
        link.heartbeat_type, link.messages.muted = None, True
        try:
            yield from wait(link, lambda: link.in_failsafe, timeout_s + link.delay_s + 3)
            noticed = link.in_failsafe
            link.heartbeat_type = usual
            yield from wait(
                link,
                lambda: link.ready_to_arm and not link.in_failsafe,
                PATIENCE_S,
                "its link failsafe did not clear after we tested it",
            )
            yield from pause(link, 1.0)
        finally:
            link.heartbeat_type, link.messages.muted = usual, False
        return [] if noticed else [self._masked_failsafe]

    @property
    def _masked_failsafe(self) -> str:
        return (
            f"a ground station also uses system id {self._fleet.our_system_id}, which would keep the "
            "link failsafe from acting; give the station another id, or change our_system_id"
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

    def _position_problems(self) -> Iterator[str]:
        link, body, limits = self._link, self._link.known_body, self._fleet.safety
        satellites = link.latest["GPS_RAW_INT"].satellites_visible
        if not link.has_fix or satellites < _LEAST_SATELLITES:
            yield f"its GPS has no good 3-D fix ({satellites} satellites)"
        elif body.error_m > limits.worst_position_error_m:
            yield f"its position is only good to {body.error_m:.1f} m"
        elif problem := home_problem(
            self._scenario, limits, body.xyz, body.error_m, link.origin.altitude_m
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
        while any(map(awaited, range(self._scenario.uavs.count))):
            yield
        self.phase = "preflight"
        homes = orders.homes | {link.drone.uav: self.home}
        return Formation(self._scenario, self._fleet.safety, homes, starts_xy)


def _mends(changes: Sequence[Change], file: Path) -> Iterator[str]:
    for change in changes:
        yield f"{change.reason}; set {change.name} to {change.value:.8g}"
    yield f"load {file} with a ground station to make these changes"


def _refusal(problems: Sequence[str]) -> FlightError:
    if len(problems) == 1:
        return FlightError(f"preflight failed: {problems[0]}")
    return FlightError("preflight failed:" + "".join(f"\n  - {each}" for each in problems))
