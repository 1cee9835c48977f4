"""The actors as the paper prints them: a plain network for each agent, on its flat observation."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from ag_comm_agents import layers
from ag_comm_agents.actors.base import (
    Architecture,
    TrainedActors,
    only_heard,
    sample,
    single_precision,
)
from ag_comm_agents.layers import Shapes, Weights
from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import Array, like, namespace, softmax
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import Downlink
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions, Reception


def uav_observation(scenario: Scenario, positions: Positions) -> Array:
    """Everyone's position in [0, 1]: [2(M + K), E], the same for each UAV."""
    xy = namespace(positions.user_xy).concat([positions.uav_xyz[:2], positions.user_xy], axis=1)
    return xy.reshape(-1, xy.shape[-1]) / scenario.area.size_m + 0.5


def user_observation(scenario: Scenario, downlink: Downlink, reception: Reception) -> Array:
    """[K, 4M + 1, E] in [0, 1]. Power and bits are shares of their values right under a UAV."""
    xp, uavs = namespace(reception.power), scenario.uavs.count
    overhead = downlink.power_at(0.0, like([scenario.uavs.altitude_m], reception.power))
    parts = [
        reception.power / overhead,
        reception.last_power / overhead,
        reception.last_choice,
        xp.broadcast_to(reception.last_load / scenario.users.count, reception.power.shape),
        reception.last_bits[:, None] * (uavs / downlink.best_slot_bits(uavs)),
    ]
    return xp.concat(parts, axis=1)


def velocity_of(scenario: Scenario, action: Array) -> Array:
    """Full speed [2, M, E] at the heading π·action [M, E]."""
    xp = namespace(action)
    return scenario.uavs.speed_mps * xp.stack([xp.cos(math.pi * action), xp.sin(math.pi * action)])


class PrintedActors(TrainedActors):
    def steer(self, positions: Positions) -> Array:
        observation = uav_observation(self.scenario, single_precision(positions))
        action = np.tanh(layers.stacked_perceptron(self.weights, "uav", observation)[:, 0])
        return velocity_of(self.scenario, action.astype(np.float64))

    def choose(self, reception: Reception, noise: Noise) -> Array:
        observation = user_observation(self.scenario, self.downlink, single_precision(reception))
        scores = layers.stacked_perceptron(self.weights, "user", observation, reception.users)
        return sample(softmax(only_heard(scores, reception.power), axis=1), noise.uniform("access"))


class Printed(Architecture):
    name: Literal["printed"] = "printed"
    width: int = Field(ge=1, le=1024)

    def shapes(self, scenario: Scenario) -> Shapes:
        uavs, users = scenario.uavs.count, scenario.users.count
        uav_shapes = layers.stacked_shapes("uav", uavs, 2 * (uavs + users), self.width, 1)
        return uav_shapes | layers.stacked_shapes("user", users, 4 * uavs + 1, self.width, uavs)

    def policy(self, scenario: Scenario, weights: Weights) -> Policy:
        return PrintedActors(scenario, weights)
