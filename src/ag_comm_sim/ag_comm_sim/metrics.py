"""An episode's figures, summed slot by slot."""

import numpy as np

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Slot

FIGURES = ("total_mbit", "fair_mbit", "jain", "min_user_mbit", "handovers_per_user", "violations")


class Tally:
    """Running sums over the slots of a NumPy batch, in memory that does not grow with time."""

    def __init__(self, users: int, episodes: int) -> None:
        self.slots = 0
        self._user_bits = np.zeros((users, episodes))
        self._access = np.full((users, episodes), -1)
        self._fair_bits, self._jain, self._handovers, self._cancelled = np.zeros((4, episodes))

    def add(self, slot: Slot) -> None:
        service = slot.service
        self.slots += 1
        self._user_bits += service.bits
        self._fair_bits += service.fair_bits
        self._jain += service.jain
        self._handovers += ((service.access != self._access) & (self._access >= 0)).sum(axis=0)
        self._access = service.access
        self._cancelled += slot.cancelled.sum(axis=0)

    def figures(self) -> dict[str, Array]:
        """Each of FIGURES for each episode [E]."""
        return {
            "total_mbit": self._user_bits.sum(axis=0) / 1e6,
            "fair_mbit": self._fair_bits / 1e6,
            "jain": self._jain / max(self.slots, 1),
            "min_user_mbit": self._user_bits.min(axis=0) / 1e6,
            "handovers_per_user": self._handovers / len(self._user_bits),
            "violations": self._cancelled,
        }
