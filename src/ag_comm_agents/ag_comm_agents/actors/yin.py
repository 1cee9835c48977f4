"""The uplink's actor as Yin et al. give it, which sees only the last L strength differences."""

from typing import Literal

import numpy as np
from pydantic import Field

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.base import Architecture
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.policy import Policy, RememberingPolicy
from ag_comm_sim.arrays import (
    A,
    Array,
    limit_norm,
    namespace,
)
from ag_comm_sim.episodes.uplink import History
from ag_comm_sim.scenario import Scenario


def shared_features(weights: Weights, differences: A) -> A:
    """Yin et al.'s feature network, on the flat state [L·K, E]."""
    hidden = layers.relu(layers.linear(weights, "features.in", differences))
    return layers.relu(layers.linear(weights, "features.mid", hidden))


def yin_move(weights: Weights, features: A) -> A:
    """A move [2, E], as a share of the longest."""
    hidden = layers.relu(layers.linear(weights, "policy.in", features))
    return limit_norm(namespace(hidden).tanh(layers.linear(weights, "policy.out", hidden)), 1.0)


class YinPolicy(RememberingPolicy):
    def __init__(self, scenario: Scenario, weights: Weights) -> None:
        super().__init__(scenario)
        self._weights = weights

    def heading(self, history: History) -> Array:
        state = np.asarray(history.differences, np.float32).reshape(-1, history.moves.shape[-1])
        return np.asarray(yin_move(self._weights, shared_features(self._weights, state)), float)


class YinActor(Architecture):
    name: Literal["slides"] = "slides"
    width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        state, width = scenario.uplink.history * scenario.users.count, self.width
        return (
            layers.linear_shapes("features.in", state, width)
            | layers.linear_shapes("features.mid", width, width)
            | layers.linear_shapes("policy.in", width, width)
            | layers.linear_shapes("policy.out", width, 2)
        )

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return YinPolicy(scenario, weights)
