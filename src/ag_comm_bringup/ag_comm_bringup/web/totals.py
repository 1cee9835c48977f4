"""What each user and each drone has had so far, from every slot of a flight."""

import numpy as np

from ag_comm_bringup.exports.tables import Row
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.results.series import is_under
from ag_comm_bringup.results.users import UserTally
from ag_comm_bringup.web.frames import post_holders, slots_of
from ag_comm_sim.scenario import Scenario

_SLOTS_AT_ONCE = 2_000  # bounds the memory of a long run


class Totals:
    """`catch_up` reads only the slots that are new, so a live run costs the same at any length."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._users = UserTally(scenario)
        self._slots = 0
        self.present_s = np.zeros(scenario.users.count)
        self.under_s = np.zeros(scenario.users.count)
        self.most_under = 0  # users at once
        self.most_under_at_s = 0.0
        self._drone_bits = np.zeros(scenario.airframes)
        self._drone_serving_s = np.zeros(scenario.airframes)

    def catch_up(self, flight: Flight) -> None:
        slots = flight.trace["bits"].shape[1]
        for first in range(self._slots, slots, _SLOTS_AT_ONCE):
            self._add(flight, slice(first, first + _SLOTS_AT_ONCE))
        self._users.place_xy = flight.trace["user_xy"][0, -1].T
        self._slots = slots

    def _add(self, flight: Flight, slots: slice) -> None:
        slot_s = self._scenario.time.slot_s
        trace = slots_of(flight, slots)
        self._users.add(trace["bits"].T, trace["user_present"].T)
        self.present_s += trace["user_present"].sum(axis=0) * slot_s

        under = is_under(flight, slots)
        self.under_s += under.sum(axis=0) * slot_s
        if (at_once := under.sum(axis=1)).max() > self.most_under:
            self.most_under = int(at_once.max())
            self.most_under_at_s = float((slots.start + at_once.argmax()) * slot_s)

        holders = post_holders(trace)
        servers = np.take_along_axis(holders, trace["access"], axis=1)
        served = servers >= 0
        drones = self._scenario.airframes
        self._drone_bits += np.bincount(servers[served], trace["bits"][served], drones)
        on_post = holders[:, :-1][trace["uav_present"]]
        self._drone_serving_s += np.bincount(on_post[on_post >= 0], minlength=drones) * slot_s

    def user_rows(self) -> list[Row]:
        """The rows of users.csv, with each user's time present and time under its rate."""
        times = zip(self.present_s.round(6).tolist(), self.under_s.round(6).tolist(), strict=True)
        return [
            row | {"present_s": present_s, "under_s": under_s}
            for row, (present_s, under_s) in zip(self._users.rows(), times, strict=True)
        ]

    def drone_rows(self) -> list[Row]:
        return [
            {"delivered_mbit": bits / 1e6, "serving_s": round(serving_s, 6)}
            for bits, serving_s in zip(
                self._drone_bits.tolist(), self._drone_serving_s.tolist(), strict=True
            )
        ]
