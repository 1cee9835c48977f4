"""PMADDPG as Ding et al. publish it (their algorithm 1): an actor and a critic for each agent.

The agents' weights are stacked on a first axis, so all of them update in a few matrix products.
Summing their losses leaves each agent with exactly its own gradient.
"""

import math
from typing import cast

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors.as_published import AsPublished, velocity_of
from ag_comm_agents.actors.base import sample
from ag_comm_agents.actors.layers import Weights, stacked_perceptron, stacked_shapes
from ag_comm_agents.learners.base import Learner
from ag_comm_agents.learners.parts import Network, ReplayBuffer, Stateful, TorchNoise
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.downlink import rewards, uav_vector, uav_vector_length, user_vectors
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Settings
from ag_comm_sim.support.errors import InputError

_MOST_CRITIC_WEIGHTS = 200_000_000


class PaperSettings(Settings):
    # As published
    batch: int = Field(32, ge=1, le=16_384)
    buffer: int = Field(50_000, ge=100, le=2_000_000)
    gamma: float = Field(0.999, ge=0, lt=1)
    soft_update: float = Field(0.005, gt=0, le=1)
    heading_noise: float = Field(0.1, ge=0, le=10)  # in units of heading/π
    rate: float = Field(1e-3, gt=0)
    # More is faster, and delays each episode's updates.
    episodes_at_once: int = Field(1, ge=1, le=4_096)
    # Left open by the paper
    width: int = Field(64, ge=1, le=1024)
    zeta: float = Field(2.5, ge=0)
    saturation_penalty: float = Field(1.0, ge=0)
    updates_per_episode: int = Field(10, ge=1)


