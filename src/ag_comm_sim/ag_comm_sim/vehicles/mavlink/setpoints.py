"""The stream of setpoints to one autopilot."""

import math

import numpy as np

from ag_comm_sim.flight.safety import SafetyStage
from ag_comm_sim.vehicles.legs import Steer
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile
from ag_comm_sim.vehicles.mavlink.link import Link

_PERIOD_S = 0.09  # every second step, which takes a quarter of a 2,880 B/s link
_BLIND_AFTER_S = 1.0
_HAND_OVER_M = 0.3  # of height error
_TAKE_BACK_M = 1.0


class SetpointStream:
    """We steer a climb, but leave a height to the autopilot: across a slow link it would swing."""

    def __init__(self, link: Link, profile: AutopilotProfile, stage: SafetyStage) -> None:
        self._link = link
        self._profile = profile
        self._stage = stage
        self.steer: Steer | None = None  # without one, nothing is sent
        self.period_s = _PERIOD_S  # since the setpoint before
        self._sent_at = self._due_at = -math.inf
        self._holding = False
        self._target_z = math.nan

    def hurry(self) -> None:
        """Send the next one in this step."""
        self._due_at = -math.inf

    def step(self) -> None:
        link = self._link
        if link.now < self._due_at or not (self.steer and (body := link.body)):
            return
        self.period_s = min(link.now - self._sent_at, 1.0)
        self._sent_at = link.now
        self._due_at = link.now + _PERIOD_S
        sighted = link.has_fix and link.age("GLOBAL_POSITION_INT") < _BLIND_AFTER_S
        velocity = self.steer(body) if sighted else np.zeros(3)
        target_z = self._stage.target_z
        last_z = self._target_z
        self._target_z = target_z
        near = abs(body.xyz[2] - target_z) < (_TAKE_BACK_M if self._holding else _HAND_OVER_M)
        self._holding = near and target_z == last_z and not self._stage.follows_climb
        if self._holding:
            self._profile.hold_height(link, velocity[:2], target_z)
        else:
            link.send_setpoint(velocity)
