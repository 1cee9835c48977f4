"""The actors as published: a plain network for each agent, on its flat observation."""

import math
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
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import Array, softmax, unit_vector
from ag_comm_sim.episodes.downlink import uav_vector, uav_vector_length, user_vectors
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario


def velocity_of(scenario: Scenario, action: Array) -> Array:
    """Full speed [2, M, E] at the heading π·action [M, E]."""
    return scenario.uavs.speed_mps * unit_vector(math.pi * action)


class AsPublishedActors(TrainedActors):
    def steer(self, positions: Positions) -> Array:
        observation = uav_vector(self.scenario, single_precision(positions))
        # One column at a time, so that an episode's rounding is independent of its batch.
        columns = np.ascontiguousarray(observation.T)[:, None, :, None]
        action = np.tanh(layers.stacked_perceptron(self.weights, "uav", columns)[:, :, 0, 0].T)
        return velocity_of(self.scenario, action.astype(np.float64))

    def choose(self, reception: Reception, noise: Noise) -> Array:
        observation = user_vectors(self.scenario, self.radio, single_precision(reception))
        scores = layers.stacked_perceptron(self.weights, "user", observation, reception.users)
        return sample(softmax(only_heard(scores, reception.power), axis=1), noise.uniform("access"))


class AsPublished(Architecture):
    name: Literal["printed"] = "printed"
    width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        uavs, users = scenario.uavs.count, scenario.users.count
        uav_shapes = layers.stacked_shapes("uav", uavs, uav_vector_length(scenario), self.width, 1)
        return uav_shapes | layers.stacked_shapes("user", users, 4 * uavs + 1, self.width, uavs)

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return AsPublishedActors(scenario, weights)
