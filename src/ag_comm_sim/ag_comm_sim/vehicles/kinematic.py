"""A point that takes its setpoint at once, as in the paper."""

import numpy as np
from ag_comm_msgs.msg import Tick

from ag_comm_sim.arrays import Array
from ag_comm_sim.motion import fly, start_xyz
from ag_comm_sim.nodes.vehicle import LockstepVehicle


class KinematicVehicle(LockstepVehicle):
    def configure(self) -> None:
        super().configure()
        self._xyz = self._start_xyz = start_xyz(self.scenario, np.zeros(0))[:, self.index, 0]

    def start(self, tick: Tick) -> None:
        self._xyz = self._start_xyz
        self.report(tick, self._xyz)

    def fly(self, tick: Tick, velocity: Array) -> None:
        self._xyz = fly(self._xyz, velocity, self.scenario.time.slot_s)
        self.report(tick, self._xyz)
