"""Where a plan's UAVs hover, and which of them each user joins."""

from dataclasses import dataclass

import numpy as np

from ag_comm_sim.scenario import Scenario


@dataclass(frozen=True)
class Stations:
    xyz: np.ndarray  # [3, M], m
    is_relay: np.ndarray  # [M], whether it only relays, and carries no base station
    offset_db: np.ndarray  # [M], what handsets add to its signal when they choose a cell

    def __len__(self) -> int:
        return len(self.is_relay)

    @property
    def cells(self) -> int:
        """How many carry a base station."""
        return int((~self.is_relay).sum())


def with_relays(scenario: Scenario, is_relay: np.ndarray) -> Scenario:
    """The scenario as the radio models need it, with only these UAVs [M] as relays."""
    if scenario.backhaul is None:
        return scenario
    relays = tuple(np.flatnonzero(is_relay).tolist())
    backhaul = scenario.backhaul.model_copy(update={"relays": relays})
    return scenario.model_copy(update={"backhaul": backhaul})


def strongest_with_offsets(power: np.ndarray, offset_db: np.ndarray) -> np.ndarray:
    """Each user's UAV [K, E], from `power` [K, M, E] and offsets [M, 1 or E].

    This is how cellular networks balance their load: by a cell individual offset.
    """
    access: np.ndarray = (power * 10 ** (offset_db / 10)).argmax(axis=1)
    return access
