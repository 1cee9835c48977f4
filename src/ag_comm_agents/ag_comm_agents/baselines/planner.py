"""The strongest baseline: search for the best hover points, fly there, and dictate access."""

from functools import partial

import numpy as np

from ag_comm_agents.baselines import loiter
from ag_comm_agents.baselines.access import best_response, dictate, fair_value
from ag_comm_agents.baselines.overseer import Cohort, Overseer
from ag_comm_agents.baselines.simple import fly_toward
from ag_comm_sim.arrays import Array, limit_norm, one_hot, squared_norm, sum_over
from ag_comm_sim.channels.links import Links
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError

MAX_USERS = 300
STARTS = 24
FINALISTS = 8
REFINE_EVERY_S = 5.0

_SEARCH_ROUNDS = 8
_CLIMB_STEPS = 6
_REHEARSAL_STEPS = 40
_SWAPS_AT_ONCE = 300_000  # bounds the search's memory


class Planner(Overseer):
    """Candidates ride on the episode axis, so the whole search is a few array operations."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        if scenario.users.count > MAX_USERS:
            raise InputError(
                f"the planner takes at most {MAX_USERS} users, since it tries every swap; use centroid"
            )
        self._refine_every = max(1, round(REFINE_EVERY_S / scenario.time.slot_s))
        self._altitude_m = np.array([scenario.uavs.altitude_m])

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        if self.slot == 0:
            self._hover_xy = np.zeros(positions.uav_xyz[:2].shape)
            # Each user's UAV once all have arrived, counted among the UAVs that are present.
            self._hover_access = np.zeros(reception.last_bits.shape, dtype=int)
            self._radius = np.zeros(self._hover_xy.shape[-1])
        return super().act(positions, reception, noise)

    def decide(
        self, positions: Positions, link: np.ndarray, access: np.ndarray, cohort: Cohort
    ) -> tuple[Array, np.ndarray]:
        uav_xy, user_xy = np.asarray(positions.uav_xyz[:2]), np.asarray(positions.user_xy)
        hover = np.ascontiguousarray(self._hover_xy[:, *cohort.uav_cells])
        hover_access = self._hover_access[cohort.user_cells]
        if cohort.is_new:
            hover, hover_access = self._plan(uav_xy, user_xy)
            self._radius[cohort.episodes] = loiter.best_radius(
                self.scenario, hover, partial(self._fair_rate, user_xy, hover_access)
            )
        elif self.slot % self._refine_every == 0:
            hover, hover_access = self._refine(hover, user_xy, hover_access)
        self._hover_xy[:, *cohort.uav_cells] = hover
        self._hover_access[cohort.user_cells] = hover_access
        goal = loiter.next_place(self.scenario, uav_xy, hover, self._radius[cohort.episodes])
        velocity = fly_toward(self.scenario, positions, goal)
        return velocity, self._dictate(link, access, hover_access)

    def _fair_rate(self, user_xy: np.ndarray, access: np.ndarray, uav_xy: np.ndarray) -> np.ndarray:
        return fair_value(self._link(uav_xy, user_xy), access, self.radio.band.share)

    def _dictate(self, link: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """From the better of two ways to assign the users."""
        share = self.radio.band.share
        return dictate(
            link,
            np.where(fair_value(link, other, share) > fair_value(link, one, share), other, one),
            share,
        )

    def _plan(self, uav_xy: np.ndarray, user_xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`_search`, a few episodes at a time."""
        _, users, episodes = user_xy.shape
        size = max(1, _SWAPS_AT_ONCE // (STARTS * users * users))
        parts = (slice(first, first + size) for first in range(0, episodes, size))
        plans = [self._search(uav_xy[..., part], user_xy[..., part]) for part in parts]
        hover, access = zip(*plans, strict=True)
        return np.concatenate(hover, axis=-1), np.concatenate(access, axis=-1)

    def _search(self, uav_xy: np.ndarray, user_xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hover points [2, M, E] that a flight from `uav_xy` gains most from, and their access."""
        users = np.tile(user_xy, STARTS)
        hover = self._starts(uav_xy, user_xy)
        link = self._link(hover, users)
        access = best_response(link, link.argmax(axis=1), self.radio.band.share)
        for _ in range(_SEARCH_ROUNDS):
            hover, access = self._refine(hover, users, access)

        finalists = _best(
            fair_value(self._link(hover, users), access, self.radio.band.share), STARTS, FINALISTS
        )
        uavs, users = np.tile(uav_xy, FINALISTS), np.tile(user_xy, FINALISTS)
        hover, access = _nearest_first(uavs, hover[..., finalists], access[:, finalists])
        winners = _best(self._rehearse(uavs, hover, users, access), FINALISTS, 1)
        return hover[..., winners], access[:, winners]

    def _starts(self, uav_xy: np.ndarray, user_xy: np.ndarray) -> np.ndarray:
        """Where the UAVs are, then places over or near users drawn the same way in every episode."""
        generator = np.random.default_rng(0)
        uavs, users = uav_xy.shape[1], user_xy.shape[1]
        centre = sum_over(user_xy, 1, keepdims=True) / users
        starts = [uav_xy]
        for start in range(1, STARTS):
            over_users = user_xy[:, np.resize(generator.permutation(users), uavs)]
            starts.append(over_users if start % 2 else (over_users + centre) / 2)
        return np.concatenate(starts, axis=-1)

    def _link(self, uav_xy: np.ndarray, user_xy: np.ndarray) -> np.ndarray:
        power = self.radio.mean_power(Links.between(user_xy, uav_xy, self._altitude_m))
        return np.asarray(self.radio.links(power))

    def _refine(
        self, hover: np.ndarray, user_xy: np.ndarray, access: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Climb fair throughput over the hover points, then over the access."""
        joined = one_hot(access, hover.shape[1], hover)
        company = (joined * joined.sum(axis=0)).sum(axis=1, keepdims=True)

        def rates(own: np.ndarray, others: np.ndarray) -> np.ndarray:
            link = self.radio.band.link(own, others, hover.shape[1], len(joined))
            return self.radio.band.share(link, company)

        for _ in range(_CLIMB_STEPS):
            links = Links.between(user_xy, hover, self._altitude_m)
            power = np.asarray(self.radio.mean_power(links))
            nearer = power - self.radio.mean_power(links.stretched())
            own = (power * joined).sum(axis=1, keepdims=True)
            others = sum_over(power * (1 - joined), 1, keepdims=True)
            rate = rates(own, others)
            # What each user gains as each UAV comes nearer; one that interferes makes it lose.
            slope = rate - rates(own - nearer * joined, others - nearer * (1 - joined))
            # d log(fair) / d rate, which is negative for a user who has far more than the rest
            total = sum_over(rate, 0)
            need = 3 / total - 2 * rate / sum_over(rate * rate, 0)
            stiffness = np.abs(slope) * np.maximum(np.abs(need), 1 / total)
            pull = sum_over(need * slope * links.offset, 1)
            hover = hover + pull / (sum_over(stiffness, 0) + 1e-300)
            hover = hover.clip(-self.scenario.edge_m, self.scenario.edge_m)
        return hover, dictate(self._link(hover, user_xy), access, self.radio.band.share)

    def _rehearse(
        self, uav_xy: np.ndarray, hover: np.ndarray, user_xy: np.ndarray, hover_access: np.ndarray
    ) -> np.ndarray:
        """Fair throughput summed over a coarse flight to the hover points."""
        remaining_s = self.scenario.time.duration_s - self.slot * self.scenario.time.slot_s
        stride = self.scenario.uavs.speed_mps * remaining_s / _REHEARSAL_STEPS
        access = self._link(uav_xy, user_xy).argmax(axis=1)
        total = np.zeros(access.shape[1])
        for step in range(_REHEARSAL_STEPS):
            link = self._link(uav_xy + limit_norm(hover - uav_xy, (step + 0.5) * stride), user_xy)
            access = self._dictate(link, access, hover_access)
            total = total + fair_value(link, access, self.radio.band.share)
        return total


def _best(values: np.ndarray, candidates: int, keep: int) -> np.ndarray:
    """Indices of each episode's `keep` best candidates, in the layout that np.tile gives."""
    by_episode = values.reshape(candidates, -1)
    ranks = np.argsort(-by_episode, axis=0, kind="stable")[:keep]
    return (ranks * by_episode.shape[1] + np.arange(by_episode.shape[1])).ravel()


def _nearest_first(
    uav_xy: np.ndarray, hover: np.ndarray, access: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Deal the hover points to the UAVs so that they fly the least in all."""
    from scipy.optimize import linear_sum_assignment

    distances = np.sqrt(squared_norm(uav_xy[:, :, None] - hover[:, None]))
    episodes = np.arange(distances.shape[2])
    point_of_uav = np.stack([linear_sum_assignment(distances[..., e])[1] for e in episodes], axis=1)
    return hover[:, point_of_uav, episodes], point_of_uav.argsort(axis=0)[access, episodes]
