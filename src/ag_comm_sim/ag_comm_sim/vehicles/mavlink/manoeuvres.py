"""What a drone can be made to do. Each manoeuvre is a generator that yields once per step.

None sends a disarm: autopilots disarm by themselves once they have landed.
"""

import math
from collections.abc import Generator

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.vehicles.mavlink.autopilots.profile import Mode
from ag_comm_sim.vehicles.mavlink.autopilots.review import LONGEST_RUN_ON_S
from ag_comm_sim.vehicles.mavlink.command_retry import (
    PATIENCE_S,
    FlightError,
    Steps,
    command,
    insist,
    pause,
    wait,
)
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.orders import Orders
from ag_comm_sim.vehicles.mavlink.preflight import Clearance
from ag_comm_sim.vehicles.mavlink.setpoints import SetpointStream
from ag_comm_sim.vehicles.mavlink.traffic import Traffic

DEAF_AFTER_S = 10.0  # heartbeats may come only once a second, and a poor link drops several
_LIFT_OFF_M = 3.0
_ARRIVED_M = 1.5
_PROGRESS_M, _STALLED_S = 3.0, 8.0  # a drone that gains less in that time looks for another way
_MOVED_M = 3.0  # from where it stood in preflight
_RECONNECT_S = 30.0
_FIX_PATIENCE_S = 15.0  # longer than either autopilot takes to act by itself
_DESCENT_MPS = 0.7


def _still(_: Body) -> np.ndarray:
    return np.zeros(3)


