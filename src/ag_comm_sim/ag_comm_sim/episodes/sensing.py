"""Sensing: from the truth to what each downlink UAV knows of the users."""

from collections import deque

from ag_comm_sim.arrays import masked, namespace, squared_norm
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.noise import Noise, normal
from ag_comm_sim.scenario import Scenario


class Sensors:
    """Follows one batch of episodes from its first slot. Each UAV's errors are its own."""

    def __init__(self, scenario: Scenario, noise: Noise) -> None:
        self._settings = scenario.sensing
        self._noise = noise
        late_slots = round(self._settings.delay_s / scenario.time.slot_s) if self._settings else 0
        # Until the delay has passed, the first slot stands in for those before it.
        self._recent: deque[Positions] = deque(maxlen=late_slots + 1)
        self._views: dict[int, Positions] = {}

    def next_slot(self, truth: Positions) -> None:
        self._recent.append(truth)
        self._views = {}

    def view(self, uav: int) -> Positions:
        """UAVs know each other exactly. A user that is not known looks absent, and is at [0, 0]."""
        if self._settings is None:
            return self._recent[-1]
        if uav not in self._views:
            now, then = self._recent[-1], self._recent[0]
            xp, user_xy = namespace(now.user_xy), then.user_xy
            known = masked(xp.ones_like(user_xy[0]), then.user_active)
            if range_m := self._settings.range_m:
                distance_sq = squared_norm(user_xy - then.uav_xyz[:2, uav, None])
                known = known * (distance_sq <= range_m * range_m)
            if noise_m := self._settings.noise_m:
                error = [normal(self._noise, f"sensing_{uav}_{axis}") for axis in "xy"]
                user_xy = user_xy + noise_m * xp.stack(error)
            self._views[uav] = Positions(now.uav_xyz, user_xy * known, now.uav_active, known, uav)
        return self._views[uav]
