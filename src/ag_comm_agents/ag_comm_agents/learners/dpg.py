"""Deterministic policy gradient for the uplink.

The actor knows only what it has heard and where it has flown. The critic, which exists only in
training, is also told the true rates around the UAV. One leg changes a flight's worth by little, so
the critic has two parts: the value of the state, and an advantage that is linear in the heading.
"""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.cues import FEATURES, WAYS, Cues, slots_in_leg
from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.actors.searching import (
    Searching,
    SearchingActor,
    searching_pull,
)
from ag_comm_agents.environments.noises import AsArrays
from ag_comm_agents.evaluation import play
from ag_comm_agents.learners.actor_critic import ActorCritic, ActorCriticSettings, Batch
from ag_comm_agents.learners.hindsight import TRUE_FEATURES, TRUE_WAYS, truth_around
from ag_comm_agents.learners.parts import Network, ReplayBuffer, TorchNoise, heading_of
from ag_comm_agents.policy import require_kind
from ag_comm_sim.arrays import Array, squared_norm, with_norm
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.noise import normal
from ag_comm_sim.scenario import Scenario

_MOST_USERS_IN_COLLECTION = 1_000  # over its episodes; each has grids of its own
_LEG_WORTH = 0.1  # the size of a reward and of an advantage, so that values are near 1
_PULL_PENALTY = 1e-5  # only a pull's direction counts, so its size would drift


class DpgSettings(ActorCriticSettings):
    # Changes to the scenario, as for `--set`, to take turns with.
    variations: tuple[tuple[str, ...], ...] = Field(
        (
            (),
            ("uplink.measurement_noise_db=4",),
            ("radio.channel.shadowing_db=7",),
            ("uplink.measurement_noise_db=1",),
        ),
        min_length=1,
    )
    gamma: float = Field(0.99, ge=0, lt=1)
    trace_decay: float = Field(0.7, ge=0, le=1)  # the λ of the critic's returns
    episodes: int = Field(96, ge=1, le=16_384)
    updates_per_collection: int = Field(70, ge=1)
    buffer: int = Field(150_000, ge=100, le=2_000_000)
    batch: int = Field(512, ge=1, le=16_384)
    actor_rate: float = Field(7e-4, gt=0)
    critic_rate: float = Field(2e-3, gt=0)
    soft_update: float = Field(0.02, gt=0, le=1)
    heading_noise: float = Field(0.4, ge=0, le=10)  # at the start; it fades to half
    width: int = Field(48, ge=1, le=256)


class _Explorer(SearchingActor):
    """Flies a batch of episodes with noise on its headings, and notes each leg."""

    def __init__(self, episodes: Episodes, weights: Weights, deviation: float) -> None:
        super().__init__(episodes.scenario, weights)
        self._episodes = episodes
        self._deviation = deviation
        self.legs: list[dict[str, np.ndarray]] = []

    def decide(self, cues: Cues) -> np.ndarray:
        meant, episodes = super().decide(cues), self._episodes
        error = np.concatenate([normal(episodes.noise, "exploring", shared=True) for _ in "xy"])
        flown = with_norm(meant + self._deviation * error, 1.0)
        truth = truth_around(episodes, cues.goal)
        self.legs.append(cues._asdict() | truth._asdict() | {"meant": meant, "flown": flown})
        return flown


