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
from ag_comm_agents.actors.own_module import Signature
from ag_comm_agents.actors.tables import uav_signature, user_signature
from ag_comm_agents.actors.torch_module import ModuleFunction
from ag_comm_agents.learners.base import Learner, score_name
from ag_comm_agents.learners.own_networks import OwnNetworkSettings, described, own_function
from ag_comm_agents.learners.parts import Network, ReplayBuffer, Stateful, TorchNoise, normal_like
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.downlink import (
    rewards,
    uav_vector,
    uav_vector_length,
    user_vector_length,
    user_vectors,
)
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.episodes.views import STATE_COLUMNS, OwnView
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError

_MOST_CRITIC_WEIGHTS = 200_000_000
_MOST_BUFFERED_NUMBERS = 1_500_000_000  # a checkpoint with more could not be read back

# [..., B] each: the paper's vectors, and the tables that own modules read.
Observed = dict[str, Tensor]


class PaperSettings(OwnNetworkSettings):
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
        self._view = OwnView(scenario)
        self._objective = make_objective(scenario)
        views = (uavs,) if scenario.sensing else ()  # without sensing, all see the same
        observed = {
            "uav": (*views, uav_vector_length(scenario)),
            "user": (users, user_vector_length(scenario)),
        }
        actions = uavs + users * uavs
        inputs = uavs * observed["uav"][-1] + math.prod(observed["user"]) + actions
        if not settings.critic and (uavs + users) * inputs * settings.width > _MOST_CRITIC_WEIGHTS:
            raise InputError(
                "at this fleet size the paper's critics would not fit in memory; use --algo pmaddpg"
            )
        observed |= self._take_own_modules()
        start = {
            name: weight
            for own in (self._uav_actor, self._user_actor, self._critic)
            for name, weight in (own.start.items() if own else ())
        }
        self.actors = Network(self.architecture.shapes(scenario), settings.rate, generator, start)
        published = stacked_shapes("q", uavs + users, inputs, settings.width, 1)
        critics = self._critic.shapes if self._critic else published
        self.critics = Network(critics, settings.rate, generator, start)
        self._observed = list(observed)
        columns = observed | {f"next_{name}": shape for name, shape in observed.items()}
        columns |= {"action": (actions,), "reward": (uavs + users,)}
        most = _MOST_BUFFERED_NUMBERS // sum(map(math.prod, columns.values()))
        if settings.buffer > most:
            raise InputError(f"at this fleet size algo.buffer can be {most:,} at most")
        self.buffer = ReplayBuffer(columns, settings.buffer, generator)
        agents = torch.arange(uavs + users, device=generator.device)
        owner = torch.cat([agents[:uavs], agents[uavs:].repeat_interleave(uavs)])
        self._own = (agents[:, None] == owner)[:, :, None]  # [agent, action, 1]

    def _take_own_modules(self) -> dict[str, tuple[int, ...]]:
        """Make those that the settings name; return the shapes of the tables that they read."""
        scenario, settings, generator = self.scenario, self.settings, self.generator
        uav, user = uav_signature(scenario, 1), user_signature(scenario)
        critic = Signature(uav.rows, len(STATE_COLUMNS) + 1 + self._uavs, uav.rows)
        self._uav_actor = own_function("uav_actor", settings.uav_actor, uav, generator)
        self._user_actor = own_function("user_actor", settings.user_actor, user, generator)
        self._critic = own_function("critic", settings.critic, critic, generator)
        self.architecture = AsPublished(
            width=settings.width,
            uav_actor=described(settings.uav_actor, self._uav_actor),
            user_actor=described(settings.user_actor, self._user_actor),
        )
        tables: dict[str, tuple[int, ...]] = {}
        if self._uav_actor:
            tables["uav_table"] = (self._uavs, uav.rows, uav.features)
        if self._user_actor:
            tables["user_table"] = (scenario.users.count, user.rows, user.features)
        if self._critic:
            tables["state"] = (critic.rows, len(STATE_COLUMNS))
        return tables

    def actor_weights(self) -> dict[str, Tensor]:
        return self.actors.frozen

    def parts(self) -> dict[str, Stateful]:
        return {"actors": self.actors, "critics": self.critics, "buffer": self.buffer}

    def update(self, index: int, progress: float) -> dict[str, float]:
        settings, figures = self.settings, {}
        if index % (settings.updates_per_episode * settings.episodes_at_once) == 0:
            # Nothing is learned until the buffer is full, so the episodes that fill it can fly together.
            to_fill = math.ceil((settings.buffer - len(self.buffer)) / self.scenario.time.slots)
            episodes = max(to_fill, settings.episodes_at_once)
            figures[score_name(self.scenario)] = self._collect(episodes)
        return figures | {"loss/critics": self.learn(self.buffer.sample(settings.batch))}

    def learn(self, batch: dict[str, Tensor]) -> float:
        """One update of every agent."""
        settings, actors, critics = self.settings, self.actors, self.critics
        following = {name: batch[f"next_{name}"] for name in self._observed}
        next_action, _ = self._act(actors.target, following)
        target = batch["reward"] + settings.gamma * self._q(critics.target, following, next_action)
        error = self._q(critics.weights, batch, batch["action"]) - target
        loss = error.square().mean(1).sum()
        critics.descend(loss, clip=False)

        action, before_tanh = self._act(actors.weights, batch)
        # The others' come from the buffer.
        value = self._q(critics.frozen, batch, torch.where(self._own, action, batch["action"]))
        saturation = (before_tanh.abs() - settings.zeta).relu().square()
        actors.descend(
            settings.saturation_penalty * saturation.mean(1).sum() - value.mean(1).sum(), clip=False
        )
        critics.track(settings.soft_update)
        actors.track(settings.soft_update)
        return loss.item()

    def _act(self, actors: Weights, seen: Observed) -> tuple[Tensor, Tensor]:
        """Headings/π and then users' probabilities [M + K·M, B]; and the headings before tanh."""
        if self._uav_actor:
            before_tanh = _on_tables(self._uav_actor, actors, seen["uav_table"])[:, 0]
        else:
            before_tanh = stacked_perceptron(actors, "uav", seen["uav"])[:, 0]
        if self._user_actor:
            scores = _on_tables(self._user_actor, actors, seen["user_table"])
        else:
            scores = stacked_perceptron(actors, "user", seen["user"])
        return torch.cat([before_tanh.tanh(), scores.softmax(1).flatten(0, 1)]), before_tanh

    def _q(self, critics: Weights, seen: Observed, actions: Tensor) -> Tensor:
        """Each agent's value [M + K, B] of one joint action [X, B], or of its own [M + K, X, B]."""
        if self._critic:
            tables = self._with_actions(seen["state"], actions.reshape(-1, *actions.shape[-2:]))
            values = _on_tables(self._critic, critics, tables)  # [joint actions, M + K, B]
            return values.diagonal().T if actions.ndim == 3 else values[0]
        uav = seen["uav"].expand(self._uavs, -1, -1)
        observations = torch.cat([uav.flatten(0, 1), seen["user"].flatten(0, 1)])
        inputs = torch.cat([observations.expand(*actions.shape[:-2], -1, -1), actions], dim=-2)
        return stacked_perceptron(critics, "q", inputs)[:, 0]

    def _with_actions(self, state: Tensor, actions: Tensor) -> Tensor:
        """For N joint actions, the state with a column for headings and M for probabilities."""
        uavs = self._uavs
        acted = state.new_zeros(len(actions), len(state), 1 + uavs, state.shape[-1])
        acted[:, :uavs, 0] = actions[:, :uavs]
        acted[:, uavs:, 1:] = actions[:, uavs:].unflatten(1, (-1, uavs))
        return torch.cat([state.expand(len(actions), -1, -1, -1), acted], dim=2)

    def _observe(self, episodes: Episodes) -> Observed:
        observations, reception = episodes.observe(), episodes.reception
        views = observations.uavs[: self._uavs if self.scenario.sensing else 1]
        uav = [torch.as_tensor(uav_vector(self.scenario, cast(Positions, view))) for view in views]
        seen: dict[str, object] = {
            "uav": torch.stack(uav) if self.scenario.sensing else uav[0],
            "user": user_vectors(self.scenario, self._radio, reception),
        }
        if self._uav_actor:
            seen["uav_table"] = self._view.of_fleet(observations.uavs)
        if self._user_actor:
            seen["user_table"] = self._view.of_users(reception)
        if self._critic:
            seen["state"] = self._view.state(episodes.positions, reception)
        return cast(Observed, seen)

    @torch.no_grad()
    def _collect(self, count: int) -> float:
        """Play `count` episodes; return their mean objective."""
        scenario, settings, uavs = self.scenario, self.settings, self._uavs
        episodes = Episodes(scenario, TorchNoise(self.generator, scenario.users.count, count))
        seen = self._observe(episodes)
        earned = 0.0
        for _ in range(scenario.time.slots):
            action, before_tanh = self._act(self.actors.frozen, seen)
            noise = normal_like(before_tanh, settings.heading_noise, self.generator)
            action[:uavs] = (action[:uavs] + noise + 1) % 2 - 1  # a heading wraps around
            service = episodes.serve(
                sample(action[uavs:].view(-1, uavs, count), episodes.noise.uniform("access"))
            )
            positions = episodes.positions
            moves = episodes.move(velocity_of(scenario, action[:uavs]))
            reward = rewards(self._objective, positions, service, moves)
            following = self._observe(episodes)
            later = {f"next_{name}": each for name, each in following.items()}
            self.buffer.add(**seen, **later, action=action, reward=reward)
            seen = following
            earned += self._objective.earned(service, positions.user_active).mean().item()
        self.env_steps += count * scenario.time.slots
        return self._objective.of_episode(earned, scenario.time.slots)


def _on_tables(function: ModuleFunction, weights: Weights, tables: Tensor) -> Tensor:
    """[A, rows, features, B] to [A, outputs, B]."""
    outputs = function(weights, tables.movedim(-1, 1).flatten(0, 1))
    return outputs.unflatten(0, (len(tables), -1)).movedim(1, -1)
