"""Who is present in each slot, by the scenario's events and the UAVs' batteries."""

import math

import numpy as np

from ag_comm_sim.arrays import Array, like, namespace
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.flight.energy import Consumption, battery_j
from ag_comm_sim.scenario import Scenario


class Presence:
    """Follows one batch of episodes from its first slot."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._slot = 0
        self._events = sorted(scenario.events, key=lambda event: event.at_s)
        self._consumption: Consumption | None = None
        self._uavs = np.ones((scenario.uavs.count, 1))
        self._users = np.ones((scenario.users.count, 1))
        for event in reversed(self._events):  # a user whose first event is to join starts absent
            self._users[list(event.users)] = event.action == "leave"

    def next_slot(self, uav_xyz: Array, user_xy: Array) -> Positions:
        """The next slot's positions, with their masks."""
        if not self._scenario.has_absences:
            return Positions(uav_xyz, user_xy)
        self._apply_due_events()
        self._slot += 1
        xp = namespace(uav_xyz)
        uavs = like(self._uavs, uav_xyz) * xp.ones_like(uav_xyz[0])
        users = like(self._users, user_xy) * xp.ones_like(user_xy[0])
        if self._scenario.uavs.has_battery:
            used = self._consumption or Consumption.at_rest(uav_xyz)
            uavs = uavs * (used.joules < battery_j(self._scenario.uavs))
            self._consumption = used.after_slot(uav_xyz, uavs, self._scenario.time.slot_s)
        return Positions(uav_xyz, user_xy, uavs, users)

    def _apply_due_events(self) -> None:
        slot_s = self._scenario.time.slot_s
        while self._events and self._slot >= math.ceil(self._events[0].at_s / slot_s - 1e-9):
            event = self._events.pop(0)
            self._uavs[list(event.uavs)] = 0
            self._users[list(event.users)] = event.action == "join"
