"""The paper's benchmarks: UAVs fly their starting circle, and only users have learned."""

from typing import Literal

import numpy as np
from pydantic import Field

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.base import Architecture, TrainedActors, only_heard, single_precision
from ag_comm_agents.actors.features import USER_FEATURES, user_features
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.actors.structured import StructuredActors, user_shapes
from ag_comm_agents.baselines.simple import CircleFlight
from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario


class CirclingActors(StructuredActors):
    def __init__(self, scenario: Scenario, weights: Weights) -> None:
        super().__init__(scenario, weights)
        self._flight = CircleFlight(scenario)

    def steer(self, positions: Positions) -> Array:
        return self._flight.steer(positions)


class Circling(Architecture):
    name: Literal["circling"] = "circling"
    user_width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        return user_shapes(self.user_width)

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return CirclingActors(scenario, weights)


def q_values(weights: Weights, radio: RadioModel, reception: Reception) -> Array:
    """The value of joining each UAV [K, M, E], from one common network or from each user's own."""
    features = user_features(radio, reception)
    if weights["q.in.w"].ndim == 2:
        values = layers.perceptron(weights, "q", features)
    else:
        by_user = (
            namespace(features)
            .moveaxis(features, 1, 0)
            .reshape(len(reception.power), USER_FEATURES, -1)
        )
        values = layers.stacked_perceptron(weights, "q", by_user, reception.users).reshape(
            reception.power.shape
        )
    return only_heard(values, reception.power)


def with_inertia(wanted: Array, reception: Reception, draw: Array, reconsider: float) -> Array:
    """Users act on a wish to switch only now and then. Greedy users would all jump together, and back."""
    xp = namespace(draw)
    joined = (reception.last_choice * reception.power).sum(axis=1) > 0
    return xp.where(joined & (draw >= reconsider), xp.argmax(reception.last_choice, axis=1), wanted)


class GreedyActors(TrainedActors):
    def __init__(self, scenario: Scenario, weights: Weights, reconsider: float) -> None:
        super().__init__(scenario, weights)
        self._reconsider = reconsider
        self._flight = CircleFlight(scenario)

    def steer(self, positions: Positions) -> Array:
        return self._flight.steer(positions)

    def choose(self, reception: Reception, noise: Noise) -> Array:
        wanted = np.argmax(q_values(self.weights, self.radio, single_precision(reception)), axis=1)
        return with_inertia(wanted, reception, noise.uniform("access"), self._reconsider)


class QValues(Architecture):
    name: Literal["q_values"] = "q_values"
    width: int = Field(ge=1, le=1024)
    per_user: bool
    reconsider: float = Field(gt=0, le=1)

    def shapes(self, scenario: Scenario) -> Shapes:
        if self.per_user:
            return layers.stacked_shapes("q", scenario.users.count, USER_FEATURES, self.width, 1)
        return layers.perceptron_shapes("q", USER_FEATURES, self.width)

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return GreedyActors(scenario, weights, self.reconsider)
