"""The ways that a searching UAV might fly, and what it knows to choose by. Nothing here is learned."""

import math
from typing import NamedTuple

import numpy as np

from ag_comm_agents.actors.belief import Belief
from ag_comm_sim.arrays import squared_norm, sum_over, unit_vector
from ag_comm_sim.scenario import Scenario

_PLAIN_WAYS = 15
_TURNED = 3  # the first are also offered turned to the left, so that a flight can curve
WAYS = _PLAIN_WAYS + _TURNED
FEATURES = _PLAIN_WAYS + 2 * WAYS + 11

_LEG = 0.2  # of the altitude; over less, the strengths hardly change
_RAYS = unit_vector(np.arange(24) * math.tau / 24)
_STOPS = np.array([0, 0.025, 0.05, 0.085, 0.125, 0.175, 0.235, 0.3, 0.38, 0.48, 0.6])  # fields
_SHORTEST_PLAN = 8  # legs


class Cues(NamedTuple):
    ways: np.ndarray  # [WAYS, 2, E], none longer than 1
    features: np.ndarray  # [FEATURES, E]; they do not change when the whole flight is turned
    goal: np.ndarray  # [2, E], m, where the best straight flight ends


def slots_in_leg(scenario: Scenario) -> int:
    """The UAV averages what it hears over a leg, and then decides."""
    return max(1, round(_LEG * scenario.uavs.altitude_m / scenario.stride_m))


def leg_m(scenario: Scenario) -> float:
    return slots_in_leg(scenario) * scenario.stride_m


class Trend:
    """A plane through the users' mean strength along the flight, in which the past fades."""

    def __init__(self, keep: float) -> None:
        self._keep = keep
        self._count = 0.0
        self.mean = np.zeros((3, 1))
        self._moments = np.zeros((3, 3, 1))

    def add(self, point: np.ndarray) -> None:
        """`point` [3, E] is east and north in legs, and the strength in dB."""
        before = self._count * self._keep
        self._count, new = before + 1, point - self.mean
        self.mean = self.mean + new / self._count
        self._moments = self._moments * self._keep + new * new[:, None] * (before / self._count)

    def slope(self) -> np.ndarray:
        """[2, E], in dB for each leg. Across a straight flight it is zero."""
        (xx, xy, xz), (_, yy, yz), _ = self._moments + 0.02 * np.eye(3)[..., None]
        return np.stack([yy * xz - xy * yz, xx * yz - xy * xz]) / (xx * yy - xy * xy)


