"""The uplink's actor with a memory of the whole flight: a network that weighs the ways to fly."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.base import Architecture
from ag_comm_agents.actors.cues import FEATURES, WAYS, Cues, Memory, slots_in_leg
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.policy import Policy, SensingPolicy
from ag_comm_sim.arrays import Array, squared_norm, with_norm
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario

_SILENCE_DBM = -260.0  # no power at all is reported as -270
_STOPPED = 0.02  # of the move that it asked for
_TURN_AWAY = math.radians(50)
_TURN_BACK = math.radians(10)


def weigh(weights: Weights, name: str, features: Array) -> Array:
    """Two hidden layers, from [F, E] to [outputs, E]."""
    hidden = layers.relu(layers.linear(weights, f"{name}.in", features))
    hidden = layers.relu(layers.linear(weights, f"{name}.mid", hidden))
    return layers.linear(weights, f"{name}.out", hidden)


def weigh_shapes(name: str, inputs: int, width: int, outputs: int) -> Shapes:
    trunk = layers.perceptron_shapes(name, inputs, width)
    return trunk | layers.linear_shapes(f"{name}.out", width, outputs)


def searching_pull(weights: Weights, features: Array, ways: Array) -> Array:
    """A learned weighted sum of the ways [2, E]."""
    return (weigh(weights, "uav", features)[:, None] * ways).sum(axis=0)


class Detour:
    """Feels its way along whatever cancels its moves: it turns left when stopped, and slowly back."""

    def __init__(self, own_xy: np.ndarray) -> None:
        self._place = own_xy
        self._step = np.zeros_like(own_xy)
        self._angle = np.zeros(own_xy.shape[1])

    def turn(self, own_xy: np.ndarray, step: np.ndarray) -> np.ndarray:
        """The step [2, E] to take from `own_xy`, in place of `step`."""
        stopped = squared_norm(own_xy - self._place) < _STOPPED**2 * squared_norm(self._step)
        change = np.where(stopped, _TURN_AWAY, -_TURN_BACK)
        self._angle = (self._angle + change).clip(min=0) % math.tau
        left = np.stack([-step[1], step[0]])
        self._place, self._step = own_xy, np.cos(self._angle) * step + np.sin(self._angle) * left
        return self._step


class SearchingActor(SensingPolicy):
    def __init__(self, scenario: Scenario, weights: Weights) -> None:
        super().__init__(scenario)
        self._weights = weights
        self._leg: list[np.ndarray] = []
        self._slots = 0

    def steer(self, own_xyz: Array, strength_dbm: Array, noise: Noise) -> Array:
        scenario, own_xy = self.scenario, np.array(own_xyz[:2], float)
        if self._slots == 0:
            self._memory, self._detour = Memory(scenario, own_xy), Detour(own_xy)
        heard = np.where(strength_dbm > _SILENCE_DBM, strength_dbm, np.nan)
        self._leg.append(np.concatenate([own_xy, heard]))
        if self._slots % slots_in_leg(scenario) == 0:
            mean, self._leg = np.mean(self._leg, axis=0), []
            self._heading = self.decide(self._memory.add_leg(own_xy, mean[:2], mean[2:]))
        self._slots += 1
        step = self._heading * (scenario.uavs.speed_mps * scenario.time.slot_s)
        return self._detour.turn(own_xy, step) / scenario.time.slot_s

    def decide(self, cues: Cues) -> np.ndarray:
        """Its heading [2, E] for the next leg. It never slows, since it has to move to sense."""
        pull = searching_pull(self._weights, cues.features, cues.ways)
        return with_norm(np.asarray(pull, float), 1.0)


class Searching(Architecture):
    name: Literal["searching"] = "searching"
    width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        return weigh_shapes("uav", FEATURES, self.width, WAYS)

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return SearchingActor(scenario, weights)
