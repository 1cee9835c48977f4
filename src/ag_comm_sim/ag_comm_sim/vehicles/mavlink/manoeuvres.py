"""What a drone can be made to do. Each manoeuvre is a generator that yields once per step.

None sends a disarm: autopilots disarm by themselves once they have landed.
"""

import math
from collections.abc import Iterator

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.vehicles.legs import Legs, Order, Steer, still
from ag_comm_sim.vehicles.mavlink.autopilots.profile import SLOW_LANDING_M
from ag_comm_sim.vehicles.mavlink.autopilots.review import LONGEST_RUN_ON_S
from ag_comm_sim.vehicles.mavlink.clearance import Clearance
from ag_comm_sim.vehicles.mavlink.command_retry import (
    PATIENCE_S,
    command,
    insist,
    pause,
    wait,
)
from ag_comm_sim.vehicles.mavlink.control import Control
from ag_comm_sim.vehicles.mavlink.drone_checks import MOVED_M
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.orders import Orders
from ag_comm_sim.vehicles.mavlink.setpoints import SetpointStream
from ag_comm_sim.vehicles.mavlink.traffic import Traffic
from ag_comm_sim.vehicles.routing import Router
from ag_comm_sim.vehicles.steps import FlightError, Steps

_LIFT_OFF_M = 3.0
_UNKNOWN_DESCENT_MPS = 0.7
_VERDICT_S = 1.5  # for its arming checks to run in our mode
_LONGEST_SETTLING_S = 30.0
_RECONNECT_S = 30.0
_FIX_PATIENCE_S = 15.0  # longer than either autopilot takes to act by itself


