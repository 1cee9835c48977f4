"""Taking control of a drone, and handing it back to its autopilot, without overruling a pilot."""

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.legs import still
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile, Mode
from ag_comm_sim.vehicles.mavlink.command_retry import command, pause, wait
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.setpoints import SetpointStream
from ag_comm_sim.vehicles.steps import Steps

DEAF_AFTER_S = 10.0  # heartbeats may come only once a second, and a poor link drops several
_FLOWING_S = 1.5  # PX4 enters offboard only once setpoints have been coming for a second


class Control:
    def __init__(self, link: Link, profile: AutopilotProfile, setpoints: SetpointStream) -> None:
        self._link = link
        self._profile = profile
        self._setpoints = setpoints
        self._expected_modes: set[int] = set()  # empty while we are not in control

    @property
    def is_overruled(self) -> bool:
        """Whether a pilot or a failsafe has put it into a mode that we did not ask for."""
        return bool(self._expected_modes) and self._link.mode not in self._expected_modes

    def take(self) -> Steps:
        if self._profile.lives_on_setpoints:
            self._setpoints.steer = still
            yield from pause(self._link, _FLOWING_S)
        yield from self._set_mode("ours")

    def take_back(self) -> Steps:
        """From a hand-over, if one has begun."""
        if self._expected_modes != {self._profile.modes["ours"]}:
            # Our own command may still be on its way, and must have shown in a heartbeat.
            yield from pause(self._link, self._link.delay_s / 2)
            yield from self._await_heartbeat()
            yield from self.take()

    def hand_over(self, mode: Mode) -> Steps:
        if self._setpoints.steer:
            self._setpoints.steer = still
        yield from self._await_heartbeat()
        yield from self._set_mode(mode)
        self._setpoints.steer = None

    def let_go(self) -> None:
        """Send nothing more, and take no notice of its mode."""
        self._setpoints.steer = None
        self._expected_modes = set()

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
        link = self._link
        number = self._profile.modes[mode]
        self._expected_modes |= {link.mode, number}
        yield from command(
            link,
            "take our setpoints" if mode == "ours" else mode,
            mavlink.MAV_CMD_DO_SET_MODE,
            self._profile.mode_arguments(mode),
            lambda: link.mode == number,
        )
        self._expected_modes = {number}
