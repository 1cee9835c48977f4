"""What is left in each drone's pack, by the model or by its own reading, and how long that lasts."""

import math

import numpy as np

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.flight.drone import Drone
from ag_comm_sim.flight.energy import Consumption, battery_j
from ag_comm_sim.flight.transit import Transit
from ag_comm_sim.scenario import Scenario

_STEADY_AFTER_S = 60.0  # until then, a drone's drain is taken to be mostly that of a hover


class Batteries:
    def __init__(self, scenario: Scenario, transit: Transit, used: Consumption) -> None:
        self._scenario = scenario
        self._transit = transit
        self._used = used

    def drain(self, drones: list[Drone], xyz: np.ndarray) -> None:
        """Charge the drones for the slot that has brought them to `xyz` [3, N]."""
        if not self._scenario.uavs.has_battery:
            return
        flown = np.array([[drone.phase.is_airborne] for drone in drones], dtype=float)
        self._used = self._used.after_slot(xyz[..., None], flown, self._scenario.time.slot_s)
        left = 1 - self._used.joules[:, 0] / battery_j(self._scenario.uavs)
        for drone, modelled in zip(drones, left.tolist(), strict=True):
            measured = drone.report.battery
            drone.battery = max(modelled, 0.0) if math.isnan(measured) else measured

    def refill(self, drone: Drone) -> None:
        drone.battery = 1.0
        np.asarray(self._used.joules)[drone.uav] = 0.0

    def spare_s(self, drone: Drone, reserve: float, now_s: float) -> float:
        """How long it can stay where it is, and still land with the share `reserve`."""
        endurance_s = self._transit.endurance_s
        if math.isinf(endurance_s):
            return math.inf
        hovers = [1.0, drone.report.drain * endurance_s]  # its power, as a multiple of a hover's
        if drone.phase is Phase.SERVING:
            since_s, battery_then = drone.on_post_since
            used_s = (battery_then - drone.battery) * endurance_s
            hovers.append((used_s + _STEADY_AFTER_S) / (now_s - since_s + _STEADY_AFTER_S))
        # `max` passes over a NaN that does not come first.
        back_s = max(drone.back_hover_s, drone.report.way_home_s + self._transit.margin_s)
        return (drone.battery - reserve) * endurance_s / max(hovers) - back_s
