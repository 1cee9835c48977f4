"""A point that takes its setpoint at once, as in the paper."""

import numpy as np
from ag_comm_msgs.msg import Tick

from ag_comm_sim.flight.motion import fly
from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.vehicles.base import LockstepVehicle


class KinematicVehicle(LockstepVehicle):
    def start(self, tick: Tick) -> None:
        if self.scenario.base:
            self._xyz = pad_points(self.scenario)[:, self.index]
        else:
            self._xyz = self.start_xyz(tick.episode)
        self.report(tick, self._xyz)

    def fly(self, tick: Tick, velocity: np.ndarray) -> None:
        self._xyz = fly(self._xyz, velocity, self.scenario.time.slot_s)
        self.report(tick, self._xyz)
