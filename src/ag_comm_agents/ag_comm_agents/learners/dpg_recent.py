"""Deterministic policy gradient for an uplink UAV that remembers only its last L slots.

The actor sees only strength differences and its own moves. The critic, which exists only in
training, is told where the users are, and judges where a move leads.
"""

from statistics import fmean

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.actors.locating import (
    USER_PLACE_FEATURES,
    Locating,
    sense,
    sensed_heading,
    sensed_pull,
    user_place_features,
)
from ag_comm_agents.learners.actor_critic import ActorCritic, ActorCriticSettings, Batch
from ag_comm_agents.learners.parts import Network, ReplayBuffer, heading_of, normal_like
from ag_comm_agents.learners.remembering import Observed, RememberingLearner
from ag_comm_sim.arrays import Array, squared_norm
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.uplink import History
from ag_comm_sim.scenario import Scenario


class DpgRecentSettings(ActorCriticSettings):
    gamma: float = Field(0.95, ge=0, lt=1)
    episodes: int = Field(256, ge=1, le=16_384)
    updates_per_collection: int = Field(200, ge=1)
    buffer: int = Field(75_000, ge=100, le=2_000_000)
    batch: int = Field(128, ge=1, le=16_384)
    actor_rate: float = Field(1.5e-3, gt=0)
    critic_rate: float = Field(3e-3, gt=0)
    soft_update: float = Field(0.1, gt=0, le=1)
    heading_noise: float = Field(0.3, ge=0, le=10)  # at the start; it fades to nothing
    pull_penalty: float = Field(1e-4, ge=0)
    width: int = Field(32, ge=1, le=256)


class DpgRecent(ActorCritic, RememberingLearner):
    final_rate_factor = 0.05
    settings_model = DpgRecentSettings
    settings: DpgRecentSettings

    def __init__(
        self, scenario: Scenario, settings: DpgRecentSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        self.architecture = Locating(width=settings.width)
        shapes, users = self.architecture.shapes(scenario), scenario.users.count
        critic = layers.pair_value_shapes(USER_PLACE_FEATURES, settings.width)
        self.actor = Network(shapes, settings.actor_rate, generator)
        self.critic = Network(critic, settings.critic_rate, generator)
        seen = {
            "features": (shapes["uav.in.w"][1], users, 1),
            "directions": (shapes["uav.out.w"][0], 2, users),
            "offset": (2, users),
        }
        columns = (
            seen
            | {f"next_{name}": shape for name, shape in seen.items()}
            | {"move": (2,), "reward": ()}
        )
        self.buffer = ReplayBuffer(
            columns, min(settings.buffer, settings.buffer * 20 // users), generator
        )

    def critic_loss(self, batch: Batch) -> Tensor:
        gamma = self.settings.gamma
        pull = sensed_pull(self.actor.target, batch["next_features"], batch["next_directions"])
        future = self._value(self.critic.target, batch["next_offset"], heading_of(pull))
        target = (1 - gamma) * batch["reward"] + gamma * future
        value = self._value(self.critic.weights, batch["offset"], batch["move"])
        return (value - target).var(correction=0)  # centred: an offset moves no actor

    def actor_loss(self, batch: Batch) -> Array:
        pull = sensed_pull(self.actor.weights, batch["features"], batch["directions"])
        value = self._value(self.critic.frozen, batch["offset"], heading_of(pull))
        return self.settings.pull_penalty * squared_norm(pull).mean() - value.mean()

    def _value(self, critic: Weights, offset: Tensor, move: Tensor) -> Tensor:
        features, _ = user_place_features(
            self.scenario, offset - self.scenario.stride_m * move[:, None]
        )
        return torch.as_tensor(layers.pair_value(critic, features))

    def _observe(self, episodes: Episodes, history: History) -> Observed:
        features, directions = sense(self.scenario, history)
        return {
            "features": features,
            "directions": directions,
            "offset": episodes.positions.user_xy - episodes.positions.uav_xyz[:2],
        }

    @torch.no_grad()
    def collect(self, turn: int, progress: float) -> dict[str, float]:
        deviation = self.settings.heading_noise * (1 - progress)

        def explore(seen: Observed, history: History) -> Tensor:
            pull = sensed_pull(self.actor.frozen, seen["features"], seen["directions"])
            heading = torch.as_tensor(sensed_heading(pull, history))
            return heading + normal_like(heading, deviation, self.generator)

        rates = []
        for before, move, reward, after in self.play(
            self.settings.episodes, self._observe, explore
        ):
            following = {f"next_{name}": value for name, value in after.items()}
            self.buffer.add(
                **before, **following, move=move, reward=reward / self.scenario.users.count
            )
            rates.append(reward.mean().item())
        return {"sum_rate/exploring": fmean(rates)}
