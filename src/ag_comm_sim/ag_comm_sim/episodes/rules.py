"""The interface behind which the downlink and the uplink differ."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ag_comm_sim.arrays import Array, like, namespace
from ag_comm_sim.episodes.state import Observations, Positions, Reception, Slot, UavObservation
from ag_comm_sim.flight.motion import Moves
from ag_comm_sim.flight.starts import start_points
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario


class Bounds(NamedTuple):
    """The range and the length of a vector."""

    low: float
    high: float
    length: int


class PaperTask(ABC):
    """A direction as its paper poses it to a learner: a vector and a reward for each agent.

    One is made for each batch of episodes, so it may remember. UAVs come before users.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    @abstractmethod
    def bounds(self) -> list[Bounds]:
        """Those of each agent's vector."""

    @abstractmethod
    def vectors(self, observations: Observations) -> list[Array]:
        """Each agent's vector [length, E]. Call it once in each slot."""

    @abstractmethod
    def rewards(self, slot: Slot, moves: Moves) -> Array:
        """[agents, E]"""


class Rules(ABC):
    """How one direction is played. It holds no state."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.airspace = scenario.allowed_airspace

    @abstractmethod
    def start_xyz(self, noise: Noise) -> Array:
        """Where UAVs start [3, M, E]."""

    def given_starts(self, model: Array) -> Array:
        """The scenario's own start points [3, M, E], in the library and batch of `model` [1, E]."""
        points = like(start_points(self.scenario), model)
        return points[:, :, None] + namespace(model).zeros_like(model)

    @abstractmethod
    def transmitted(self, power: Array, positions: Positions) -> Array:
        """`power` [K, M, E], with zero on the links that have no transmitter or no UAV."""

    @abstractmethod
    def uav_observations(
        self, positions: Positions, reception: Reception
    ) -> tuple[UavObservation, ...]:
        """What each UAV knows."""

    @abstractmethod
    def confine(self, xyz: Array, active: Array | None, velocity: Array) -> Moves:
        """Keep moves at `velocity` [3, M, E] in the field, in the airspace and apart."""

    def slot_figures(self, slot: Slot) -> dict[str, Array]:
        """The direction's own figures [E], which an episode averages over its slots."""
        return {}

    @abstractmethod
    def paper_task(self) -> PaperTask: ...
