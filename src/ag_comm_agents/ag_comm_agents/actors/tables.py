"""Actors that read each agent's own table: one network for all UAVs, and one for all users."""

from functools import partial
from typing import Literal, cast

import numpy as np
from pydantic import Field

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.base import (
    Replaceable,
    TrainedActors,
    only_heard,
    sample,
    single_precision,
)
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.actors.own_module import Signature, TrainedNetwork
from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import A, Array, softmax
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.episodes.views import UAV_COLUMNS, USER_COLUMNS, OwnView
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario

OWN_ROW, EVERY_ROW = slice(0, 1), slice(None)


class PooledNetwork:
    """Deep Sets: it encodes each row, and answers for `rows` in the light of the mean of all.

    No weight depends on how many rows there are.
    """

    def __init__(self, role: str, features: int, width: int, rows: slice, per_row: int = 1) -> None:
        self._role = role
        self._rows = rows
        self.start: Weights = {}
        self.shapes = (
            layers.perceptron_shapes(role, features, width, per_row)
            | layers.linear_shapes(f"{role}.row", width, width)
            | layers.linear_shapes(f"{role}.pool", width, width)
        )

    def __call__(self, weights: Weights, tables: A) -> A:
        """[B, rows, features] to [B, outputs]. NumPy rounds each table as if it were alone."""

        def linear(layer: str, values: A) -> A:
            result = values @ cast(A, weights[f"{self._role}.{layer}.w"]).T
            result += cast(A, weights[f"{self._role}.{layer}.b"])[:, 0]
            return result

        hidden = layers.relu(linear("mid", layers.relu(linear("in", tables))))
        mixed = linear("row", hidden[:, self._rows])
        mixed += linear("pool", hidden.mean(axis=1, keepdims=True))
        return linear("out", layers.relu(mixed)).reshape(len(tables), -1)


def uav_signature(scenario: Scenario, outputs: int) -> Signature:
    return Signature(scenario.uavs.count + scenario.users.count, len(UAV_COLUMNS), outputs)


def user_signature(scenario: Scenario) -> Signature:
    """A user's network scores each UAV."""
    return Signature(scenario.uavs.count, len(USER_COLUMNS), scenario.uavs.count)


def _for_each_agent(network: TrainedNetwork, tables: Array) -> np.ndarray:
    """Tables [agents, rows, features, E] to outputs [agents, outputs, E]."""
    batch = np.ascontiguousarray(np.moveaxis(np.asarray(tables), -1, 1), np.float32)
    outputs = network(batch.reshape(-1, *batch.shape[2:]))
    return np.moveaxis(outputs.reshape(*batch.shape[:2], -1), 1, -1)


def uav_outputs(network: TrainedNetwork, view: OwnView, positions: Positions) -> np.ndarray:
    """[outputs, M, E]"""
    tables = view.of_uavs(single_precision(positions), range(view.scenario.uavs.count))
    return _for_each_agent(network, tables).swapaxes(0, 1)


def user_scores(network: TrainedNetwork, view: OwnView, reception: Reception) -> np.ndarray:
    """[K, M, E]"""
    return _for_each_agent(network, view.of_users(single_precision(reception)))


class TableActors(TrainedActors):
    """UAVs fly at their network's output, and users draw from its softmax."""

    def __init__(
        self, scenario: Scenario, weights: Weights, uav: TrainedNetwork, user: TrainedNetwork
    ) -> None:
        super().__init__(scenario, weights)
        self._uav = uav
        self._user = user
        self._view = OwnView(scenario)
        uavs = scenario.uavs
        self._top_speeds = np.array([uavs.speed_mps, uavs.speed_mps, uavs.climb_mps])[:, None, None]

    def steer(self, positions: Positions) -> Array:
        shares = uav_outputs(self._uav, self._view, positions)
        return shares * self._top_speeds[: len(shares)]

    def choose(self, reception: Reception, noise: Noise) -> Array:
        scores = only_heard(user_scores(self._user, self._view, reception), reception.power)
        return sample(softmax(scores, axis=1), noise.uniform("access"))


class Tables(Replaceable):
    """Each of the two networks is a pooled one, or a module of the user's own."""

    name: Literal["tables"] = "tables"
    width: int = Field(32, ge=1, le=1024)
    axes: int = Field(2, ge=2, le=3)  # of a UAV's velocity

    @property
    def pooled_uav(self) -> PooledNetwork:
        return PooledNetwork("uav_actor", len(UAV_COLUMNS), self.width, OWN_ROW, self.axes)

    @property
    def pooled_user(self) -> PooledNetwork:
        return PooledNetwork("user_actor", len(USER_COLUMNS), self.width, EVERY_ROW)

    def shapes(self, scenario: Scenario) -> Shapes:
        uav = self.uav_actor or self.pooled_uav
        user = self.user_actor or self.pooled_user
        return uav.shapes | user.shapes

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        uav: TrainedNetwork = partial(self.pooled_uav, weights)
        user: TrainedNetwork = partial(self.pooled_user, weights)
        if self.uav_actor:
            uav = self.uav_actor.trained("uav_actor", uav_signature(scenario, self.axes), weights)
        if self.user_actor:
            user = self.user_actor.trained("user_actor", user_signature(scenario), weights)
        return TableActors(scenario, weights, uav, user)
