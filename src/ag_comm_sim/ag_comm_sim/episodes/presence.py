"""Who is present in each slot, by the scenario's events and the UAVs' batteries."""

import math

import numpy as np

from ag_comm_sim.arrays import Array, like, namespace
from ag_comm_sim.flight.energy import EnergyMeter
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions


class Presence:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._slot = scenario, 0
        self._events = sorted(scenario.events, key=lambda event: event.at_s)
        self._meter = EnergyMeter(scenario.time.slot_s)
        self._uavs, self._users = (
            np.ones((scenario.uavs.count, 1)),
            np.ones((scenario.users.count, 1)),
        )
        for event in reversed(self._events):  # a user whose first event is to join starts absent
            self._users[list(event.users)] = event.action == "leave"

    def call(self, uav_xyz: Array, user_xy: Array) -> Positions:
        """The next slot's positions, with their masks."""
        if not self._scenario.has_absences:
            return Positions(uav_xyz, user_xy)
        while self._events and self._slot >= math.ceil(
            self._events[0].at_s / self._scenario.time.slot_s - 1e-9
        ):
            event = self._events.pop(0)
            self._uavs[list(event.uavs)] = 0
            self._users[list(event.users)] = event.action == "join"
        self._slot += 1
        xp = namespace(uav_xyz)
        uavs = like(self._uavs, uav_xyz) * xp.ones_like(uav_xyz[0])
        if battery_wh := self._scenario.uavs.battery_wh:
            uavs = uavs * (self._meter.joules < battery_wh * 3600)
        positions = Positions(
            uav_xyz, user_xy, uavs, like(self._users, user_xy) * xp.ones_like(user_xy[0])
        )
        self._meter.add(positions)
        return positions
