"""The structured actors: one network for all UAVs and one for all users, at any fleet size."""

from typing import Literal

import numpy as np
from pydantic import Field

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.base import (
    Architecture,
    TrainedActors,
    only_heard,
    sample,
    single_precision,
)
from ag_comm_agents.actors.features import UAV_FEATURES, USER_FEATURES, uav_features, user_features
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.navigation import around_obstacles
from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import Array, softmax, with_norm
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario


def uav_shapes(width: int) -> Shapes:
    return layers.pair_network_shapes("uav", UAV_FEATURES, width) | layers.linear_shapes(
        "uav.out", width, 1
    )


def user_shapes(width: int) -> Shapes:
    return layers.perceptron_shapes("user", USER_FEATURES, width)


def uav_pull(
    weights: Weights, scenario: Scenario, radio: RadioModel, positions: Positions
) -> Array:
    """A learned weighted mean of the directions toward the users [2, M, E]. A UAV flies along it."""
    pairs = uav_features(scenario, radio, positions)
    users, uavs = positions.user_active, positions.uav_active
    hidden = layers.pair_network(weights, "uav", pairs.features, users, uavs)
    pulls = layers.linear(weights, "uav.out", hidden) * pairs.toward_user
    return layers.mean_over(1, pulls, users)[:, 0]


def user_scores(weights: Weights, radio: RadioModel, reception: Reception) -> Array:
    """Logits [K, M, E] over the UAVs."""
    return only_heard(
        4 * layers.perceptron(weights, "user", user_features(radio, reception)), reception.power
    )


class StructuredActors(TrainedActors):
    def steer(self, positions: Positions) -> Array:
        pull = uav_pull(self.weights, self.scenario, self.radio, single_precision(positions))
        velocity = with_norm(np.asarray(pull, dtype=float), self.scenario.uavs.speed_mps)
        return around_obstacles(self.scenario, positions.uav_xyz, velocity)

    def choose(self, reception: Reception, noise: Noise) -> Array:
        scores = user_scores(self.weights, self.radio, single_precision(reception))
        return sample(softmax(scores, axis=1), noise.uniform("access"))


class Structured(Architecture):
    name: Literal["structured"] = "structured"
    uav_width: int = Field(ge=1, le=1024)
    user_width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        return uav_shapes(self.uav_width) | user_shapes(self.user_width)

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return StructuredActors(scenario, weights)
