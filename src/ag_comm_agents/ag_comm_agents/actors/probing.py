"""The default architecture: a pilot in each UAV and a handset in each user, at any fleet size."""

from typing import Literal

import numpy as np
from pydantic import Field

from ag_comm_agents.actors.base import Architecture, TrainedActors, sample
from ag_comm_agents.actors.handset import JOINED, Handsets, handover_scores, handset_shapes
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.actors.pilot import Pilot, pilot_shapes
from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import Array, softmax
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario


class ProbingActors(TrainedActors):
    def __init__(self, scenario: Scenario, weights: Weights) -> None:
        super().__init__(scenario, weights)
        self._pilot: Pilot | None = None  # a user's node never needs one
        self._handsets = Handsets(scenario, scenario.time.slot_s)

    def steer(self, positions: Positions) -> Array:
        self._pilot = self._pilot or Pilot(self.scenario, self.weights)
        return self._pilot.steer(positions)

    def choose(self, reception: Reception, noise: Noise) -> Array:
        features = self._handsets.features(reception)
        scores = np.zeros(features.shape[1:])  # staying scores zero, and needs no network
        moves = np.flatnonzero(features[JOINED] == 0)
        of_moves = features.reshape(len(features), -1).take(moves, axis=1)
        scores.put(moves, handover_scores(self.weights, of_moves))
        return sample(softmax(scores, axis=1), noise.uniform("access"))


class Probing(Architecture):
    name: Literal["probing"] = "probing"
    uav_width: int = Field(ge=1, le=1024)
    user_width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        return pilot_shapes(self.uav_width) | handset_shapes(self.user_width)

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return ProbingActors(scenario, weights)
