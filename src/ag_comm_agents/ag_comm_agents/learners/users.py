"""The structured user actor in training: how it explores, and how it follows its advice."""

from collections.abc import Callable

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors.structured import user_scores, user_shapes
from ag_comm_agents.learners.long_steps import LongStepSettings, Task, recalled
from ag_comm_agents.learners.parts import Network, Schedule, fading
from ag_comm_sim.arrays import masked
from ag_comm_sim.episodes.state import Reception


class UserActorSettings(LongStepSettings):
    access_noise: float = Field(0.005, ge=0, le=1)
    logit_penalty: Schedule = (1e-4, 1e-6)


class UserActor(Network):
    def __init__(
        self, settings: UserActorSettings, rate: float, generator: torch.Generator
    ) -> None:
        super().__init__(user_shapes(settings.user_width), rate, generator)
        self._settings = settings

    def explore(self, task: Task, reception: Reception) -> Tensor:
        """Probabilities [K, M, E] under which every UAV has some chance."""
        noise = self._settings.access_noise
        scores = torch.as_tensor(user_scores(self.frozen, task.radio, reception))
        return (1 - noise) * scores.softmax(1) + noise / task.uavs

    def loss(
        self,
        task: Task,
        power: Tensor,
        last_choice: Tensor,
        present: Tensor | None,
        worth_of: Callable[[Tensor], Tensor],
        progress: float,
    ) -> Tensor:
        """`worth_of` gives each UAV's worth to each user [K, M, E], from everyone's probabilities."""
        settings = self._settings
        scores = torch.as_tensor(
            user_scores(self.weights, task.radio, recalled(power, last_choice))
        )
        probabilities = masked(scores.softmax(1), present)
        # Detached, so that only a user's own gain moves its action: users are selfish.
        worth = worth_of(probabilities.detach())
        value = (probabilities * worth * (1 + settings.handover_cost * last_choice)).sum(1)
        penalty = fading(settings.logit_penalty, progress) * (scores * (power > 0)).square().mean()
        return penalty - value.mean()
