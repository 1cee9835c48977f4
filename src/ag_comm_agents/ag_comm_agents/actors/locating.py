"""The uplink's actor that locates users from its last L strength differences and moves."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.base import Architecture
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.baselines.uplink import weave
from ag_comm_agents.policy import Policy, RememberingPolicy
from ag_comm_sim.arrays import (
    Array,
    like,
    limit_norm,
    namespace,
    softmax,
    squared_norm,
    sum_over,
    with_norm,
)
from ag_comm_sim.episodes.uplink import History
from ag_comm_sim.scenario import Scenario

USER_PLACE_FEATURES = 5
_CUES = USER_PLACE_FEATURES + 4
_WEAVE = 0.1


def user_place_features(scenario: Scenario, offset: Array) -> tuple[Array, Array]:
    """For users at `offset` [2, K, E]: features [F, K, 1, E], and the way to each [2, K, E]."""
    xp, height_sq = namespace(offset), scenario.uavs.altitude_m**2
    distance = xp.sqrt(squared_norm(offset) + height_sq)
    toward = offset / distance
    apart = xp.log(1 + squared_norm(offset[:, :, None] - offset[:, None]) / height_sq)
    peak = -sum_over(apart, 1)  # the sum rate right over each user, up to a constant
    score = peak - distance * (4 / scenario.edge_m)
    slope = sum_over(toward / distance, 1, keepdims=True) * scenario.uavs.altitude_m
    features = layers.stack_features(
        xp.log(distance / scenario.uavs.altitude_m) - 1.5,
        distance / scenario.edge_m - 1,
        xp.tanh((peak + sum_over(2 * xp.log(distance / scenario.uavs.altitude_m), 0)) / 5),
        2 * softmax(score, axis=0),
        3 * (toward[0] * slope[0] + toward[1] * slope[1]),
    )
    return features[:, :, None], toward


def _least_squares(rows: Array, values: Array, ridge: float) -> Array:
    """Solve rows [L, N, K, E] · x = values [L, K, E] for x [N, K, E]."""
    xp = namespace(rows)
    normal = xp.permute_dims(sum_over(rows[:, :, None] * rows[:, None], 0), (2, 3, 0, 1))
    moment = xp.permute_dims(xp.sum(rows * values[:, None], axis=0), (1, 2, 0))[..., None]
    solved = xp.linalg.solve(normal + ridge * like(np.eye(rows.shape[1]), rows), moment)
    return xp.stack(list(xp.permute_dims(solved[..., 0], (2, 0, 1))))  # laid out afresh


def sense(scenario: Scenario, history: History) -> tuple[Array, Array]:
    """Features [F, K, 1, E], and directions [2 + L, 2, K, E] that the actor weighs.

    A user's squared distance was ρ times today's D when the UAV was at p. That is linear in the
    user's offset u and in D: 2p·u + (ρ − 1)D = |p|². Under noise only the fitted slope is of use.
    """
    xp, stride = namespace(history.moves), scenario.stride_m
    differences, moves = (
        xp.astype(each, xp.float64) for each in (history.differences, history.moves)
    )
    past, fall_db = (
        -xp.cumulative_sum(moves, axis=0)[:, :, None] / stride,
        xp.cumulative_sum(differences, axis=0),
    )
    ones, height = xp.ones_like(fall_db), scenario.uavs.altitude_m / stride
    ratio = xp.exp((fall_db * (math.log(10) / 5 / scenario.radio.channel.exponent)).clip(max=20.0))
    rows = xp.stack([2 * past[:, 0] * ones, 2 * past[:, 1] * ones, 25 * (ratio - 1)], axis=1)
    known = xp.sum(past * past, axis=1) + 2 * height * past[:, 2]
    solved = _least_squares(rows, known * ones, 1e-9)
    offset = limit_norm(solved[:2] * stride, 1.5 * scenario.area.size_m)
    misfit = xp.abs(25 * solved[2] / (squared_norm(solved[:2]) + height**2) - 1)
    places, toward = user_place_features(scenario, offset)

    centred = past[:, :2] - xp.sum(past[:, :2], axis=0) / (history.length + 1)
    slope = _least_squares(
        centred * ones[:, None], sum_over(fall_db, 0) / (history.length + 1) - fall_db, 0.3
    )
    steps = moves[:, :2, None] / stride * ones[:, None]
    common = sum_over(slope, 1, keepdims=True)
    cues = layers.stack_features(
        xp.exp(-5 * misfit),
        xp.tanh(xp.sqrt(squared_norm(slope))),
        xp.tanh(xp.sum(slope * common, axis=0)),
        xp.sqrt(squared_norm(xp.mean(steps, axis=0))),
    )
    features = xp.concat([places, cues[:, :, None], xp.tanh(differences / 2)[:, :, None]])
    directions = xp.concat([toward[None], slope[None], steps])
    return xp.astype(features, xp.float32), xp.astype(directions, xp.float32)


def sensed_pull(weights: Weights, features: Array, directions: Array) -> Array:
    """A learned weighted mean of the directions [2, E]."""
    hidden = layers.pair_network(weights, "uav", features, None, None)
    pulls = (layers.linear(weights, "uav.out", hidden)[:, None, :, 0] * directions).sum(axis=0)
    return sum_over(pulls, 1) / pulls.shape[1]


def sensed_heading(pull: Array, history: History) -> Array:
    return weave(with_norm(pull, 1.0), history, _WEAVE)


class LocatingActor(RememberingPolicy):
    def __init__(self, scenario: Scenario, weights: Weights) -> None:
        super().__init__(scenario)
        self._weights = weights

    def heading(self, history: History) -> Array:
        pull = sensed_pull(self._weights, *sense(self.scenario, history))
        return sensed_heading(np.asarray(pull, dtype=float), history)


class Locating(Architecture):
    name: Literal["locating"] = "locating"
    width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        length = scenario.uplink.history
        trunk = layers.pair_network_shapes("uav", _CUES + length, self.width)
        return trunk | layers.linear_shapes("uav.out", self.width, 2 + length)

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return LocatingActor(scenario, weights)
