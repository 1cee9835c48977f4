"""The strongest baseline: search for the best hover points, fly there, and dictate access."""

import numpy as np

from ag_comm_agents.baselines.access import best_response, dictate, fair_value
from ag_comm_agents.baselines.simple import Overseer, fly_toward
from ag_comm_sim.arrays import Array, limit_norm, one_hot, squared_norm
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions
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
        self._slot = 0
        self._hover_xy: Array = None
        self._hover_access: Array = None

    def regroup(self) -> None:
        self._hover_xy = None

    def decide(self, positions: Positions, link: Array, access: Array) -> tuple[Array, Array]:
        if self._hover_xy is None:
            self._plan(positions)
        elif self._slot % self._refine_every == 0:
            self._hover_xy, self._hover_access = self._refine(
                self._hover_xy, positions.user_xy, self._hover_access
            )
        self._slot += 1
        return fly_toward(self.scenario, positions, self._hover_xy), self._dictate(
            link, access, self._hover_access
        )

    def _dictate(self, link: Array, one: Array, other: Array) -> Array:
        """From the better of two ways to assign the users."""
        share = self.radio.share
        return dictate(
            link,
            np.where(fair_value(link, other, share) > fair_value(link, one, share), other, one),
            share,
        )

    def _plan(self, positions: Positions) -> None:
        _, users, episodes = positions.user_xy.shape
        size = max(1, _SWAPS_AT_ONCE // (STARTS * users * users))
        parts = (slice(first, first + size) for first in range(0, episodes, size))
        plans = [
            self._search(positions.uav_xyz[:2, :, p], positions.user_xy[..., p]) for p in parts
        ]
        self._hover_xy, self._hover_access = (
            np.concatenate(each, axis=-1) for each in zip(*plans, strict=True)
        )

    def _search(self, uav_xy: Array, user_xy: Array) -> tuple[Array, Array]:
        """The hover points [2, M, E] that a flight from `uav_xy` gains most from, and their access."""
        users = np.tile(user_xy, STARTS)
        hover = self._starts(uav_xy, user_xy)
        link = self._link(hover, users)
        access = best_response(link, link.argmax(axis=1), self.radio.share)
        for _ in range(_SEARCH_ROUNDS):
            hover, access = self._refine(hover, users, access)

        finalists = _best(
            fair_value(self._link(hover, users), access, self.radio.share), STARTS, FINALISTS
        )
        uavs, users = np.tile(uav_xy, FINALISTS), np.tile(user_xy, FINALISTS)
        hover, access = _nearest_first(uavs, hover[..., finalists], access[:, finalists])
        winners = _best(self._rehearse(uavs, hover, users, access), FINALISTS, 1)
        return hover[..., winners], access[:, winners]

    def _starts(self, uav_xy: Array, user_xy: Array) -> Array:
        """Where the UAVs are, then places over or near users drawn the same way in every episode."""
        generator = np.random.default_rng(0)
        uavs, users = uav_xy.shape[1], user_xy.shape[1]
        centre = user_xy.mean(axis=1, keepdims=True)
        starts = [uav_xy]
        for start in range(1, STARTS):
            over_users = user_xy[:, np.resize(generator.permutation(users), uavs)]
            starts.append(over_users if start % 2 else (over_users + centre) / 2)
        return np.concatenate(starts, axis=-1)

    def _link(self, uav_xy: Array, user_xy: Array) -> Array:
        return self.radio.links(self._power(squared_norm(user_xy[:, :, None] - uav_xy[:, None])))

    def _power(self, ground_distance_sq: Array) -> Array:
        return self.radio.power_at(ground_distance_sq, np.array([self.scenario.uavs.altitude_m]))

    def _refine(self, hover: Array, user_xy: Array, access: Array) -> tuple[Array, Array]:
        """Climb fair throughput over the hover points, then over the access."""
        joined = one_hot(access, hover.shape[1], hover)
        company = (joined * joined.sum(axis=0)).sum(axis=1, keepdims=True)

        def rates(own: Array, others: Array) -> Array:
            return self.radio.share(
                self.radio.link(own, others, hover.shape[1], len(joined)), company
            )

        for _ in range(_CLIMB_STEPS):
            offset = user_xy[:, :, None] - hover[:, None]
            power = self._power(squared_norm(offset))
            nearer = power - self._power(squared_norm(offset) + 1.0)
            own, others = (
                (power * part).sum(axis=1, keepdims=True) for part in (joined, 1 - joined)
            )
            rate = rates(own, others)
            # What each user gains as each UAV comes nearer; one that interferes makes it lose.
            slope = rate - rates(own - nearer * joined, others - nearer * (1 - joined))
            # d log(fair) / d rate, which is negative for a user who has far more than the rest
            need = 3 / rate.sum(axis=0) - 2 * rate / (rate * rate).sum(axis=0)
            stiffness = np.abs(slope) * np.maximum(np.abs(need), 1 / rate.sum(axis=0))
            hover = hover + (need * slope * offset).sum(axis=1) / (stiffness.sum(axis=0) + 1e-300)
            hover = hover.clip(-self.scenario.edge_m, self.scenario.edge_m)
        return hover, dictate(self._link(hover, user_xy), access, self.radio.share)

    def _rehearse(self, uav_xy: Array, hover: Array, user_xy: Array, hover_access: Array) -> Array:
        """Fair throughput summed over a coarse flight to the hover points."""
        remaining_s = self.scenario.time.duration_s - self._slot * self.scenario.time.slot_s
        stride = self.scenario.uavs.speed_mps * remaining_s / _REHEARSAL_STEPS
        access, total = self._link(uav_xy, user_xy).argmax(axis=1), 0.0
        for step in range(_REHEARSAL_STEPS):
            link = self._link(uav_xy + limit_norm(hover - uav_xy, (step + 0.5) * stride), user_xy)
            access = self._dictate(link, access, hover_access)
            total = total + fair_value(link, access, self.radio.share)
        return total


def _best(values: Array, candidates: int, keep: int) -> Array:
    """Indices of each episode's `keep` best candidates, in the layout that np.tile gives."""
    by_episode = values.reshape(candidates, -1)
    ranks = np.argsort(-by_episode, axis=0, kind="stable")[:keep]
    return (ranks * by_episode.shape[1] + np.arange(by_episode.shape[1])).ravel()


def _nearest_first(uav_xy: Array, hover: Array, access: Array) -> tuple[Array, Array]:
    """Deal the hover points to the UAVs so that they fly the least in all."""
    from scipy.optimize import linear_sum_assignment

    distances = np.sqrt(squared_norm(uav_xy[:, :, None] - hover[:, None]))
    episodes = np.arange(distances.shape[2])
    point_of_uav = np.stack([linear_sum_assignment(distances[..., e])[1] for e in episodes], axis=1)
    return hover[:, point_of_uav, episodes], point_of_uav.argsort(axis=0)[access, episodes]
