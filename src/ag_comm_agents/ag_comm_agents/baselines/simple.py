"""The baselines that look no further than the present slot."""

import numpy as np

from ag_comm_agents.baselines.overseer import Overseer
from ag_comm_agents.navigation import Navigator
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.arrays import Array, limit_norm, masked, namespace, one_hot, sum_over, unit_vector
from ag_comm_sim.channels.links import Links
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario

_WAYPOINT_SPACING_M = 60.0
_AT_WAYPOINT_M = 5.0
_RETARGET_S = 2.0
_HEIGHTS = np.array([1.0, 0.4, 0.7, 1.4, 2.0])  # of the starting altitude


def fly_toward(scenario: Scenario, positions: Positions, target_xy: Array) -> Array:
    """Full speed toward the targets [2, M, E], then hover."""
    velocity = (target_xy - positions.uav_xyz[:2]) / scenario.time.slot_s
    return limit_norm(velocity, scenario.uavs.speed_mps)


def fly_circle(scenario: Scenario, positions: Positions) -> Array:
    """Anticlockwise along the starting circle, whatever is in the way."""
    radius, stride = scenario.uavs.start_radius_m, scenario.stride_m
    xp = namespace(positions.uav_xyz)
    x, y = positions.uav_xyz[:2]
    angle = xp.atan2(y, x) + stride / max(radius, stride)
    return fly_toward(scenario, positions, radius * unit_vector(angle))


class CircleFlight:
    """The starting circle. Among obstacles it is a tour of those points on it that are allowed."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._navigator = Navigator(scenario)
        self._tours: list[np.ndarray] = []

    def steer(self, positions: Positions) -> Array:
        if self._scenario.allowed_airspace.is_uniform:
            return fly_circle(self._scenario, positions)
        xyz = self._navigator.place(positions)
        if not self._tours:
            self._tours = [self._tour(uav, xyz[:, uav, 0]) for uav in range(xyz.shape[1])]
            self._next = np.zeros(xyz.shape[1:], dtype=int)
        goals = np.stack(
            [tour.take(self._next[uav], 1, mode="wrap") for uav, tour in enumerate(self._tours)], 1
        )
        velocity = self._navigator.velocity(positions, goals)
        ends_at = xyz[:2] + velocity[:2] * self._scenario.time.slot_s
        has_arrived = np.linalg.norm(goals[:2] - ends_at, axis=0) < _AT_WAYPOINT_M
        self._next += has_arrived | ~velocity.any(axis=0)
        return velocity

    def _tour(self, uav: int, start: np.ndarray) -> np.ndarray:
        uavs = self._scenario.uavs
        count = max(12, round(2 * np.pi * uavs.start_radius_m / _WAYPOINT_SPACING_M))
        angles = np.arctan2(start[1], start[0]) + np.arange(1, count + 1) * (2 * np.pi / count)
        xy = uavs.start_radius_m * unit_vector(angles)
        above_ground = self._scenario.allowed_airspace.ground_z(xy) + uavs.altitude_m
        z = above_ground if uavs.climb_mps else np.full(count, start[2])
        places, allowed = self._navigator.nearest_allowed(uav, np.vstack([xy, z]))
        return places[:, allowed] if allowed.any() else start[:, None]


class CircleStrongest(DecentralisedPolicy):
    """Fly the starting circle; users take the strongest signal."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._flight = CircleFlight(scenario)

    def steer(self, positions: Positions) -> Array:
        return self._flight.steer(positions)

    def choose(self, reception: Reception, noise: Noise) -> Array:
        return reception.power.argmax(axis=1)


class Circle(Overseer):
    """Fly the starting circle; users settle into an equilibrium every slot."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._flight = CircleFlight(scenario)

    def steer(self, positions: Positions, access: np.ndarray) -> Array:
        return self._flight.steer(positions)


class Centroid(Overseer):
    """Users settle into an equilibrium; each UAV flies to the centroid of its own, at its best height."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._navigator = Navigator(scenario)
        self._slot = 0

    def steer(self, positions: Positions, access: np.ndarray) -> Array:
        scenario, user_xy = self.scenario, np.asarray(positions.user_xy)
        present = (
            None if positions.user_active is None else np.asarray(positions.user_active)[:, None]
        )
        joined = masked(one_hot(access, scenario.uavs.count, user_xy), present)
        load = joined.sum(axis=0)
        centroid = sum_over(user_xy[:, :, None] * joined, 1) / np.maximum(load, 1)
        target = np.where(load > 0, centroid, positions.uav_xyz[:2])
        if scenario.allowed_airspace.is_uniform and not scenario.uavs.climb_mps:
            return fly_toward(scenario, positions, target)
        if self._slot % scenario.time.slots_in(_RETARGET_S) == 0:
            self._goals = np.concatenate([target, self._best_z(target, user_xy, joined)[None]])
        self._slot += 1
        return self._navigator.velocity(positions, self._goals)

    def _best_z(self, xy: np.ndarray, user_xy: np.ndarray, joined: np.ndarray) -> np.ndarray:
        """Of a few heights over `xy` [2, M, E], that at which a UAV's users hear it best, in decibels."""
        airspace = self._navigator.roomy
        z = airspace.ground_z(xy) + self.scenario.uavs.altitude_m * _HEIGHTS[:, None, None]
        lowest, highest = airspace.band(xy)
        z = np.where(lowest <= highest, np.minimum(z.clip(min=lowest), highest), z[0])
        powers = (self.radio.mean_power(Links.between(user_xy, xy, each)) for each in z)
        heard = np.stack(
            [sum_over(np.log(np.asarray(each) + 1e-30) * joined, 0) for each in powers]
        )
        return np.take_along_axis(z, heard.argmax(axis=0)[None], axis=0)[0]
