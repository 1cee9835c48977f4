"""The actors as published: a plain network for each agent, on its flat observation."""

import math
from typing import Literal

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
from ag_comm_agents.actors.own_module import TrainedNetwork
from ag_comm_agents.actors.tables import uav_outputs, uav_signature, user_scores, user_signature
from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import Array, softmax, unit_vector
from ag_comm_sim.episodes.downlink import (
    uav_vector,
    uav_vector_length,
    user_vector_length,
    user_vectors,
)
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.episodes.views import OwnView
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario


def velocity_of(scenario: Scenario, action: Array) -> Array:
    """Full speed [2, M, E] at the heading π·action [M, E]."""
    return scenario.uavs.speed_mps * unit_vector(math.pi * action)


class AsPublishedActors(TrainedActors):
    def __init__(
        self,
        scenario: Scenario,
        weights: Weights,
        own_uav: TrainedNetwork | None = None,
        own_user: TrainedNetwork | None = None,
    ) -> None:
        super().__init__(scenario, weights)
        self._own_uav = own_uav
        self._own_user = own_user
        self._view = OwnView(scenario)

    def steer(self, positions: Positions) -> Array:
        if self._own_uav:
            before_tanh = uav_outputs(self._own_uav, self._view, positions)[0]
        else:
            observation = uav_vector(self.scenario, single_precision(positions))
            # One column at a time, so that an episode's rounding is independent of its batch.
            columns = np.ascontiguousarray(observation.T)[:, None, :, None]
            before_tanh = layers.stacked_perceptron(self.weights, "uav", columns)[:, :, 0, 0].T
        return velocity_of(self.scenario, np.tanh(before_tanh).astype(np.float64))

    def choose(self, reception: Reception, noise: Noise) -> Array:
        scores: Array
        if self._own_user:
            scores = user_scores(self._own_user, self._view, reception)
        else:
            observation = user_vectors(self.scenario, self.radio, single_precision(reception))
            scores = layers.stacked_perceptron(self.weights, "user", observation, reception.users)
        return sample(softmax(only_heard(scores, reception.power), axis=1), noise.uniform("access"))


class AsPublished(Replaceable):
    """A module of the user's own is shared by all UAVs or all users, and reads their own tables."""

    name: Literal["printed"] = "printed"
    width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        uavs, users = scenario.uavs.count, scenario.users.count
        uav_shapes = layers.stacked_shapes("uav", uavs, uav_vector_length(scenario), self.width, 1)
        user_shapes = layers.stacked_shapes(
            "user", users, user_vector_length(scenario), self.width, uavs
        )
        if self.uav_actor:
            uav_shapes = self.uav_actor.shapes
        if self.user_actor:
            user_shapes = self.user_actor.shapes
        return uav_shapes | user_shapes

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        uav = user = None
        if self.uav_actor:
            uav = self.uav_actor.trained("uav_actor", uav_signature(scenario, 1), weights)
        if self.user_actor:
            user = self.user_actor.trained("user_actor", user_signature(scenario), weights)
        return AsPublishedActors(scenario, weights, uav, user)
