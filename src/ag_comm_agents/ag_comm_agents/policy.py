"""What a policy is. A new object is made for each batch of episodes, so it may keep state."""

from abc import ABC, abstractmethod

from ag_comm_sim.arrays import Array
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions, Reception


class Policy(ABC):
    """Decides for everyone, knowing everything. In the graph it is one `coordinator` node."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    @abstractmethod
    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        """The UAVs' velocities [2, M, E] and the users' choices of UAV [K, E]."""


class DecentralisedPolicy(Policy):
    """Each agent decides from its own observation. In the graph each gets a node."""

    @abstractmethod
    def steer(self, positions: Positions) -> Array:
        """Velocities [2, M, E]. A UAV's node takes its own."""

    @abstractmethod
    def choose(self, reception: Reception, noise: Noise) -> Array:
        """Choices [K, E], row k from row k of `reception` alone."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        return self.steer(positions), self.choose(reception, noise)
