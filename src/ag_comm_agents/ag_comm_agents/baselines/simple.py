"""The baselines that look no further than the present slot."""

from abc import abstractmethod

import numpy as np

from ag_comm_agents.baselines.access import best_response
from ag_comm_agents.policy import DecentralisedPolicy, Policy
from ag_comm_sim.arrays import Array, limit_norm, namespace, one_hot, unit_vector
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import RadioModel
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
    return fly_toward(scenario, positions, radius * unit_vector(angle))


def last_or_strongest(power: Array, last_choice: Array) -> Array:
    joined = last_choice.any(axis=1, keepdims=True)
    return np.argmax(np.where(joined, last_choice, power), axis=1)


class Overseer(Policy):
    """A baseline that knows everything. It decides as if the absent did not exist."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.radio = RadioModel(scenario)
        self._present: object = None

    @abstractmethod
    def decide(self, positions: Positions, link: Array, access: Array) -> tuple[Array, Array]:
        """As `act`, from the radio model's links and each user's last or else strongest UAV."""

    def regroup(self) -> None:
        """Called when someone has come or gone."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        if positions.uav_active is None and positions.user_active is None:
            return self.decide(
                positions,
                self.radio.links(reception.power),
                last_or_strongest(reception.power, reception.last_choice),
            )
        uavs, users = (
            np.arange(count) if mask is None else np.flatnonzero(mask.any(axis=1))
            for mask, count in (
                (positions.uav_active, reception.power.shape[1]),
                (positions.user_active, len(reception.power)),
            )
        )
        if (present := (uavs.tolist(), users.tolist())) != self._present:
            self._present = present
            self.regroup()
        velocity, access = (
            np.zeros_like(positions.uav_xyz[:2]),
            np.zeros(reception.last_bits.shape, dtype=int),
        )
        if len(uavs) and len(users):
            power, last_choice = (
                each[users][:, uavs] for each in (reception.power, reception.last_choice)
            )
            those = Positions(positions.uav_xyz[:, uavs], positions.user_xy[:, users])
            velocity[:, uavs], chosen = self.decide(
                those, self.radio.links(power), last_or_strongest(power, last_choice)
            )
            access[users] = uavs[chosen]
        return velocity, access


class CircleStrongest(DecentralisedPolicy):
    """Fly the starting circle; users take the strongest signal."""

    def steer(self, positions: Positions) -> Array:
        return fly_circle(self.scenario, positions)

    def choose(self, reception: Reception, noise: Noise) -> Array:
        return reception.power.argmax(axis=1)


class Circle(Overseer):
    """Fly the starting circle; users settle into an equilibrium every slot."""

    def decide(self, positions: Positions, link: Array, access: Array) -> tuple[Array, Array]:
        return fly_circle(self.scenario, positions), best_response(link, access, self.radio.share)


class Centroid(Overseer):
    """Users settle into an equilibrium; each UAV flies to the centroid of its own."""

    def decide(self, positions: Positions, link: Array, access: Array) -> tuple[Array, Array]:
        access = best_response(link, access, self.radio.share)
        joined = one_hot(access, link.shape[1], link)
        load = joined.sum(axis=0)
        centroid = (positions.user_xy[:, :, None] * joined).sum(axis=1) / np.maximum(load, 1)
        target = np.where(load > 0, centroid, positions.uav_xyz[:2])
        return fly_toward(self.scenario, positions, target), access
