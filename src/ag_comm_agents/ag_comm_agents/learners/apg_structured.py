"""Analytic policy gradients: the structured actors, trained through the simulator with no critic.

UAVs follow the gradient of the objective along a short flight, and each user that of its own
expected rate. A choice of UAV has no gradient, so in those flights users choose softly.
"""

from dataclasses import replace
from functools import partial

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors.base import sample
from ag_comm_agents.actors.structured import Structured, uav_pull, uav_shapes
from ag_comm_agents.learners.long_steps import LongStepLearner, Task, require_full_knowledge
from ag_comm_agents.learners.parts import (
    Network,
    Schedule,
    Stateful,
    fading,
    heading_of,
    normal_like,
)
from ag_comm_agents.learners.users import UserActor, UserActorSettings
from ag_comm_sim.arrays import Array, masked, squared_norm
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.flight.motion import fly
from ag_comm_sim.scenario import Scenario

_SETTLING_ROUNDS = 6


class StructuredApgSettings(UserActorSettings):
    horizon: int = Field(4, ge=1, le=100)  # long steps
    softness: Schedule = (0.1, 0.04)  # of those choices
    load_weight: float = Field(0.85, gt=0, le=2)  # 1 is selfish; a little less is better for all
    rate: float = Field(3e-3, gt=0)
    heading_noise: float = Field(0.3, ge=0, le=10)
    pull_penalty: float = Field(1e-4, ge=0)
    uav_width: int = Field(32, ge=1, le=256)
    episodes: int = Field(128, ge=1, le=16_384)
    batch: int = Field(32, ge=1, le=16_384)
    buffer: int = Field(20_000, ge=100, le=2_000_000)


class StructuredApg(LongStepLearner):
    settings_model = StructuredApgSettings
    settings: StructuredApgSettings

    def __init__(
        self, scenario: Scenario, settings: StructuredApgSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        require_full_knowledge(scenario)
        self.architecture = Structured(uav_width=settings.uav_width, user_width=settings.user_width)
        self._uavs = Network(uav_shapes(settings.uav_width), settings.rate, generator)
        self._users = UserActor(settings, settings.rate, generator)
        for task in self.tasks:
            task.add_buffer("states", **task.position_columns(), joined=(task.users, task.uavs))

    def actor_weights(self) -> dict[str, Tensor]:
        return self._uavs.frozen | self._users.frozen

    def parts(self) -> dict[str, Stateful]:
        return super().parts() | {"uavs": self._uavs, "users": self._users}

    def collect(self, task: Task, index: int, progress: float) -> list[Array]:
        """The buffer holds only places to start short flights from."""
        episodes, earned = task.start(index), []
        for _ in range(task.scenario.time.slots):
            for _ in range(2):
                task.buffers["states"].add(
                    **task.stored(episodes.positions), joined=episodes.reception.last_choice
                )
                chances = self._users.explore(task, episodes.reception)
                episodes.serve(sample(chances, episodes.noise.uniform("access")))
            earned.append(task.earned(episodes))
            heading = heading_of(
                uav_pull(self._uavs.frozen, task.scenario, task.radio, episodes.positions)
            )
            noise = normal_like(heading, self.settings.heading_noise, self.generator)
            episodes.move((heading + noise) * task.scenario.uavs.speed_mps)
        return earned

    def learn(self, task: Task, index: int, progress: float) -> dict[str, float]:
        batch = task.buffers["states"].sample(2 * task.batch)
        self._update_users(task, task.restored(batch), batch["joined"], progress)
        positions = task.restored(task.buffers["states"].sample(task.batch))
        return {"loss/shortfall": self._update_uavs(task, positions, progress)}

    def _update_users(
        self, task: Task, positions: Positions, last_choice: Tensor, progress: float
    ) -> None:
        power = task.mean_power(positions)
        link, present = task.radio.links(power), _each_user(positions)
        worth_of = partial(_expected_rates, task, link, load_weight=self.settings.load_weight)
        loss = self._users.loss(task, power, last_choice, present, worth_of, progress)
        self._users.descend(loss, self.rate_factor(progress))

    def _update_uavs(self, task: Task, positions: Positions, progress: float) -> float:
        scenario, settings, losses = task.scenario, self.settings, []
        for _ in range(settings.horizon):
            pull = uav_pull(self._uavs.weights, scenario, task.radio, positions)
            velocity = heading_of(pull) * scenario.uavs.speed_mps
            positions = replace(
                positions, uav_xyz=fly(positions.uav_xyz, velocity, scenario.time.slot_s)
            )
            fair = _soft_objective(
                task, positions, fading(settings.softness, progress), settings.load_weight
            )
            losses.append(1 - fair.mean() + settings.pull_penalty * squared_norm(pull).mean())
        loss = torch.stack([torch.as_tensor(each) for each in losses]).mean()
        self._uavs.descend(loss, self.rate_factor(progress))
        return loss.item()


def _each_user(positions: Positions) -> Tensor | None:
    present = positions.user_active
    return None if present is None else torch.as_tensor(present)[:, None]


def _expected_rates(task: Task, link: Tensor, chances: Tensor, load_weight: float = 1.0) -> Tensor:
    """What each UAV would give each user [K, M, E], under the load that the others' chances bring."""
    return task.reward_per_share * task.radio.band.share(
        link, (1 + chances.sum(0) - chances) ** load_weight
    )


def _soft_objective(
    task: Task, positions: Positions, softness: float, load_weight: float
) -> Tensor:
    """The objective [E], as a share of a perfect slot, once users have settled on soft best responses."""
    link = task.radio.links(task.mean_power(positions))
    chances = torch.zeros_like(link)
    for turn in range(_SETTLING_ROUNDS):
        response = (
            (_expected_rates(task, link, chances, load_weight) + 1e-9).log() / softness
        ).softmax(1)
        chances = chances.lerp(masked(response, _each_user(positions)), 1 / (1 + turn))
    rates = (chances * _expected_rates(task, link, chances)).sum(1)
    rate_bps = rates * (task.slot_bits / task.users / task.scenario.time.slot_s)
    return torch.as_tensor(
        task.objective.smooth(rate_bps, positions.user_active) / task.perfect_value
    )