class Manoeuvres:
    """`phase` names the one under way."""

    def __init__(
        self, link: Link, stage: SafetyStage, clearance: Clearance, orders: Orders
    ) -> None:
        self._link, self._stage, self._orders = link, stage, orders
        self._profile, self._formation = clearance.profile, clearance.formation
        self._itinerary = clearance.itinerary
        self._uav = link.drone.uav
        self.home = self._formation.homes[self._uav].xyz
        self.setpoints = SetpointStream(link, clearance.profile, stage)
        self.phase = "ready"
        self.expected_modes: set[int] = set()  # empty while we are not in control
        self.asked_to_arm = False
        self._over_home = True

    @property
    def traffic(self) -> Traffic:
        return Traffic(self._uav, self._formation, self._orders.peers)

    @property
    def xyz(self) -> np.ndarray:
        return self._link.known_body.xyz

    @property
    def way_home_s(self) -> float:
        level_s = self._itinerary.way_home_m(self.xyz) / self._stage.speed_mps
        return level_s + self._height_m / _DESCENT_MPS

    def arm(self) -> Steps:
        """It stays on the ground until all have armed, since some checks run only now."""
        link = self._link
        self.phase = "arm"
        yield from self._take_control()
        self.asked_to_arm = True
        yield from command(
            link, "arm", mavlink.MAV_CMD_COMPONENT_ARM_DISARM, (1,), lambda: link.armed
        )
        yield from self._check_home()
        self.phase = "armed"
        yield from wait(
            link, lambda: self.traffic.all_armed(), PATIENCE_S, "the other drones did not arm"
        )

    def take_off(self) -> Steps:
        """It stays over its home until all are in their layers, since only those keep returns apart."""
        link = self._link
        self.phase = "take off"
        if not self._profile.lives_on_setpoints:  # a setpoint would end this climb
            yield from command(
                link,
                "take off",
                mavlink.MAV_CMD_NAV_TAKEOFF,
                (0, 0, 0, 0, 0, 0, _LIFT_OFF_M),
                lambda: self._height_m > _LIFT_OFF_M - 0.7,
            )
        yield from self._travel(self._itinerary.over_home[:, None])
        formation = self._formation
        highest_m = max(formation.layers_m.values()) - min(
            float(home.xyz[2]) for home in formation.homes.values()
        )
        yield from wait(
            link,
            lambda: self.traffic.all_at_layers(),
            60 + 3 * highest_m / self._stage.limits.climb_mps,
            "the other drones did not reach their layers",
        )

    def go_to_start(self) -> Steps:
        self.phase, self._over_home = "go to start", False
        self._stage.obey(self._itinerary.obstacles, LONGEST_RUN_ON_S)
        route = self._itinerary.way_out.copy()
        route[:2, -1] = self._stage.inside_field(route[:2, -1], self._link.known_body)
        yield from self._travel(route)

    def return_and_land(self) -> Steps:
        """Home under our own safety stage, then the autopilot's landing."""
        link = self._link
        if not self._over_home:
            self.phase = "return"
            yield from self._travel(self._itinerary.way_home(self.xyz))
            wait_s = self._formation.wait_s(self._uav)
            yield from wait(link, lambda: self.traffic.descent_is_clear(), wait_s)
            self._over_home = True
        yield from self.land()

    def land(self) -> Steps:
        link = self._link
        self.phase = "land"
        self._stage.obey(None)  # a hold on the way down may be under the floor
        yield from self._hand_over("land")
        yield from wait(link, lambda: not link.armed, 120 + 3 * self._height_m, "it did not land")
        self.asked_to_arm = False

    def hold(self) -> Steps:
        """It stays in our mode, because the autopilot's own hold would outlast a lost link."""
        if not self._link.has_flown or self._link.on_ground:
            yield from self.land()
            return
        self.phase = "hold"
        if self._over_home:  # climbing or landing
            self._stage.altitude_m = float(self.xyz[2])
        if self.expected_modes != {self._profile.modes["ours"]}:
            yield from self._await_heartbeat()
            yield from self._take_control()
        self.setpoints.steer = _still
        yield from pause(self._link, self._stage.stopping_s + self._link.delay_s)
        self._steer_to(self.xyz[:2])
        while True:
            yield

    def await_fix(self) -> Steps:
        """The setpoints are zero meanwhile, which gives the drones beneath time to move away."""
        link = self._link
        self.phase, self.setpoints.steer = "no fix", _still
        yield from wait(link, lambda: link.has_fix, _FIX_PATIENCE_S)
        if not link.has_fix:
            raise FlightError("it lost its GPS fix")
        yield from self.return_and_land()

    def failsafe(self) -> Steps:
        """The autopilot's own return, or its landing if it cannot find home. It needs no more from us."""
        link = self._link
        self.phase = "failsafe"
        yield from self._hand_over("return" if link.has_fix and not self._over_home else "land")
        self.expected_modes = set()
        yield from self.watch_landing()

    def watch_landing(self) -> Steps:
        """Nothing is sent, but the peers still steer by its position, and the log goes on."""
        link = self._link
        longest_s = 120 + self._formation.wait_s(self._uav) + 3 * self.way_home_s
        yield from wait(link, lambda: not link.armed or self._orders.abort, longest_s)
        self.asked_to_arm = False

    def fall_silent(self) -> Steps:
        """A blind command might take the drone from a pilot whom we cannot see."""
        link, usual, lost_at = self._link, self._link.heartbeat_type, self._link.now
        self.phase, self.setpoints.steer, link.heartbeat_type = "lost", None, None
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

    @property
    def _height_m(self) -> float:
        return max(float(self.xyz[2] - self.home[2]), 0.0)

    def _obstacles(self, own: Body) -> list[Body]:
        # In an airspace, only the column over its home is known to be clear, so it gives no way there.
        if self._over_home and not self._formation.is_level:
            return []
        return list(self.traffic.obstacles(own))

    def _steer_to(self, target_xy: np.ndarray) -> None:
        self.setpoints.steer = lambda body: self._stage.travel(
            target_xy, body, self._obstacles(body)
        )

    def _travel(self, route: np.ndarray) -> Steps:
        """Through the corners [3, N], and by another way if a drone stands in this one."""
        link, stage = self._link, self._stage
        legs = np.diff(route, prepend=self.xyz[:, None])
        level_s = np.hypot(*legs[:2]).sum() / stage.speed_mps
        climb_s = np.abs(legs[2]).sum() / stage.limits.climb_mps
        deadline = link.now + 60 * route.shape[1] + 3 * (level_s + climb_s)
        while route.size:
            if (yield from self._fly_to(route[:, 0], is_last=route.shape[1] == 1)):
                route = route[:, 1:]
            elif link.now > deadline:
                raise FlightError(f"it could not finish the step '{self.phase}' in time")
            else:
                own = link.known_body
                peers = [(each.xyz, stage.standoff_m(own, each)) for each in self._obstacles(own)]
                route = self._itinerary.around(peers, own.xyz, route)

    def _fly_to(self, corner: np.ndarray, is_last: bool) -> Generator[None, None, bool]:
        """Returns whether it arrived, or else has stalled. Only at the last corner does height count."""
        link, stage, axes = self._link, self._stage, 3 if is_last else 2
        stage.altitude_m = stage.target_z = float(corner[2])
        self._steer_to(corner[:2])
        nearest_m, nearer_at = math.inf, link.now
        while link.now < nearer_at + _STALLED_S:
            left_m = math.dist(self.xyz[:axes], (*corner[:2], stage.target_z)[:axes])
            if left_m < _ARRIVED_M:
                return True
            if left_m < nearest_m - _PROGRESS_M:
                nearest_m, nearer_at = left_m, link.now
            yield
        return False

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
        if moved_m > _MOVED_M + self._formation.homes[self._uav].error_m:
            raise FlightError(
                f"its autopilot's home is {moved_m:.0f} m from where it stood in preflight; "
                "restart it, and leave it standing"
            )

    def _take_control(self) -> Steps:
        if self._profile.lives_on_setpoints:  # PX4 enters offboard only once they are flowing
            self.setpoints.steer = _still
            yield from pause(self._link, 1.5)
        yield from self._set_mode("ours")

    def _hand_over(self, mode: Mode) -> Steps:
        if self.setpoints.steer:
            self.setpoints.steer = _still
        yield from self._await_heartbeat()
        yield from self._set_mode(mode)
        self.setpoints.steer = None

    def _await_heartbeat(self) -> Steps:
        """A pilot may have switched since the last one, and must not be overruled."""
        link = self._link
        decided_at = link.now + link.delay_s / 2
        yield from wait(
            link,
            lambda: link.heard_at["HEARTBEAT"] > decided_at,
            DEAF_AFTER_S,
            "it has gone silent",
        )

    def _set_mode(self, mode: Mode) -> Steps:
        link, number = self._link, self._profile.modes[mode]
        self.expected_modes |= {link.mode, number}
        yield from command(
            link,
            "take our setpoints" if mode == "ours" else mode,
            mavlink.MAV_CMD_DO_SET_MODE,
            self._profile.mode_arguments(mode),
            lambda: link.mode == number,
        )
        self.expected_modes = {number}
