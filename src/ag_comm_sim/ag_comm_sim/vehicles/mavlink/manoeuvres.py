"""What a drone can be made to do. Each manoeuvre is a generator that yields once per step.

None sends a disarm: autopilots disarm by themselves once they have landed.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.arrays import Array
from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.vehicles.mavlink.autopilots import AutopilotProfile
from ag_comm_sim.vehicles.mavlink.command_retry import Steps, command, wait
from ag_comm_sim.vehicles.mavlink.link import Link

STEP_S = 0.05  # also the setpoints' period
DEAF_AFTER_S = 10.0  # heartbeats may come only once a second, and a poor link drops several
_LIFT_OFF_M = 3.0
_ARRIVED_M = 1.5
_RECONNECT_S = 30.0


class Manoeuvres:
    """`phase` names the one under way, and `velocity` gives the setpoint to stream, if any."""

    profile: AutopilotProfile  # both are known once the drone has passed preflight
    home: Array

    def __init__(
        self,
        link: Link,
        stage: SafetyStage,
        speed_mps: float,
        peers: Callable[[], Sequence[Body]],
        say: Callable[[str], object],
    ) -> None:
        self._link, self._stage, self._speed_mps = link, stage, speed_mps
        self._peers, self._say = peers, say
        self.phase = "connect"
        self.velocity: Callable[[Body], Array] | None = None
        self.expected_modes: set[int] = set()  # empty until we have taken control
        self.may_be_armed = self.has_held = False

    @property
    def xyz(self) -> Array:
        body = self._link.body
        assert body is not None
        return body.xyz

    def enter(self, phase: str) -> None:
        if phase != self.phase:
            self.phase = phase
            self._say(phase)

    def take_off(self) -> Steps:
        link = self._link
        self.enter("arm")
        if self.profile.climbs_on_setpoints:  # PX4 enters offboard only once they are flowing
            self.velocity = lambda _: np.zeros(3)
            yield from wait(link, lambda: False, 1.5)
        yield from self._set_mode("ours")
        self.may_be_armed = True
        yield from command(
            link, "arm", mavlink.MAV_CMD_COMPONENT_ARM_DISARM, (1,), lambda: link.armed
        )
        self.enter("take off")
        if not self.profile.climbs_on_setpoints:
            yield from command(
                link,
                "take off",
                mavlink.MAV_CMD_NAV_TAKEOFF,
                (0, 0, 0, 0, 0, 0, _LIFT_OFF_M),
                lambda: self._height() > _LIFT_OFF_M - 0.7,
            )
        yield from self.travel(self.home[:2])

    def travel(self, target: Array) -> Steps:
        stage = self._stage

        def arrived() -> bool:
            return math.dist(self.xyz, (*target, stage.altitude_m)) < _ARRIVED_M

        level_s = math.dist(self.xyz[:2], target) / self._speed_mps
        climb_s = abs(stage.altitude_m - float(self.xyz[2])) / stage.limits.climb_mps
        self.velocity = lambda body: stage.travel(target, body, self._peers())
        failure = f"it could not finish the step '{self.phase}' in time"
        yield from wait(self._link, arrived, 60 + 3 * (level_s + climb_s), failure)

    def return_and_land(self) -> Steps:
        """Home under our own safety stage, then the autopilot's landing."""
        if self.phase not in ("arm", "take off"):
            self.enter("return")
            yield from self.travel(self.home[:2])
        self.enter("land")
        yield from self._hand_over("land")
        yield from wait(
            self._link, lambda: not self._link.armed, 120 + 3 * self._height(), "it did not land"
        )
        self.may_be_armed = False
        self.enter("landed")

    def hold(self) -> Steps:
        """The autopilot's own hold. It lasts until a pilot, Ctrl-C or a low battery ends it."""
        self.has_held = True
        if self.phase == "arm" or self._link.on_ground:
            yield from self.return_and_land()
            return
        self.enter("hold")
        yield from self._hand_over("hold")
        self._say("it holds until a pilot takes it, or Ctrl-C sends it home")
        while self._link.armed:
            yield

    def failsafe(self) -> Steps:
        """The autopilot's own return, at this drone's layer. It needs nothing more from us."""
        on_ground = self.phase == "arm" or not self._link.armed
        self.enter("failsafe")
        yield from self._hand_over("land" if on_ground else "return")
        self._say(f"the autopilot has accepted {'to stay down' if on_ground else 'its own return'}")
        self.may_be_armed = self._link.armed

    def fall_silent(self) -> Steps:
        """A blind command might take the drone from a pilot whom we cannot see."""
        link, self.velocity = self._link, None
        self.enter("lost")
        yield from wait(link, lambda: link.age("HEARTBEAT") < STEP_S, _RECONNECT_S)
        if link.age("HEARTBEAT") < STEP_S:  # it is back, and still in our mode
            yield from self.failsafe()

    def finish(self, phase: str) -> Steps:
        self.enter(phase)
        yield from ()

    def _hand_over(self, mode: str) -> Steps:
        if self.velocity:
            self.velocity = lambda _: np.zeros(3)
        # A pilot may have switched since the last heartbeat, and must not be overruled.
        link, decided_at = self._link, self._link.now
        yield from wait(
            link,
            lambda: link.heard_at["HEARTBEAT"] > decided_at,
            DEAF_AFTER_S,
            "it has gone silent",
        )
        yield from self._set_mode(mode)
        self.velocity = None

    def _set_mode(self, mode: str) -> Steps:
        link, number = self._link, self.profile.modes[mode]
        self.expected_modes |= {link.mode, number}
        yield from command(
            link,
            "take our setpoints" if mode == "ours" else mode,
            mavlink.MAV_CMD_DO_SET_MODE,
            self.profile.mode_arguments(mode),
            lambda: link.mode == number,
        )
        self.expected_modes = {number}

    def _height(self) -> float:
        return float(self.xyz[2] - self.home[2])
