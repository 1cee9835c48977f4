"""The geometry that a channel sees: both ends of each link."""

from dataclasses import dataclass

import numpy as np

from ag_comm_sim.arrays import Array, namespace, squared_norm


@dataclass(frozen=True, slots=True)
class Links:
    """Every (user, UAV) pair. Users stand on the ground. Each array broadcasts to the shape given."""

    user_xy: Array  # [2, K, M, E], m
    uav_xy: Array  # [2, K, M, E], m
    uav_z: Array  # [K, M, E], m
    offset: Array  # [2, K, M, E], m, from the UAV to the user
    ground_distance_sq: Array  # [K, M, E], m²

    @property
    def shape(self) -> tuple[int, ...]:
        """(K, M, E)"""
        return np.broadcast_shapes(self.ground_distance_sq.shape, self.uav_z.shape)

    @classmethod
    def between(cls, user_xy: Array, uav_xy: Array, uav_z: Array) -> "Links":
        """From users [2, K, E] to UAVs [2, M, E] at heights [M, E]."""
        users, uavs = user_xy[:, :, None], uav_xy[:, None]
        offset = users - uavs
        return cls(users, uavs, uav_z, offset, squared_norm(offset))

    def stretched(self) -> "Links":
        """The links with each UAV end moved away from its user, by 1 m² of squared ground distance.

        Planners compare the two to learn how a link changes with distance, whatever the channel.
        """
        distance_sq = self.ground_distance_sq + 1.0
        stretch = namespace(distance_sq).sqrt(distance_sq / (self.ground_distance_sq + 1e-12))
        offset = self.offset * stretch
        return Links(self.user_xy, self.user_xy - offset, self.uav_z, offset, distance_sq)
