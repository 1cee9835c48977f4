"""What a policy is. A new object is made for each batch of episodes, so it may keep state."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.observations import History
from ag_comm_sim.noise import Noise, direction
from ag_comm_sim.radio import watts_to_dbm
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions, Reception
from ag_comm_sim.support.errors import InputError


def require_kind(what: str, kind: str, scenario: Scenario) -> None:
    if kind != scenario.kind:
        others = "dpg, climb or informed" if scenario.kind == "uplink" else "pmaddpg or planner"
        raise InputError(
            f"{what} is for {kind} scenarios, and this one is {scenario.kind}; try {others}"
        )


class Policy(ABC):
    """Decides for everyone, knowing everything. In the graph it is one `coordinator` node."""

    kind: ClassVar[str] = "downlink"

    def __init__(self, scenario: Scenario) -> None:
        require_kind("this policy", self.kind, scenario)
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


class SensingPolicy(Policy):
    """An uplink UAV, which is never told where a user is."""

    kind = "uplink"

    @abstractmethod
    def steer(self, own_xyz: Array, strength_dbm: Array, noise: Noise) -> Array:
        """Its velocity [2, E], from its own position [3, E] and each user's strength [K, E]."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        velocity = self.steer(positions.uav_xyz[:, 0], watts_to_dbm(reception.power[:, 0]), noise)
        return velocity[:, None], np.zeros(reception.last_bits.shape, dtype=int)


def opening_move(noise: Noise) -> Array:
    return direction(noise, "opening", shared=True)[:, 0]


class RememberingPolicy(SensingPolicy):
    """Decides from its last L slots, which it first fills with random moves."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._history = History(scenario)

    @abstractmethod
    def heading(self, history: History) -> Array:
        """Its velocity [2, E], as a share of full speed."""

    def steer(self, own_xyz: Array, strength_dbm: Array, noise: Noise) -> Array:
        self._history.add(own_xyz, strength_dbm)
        guess = opening_move(noise)
        if self._history.full:  # one that has been held still has nothing to go on
            guess = np.where(
                self._history.moves[:, :2].any(axis=(0, 1)), self.heading(self._history), guess
            )
        return self.scenario.uavs.speed_mps * guess
