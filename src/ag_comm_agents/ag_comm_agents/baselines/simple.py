"""The baselines that look no further than the present slot."""

import numpy as np

from ag_comm_agents.baselines.access import best_response
from ag_comm_agents.baselines.overseer import Cohort, Overseer
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.arrays import Array, limit_norm, namespace, one_hot, sum_over, unit_vector
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario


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
    return fly_toward(scenario, positions, radius * unit_vector(angle))


class CircleStrongest(DecentralisedPolicy):
    """Fly the starting circle; users take the strongest signal."""

    def steer(self, positions: Positions) -> Array:
        return fly_circle(self.scenario, positions)

    def choose(self, reception: Reception, noise: Noise) -> Array:
        return reception.power.argmax(axis=1)


class Circle(Overseer):
    """Fly the starting circle; users settle into an equilibrium every slot."""

    def decide(
        self, positions: Positions, link: np.ndarray, access: np.ndarray, cohort: Cohort
    ) -> tuple[Array, np.ndarray]:
        return fly_circle(self.scenario, positions), best_response(
            link, access, self.radio.band.share
        )


class Centroid(Overseer):
    """Users settle into an equilibrium; each UAV flies to the centroid of its own."""

    def decide(
        self, positions: Positions, link: np.ndarray, access: np.ndarray, cohort: Cohort
    ) -> tuple[Array, np.ndarray]:
        access = best_response(link, access, self.radio.band.share)
        joined = one_hot(access, link.shape[1], link)
        load = joined.sum(axis=0)
        centroid = sum_over(positions.user_xy[:, :, None] * joined, 1) / np.maximum(load, 1)
        target = np.where(load > 0, centroid, positions.uav_xyz[:2])
        return fly_toward(self.scenario, positions, target), access
