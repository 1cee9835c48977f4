"""Analytic policy gradients: the structured actors, trained through the simulator with no critic.

UAVs follow the gradient of fair throughput along a short flight. A user's choice has no gradient,
so each is scored by what fair throughput would be if that user alone chose otherwise. Unlike
PMADDPG's users, these are therefore trained for the common good.
"""

from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors.base import sample
from ag_comm_agents.actors.structured import (
    Structured,
    uav_pull,
    uav_shapes,
    user_scores,
    user_shapes,
)
from ag_comm_agents.learners.long_steps import LongStepLearner, LongStepSettings, Task
from ag_comm_agents.learners.parts import Network, Stateful
from ag_comm_agents.learners.pmaddpg import heading_of
from ag_comm_agents.yardsticks.access import fair_value_after_moves
from ag_comm_sim.arrays import masked, squared_norm
from ag_comm_sim.motion import fly
from ag_comm_sim.radio import Service
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions, Reception


class ApgSettings(LongStepSettings):
    horizon: int = Field(4, ge=1, le=100)  # long steps
    rate: float = Field(3e-3, gt=0)
    heading_noise: float = Field(0.3, ge=0, le=10)
    handover_cost: float = Field(0.003, ge=0, le=1)
    logit_penalty: tuple[float, float] = (3e-5, 1e-7)  # at the start and at the end
    pull_penalty: float = Field(1e-4, ge=0)
    users_head_start: int = Field(100, ge=0)
    uav_width: int = Field(32, ge=1, le=256)
    episodes: int = Field(128, ge=1, le=16_384)
    batch: int = Field(32, ge=1, le=16_384)
    buffer: int = Field(10_000, ge=100, le=2_000_000)


class Apg(LongStepLearner):
    settings_model = ApgSettings
    settings: ApgSettings

    def __init__(
        self, scenario: Scenario, settings: ApgSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        self.architecture = Structured(uav_width=settings.uav_width, user_width=settings.user_width)
        self._uavs = Network(uav_shapes(settings.uav_width), settings.rate, generator)
        self._users = Network(user_shapes(settings.user_width), settings.rate, generator)
        for task in self.tasks:
            task.add_buffer("states", **task.position_columns(), joined=(task.users, task.uavs))

    def actor_weights(self) -> dict[str, Tensor]:
        return self._uavs.frozen | self._users.frozen

    def parts(self) -> dict[str, Stateful]:
        return super().parts() | {"uavs": self._uavs, "users": self._users}

    def collect(self, task: Task, index: int, progress: float) -> Tensor:
        """The buffer holds only places to start short flights from."""
        episodes, fair_bits = task.start(index), []
        for _ in range(task.scenario.time.slots):
            task.buffers["states"].add(
                **task.stored(episodes.positions), joined=episodes.reception.last_choice
            )
            for _ in range(2):
                scores = user_scores(self._users.frozen, task.radio, episodes.reception)
                service = episodes.serve(self._draw(scores))
            fair_bits.append(service.fair_bits)
            heading = heading_of(
                uav_pull(self._uavs.frozen, task.scenario, task.radio, episodes.positions)
            )
            noise = torch.empty_like(heading).normal_(
                std=self.settings.heading_noise, generator=self.generator
            )
            episodes.move((heading + noise) * task.scenario.uavs.speed_mps)
        return torch.stack(fair_bits)

    def learn(self, task: Task, index: int, progress: float) -> dict[str, float]:
        batch, scenario, settings = (
            task.buffers["states"].sample(task.batch),
            task.scenario,
            self.settings,
        )
        positions, joined = task.restored(batch), batch["joined"]
        first, last = settings.logit_penalty
        flight_loss = user_loss = torch.zeros((), device=joined.device)
        for _ in range(settings.horizon):
            pull = uav_pull(self._uavs.weights, scenario, task.radio, positions)
            velocity = heading_of(pull) * scenario.uavs.speed_mps
            positions = replace(
                positions, uav_xyz=fly(positions.uav_xyz, velocity, scenario.time.slot_s)
            )
            service, scores, worth = self._serve(task, positions, joined)
            joined = service.joined
            flight_loss = (
                flight_loss
                + settings.pull_penalty * squared_norm(pull).mean()
                - service.fair_bits.mean() / task.slot_bits
            )
            penalty = (
                first ** (1 - progress)
                * last**progress
                * masked(scores, service.power > 0).square().mean()
            )
            user_loss = user_loss + penalty - (scores.softmax(1) * worth).sum(1).mean()
        self._users.descend(user_loss, self.rate_factor(progress))
        if index >= settings.users_head_start:
            self._uavs.descend(flight_loss, self.rate_factor(progress))
        return {"loss/shortfall": 1 + flight_loss.item() / settings.horizon}

    def _serve(
        self, task: Task, positions: Positions, last_choice: Tensor
    ) -> tuple[Service, Tensor, Tensor]:
        """One round of choices: what it gives, the users' logits, and each choice's worth to all."""
        power = task.radio.received_power(positions)
        heard = power.detach()
        reception = Reception(heard, heard, last_choice, last_choice.sum(0), heard[:, 0])
        scores = user_scores(self._users.weights, task.radio, reception)
        service = task.radio.serve(positions, power, self._draw(scores.detach()))
        after = fair_value_after_moves(task.radio.links(heard), service.joined, task.radio.share)
        now = (after * service.joined).sum(1, keepdim=True)
        worth = task.users * (after / (now + 1e-9) - 1) + self.settings.handover_cost * last_choice
        return service, scores, worth * service.joined.sum(1, keepdim=True)

    def _draw(self, scores: Tensor) -> Tensor:
        return sample(
            scores.softmax(1), torch.empty_like(scores[:, 0]).uniform_(generator=self.generator)
        )