class Dpg(ActorCritic):
    kind = "uplink"
    final_rate_factor = 0.02
    settings_model = DpgSettings
    settings: DpgSettings

    def __init__(
        self, scenario: Scenario, settings: DpgSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        self.architecture = Searching(width=settings.width)
        self._variations = [scenario.changed(*changes) for changes in settings.variations]
        for variation in self._variations:
            require_kind("dpg", self.kind, variation)
        features, ways = FEATURES + TRUE_FEATURES, WAYS + TRUE_WAYS
        critic = layers.perceptron_shapes("value", features, 2 * settings.width, 1)
        critic |= layers.perceptron_shapes("advantage", features, settings.width, ways)
        self.actor = Network(self.architecture.shapes(scenario), settings.actor_rate, generator)
        self.critic = Network(critic, settings.critic_rate, generator)
        columns = {"features": (features,), "ways": (ways, 2), "meant": (2,), "flown": (2,)}
        self.buffer = ReplayBuffer(columns | {"return": ()}, settings.buffer, generator)

    def critic_loss(self, batch: Batch) -> Tensor:
        critic = self.critic.weights
        worth = _value(critic, batch) + _advantage(critic, batch, batch["flown"])
        return (worth - batch["return"]).square().mean()

    def actor_loss(self, batch: Batch) -> Array:
        pull = searching_pull(
            self.actor.weights, batch["features"][:FEATURES], batch["ways"][:WAYS]
        )
        advantage = _advantage(self.critic.target, batch, heading_of(pull))
        return _PULL_PENALTY * squared_norm(pull).mean() - advantage.mean()

    @torch.no_grad()
    def collect(self, turn: int, progress: float) -> dict[str, float]:
        variation = turn % len(self._variations)
        changes = self.settings.variations[variation]
        deviation = self.settings.heading_noise * (1 - progress / 2)
        legs = self._explore(self._variations[variation], deviation)
        rises = legs["rate"].diff(dim=0)
        # Under shadowing a leg changes the rate ten times as much, which would drown the other turns.
        scale = rises.square().mean().sqrt() + 1e-9
        gains, slopes = ((legs[name] / scale).clamp(-8, 8) for name in ("gains", "slopes"))
        whole = {
            "features": torch.cat([legs["features"], gains, legs["setting"]]),
            "ways": torch.cat([legs["ways"], slopes]),
            "meant": legs["meant"],
            "flown": legs["flown"],
        }
        batch = {name: each[..., :-1, :] for name, each in whole.items()}
        batch["return"] = self._returns(batch, rises * (_LEG_WORTH / scale))
        self.buffer.add(**{name: each.flatten(-2) for name, each in batch.items()})
        return {" ".join(["sum_rate/exploring", *changes]): legs["rate"].mean().item()}

    def _explore(self, scenario: Scenario, deviation: float) -> Batch:
        """What was noted in a batch of episodes, each as [..., legs, E]."""
        users, device = scenario.users.count, self.generator.device
        count = min(self.settings.episodes, max(1, _MOST_USERS_IN_COLLECTION // users))
        episodes = Episodes(scenario, AsArrays(TorchNoise(self.generator, users, count)))
        weights = {name: each.cpu().numpy() for name, each in self.actor.target.items()}
        explorer = _Explorer(episodes, weights, deviation)
        for _ in play(episodes, explorer, max(scenario.time.slots, slots_in_leg(scenario) + 1)):
            self.env_steps += count
        return {
            name: torch.from_numpy(
                np.stack([leg[name] for leg in explorer.legs], axis=-2, dtype=np.float32)
            ).to(device)
            for name in explorer.legs[0]
        }

    def _returns(self, legs: Batch, rises: Tensor) -> Tensor:
        """λ-returns [legs, E] of the rate to come, less the present one, which no action changes.

        Taking off each later leg's advantage leaves the return of the actor without its noise.
        """
        gamma, decay, critic = self.settings.gamma, self.settings.trace_decay, self.critic.target
        values = _value(critic, legs)
        worths = values + _advantage(critic, legs, legs["flown"])
        returns, future = torch.empty_like(rises), torch.zeros_like(rises[0])
        for left, leg in enumerate(reversed(range(len(rises))), start=1):
            returns[leg] = (1 - gamma**left) * rises[leg] + gamma * future
            future = values[leg] + decay * (returns[leg] - worths[leg])
        return returns


def _value(critic: Weights, batch: Batch) -> Tensor:
    return layers.perceptron(critic, "value", batch["features"])


def _advantage(critic: Weights, batch: Batch, heading: Tensor) -> Tensor:
    """Of `heading` over the one that the actor meant."""
    weights = layers.outputs(critic, "advantage", batch["features"])
    slope = (weights[:, None] * batch["ways"]).sum(dim=0)
    return _LEG_WORTH * (slope * (heading - batch["meant"])).sum(dim=0)
