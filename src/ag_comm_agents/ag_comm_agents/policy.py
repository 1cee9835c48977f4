"""What a policy is. A new object is made for each batch of episodes, so it may keep state.

Velocities have three components, or two for level flight.
"""

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import ClassVar, cast

import numpy as np

from ag_comm_agents.navigation import around_obstacles
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Observations, Positions, Reception, Strengths
from ag_comm_sim.episodes.uplink import History, remember, strengths_heard
from ag_comm_sim.noise import Noise, direction
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError


def require_kind(what: str, kind: str, scenario: Scenario) -> None:
    if kind != scenario.kind:
        others = f"{scenario.direction.policy} or {scenario.direction.best_baseline}"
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
        """The UAVs' velocities [2 or 3, M, E] and the users' choices of UAV [K, E]."""

    def answer(self, observations: Observations, noise: Noise) -> tuple[Array, Array]:
        """As `act`, with each decision made from the observation of whoever makes it."""
        return self.act(observations.coordinator, observations.users, noise)


class DecentralisedPolicy(Policy):
    """Each agent decides from its own observation. In the graph each gets a node."""

    # A copy for each UAV, once their views differ.
    _aboard: "list[DecentralisedPolicy] | None" = None

    @abstractmethod
    def steer(self, positions: Positions) -> Array:
        """Velocities [2 or 3, M, E], from what one UAV knows. That UAV takes its own."""

    @abstractmethod
    def choose(self, reception: Reception, noise: Noise) -> Array:
        """Choices [K, E], row k from row k of `reception` alone."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        return self.steer(positions), self.choose(reception, noise)

    def answer(self, observations: Observations, noise: Noise) -> tuple[Array, Array]:
        views = cast(tuple[Positions, ...], observations.uavs)
        # Where all know the same, one calculation does for all.
        if all(view is views[0] and view.observer is None for view in views):
            return self.act(views[0], observations.users, noise)
        if self._aboard is None:  # what one UAV remembers, no other may know
            self._aboard = [deepcopy(self, {id(self.scenario): self.scenario}) for _ in views]
        velocities = [self._aboard[uav].steer(view)[:, uav] for uav, view in enumerate(views)]
        return np.stack(velocities, axis=1), self.choose(observations.users, noise)


class SensingPolicy(Policy):
    """An uplink UAV, which is never told where a user is."""

    kind = "uplink"

    @abstractmethod
    def steer(self, own_xyz: Array, strength_dbm: Array, noise: Noise) -> Array:
        """Its velocity [2 or 3, E], from its own position [3, E] and each user's strength [K, E]."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        return self._respond(strengths_heard(positions, reception), noise)

    def answer(self, observations: Observations, noise: Noise) -> tuple[Array, Array]:
        return self._respond(cast(Strengths, observations.uavs[0]), noise)

    def _respond(self, heard: Strengths, noise: Noise) -> tuple[Array, Array]:
        velocity = self.steer(heard.own_xyz, heard.strength_dbm, noise)
        return velocity[:, None], np.zeros(heard.strength_dbm.shape, dtype=int)


def opening_move(noise: Noise) -> Array:
    return direction(noise, "opening", shared=True)[:, 0]


class RememberingPolicy(SensingPolicy):
    """Decides from its last L slots, which it first fills with random moves."""

    _history: History | None = None

    @abstractmethod
    def heading(self, history: History) -> Array:
        """Its velocity [2, E], as a share of full speed."""

    def steer(self, own_xyz: Array, strength_dbm: Array, noise: Noise) -> Array:
        self._history = remember(self.scenario, self._history, Strengths(own_xyz, strength_dbm))
        guess = opening_move(noise)
        if self._history.full:  # one that has been held still has nothing to go on
            has_moved = self._history.moves[:, :2].any(axis=(0, 1))
            guess = np.where(has_moved, self.heading(self._history), guess)
        return around_obstacles(self.scenario, own_xyz, self.scenario.uavs.speed_mps * guess)
