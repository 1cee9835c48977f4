"""The yardsticks that look no further than the present slot."""

import numpy as np

from ag_comm_agents.policy import DecentralisedPolicy, Policy
from ag_comm_agents.yardsticks.access import best_response
from ag_comm_sim.arrays import Array, limit_norm, namespace, one_hot
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import Downlink
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions, Reception


def fly_toward(scenario: Scenario, positions: Positions, target_xy: Array) -> Array:
    """Full speed toward the targets [2, M, E], then hover."""
    velocity = (target_xy - positions.uav_xyz[:2]) / scenario.time.slot_s
    return limit_norm(velocity, scenario.uavs.speed_mps)


def fly_circle(scenario: Scenario, positions: Positions) -> Array:
    """Anticlockwise along the starting circle."""
    radius, stride = scenario.uavs.start_radius_m, scenario.uavs.speed_mps * scenario.time.slot_s
    xp = namespace(positions.uav_xyz)
    x, y = positions.uav_xyz[:2]
    angle = xp.atan2(y, x) + stride / max(radius, stride)
    return fly_toward(scenario, positions, radius * xp.stack([xp.cos(angle), xp.sin(angle)]))


def last_or_strongest(reception: Reception) -> Array:
    joined = reception.last_choice.any(axis=1, keepdims=True)
    return np.where(joined, reception.last_choice, reception.power).argmax(axis=1)


def selfish_access(scenario: Scenario, reception: Reception) -> Array:
    link = Downlink(scenario).efficiency(reception.power, scenario.uavs.count)
    return best_response(link, last_or_strongest(reception))


class CircleStrongest(DecentralisedPolicy):
    """Fly the starting circle; users take the strongest signal."""

    def steer(self, positions: Positions) -> Array:
        return fly_circle(self.scenario, positions)

    def choose(self, reception: Reception, noise: Noise) -> Array:
        return reception.power.argmax(axis=1)


class Circle(Policy):
    """Fly the starting circle; users settle into an equilibrium every slot."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        return fly_circle(self.scenario, positions), selfish_access(self.scenario, reception)


class Centroid(Policy):
    """Users settle into an equilibrium; each UAV flies to the centroid of its own."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        access = selfish_access(self.scenario, reception)
        joined = one_hot(access, self.scenario.uavs.count, reception.power)
        load = joined.sum(axis=0)
        centroid = (positions.user_xy[:, :, None] * joined).sum(axis=1) / np.maximum(load, 1)
        target = np.where(load > 0, centroid, positions.uav_xyz[:2])
        return fly_toward(self.scenario, positions, target), access
