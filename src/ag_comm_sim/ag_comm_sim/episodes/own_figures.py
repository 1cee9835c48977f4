"""Figures that users add. A scenario lists those that it wants under `figures`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.plugins import Registry
from ag_comm_sim.support.shapes import require_shape


class Figure(ABC):
    """One is made for each batch of episodes, and sees its slots in order, in NumPy."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    @abstractmethod
    def add(self, slot: Slot) -> None: ...

    @abstractmethod
    def value(self) -> Array:
        """For each episode [E], over the slots so far."""


# The short form of a figure: its value in one slot [E]. An episode's figure is the mean.
SlotFigure: TypeAlias = Callable[[Scenario, Slot], Array]

FIGURES: Registry[type[Figure] | SlotFigure] = Registry("figures")


class SlotMean(Figure):
    def __init__(self, scenario: Scenario, name: str, of_slot: SlotFigure) -> None:
        super().__init__(scenario)
        self._name = name
        self._of_slot = of_slot
        self._total = np.zeros(1)
        self._slots = 0

    def add(self, slot: Slot) -> None:
        value = self._of_slot(self.scenario, slot)
        self._total = self._total + checked(self._name, value, len(slot.service.jain))
        self._slots += 1

    def value(self) -> Array:
        return self._total / self._slots


def make_figure(scenario: Scenario, name: str) -> Figure:
    found = FIGURES.find(name)
    return found(scenario) if isinstance(found, type) else SlotMean(scenario, name, found)


def checked(name: str, value: Array, episodes: int) -> np.ndarray:
    require_shape(f"the figure '{name}'", value, (episodes,), "[episodes]")
    if not np.isfinite(value).all():
        raise InputError(f"the figure '{name}' should be a finite number, but came as NaN or inf")
    return np.array(value, dtype=float)
