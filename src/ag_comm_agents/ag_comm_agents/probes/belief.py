"""What one UAV believes about the users, from sightings that are near, late and noisy."""

from collections import deque

import numpy as np

from ag_comm_sim.arrays import squared_norm
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.scenario import Scenario

_AVERAGING_S = 4.0
_TRAIL_EVERY_S, _TRAIL_LENGTH = 10.0, 12
_GUESSES = 8
_SHARE_NEAR_UAVS = 0.3  # of guesses; other UAVs hover over users of their own


class Belief:
    """A user is where it was last seen. One never seen, or missed there, is guessed to be out of sight."""

    def __init__(self, scenario: Scenario) -> None:
        assert scenario.sensing
        self._scenario = scenario
        self._range_m = scenario.sensing.range_m or np.inf
        self._smoothing = (
            min(scenario.time.slot_s / _AVERAGING_S, 1) if scenario.sensing.noise_m else 1
        )
        # Within this distance a user would certainly have been seen.
        doubt_m = 2 * scenario.sensing.noise_m + scenario.sensing.delay_s * scenario.uavs.speed_mps
        self._sure_m = max(self._range_m - doubt_m, self._range_m / 2)
        self._trail: deque[np.ndarray] = deque(maxlen=_TRAIL_LENGTH)
        self._slot = 0

    def update(self, view: Positions) -> Positions:
        seen, sighted = np.asarray(view.user_active) > 0, np.asarray(view.user_xy)
        own_xy = np.asarray(view.uav_xyz)[:2, view.observer, None]
        if self._slot == 0:
            self._xy = own_xy + 0 * sighted
            self._sightings = np.zeros(seen.shape)
        if self._slot % self._scenario.time.slots_in(_TRAIL_EVERY_S) == 0:
            self._trail.append(own_xy)
        self._slot += 1
        self._sightings = (self._sightings + 1) * seen
        self._xy += (
            seen
            * np.maximum(1 / self._sightings.clip(min=1), self._smoothing)
            * (sighted - self._xy)
        )
        missed = ~seen & (squared_norm(self._xy - own_xy) < self._sure_m**2)
        if missed.any() and self._range_m < np.inf:
            guess, is_hidden = self._guess(view, own_xy)
            self._xy = np.where(missed & is_hidden, guess, self._xy)
            missed &= ~is_hidden  # with nowhere to hide, it must be absent
        return Positions(view.uav_xyz, self._xy, view.uav_active, (~missed).astype(float))

    def _guess(self, view: Positions, own_xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each user, a place [2, K, E] that is out of sight, and not searched lately if possible."""
        draws, edge_m = np.random.default_rng(self._slot), self._scenario.edge_m
        shape = (_GUESSES, len(self._sightings))
        uav_xy = np.asarray(view.uav_xyz)[:2, draws.integers(view.uav_xyz.shape[1], size=shape)]
        near_uavs = uav_xy + draws.normal(0, self._range_m / 3, (2, *shape, 1))
        anywhere = draws.uniform(-edge_m, edge_m, (2, *shape, 1))
        is_near = draws.random((*shape, 1)) < _SHARE_NEAR_UAVS
        guesses = np.where(is_near, near_uavs.clip(-edge_m, edge_m), anywhere)
        hidden = squared_norm(guesses - own_xy[:, None]) > self._range_m**2
        searched = sum(
            squared_norm(guesses - past[:, None]) < self._sure_m**2 for past in self._trail
        )
        best = (hidden * (1 + _TRAIL_LENGTH - searched)).argmax(axis=0)
        return np.take_along_axis(guesses, best[None, None], axis=1)[:, 0], hidden.any(axis=0)
