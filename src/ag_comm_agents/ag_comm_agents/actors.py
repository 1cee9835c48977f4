"""The structured actors: one network for all UAVs and one for all users."""

from typing import Literal

import numpy as np
from pydantic import Field

from ag_comm_agents import layers
from ag_comm_agents.features import UAV_FEATURES, USER_FEATURES, uav_features, user_features
from ag_comm_agents.layers import Shapes, Weights
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.arrays import Array, namespace, softmax, squared_norm
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import Downlink
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Settings
from ag_comm_sim.state import Positions, Reception


class Architecture(Settings):
    name: Literal["structured"] = "structured"
    uav_width: int = Field(32, ge=1, le=1024)
    user_width: int = Field(16, ge=1, le=1024)

    def uav_shapes(self) -> Shapes:
        trunk = layers.pair_network_shapes("uav", UAV_FEATURES, self.uav_width)
        return trunk | layers.linear_shapes("uav.out", self.uav_width, 1)

    def user_shapes(self) -> Shapes:
        return layers.perceptron_shapes("user", USER_FEATURES, self.user_width)


def uav_pull(
    weights: Weights, scenario: Scenario, downlink: Downlink, positions: Positions
) -> Array:
    """A learned weighted mean of the directions toward the users [2, M, E]. A UAV flies along it."""
    pairs = uav_features(scenario, downlink, positions)
    users, uavs = positions.user_active, positions.uav_active
    hidden = layers.pair_network(weights, "uav", pairs.features, users, uavs)
    pulls = layers.linear(weights, "uav.out", hidden) * pairs.toward_user
    return layers.mean_over(1, pulls, users)[:, 0]


def user_scores(weights: Weights, downlink: Downlink, reception: Reception) -> Array:
    """Logits [K, M, E] over the UAVs. One that is not heard is never chosen."""
    xp = namespace(reception.power)
    scores = 4 * layers.perceptron(weights, "user", user_features(downlink, reception))
    return xp.where(reception.power > 0, scores, -1e4)


def sample(probabilities: Array, draw: Array) -> Array:
    """Choices [K, E] from probabilities [K, M, E] and uniform draws [K, E]."""
    xp = namespace(probabilities)
    passed = xp.cumulative_sum(probabilities[:, :-1], axis=1) <= draw[:, None]
    return xp.sum(xp.astype(passed, xp.int64), axis=1)


def _single(array: Array | None) -> Array:
    return None if array is None else array.astype(np.float32)


class TrainedActors(DecentralisedPolicy):
    """Flies stored weights in NumPy, in the single precision that they were trained in."""

    def __init__(self, scenario: Scenario, weights: Weights) -> None:
        super().__init__(scenario)
        self._weights, self._downlink = weights, Downlink(scenario)

    def steer(self, positions: Positions) -> Array:
        seen = Positions(*(_single(getattr(positions, name)) for name in Positions.__slots__))
        pull = uav_pull(self._weights, self.scenario, self._downlink, seen).astype(np.float64)
        return pull * (self.scenario.uavs.speed_mps / np.sqrt(squared_norm(pull) + 1e-30))

    def choose(self, reception: Reception, noise: Noise) -> Array:
        seen = Reception(*(_single(getattr(reception, name)) for name in Reception.__slots__))
        scores = user_scores(self._weights, self._downlink, seen)
        return sample(softmax(scores, axis=1), noise.uniform("access"))
