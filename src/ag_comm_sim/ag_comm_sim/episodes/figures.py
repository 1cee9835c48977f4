"""An episode's figures, summed slot by slot."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ag_comm_sim.arrays import Array, sum_over
from ag_comm_sim.episodes.duty_figures import DutyTally
from ag_comm_sim.episodes.engine import rules_of
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.own_figures import checked, make_figure
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.flight.energy import Consumption
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError


def mean_rates(bits: np.ndarray, present_slots: np.ndarray, slot_s: float) -> np.ndarray:
    """Users' rates in bit/s while present, from their sums over slots. Zero for one who never was."""
    rates: np.ndarray = bits / np.maximum(present_slots, 1) / slot_s
    return rates


def _drones(slot: Slot) -> tuple[Array, Array | None]:
    """Where the drones are and which of them fly, including those on their way to or from a post."""
    if slot.airframes:
        return slot.airframes.xyz, slot.airframes.airborne
    return slot.positions.uav_xyz, slot.positions.uav_active


class Tally:
    """Running sums over the slots of a NumPy batch, in memory that does not grow with time."""

    def __init__(self, scenario: Scenario, episodes: int) -> None:
        self.slots = 0
        self._scenario = scenario
        self._rules = rules_of(scenario)
        self._objective = make_objective(scenario)
        self._earned = np.zeros(episodes)
        self._consumption: Consumption | None = None
        self._access = np.full((scenario.users.count, episodes), -1)
        self._user_bits = np.zeros(self._access.shape)  # [K, E]
        self._present_slots = np.zeros(self._access.shape)
        self._outages = np.zeros(self._access.shape)
        self._fair_bits = np.zeros(episodes)
        self._jain = np.zeros(episodes)
        self._handovers = np.zeros(episodes)
        self._cancelled = np.zeros(episodes)
        self._serving_slots = np.zeros(episodes)  # those in which anyone got anything
        self._slots_with_a_uav = np.zeros(episodes)
        self._slot_figures: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(episodes))
        self._duty = DutyTally(scenario, episodes) if scenario.base else None
        self._own_figures = {name: make_figure(scenario, name) for name in scenario.figures}

    def add(self, slot: Slot) -> None:
        service, positions, slot_s = slot.service, slot.positions, self._scenario.time.slot_s
        present = 1 if positions.user_active is None else positions.user_active
        flying = 1 if positions.uav_active is None else positions.uav_active.any(axis=0)
        self.slots += 1
        self._user_bits += service.bits
        self._present_slots += present
        self._fair_bits += service.fair_bits
        self._earned += self._objective.earned(service, positions.user_active)
        self._jain += service.jain
        self._serving_slots += service.total_bits > 0
        self._slots_with_a_uav += flying
        self._cancelled += slot.cancelled.sum(axis=0)

        access = np.asarray(service.access)
        served_in_both = np.minimum(access, self._access) >= 0
        self._handovers += ((access != self._access) & served_in_both).sum(axis=0)
        self._access = access

        xyz, airborne = _drones(slot)
        used = self._consumption or Consumption.at_rest(xyz)
        self._consumption = used.after_slot(xyz, airborne, slot_s)
        if self._duty:
            self._duty.add(slot)
        for name, value in self._rules.slot_figures(slot).items():
            self._slot_figures[name] += value
        for figure in self._own_figures.values():
            figure.add(slot)
        if required := self._scenario.users.required_rate_bps:
            self._outages += (service.bits < required * slot_s) * present

    def skip(self, slots: int, resumed: Slot) -> None:
        """Pass over slots that a recording lacks. The way flown in them is not charged for."""
        active = resumed.positions.uav_active
        self._slots_with_a_uav += slots * (1 if active is None else active.any(axis=0))
        if self._duty:
            self._duty.skip()
        if self._consumption:
            self._consumption = replace(self._consumption, xyz=_drones(resumed)[0])

    def figures(self) -> dict[str, np.ndarray]:
        """Each figure for each episode [E]. A user counts only while it is present."""
        assert self._consumption, "no slot has been added"
        scenario = self._scenario
        seen = self._present_slots[:, 0] > 0  # events are the same in every episode
        counted = seen if seen.any() else ~seen
        bits = self._user_bits[counted]
        rates = mean_rates(bits, self._present_slots[counted], scenario.time.slot_s)
        total_bits = sum_over(self._user_bits, 0)
        joules = sum_over(np.asarray(self._consumption.joules), 0)
        figures = {
            "total_mbit": total_bits / 1e6,
            "fair_mbit": self._fair_bits / 1e6,
            "jain": self._jain / np.maximum(self._serving_slots, 1),
            "min_user_mbit": bits.min(axis=0) / 1e6,
            "handovers_per_user": self._handovers / counted.sum(),
            "violations": self._cancelled,
            "p5_rate_kbps": np.percentile(rates, 5, axis=0) / 1e3,
            "energy_kj": joules / 1e3,
            "bits_per_joule": total_bits / np.maximum(joules, 1e-9),
            "service_s": self._slots_with_a_uav * scenario.time.slot_s,
        }
        figures |= {name: total / self.slots for name, total in self._slot_figures.items()}
        figures |= self._duty.figures() if self._duty else {}
        earned = self._objective.of_episode(self._earned, self.slots)
        figures["objective"] = figures.get(scenario.headline, earned)  # one figure, one rounding
        if scenario.users.required_rate_bps:
            user_slots = np.maximum(self._present_slots.sum(axis=0), 1)
            figures["outage"] = self._outages.sum(axis=0) / user_slots
            figures["served_share"] = 1 - figures["outage"]
        for name, figure in self._own_figures.items():
            if name in figures:
                raise InputError(f"figures: '{name}' is built in; give yours another name")
            figures[name] = checked(name, figure.value(), len(total_bits))
        return figures
