"""The uplink's actor with a memory of the whole flight: a network that weighs the ways to fly."""

from typing import Literal

import numpy as np
from pydantic import Field

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.base import Architecture
from ag_comm_agents.actors.cues import FEATURES, WAYS, Cues, Memory, slots_in_leg
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.navigation import around_obstacles
from ag_comm_agents.policy import Policy, SensingPolicy
from ag_comm_sim.arrays import Array, with_norm
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario

_SILENCE_DBM = -260.0  # no power at all is reported as -270


def searching_pull(weights: Weights, features: Array, ways: Array) -> Array:
    """A learned weighted sum of the ways [2, E]."""
    return (layers.outputs(weights, "uav", features, by_episode=True)[:, None] * ways).sum(axis=0)


class SearchingActor(SensingPolicy):
    def __init__(self, scenario: Scenario, weights: Weights) -> None:
        super().__init__(scenario)
        self._weights = weights
        self._leg: list[np.ndarray] = []
        self._slots = 0

    def steer(self, own_xyz: Array, strength_dbm: Array, noise: Noise) -> Array:
        scenario, own_xy = self.scenario, np.array(own_xyz[:2], float)
        if self._slots == 0:
            self._memory = Memory(scenario, own_xy)
        heard = np.where(strength_dbm > _SILENCE_DBM, strength_dbm, np.nan)
        self._leg.append(np.concatenate([own_xy, heard]))
        if self._slots % slots_in_leg(scenario) == 0:
            mean, self._leg = np.mean(self._leg, axis=0), []
            self._heading = self.decide(self._memory.add_leg(own_xy, mean[:2], mean[2:]))
        self._slots += 1
        return around_obstacles(scenario, own_xyz, scenario.uavs.speed_mps * self._heading)

    def decide(self, cues: Cues) -> np.ndarray:
        """Its heading [2, E] for the next leg. It never slows, since it has to move to sense."""
        pull = searching_pull(self._weights, cues.features, cues.ways)
        return with_norm(np.asarray(pull, float), 1.0)


class Searching(Architecture):
    name: Literal["searching"] = "searching"
    width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        return layers.perceptron_shapes("uav", FEATURES, self.width, WAYS)

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return SearchingActor(scenario, weights)
