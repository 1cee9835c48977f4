"""What all trained actors share."""

from abc import ABC, abstractmethod
from typing import TypeVar

import numpy as np

from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.actors.own_module import OwnModule
from ag_comm_agents.policy import DecentralisedPolicy, Policy
from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Settings

T = TypeVar("T", Positions, Reception)


class Architecture(Settings, ABC):
    @property
    def own_modules(self) -> list[OwnModule]:
        """The user's own networks in it. Only these need torch to fly."""
        return []

    @abstractmethod
    def shapes(self, scenario: Scenario) -> Shapes:
        """The weights that it needs. They depend on the scenario only if networks are per agent."""

    @abstractmethod
    def policy(self, scenario: Scenario, weights: Weights) -> Policy: ...


class Replaceable(Architecture, ABC):
    """An architecture in which a module of the user's own may take either actor's place."""

    uav_actor: OwnModule | None = None
    user_actor: OwnModule | None = None

    @property
    def own_modules(self) -> list[OwnModule]:
        return [each for each in (self.uav_actor, self.user_actor) if each]


class TrainedActors(DecentralisedPolicy):
    """Flies stored weights in NumPy."""

    def __init__(self, scenario: Scenario, weights: Weights) -> None:
        super().__init__(scenario)
        self.weights = weights
        self.radio = RadioModel(scenario)


def single_precision(observation: T) -> T:
    """Networks run in the precision that they were trained in."""
    values = (getattr(observation, name) for name in observation.__slots__)
    narrow = (each.astype(np.float32) if isinstance(each, np.ndarray) else each for each in values)
    return type(observation)(*narrow)  # type: ignore[arg-type]


def sample(probabilities: Array, draw: Array) -> Array:
    """Choices [K, E] from probabilities [K, M, E] and uniform draws [K, E]."""
    return (probabilities[:, :-1].cumsum(axis=1) <= draw[:, None]).sum(axis=1)


def only_heard(scores: Array, power: Array) -> Array:
    """Scores [K, M, E] under which a UAV that is not heard is never chosen."""
    return namespace(scores).where(power > 0, scores, -1e4)
