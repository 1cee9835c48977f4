"""Policies that try to crash."""

import os
from pathlib import Path

import numpy as np

from ag_comm_agents.policy import Policy


def with_hostile_policies():
    """An environment in which a command finds them."""
    folders = [str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(folders)}


class ToOnePoint(Policy):
    """With two UAVs this is head-on."""

    def act(self, positions, reception, noise):
        return -1e3 * positions.uav_xyz[:2], reception.power.argmax(axis=1)


class AtTheFence(Policy):
    def act(self, positions, reception, noise):
        return np.full_like(positions.uav_xyz[:2], 1e3), reception.power.argmax(axis=1)


class Orbit(Policy):
    """Round the field's centre, never slowing."""

    def act(self, positions, reception, noise):
        x, y = positions.uav_xyz[:2]
        return np.stack([-y, x]), reception.power.argmax(axis=1)


class NanAtSpeed(ToOnePoint):
    slot = 0

    def act(self, positions, reception, noise):
        self.slot += 1
        velocity, access = super().act(positions, reception, noise)
        return velocity * (np.nan if self.slot > 22 else 1), access


class Rampage(Policy):
    """Flat out, in turn at the first no-fly zone and three other ways, diving and climbing."""

    slot = 0

    @staticmethod
    def velocity(scenario, seconds, xyz):
        """For UAVs at `xyz` [3, ...]."""
        turn = int(seconds // 12)
        x, y = scenario.zones[0].outline.mean(axis=0)
        x, y = [(x, y), (-1e3, 1e3), (x, y), (1e3, -1e3)][turn % 4]
        return 1e3 * np.stack(
            [x - xyz[0], y - xyz[1], np.full_like(xyz[2], (-1, -1, 1, 1, 1)[turn % 5])]
        )

    def act(self, positions, reception, noise):
        seconds, self.slot = self.slot * self.scenario.time.slot_s, self.slot + 1
        velocity = self.velocity(self.scenario, seconds, positions.uav_xyz)
        return velocity, reception.power.argmax(axis=1)