class PmaddpgPaper(Learner):
    settings_model = PaperSettings
    settings: PaperSettings

    def __init__(
        self, scenario: Scenario, settings: PaperSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        uavs, users = scenario.uavs.count, scenario.users.count
        self._uavs = uavs
        self._radio = RadioModel(scenario)
        self.architecture = AsPublished(width=settings.width)
        self._objective = make_objective(scenario)
        views = (uavs,) if scenario.sensing else ()  # without sensing, all see the same
        observed = {"uav": (*views, uav_vector_length(scenario)), "user": (users, 4 * uavs + 1)}
        actions = uavs + users * uavs
        inputs = uavs * observed["uav"][-1] + math.prod(observed["user"]) + actions
        if (uavs + users) * inputs * settings.width > _MOST_CRITIC_WEIGHTS:
            raise InputError(
                "at this fleet size the paper's critics would not fit in memory; use --algo pmaddpg"
            )
        self.actors = Network(self.architecture.shapes(scenario), settings.rate, generator)
        self.critics = Network(
            stacked_shapes("q", uavs + users, inputs, settings.width, 1), settings.rate, generator
        )
        columns = observed | {f"next_{name}": shape for name, shape in observed.items()}
        columns |= {"action": (actions,), "reward": (uavs + users,)}
        self.buffer = ReplayBuffer(columns, settings.buffer, generator)
        agents = torch.arange(uavs + users, device=generator.device)
        owner = torch.cat([agents[:uavs], agents[uavs:].repeat_interleave(uavs)])
        self._own = (agents[:, None] == owner)[:, :, None]  # [agent, action, 1]

    def actor_weights(self) -> dict[str, Tensor]:
        return self.actors.frozen

    def parts(self) -> dict[str, Stateful]:
        return {"actors": self.actors, "critics": self.critics, "buffer": self.buffer}

    def update(self, index: int, progress: float) -> dict[str, float]:
        settings, figures = self.settings, {}
        if index % (settings.updates_per_episode * settings.episodes_at_once) == 0:
            # Nothing is learned until the buffer is full, so the episodes that fill it can fly together.
            to_fill = math.ceil((settings.buffer - len(self.buffer)) / self.scenario.time.slots)
            name = f"{self.scenario.headline}/{self._uavs}x{self.scenario.users.count}"
            figures[name] = self._collect(max(to_fill, settings.episodes_at_once))
        return figures | {"loss/critics": self.learn(self.buffer.sample(settings.batch))}

    def learn(self, batch: dict[str, Tensor]) -> float:
        """One update of every agent."""
        settings, actors, critics = self.settings, self.actors, self.critics
        following = self._observations(batch["next_uav"], batch["next_user"])
        next_action, _ = self._act(actors.target, batch["next_uav"], batch["next_user"])
        target = batch["reward"] + settings.gamma * _q(
            critics.target, torch.cat([following, next_action])
        )
        observations = self._observations(batch["uav"], batch["user"])
        error = _q(critics.weights, torch.cat([observations, batch["action"]])) - target
        loss = error.square().mean(1).sum()
        critics.descend(loss, clip=False)

        action, before_tanh = self._act(actors.weights, batch["uav"], batch["user"])
        # The others' come from the buffer.
        actions = torch.where(self._own, action, batch["action"])
        value = _q(
            critics.frozen, torch.cat([observations.expand(len(actions), -1, -1), actions], 1)
        )
        saturation = (before_tanh.abs() - settings.zeta).relu().square()
        actors.descend(
            settings.saturation_penalty * saturation.mean(1).sum() - value.mean(1).sum(), clip=False
        )
        critics.track(settings.soft_update)
        actors.track(settings.soft_update)
        return loss.item()

    def _observations(self, uav: Tensor, user: Tensor) -> Tensor:
        return torch.cat([uav.expand(self._uavs, -1, -1).flatten(0, 1), user.flatten(0, 1)])

    def _act(self, actors: Weights, uav: Tensor, user: Tensor) -> tuple[Tensor, Tensor]:
        """Headings/π and then users' probabilities [M + K·M, B]; and the headings before tanh."""
        before_tanh = stacked_perceptron(actors, "uav", uav)[:, 0]
        probabilities = stacked_perceptron(actors, "user", user).softmax(1)
        return torch.cat([before_tanh.tanh(), probabilities.flatten(0, 1)]), before_tanh

    def _observe(self, episodes: Episodes) -> tuple[Tensor, Tensor]:
        user = user_vectors(self.scenario, self._radio, episodes.reception)
        views = episodes.observe().uavs[: self._uavs if self.scenario.sensing else 1]
        uav = [torch.as_tensor(uav_vector(self.scenario, cast(Positions, view))) for view in views]
        return torch.stack(uav) if self.scenario.sensing else uav[0], torch.as_tensor(user)

    @torch.no_grad()
    def _collect(self, count: int) -> float:
        """Play `count` episodes; return their mean objective."""
        scenario, settings, uavs = self.scenario, self.settings, self._uavs
        episodes = Episodes(scenario, TorchNoise(self.generator, scenario.users.count, count))
        uav, user = self._observe(episodes)
        earned = 0.0
        for _ in range(scenario.time.slots):
            action, before_tanh = self._act(self.actors.frozen, uav, user)
            noise = torch.empty_like(before_tanh).normal_(
                std=settings.heading_noise, generator=self.generator
            )
            action[:uavs] = (action[:uavs] + noise + 1) % 2 - 1  # a heading wraps around
            service = episodes.serve(
                sample(action[uavs:].view(-1, uavs, count), episodes.noise.uniform("access"))
            )
            positions = episodes.positions
            moves = episodes.move(velocity_of(scenario, action[:uavs]))
            reward = rewards(self._objective, positions, service, moves)
            next_uav, next_user = self._observe(episodes)
            self.buffer.add(
                uav=uav,
                user=user,
                next_uav=next_uav,
                next_user=next_user,
                action=action,
                reward=reward,
            )
            uav, user = next_uav, next_user
            earned += self._objective.earned(service, positions.user_active).mean().item()
        self.env_steps += count * scenario.time.slots
        return earned if self._objective.accumulates else earned / scenario.time.slots


def _q(critics: Weights, inputs: Tensor) -> Tensor:
    return stacked_perceptron(critics, "q", inputs)[:, 0]
