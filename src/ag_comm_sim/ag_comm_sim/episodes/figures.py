"""An episode's figures, summed slot by slot."""

import numpy as np

from ag_comm_sim.arrays import Array, headcount, masked
from ag_comm_sim.episodes import Slot
from ag_comm_sim.flight.energy import EnergyMeter
from ag_comm_sim.scenario import Scenario


def sum_rate(scenario: Scenario, slot_bits: Array, users: Array | int) -> Array:
    """The uplink's measure, in bit/s/Hz: the sum of each user's efficiency on its own channel."""
    return slot_bits * users / (scenario.radio.bandwidth_hz * scenario.time.slot_s)


class Tally:
    """Running sums over the slots of a NumPy batch, in memory that does not grow with time."""

    def __init__(self, scenario: Scenario, episodes: int) -> None:
        self.slots = 0
        self._scenario, self._energy = scenario, EnergyMeter(scenario.time.slot_s)
        self._user_bits, self._present_slots, self._outages = np.zeros(
            (3, scenario.users.count, episodes)
        )
        self._access = np.full((scenario.users.count, episodes), -1)
        self._fair_bits, self._jain, self._handovers, self._cancelled, self._sum_rate = np.zeros(
            (5, episodes)
        )

    def add(self, slot: Slot) -> None:
        service, present, scenario = slot.service, slot.positions.user_active, self._scenario
        self.slots += 1
        self._user_bits += service.bits
        self._present_slots += masked(1, present)
        self._fair_bits += service.fair_bits
        self._jain += service.jain
        self._handovers += (
            (service.access != self._access) & (np.minimum(service.access, self._access) >= 0)
        ).sum(axis=0)
        self._access = service.access
        self._cancelled += slot.cancelled.sum(axis=0)
        self._energy.add(slot.positions)
        if scenario.kind == "uplink":
            self._sum_rate += sum_rate(
                scenario, service.total_bits, headcount(present, scenario.users.count)
            )
        if required := scenario.users.required_rate_bps:
            self._outages += masked(service.bits < required * scenario.time.slot_s, present)

    def figures(self) -> dict[str, Array]:
        """Each figure for each episode [E]. A user counts only while it is present."""
        scenario, total_bits = self._scenario, self._user_bits.sum(axis=0)
        seen = self._present_slots[:, 0] > 0  # events are the same in every episode
        bits = self._user_bits[seen] if seen.any() else self._user_bits
        mean_rates = (
            bits
            / np.maximum(self._present_slots[seen if seen.any() else ~seen], 1)
            / scenario.time.slot_s
        )
        joules = np.sum(self._energy.joules, axis=0)
        figures = {
            "total_mbit": total_bits / 1e6,
            "fair_mbit": self._fair_bits / 1e6,
            "jain": self._jain / self.slots,
            "min_user_mbit": bits.min(axis=0) / 1e6,
            "handovers_per_user": self._handovers / scenario.users.count,
            "violations": self._cancelled,
            "p5_rate_kbps": np.percentile(mean_rates, 5, axis=0) / 1e3,
            "energy_kj": joules / 1e3,
            "bits_per_joule": total_bits / np.maximum(joules, 1e-9),
        }
        if scenario.kind == "uplink":
            figures["sum_rate"] = self._sum_rate / self.slots
        if scenario.users.required_rate_bps:
            figures["outage"] = self._outages.sum(axis=0) / np.maximum(
                self._present_slots.sum(axis=0), 1
            )
        return figures
