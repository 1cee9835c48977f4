"""PMADDPG in its structured form: deterministic policy gradients through centralised critics.

This adds flight to AcPmaddpg's users. The UAVs share one critic of the objective.
docs/learning.md lists the differences from the paper.
"""

from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.features import UAV_FEATURES, uav_features
from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.actors.structured import Structured, uav_pull, uav_shapes
from ag_comm_agents.learners.ac_pmaddpg import AccessSettings, AcPmaddpg
from ag_comm_agents.learners.long_steps import Task, require_full_knowledge
from ag_comm_agents.learners.parts import Network, Stateful, heading_of
from ag_comm_sim.arrays import Array, squared_norm
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.flight.motion import fly
from ag_comm_sim.scenario import Scenario

_REWARD_SCALE = 10.0
_NOISE_HELD_FOR = 4  # steps; fresh noise at each step would not move a UAV far enough to matter


class StructuredPmaddpgSettings(AccessSettings):
    gamma: float = Field(0.6, ge=0, lt=1)
    soft_update: float = Field(0.05, gt=0, le=1)
    heading_noise: float = Field(0.5, ge=0, le=10)
    pull_penalty: float = Field(1e-3, ge=0)
    users_head_start: int = Field(100, ge=0)  # updates; random users would drown the UAVs' reward
    uav_width: int = Field(32, ge=1, le=256)


class StructuredPmaddpg(AcPmaddpg):
    settings_model = StructuredPmaddpgSettings
    settings: StructuredPmaddpgSettings

    def __init__(
        self, scenario: Scenario, settings: StructuredPmaddpgSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        require_full_knowledge(scenario)
        width = settings.uav_width
        self.architecture = Structured(uav_width=width, user_width=settings.user_width)
        critic = layers.pair_value_shapes(UAV_FEATURES, width)
        self._uav_actor = Network(uav_shapes(width), settings.actor_rate, generator)
        self._uav_critic = Network(critic, settings.critic_rate, generator)
        for task in self.tasks:
            task.add_buffer(
                "flights",
                **task.position_columns(),
                heading=(2, task.uavs),
                reward=(),
                **task.position_columns("next_"),
            )

    def actor_weights(self) -> dict[str, Tensor]:
        return super().actor_weights() | self._uav_actor.frozen

    def parts(self) -> dict[str, Stateful]:
        return super().parts() | {"uav_actor": self._uav_actor, "uav_critic": self._uav_critic}

    def collect(self, task: Task, index: int, progress: float) -> list[Array]:
        if index < self.settings.users_head_start:
            return super().collect(task, index, progress)
        episodes, earned, speed = task.start(index), [], task.scenario.uavs.speed_mps
        noise = torch.zeros_like(torch.as_tensor(episodes.positions.uav_xyz[:2]))
        self.settle(task, episodes)
        for step in range(task.scenario.time.slots):
            before = episodes.positions
            if step % _NOISE_HELD_FOR == 0:
                noise.normal_(std=self.settings.heading_noise, generator=self.generator)
            heading = heading_of(self._pull(self._uav_actor.frozen, task, before))
            flown = episodes.move((heading + noise) * speed).velocity[:2] / speed
            earned.append(self.settle(task, episodes))
            task.buffers["flights"].add(
                **task.stored(before),
                heading=flown,
                reward=_REWARD_SCALE * task.uav_reward(episodes),
                **task.stored(episodes.positions, "next_"),
            )
        return earned

    def learn(self, task: Task, index: int, progress: float) -> dict[str, float]:
        if not len(task.buffers["flights"]):
            return super().learn(task, index, progress)
        batch = task.buffers["flights"].sample(task.batch)
        losses = {"loss/uav_critic": self._update_critic(task, batch, self.rate_factor(progress))}
        # The two actors take turns, at every size.
        if sum(divmod(index, len(self.tasks))) % 2 or index < self.actors_wait:
            return losses | super().learn(task, index, progress)
        self._update_actor(task, batch, self.rate_factor(progress))
        return losses

    def _pull(self, actor: Weights, task: Task, positions: Positions) -> Array:
        return uav_pull(actor, task.scenario, task.radio, positions)

    def _value(self, critic: Weights, task: Task, positions: Positions, heading: Tensor) -> Tensor:
        """The critic judges where the joint move leads, which makes its gradient a direction."""
        scenario = task.scenario
        moved = fly(positions.uav_xyz, heading * scenario.uavs.speed_mps, scenario.time.slot_s)
        pairs = uav_features(scenario, task.radio, replace(positions, uav_xyz=moved))
        users, uavs = positions.user_active, positions.uav_active
        return torch.as_tensor(layers.pair_value(critic, pairs.features, users, uavs))

    def _update_critic(self, task: Task, batch: dict[str, Tensor], rate_factor: float) -> float:
        critic, gamma = self._uav_critic, self.settings.gamma
        with torch.no_grad():
            following = task.restored(batch, "next_")
            heading = heading_of(self._pull(self._uav_actor.target, task, following))
            future = self._value(critic.target, task, following, heading)
            target = (1 - gamma) * batch["reward"] + gamma * future
        value = self._value(critic.weights, task, task.restored(batch), batch["heading"])
        loss = (value - target).var(correction=0)  # centred: an offset moves no actor
        critic.descend(loss, rate_factor)
        critic.track(self.settings.soft_update)
        return loss.item()

    def _update_actor(self, task: Task, batch: dict[str, Tensor], rate_factor: float) -> None:
        positions = task.restored(batch)
        pull = self._pull(self._uav_actor.weights, task, positions)
        value = self._value(self._uav_critic.frozen, task, positions, heading_of(pull))
        penalty = self.settings.pull_penalty * squared_norm(pull).mean()
        self._uav_actor.descend(penalty - value.mean(), rate_factor)
        self._uav_actor.track(self.settings.soft_update)
