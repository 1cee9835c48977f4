"""What `train` needs from a learner."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import torch

from ag_comm_agents.actors.base import Architecture
from ag_comm_agents.learners.parts import Stateful
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Settings


class Learner(ABC):
    """All randomness comes from `generator`, and all else that changes lies in `parts()`.

    That is what lets a resumed run continue exactly.
    """

    settings_model: ClassVar[type[Settings]] = Settings  # the `algo.*` keys
    kind: ClassVar[str] = "downlink"
    libraries: ClassVar[tuple[str, ...]] = ("torch",)  # a study trains again when these change
    architecture: Architecture
    # Updates. When actors start from a policy, new critics must learn before they advise.
    actors_wait = 0

    def __init__(self, scenario: Scenario, settings: Any, generator: torch.Generator) -> None:
        self.scenario = scenario
        self.settings = settings
        self.generator = generator
        self.env_steps = 0

    @abstractmethod
    def update(self, index: int, progress: float) -> dict[str, float]:
        """Make update number `index`, collecting experience when due. Return figures to log.

        `progress` runs from 0 to 1 over the training run.
        """

    @abstractmethod
    def actor_weights(self) -> dict[str, torch.Tensor]:
        """The weights that `architecture` describes."""

    @abstractmethod
    def parts(self) -> dict[str, Stateful]:
        """Everything that a checkpoint must hold, by name."""


def score_name(scenario: Scenario) -> str:
    """What the objective of episodes that explore is logged as."""
    return f"{scenario.headline}/{scenario.uavs.count}x{scenario.users.count}"