class Manoeuvres(Legs):
    """The legs as an autopilot flies them, and what it does when they cannot be flown."""

    def __init__(
        self,
        link: Link,
        scenario: Scenario,
        stage: SafetyStage,
        clearance: Clearance,
        orders: Orders,
    ) -> None:
        self._link = link
        self._orders = orders
        self.profile = clearance.profile
        self._formation = clearance.formation
        self._itinerary = clearance.itinerary
        self._landing_speeds_mps = clearance.landing_speeds_mps
        self._uav = link.drone.uav
        super().__init__(scenario, stage, clearance.home.xyz, self._formation.posts)
        self.setpoints = SetpointStream(link, clearance.profile, stage)
        self.control = Control(link, clearance.profile, self.setpoints)
        self.asked_to_arm = False
        # Without a base, all take off together, and each goes to its own start.
        self._is_starting = not scenario.base

    @property
    def now(self) -> float:
        return self._link.now

    @property
    def body(self) -> Body:
        return self._link.known_body

    @property
    def order(self) -> Order:
        return self._orders.order

    @property
    def router(self) -> Router:
        return self._itinerary.router

    @property
    def traffic(self) -> Traffic:
        return Traffic(self._uav, self._formation, self._orders.peers)

    def brake(self) -> None:
        if self.setpoints.steer:  # or else the autopilot is taking off or landing by itself
            super().brake()
            self.setpoints.hurry()

    def take_off(self) -> Steps:
        """Without a base it stays over its home until all are in their layers, which keep returns apart."""
        link = self._link
        if not self.asked_to_arm:
            yield from self._arm()
        self.phase = "take off"
        if not (self.profile.lives_on_setpoints or link.has_flown):  # a setpoint would end this
            yield from command(
                link,
                "take off",
                mavlink.MAV_CMD_NAV_TAKEOFF,
                (0, 0, 0, 0, 0, 0, _LIFT_OFF_M),
                lambda: self.height_m > _LIFT_OFF_M - 0.7,
            )
        yield from self._travel(self._itinerary.over_home[:, None])
        if self._is_starting:
            layers_m = self._formation.layers_m.values()
            homes = self._formation.homes.values()
            highest_m = max(layers_m) - min(float(home.xyz[2]) for home in homes)
            yield from wait(
                link,
                lambda: self.traffic.all_at_layers(),
                60 + 3 * highest_m / self._stage.limits.climb_mps,
                "the other drones did not reach their layers",
            )

    def go_to_post(self) -> Steps:
        yield from super().go_to_post()
        self._is_starting = False

    def serve(self) -> Steps:
        if self._is_starting:
            route = self._itinerary.way_out.copy()
            route[:2, -1] = self._stage.inside_field(route[:2, -1], self.body.error_m)
            if not self.in_column:  # it was held on the way
                route = self._route_to_post(route[:, -1])
            self._leave_column("go to start")
            yield from self._travel(route)
            self._is_starting = False
        yield from super().serve()

    def fly_home(self) -> Steps:
        if not self.in_column:
            yield from super().fly_home()
            wait_s = self._formation.wait_s(self._uav)
            yield from wait(self._link, lambda: self.traffic.descent_is_clear(), wait_s)

    def return_and_land(self) -> Steps:
        """Home under our own safety stage, then the autopilot's landing."""
        yield from self.fly_home()
        yield from self.land()

    def land(self) -> Steps:
        link = self._link
        if self.asked_to_arm:
            self.phase = "land"
            self.in_column = True
            self._stage.obey(None)  # a hold on the way down may be under the floor
            if self.setpoints.steer:  # the autopilot would choose its own place to stop
                yield from self.come_to_rest()
            yield from self.control.hand_over("land")
            # Away from its home, the ground may lie lower.
            longest_s = 120 + 3 * max(self.height_m, self._scenario.airspace.real_ceiling_m)
            yield from wait(link, lambda: not link.armed, longest_s, "it did not land")
        self.control.let_go()
        self.asked_to_arm = False
        self.has_landed = True

    def hold(self) -> Steps:
        """It stays in our mode, because the autopilot's own hold would outlast a lost link."""
        if not self._link.has_flown or self._link.on_ground:
            yield from self.land()
            return
        self.phase = "hold"
        yield from self.control.take_back()
        yield from super().hold()

    def await_fix(self) -> Steps:
        """The setpoints are zero meanwhile, which gives the drones beneath time to move away."""
        link = self._link
        self.phase = "no fix"
        self.setpoints.steer = still
        yield from wait(link, lambda: link.has_fix, _FIX_PATIENCE_S)
        if not link.has_fix:
            raise FlightError("it lost its GPS fix")
        yield from self.return_and_land()

    def failsafe(self) -> Steps:
        """The autopilot's own return, or its landing if it cannot find home. It needs no more from us."""
        link = self._link
        self.phase = "failsafe"
        yield from self.control.hand_over(
            "return" if link.has_fix and not self.in_column else "land"
        )
        self.control.let_go()
        yield from self.watch_landing()

    def watch_landing(self) -> Steps:
        """Nothing is sent, but the peers still steer by its position, and the log goes on."""
        link = self._link
        longest_s = 120 + self._formation.wait_s(self._uav) + 3 * self.way_home_s
        yield from wait(link, lambda: not link.armed or self._orders.abort, longest_s)
        self.asked_to_arm = False

    def fall_silent(self) -> Steps:
        """A blind command might take the drone from a pilot whom we cannot see."""
        link = self._link
        usual = self._link.heartbeat_type
        lost_at = self._link.now
        self.phase = "lost"
        self.setpoints.steer = None
        link.heartbeat_type = None
        try:
            yield from wait(
                link,
                lambda: link.heard_at["HEARTBEAT"] > lost_at or self._orders.abort,
                _RECONNECT_S,
            )
        finally:
            if link.heard_at["HEARTBEAT"] > lost_at:
                link.heartbeat_type = usual
        if link.heartbeat_type is not None:  # it is back, and still in the mode that we left it in
            yield from self.failsafe()

    def _descent_s(self) -> float:
        high_mps, low_mps = (each or _UNKNOWN_DESCENT_MPS for each in self._landing_speeds_mps)
        low_m = min(self.height_m, SLOW_LANDING_M)
        return (self.height_m - low_m) / high_mps + low_m / low_mps

    def _steer(self, steer: Steer) -> None:
        self.setpoints.steer = steer

    def _obey_airspace(self) -> None:
        self._stage.obey(self._itinerary.obstacles, LONGEST_RUN_ON_S)

    def _command(self) -> tuple[np.ndarray, float, float]:
        age_s = self._orders.velocity_age_s
        started = math.isfinite(age_s)  # waiting for the others is no stale command
        return self._orders.velocity, age_s if started else 0.0, self.setpoints.period_s

    def _peers(self, own: Body) -> list[Body]:
        return list(self.traffic.obstacles(own))

    def _pads_in_use(self) -> Iterator[tuple[np.ndarray, Body]]:
        return self.traffic.pads_in_use()

    def _arm(self) -> Steps:
        """Without a base it stays on the ground until all have armed, since some checks run only now."""
        link = self._link
        self.phase = "arm"
        yield from self.control.take()
        if self._scenario.base:
            # Only in our mode does ArduPilot check its position, which is slow to settle at a restart.
            yield from pause(link, _VERDICT_S)
            yield from wait(link, lambda: link.ready_to_arm, _LONGEST_SETTLING_S)
        self.asked_to_arm = True
        yield from command(
            link, "arm", mavlink.MAV_CMD_COMPONENT_ARM_DISARM, (1,), lambda: link.armed
        )
        yield from self._check_home()
        if self._is_starting:
            self.phase = "armed"
            yield from wait(
                link, lambda: self.traffic.all_armed(), PATIENCE_S, "the other drones did not arm"
            )

    def _check_home(self) -> Steps:
        """Autopilots take their home as they arm, unless a ground station has pinned it elsewhere."""
        link = self._link
        link.latest.pop("HOME_POSITION", None)
        yield from insist(
            link,
            lambda: link.send_command(
                mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_HOME_POSITION
            ),
            lambda: "HOME_POSITION" in link.latest,
            "it does not report its home",
        )
        home = link.latest["HOME_POSITION"]
        moved_m = math.dist(link.to_field(home.latitude, home.longitude, home.altitude), self.home)
        if moved_m > MOVED_M + self._formation.homes[self._uav].error_m:
            raise FlightError(
                f"its autopilot's home is {moved_m:.0f} m from where it stood in preflight; "
                "restart it, and leave it standing"
            )
