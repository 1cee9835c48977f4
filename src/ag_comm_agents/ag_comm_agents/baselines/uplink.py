"""The uplink's baselines."""

import numpy as np

from ag_comm_agents.baselines.planner import PlannerSeeker
from ag_comm_agents.policy import Policy, RememberingPolicy, SensingPolicy
from ag_comm_sim.arrays import Array, limit_norm, namespace, sum_over, with_norm
from ag_comm_sim.channels.links import Links
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.episodes.uplink import History
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario

_FITTED_MOVES = 3
_SIDEWAYS = 0.25
_PEAK_STEPS = 60


def weave(heading: Array, history: History, sideways: float) -> Array:
    """Veer left and right by turns. Moves along one line cannot tell its two sides apart."""
    side = sideways * (-1) ** history.slots
    return with_norm(heading + side * namespace(heading).stack([-heading[1], heading[0]]), 1.0)


class Hover(SensingPolicy):
    def steer(self, own_xyz: Array, strength_dbm: Array, noise: Noise) -> Array:
        return np.zeros_like(own_xyz[:2])


class Climb(RememberingPolicy):
    """Fits the slope of the summed strengths to its last moves, and flies up it."""

    def heading(self, history: History) -> Array:
        moves = np.asarray(history.moves[:_FITTED_MOVES, :2]).transpose(2, 0, 1)
        gains = np.ascontiguousarray(sum_over(history.differences[:_FITTED_MOVES], 1).T)[:, :, None]
        return weave((np.linalg.pinv(moves) @ gains)[..., 0].T, history, _SIDEWAYS)


class Informed(Policy):
    """Told the positions, it takes the best of climbing the exact slope and flying straight to each peak.

    Slopes tell little among obstacles or under a modem's limits, so there it searches as the planner does.
    """

    kind = "uplink"

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._radio = RadioModel(scenario)
        self._altitude_m = np.array([scenario.uavs.altitude_m])
        self._choice: np.ndarray | None = None
        is_smooth = scenario.allowed_airspace.is_uniform and scenario.radio.rate_name == "shannon"
        self._seeker = (
            None if is_smooth and not scenario.uavs.climb_mps else PlannerSeeker(scenario)
        )

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        access = np.zeros(reception.last_bits.shape, dtype=int)
        if self._seeker:
            return self._seeker.steer(positions), access
        self._present = 1.0 if positions.user_active is None else positions.user_active[:, None]
        self._users = np.asarray(positions.user_xy)
        here = np.asarray(positions.uav_xyz[:2])
        if self._choice is None:
            self._peaks = self._users
            self._choice = self._plan(here)
        self._peaks = self._settle(self._peaks, 1)  # users may move
        steps = self._steps(np.repeat(here, 1 + self._peaks.shape[1], axis=1))
        step = np.take_along_axis(steps, self._choice[None, None], axis=1)
        return step / self.scenario.time.slot_s, access

    def _plan(self, here: np.ndarray) -> np.ndarray:
        self._peaks = self._settle(self._peaks, _PEAK_STEPS)
        places = np.repeat(here, 1 + self._peaks.shape[1], axis=1)
        total = np.zeros(places.shape[1:])
        for _ in range(self.scenario.time.slots):
            total += self._rates(self._links(places)).sum(axis=0)
            places = places + self._steps(places)
        return np.argmax(total, axis=0)

    def _links(self, places: np.ndarray) -> Links:
        return Links.between(self._users, places, self._altitude_m)

    def _rates(self, links: Links) -> np.ndarray:
        return np.asarray(self._radio.links(self._radio.mean_power(links)) * self._present)

    def _uphill(self, places: np.ndarray) -> np.ndarray:
        """From each of `places` [2, C, E] to the mean of the users, weighted by their pull."""
        links = self._links(places)
        pull = self._rates(links) - self._rates(links.stretched())
        return sum_over(pull * links.offset, 1) / (sum_over(pull, 0) + 1e-300)

    def _settle(self, places: np.ndarray, steps: int) -> np.ndarray:
        for _ in range(steps):
            places = places + self._uphill(places)
        return places

    def _steps(self, places: np.ndarray) -> np.ndarray:
        """The first candidate climbs, and each other flies to its peak."""
        stride_m = self.scenario.stride_m
        climb = limit_norm(2 * self._uphill(places[:, :1]), stride_m)
        return np.concatenate([climb, limit_norm(self._peaks - places[:, 1:], stride_m)], axis=1)
