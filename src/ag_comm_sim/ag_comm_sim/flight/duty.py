"""The duty stage: which drone holds which post, and how each gets there, home and a fresh pack.

Policies and the radio know only the posts. This stage turns the drones' positions into the posts',
and the posts' velocities into the drones'. It follows one episode, in NumPy.
"""

import math
from collections.abc import Mapping

import numpy as np

from ag_comm_sim.flight.airframes import FlightEvent, Phase
from ag_comm_sim.flight.backends import Backend
from ag_comm_sim.flight.batteries import Batteries
from ag_comm_sim.flight.dispatch import Packs, Watch, launch_times
from ag_comm_sim.flight.drone import Drone, Report
from ag_comm_sim.flight.energy import Consumption
from ag_comm_sim.flight.legs import LegTracker
from ag_comm_sim.flight.posts import Post
from ag_comm_sim.flight.traffic import Traffic
from ag_comm_sim.flight.transit import Transit
from ag_comm_sim.scenario import Scenario

_WAIT_WITHIN_S = 10.0  # a drone hovers once its relief is this near


class Duty:
    def __init__(
        self, scenario: Scenario, backend: Backend, pads: np.ndarray, starts: np.ndarray
    ) -> None:
        """Each drone stands on one of `pads` [3, N], and each post is vacant at `starts` [3, M]."""
        self.scenario = scenario
        self.backend = backend
        self.transit = Transit(scenario)
        self.legs = LegTracker(scenario, self.transit, backend.has_inertia)
        self.drones = [
            Drone(uav, pad, pad, Phase.READY, goal=pad) for uav, pad in enumerate(pads.T)
        ]
        self.posts = [Post(post, start, self.transit, pads) for post, start in enumerate(starts.T)]
        self.now_s = 0.0
        self._events: list[FlightEvent] = []
        self._traffic = Traffic(scenario, self.transit, backend.has_inertia)
        self._packs = scenario.base and Packs(scenario.base)
        self._batteries = Batteries(scenario, self.transit, Consumption.at_rest(pads[..., None]))

    def take_over(self, xyz: np.ndarray, present: np.ndarray, used: Consumption | None) -> None:
        """Without a base the stage joins a flight at `xyz` [3, M], in which each holds its own post."""
        used = used or Consumption.at_rest(xyz[..., None])
        self._batteries = Batteries(self.scenario, self.transit, used)
        for drone, post, place in zip(self.drones, self.posts, xyz.T, strict=True):
            drone.xyz = drone.goal = post.place = place
            drone.phase = Phase.FAILED
            if present[drone.uav]:
                self._hold_post(drone, post)

    # A slot

    def open(self, now_s: float, xyz: np.ndarray, reports: Mapping[int, Report]) -> None:
        """Start a slot with the drones at `xyz` [3, N]."""
        self.now_s = now_s
        for drone, place in zip(self.drones, xyz.T, strict=True):
            drone.xyz = place
            report = reports.get(drone.uav, drone.report)
            drone.report = report if report.swaps == drone.swaps else Report(swaps=drone.swaps)
        self._batteries.drain(self.drones, xyz)
        for post in self.posts:
            if post.holder:
                post.move_to(post.holder.xyz)
        for drone in self.drones:
            self._advance(drone)
        if self.scenario.base:
            self._watch_batteries()
        self._dispatch()

    def fly(self, judged: np.ndarray) -> np.ndarray:
        """The drones' velocities [3, N], given those of the posts [3, M]."""
        wanted = np.zeros((3, len(self.drones)))
        for post in self.posts:
            if post.holder:
                wanted[:, post.holder.uav] = judged[:, post.index]
        velocity = self._traffic.velocities(self.drones, wanted)
        if not self.backend.has_inertia:  # a command that comes before the next slot starts here
            for drone in self.drones:
                drone.xyz = drone.xyz + velocity[:, drone.uav] * self.scenario.time.slot_s
        return velocity

    def note(self, kind: str, drone: Drone) -> None:
        self._events.append(FlightEvent(self.now_s, kind, drone.uav, drone.post))

    def take_events(self) -> list[FlightEvent]:
        """Those since the last call."""
        events = self._events
        self._events = []
        return events

    # What befalls a drone, also by command

    def release(self, drone: Drone) -> None:
        """Take it off its post, or off its way to one."""
        if drone.post >= 0:
            post = self.posts[drone.post]
            if post.holder is drone:
                post.holder = None
                self.note("left_post", drone)
            elif post.relief is drone:
                post.relief = None
        drone.post = -1
        drone.waits = False

    def send_home(self, drone: Drone) -> None:
        post = self.posts[drone.post] if drone.post >= 0 else None
        self.release(drone)
        self.legs.go_home(drone, post)

    def send_out(self, drone: Drone, post: Post) -> None:
        """One that is on the ground takes off once the air over it is clear."""
        post.relief = drone
        drone.post = post.index
        if self.scenario.base:
            drone.back_hover_s = post.trip().back_hover_s
        if drone.phase.is_airborne:
            self.legs.go_to(drone, post)

    def fail(self, drone: Drone, why: str = "fail") -> None:
        self.note(why, drone)
        self.release(drone)
        self.legs.stop(drone, Phase.FAILED)

    def withdraw(self, drone: Drone, flying: bool) -> None:
        """Its vehicle has left the service for good, and sees to its own landing."""
        if not drone.withdrawn:
            drone.withdrawn = True
            if not (drone.recalled or drone.phase is Phase.FAILED):
                self.note("dropped_out", drone)
            self.release(drone)
        if not flying:
            self.legs.stop(drone, Phase.GROUNDED if drone.recalled else Phase.FAILED)
        elif not drone.is_homebound:
            self.legs.stop(drone, Phase.RETURNING)

    def fit_pack(self, drone: Drone) -> None:
        self.note("swapped", drone)
        drone.swaps += 1
        drone.report = Report(swaps=drone.swaps)
        drone.has_fresh_pack = True
        self._batteries.refill(drone)
        drone.phase = Phase.CHECKING
        if not self.backend.has_autopilots:
            self._park(drone)

    # The stage's own decisions

    def _advance(self, drone: Drone) -> None:
        """Move it on to its next phase, if it has finished this one."""
        if drone.withdrawn:
            return
        if drone.battery <= 0 and drone.phase.is_airborne and not self.backend.has_autopilots:
            self.fail(drone, "ran_flat")
        post = self.posts[drone.post]
        if drone.phase.is_airborne and drone.report.low_battery and not drone.is_homebound:
            drone.held = False
            self.send_home(drone)
        unfit = self.backend.has_autopilots and not drone.report.ready
        if unfit and drone.phase in (Phase.READY, Phase.TAKING_OFF):  # moved, or switched off
            self.release(drone)
            self.legs.stop(drone, Phase.CHECKING)
        match drone.phase:
            case Phase.TAKING_OFF if self.legs.has_finished(drone):
                self.legs.go_to(drone, post)
            case Phase.OUTBOUND if self.legs.has_reached(drone, post):
                self._hand_over(drone, post)
            case Phase.SERVING:
                self.legs.settle(drone)
            case Phase.RETURNING if self.legs.has_finished(drone):
                self.legs.land(drone)
            case Phase.LANDING if self.legs.has_finished(drone):
                self._touch_down(drone)
            case Phase.SWAPPING if self.now_s >= drone.pack_at_s - 1e-9:
                if drone.report.simulated or not self.backend.has_autopilots:
                    self.fit_pack(drone)
            case Phase.CHECKING if drone.report.ready:
                drone.pad = drone.xyz  # whoever changed the pack may have moved it
                self._park(drone)

    def _hand_over(self, relief: Drone, post: Post) -> None:
        tired = post.holder
        self.legs.close_on(relief, post.place)
        self._hold_post(relief, post)
        post.move_to(relief.xyz)
        if tired:
            self.note("relieved", tired)
            self.send_home(tired)
        self.note("took_post", relief)

    def _hold_post(self, drone: Drone, post: Post) -> None:
        post.holder = drone
        post.relief = None
        drone.post = post.index
        drone.phase = Phase.SERVING
        drone.on_post_since = (self.now_s, drone.battery)

    def _touch_down(self, drone: Drone) -> None:
        self.note("landed", drone)
        drone.has_fresh_pack = drone.held = False
        at_base = math.dist(drone.xyz[:2], drone.pad[:2]) < self.scenario.spacing_m / 2
        if self._packs and at_base:
            drone.pack_at_s = self._packs.swap(self.now_s)
            self.legs.stop(drone, Phase.SWAPPING)
        else:
            drone.recalled = True
            self.legs.stop(drone, Phase.GROUNDED)

    def _park(self, drone: Drone) -> None:
        drone.phase = Phase.GROUNDED if drone.recalled else Phase.READY

    def _watch_batteries(self) -> None:
        for drone in self.drones:
            if drone.phase is Phase.SERVING:
                drone.back_hover_s = self.posts[drone.post].trip().back_hover_s
            is_out = drone.phase in (Phase.OUTBOUND, Phase.SERVING)
            if not (is_out or (drone.held and drone.phase.is_airborne)):
                continue
            reserve = drone.held_down_to if drone.held else self.scenario.reserve
            spare_s = self._batteries.spare_s(drone, reserve, self.now_s)
            if spare_s <= 0:
                drone.held = False
                if not drone.is_homebound:
                    self.send_home(drone)
            elif drone.phase is Phase.SERVING:
                drone.waits = self._must_wait(self.posts[drone.post], spare_s)

    def _must_wait(self, post: Post, spare_s: float) -> bool:
        """A policy that flew on could keep ahead of the relief, or draw it too far."""
        if post.relief is None or post.relief.phase is not Phase.OUTBOUND:
            return False
        away_s = self.transit.seconds_between(post.relief.xyz, post.place)
        return away_s < _WAIT_WITHIN_S or spare_s - away_s < self.transit.margin_s

    def _dispatch(self) -> None:
        parked = [
            drone
            for drone in self.drones
            if drone.phase is Phase.READY and not (drone.is_due or drone.held)
        ]
        for post in self._posts_in_need() if parked else ():
            if parked:
                own = (drone for drone in parked if drone.uav == post.index)
                drone = next(own, None) or max(parked, key=lambda each: each.battery)
                parked.remove(drone)
                self.send_out(drone, post)
        for drone in self.drones:
            if drone.is_due and not drone.held and self._traffic.is_clear_over(drone, self.drones):
                self.note("took_off", drone)
                self.legs.take_off(drone)

    def _posts_in_need(self) -> list[Post]:
        """Those that a drone should be sent to now, the most pressing first."""
        vacant = [post for post in self.posts if post.is_vacant]
        base = self.scenario.base
        margin_s = self.transit.margin_s
        if base is None:
            return [post for post in vacant if self.drones[post.index].phase is Phase.READY]
        for post in vacant:
            if post.trip().stay_s < 2 * margin_s:  # its policy has taken it out of reach
                post.start_again()
        watches = [self._watch(post) for post in self.posts if not post.is_vacant]
        in_service = sum(
            not (drone.recalled or drone.withdrawn or drone.phase is Phase.FAILED)
            for drone in self.drones
        )
        spares = in_service - len(self.posts)
        end_s = self.scenario.time.duration_s
        times = launch_times(watches, spares, end_s, base.swap_s, margin_s)
        due = [self.posts[post] for post in sorted(times, key=times.__getitem__)]
        return vacant + [
            post for post in due if times[post.index] <= self.now_s and not post.relief
        ]

    def _watch(self, post: Post) -> Watch:
        trip = post.trip()
        if post.relief:
            on_its_way_s = self.transit.seconds_between(post.relief.xyz, post.place)
            return Watch(post.index, self.now_s + on_its_way_s + trip.stay_s, trip)
        assert post.holder
        spare_s = self._batteries.spare_s(post.holder, self.scenario.reserve, self.now_s)
        return Watch(post.index, self.now_s + spare_s, trip)
