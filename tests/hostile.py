"""Policies that try to crash."""

import numpy as np

from ag_comm_agents.policy import Policy


class ToOnePoint(Policy):
    """With two UAVs this is head-on."""

    def act(self, positions, reception, noise):
        return -1e3 * positions.uav_xyz[:2], reception.power.argmax(axis=1)


class AtTheFence(Policy):
    def act(self, positions, reception, noise):
        return np.full_like(positions.uav_xyz[:2], 1e3), reception.power.argmax(axis=1)


class NanAtSpeed(ToOnePoint):
    slot = 0

    def act(self, positions, reception, noise):
        self.slot += 1
        velocity, access = super().act(positions, reception, noise)
        return velocity * (np.nan if self.slot > 22 else 1), access