class Memory:
    """The whole flight, in a size that does not grow with it."""

    def __init__(self, scenario: Scenario, own_xy: np.ndarray) -> None:
        self._scenario = scenario
        self._leg_m = leg_m(scenario)
        self._legs_in_flight = scenario.time.slots / slots_in_leg(scenario)
        self._legs = 0
        self._belief = Belief(scenario, own_xy.shape[1])
        self._trends = [Trend(keep) for keep in (0.35, 0.75, 0.98)]
        self._place = self._best_place = own_xy
        self._move = self._course = np.zeros_like(own_xy)
        self._strength_dbm = np.full((scenario.users.count, 1), np.nan)
        self._level_db = self._best_db = np.zeros(own_xy.shape[1])

    def add_leg(self, own_xy: np.ndarray, mean_xy: np.ndarray, strength_dbm: np.ndarray) -> Cues:
        """From where the leg ended, and the means over it of position and strengths [K, E]."""
        self._legs += 1
        self._belief.hear(mean_xy, strength_dbm)
        change = strength_dbm - self._strength_dbm
        users = (~np.isnan(change)).sum(axis=0).clip(min=1)
        change_db = sum_over(np.nan_to_num(change), 0) / users
        self._strength_dbm, self._level_db = strength_dbm, self._level_db + change_db
        for trend in self._trends:
            trend.add(np.stack([*mean_xy / self._leg_m, self._level_db]))
        # The record fades, since it may have been luck, or its users may have gone.
        self._best_db = np.maximum(self._level_db, 0.98 * self._best_db + 0.02 * self._level_db)
        self._best_place = np.where(self._level_db >= self._best_db, mean_xy, self._best_place)
        earlier_move, self._move = self._move, (own_xy - self._place) / self._leg_m
        self._place, self._course = own_xy, 0.8 * self._course + 0.2 * self._move
        return self._cues(earlier_move, change_db, users)

    def _cues(self, earlier_move: np.ndarray, change_db: np.ndarray, users: np.ndarray) -> Cues:
        scenario, belief, here = self._scenario, self._belief, self._place
        legs_left = max(self._legs_in_flight - self._legs, 0)
        gains_db, lengths_m = self._straight_flights((legs_left + _SHORTEST_PLAN) * self._leg_m)
        best = gains_db.argmax(axis=0)
        heading, length_m = _RAYS[:, best], np.take_along_axis(lengths_m, best[None], axis=0)[0]
        toward, uphill, news = belief.outlook(here, _RAYS)
        news = news - news.min(axis=0)
        both = news / (news.max(axis=0) + 1e-9) + gains_db / (np.ptp(gains_db, axis=0) + 1e-9)
        fast, slow, whole = self._trends
        # Each is scaled so that 1 is about the least that matters.
        vectors = [
            50 * uphill,
            2 * self._move,
            -3 * here / scenario.edge_m,
            heading * (0.5 + 10 * gains_db.max(axis=0).clip(min=0)),
            5 * toward,
            _RAYS[:, news.argmax(axis=0)] * 10 * news.max(axis=0),
            _RAYS[:, both.argmax(axis=0)] * 10 * news.max(axis=0),
            2 * sum_over(_RAYS[..., None] * news, 1),
            2 * earlier_move,
            3 * self._course,
            5 * fast.slope(),
            10 * slow.slope(),
            (self._best_place - here) / self._leg_m,
            here / self._leg_m - slow.mean[:2],
            (here / self._leg_m - whole.mean[:2]) / 4,
        ]
        noise, scatter = np.log([belief.jitter + 0.05, belief.scatter + 0.05])
        state = np.broadcast_arrays(
            noise / 3,
            scatter / 3,
            scatter - noise,
            np.arcsinh(change_db),
            np.arcsinh(self._level_db - self._best_db),
            np.arcsinh(self._level_db - slow.mean[2]),
            np.arcsinh(self._level_db - whole.mean[2]) / 2,
            np.arcsinh(length_m / scenario.uavs.altitude_m) - 1,
            np.log(users.clip(max=20) / 5),
            2 * math.exp(-self._legs / 15),
            2 * math.exp(-legs_left / 30),
        )
        ways, description = _as_ways(np.stack(vectors, axis=1))
        features = np.concatenate([description, state], dtype=np.float32)
        ways = ways.swapaxes(0, 1).astype(np.float32, order="C")  # to add up alike in any batch
        return Cues(ways, features, here + heading * length_m)

    def _straight_flights(self, range_m: float) -> tuple[np.ndarray, np.ndarray]:
        """For each ray [D, E], the best flight along it and stay: its mean gain, and its length."""
        stops = _STOPS * min(self._scenario.area.size_m, 2 * range_m)
        places = self._place[:, None, None] + (_RAYS[..., None] * stops)[..., None]
        rises = np.diff(self._belief.expected_gain_db(places), axis=1)
        enjoyed = (1 - (stops[1:] + stops[:-1]) / 2 / range_m).clip(min=0)
        gains = (rises * enjoyed[:, None]).cumsum(axis=1)
        return gains.max(axis=1), stops[1 + gains.argmax(axis=1)]


def _as_ways(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ways [2, WAYS, E]; and their sizes, and how they agree with the first two."""
    size = 1 + squared_norm(vectors)
    ways = vectors / np.sqrt(size)
    ways = np.concatenate([ways, np.stack([-ways[1, :_TURNED], ways[0, :_TURNED]])], axis=1)
    agreement = [ways[0] * ways[0, other] + ways[1] * ways[1, other] for other in (0, 1)]
    return ways, np.concatenate([np.log(size).clip(max=9) / 3 - 0.5, *agreement])
