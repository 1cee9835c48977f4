"""PMADDPG in its structured form: deterministic policy gradients through centralised critics.

UAVs share one critic of fair throughput. Each user has a selfish critic, to which its action
is a vector of probabilities. docs/learning.md lists the differences from the paper.
"""

import math
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents import layers
from ag_comm_agents.actors import Architecture, sample, uav_pull, user_scores
from ag_comm_agents.features import UAV_FEATURES, relative_efficiency, uav_features
from ag_comm_agents.layers import Weights
from ag_comm_agents.learners.base import Learner
from ag_comm_agents.learners.parts import Network, ReplayBuffer, Stateful, TorchNoise
from ag_comm_sim.arrays import squared_norm
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.motion import fly
from ag_comm_sim.radio import Downlink
from ag_comm_sim.scenario import MAX_UAVS, MAX_USERS, Scenario
from ag_comm_sim.settings import Settings
from ag_comm_sim.state import Positions, Reception

FleetSize = tuple[
    Annotated[int, Field(ge=1, le=MAX_UAVS)], Annotated[int, Field(ge=1, le=MAX_USERS)]
]

_FULL_SIZE_PAIRS = 40  # larger fleets get fewer episodes, in proportion: each teaches more
_REWARD_SCALE = 10.0


class PmaddpgSettings(Settings):
    sizes: tuple[FleetSize, ...] = Field((), max_length=32)  # default: the scenario's own
    steps: int = Field(40, ge=1, le=1_000)
    gamma: float = Field(0.6, ge=0, lt=1)
    episodes: int = Field(256, ge=1, le=16_384)
    updates_per_collection: int = Field(100, ge=1)
    buffer: int = Field(50_000, ge=100, le=2_000_000)
    batch: int = Field(64, ge=1, le=16_384)
    critic_head_start: int = Field(100, ge=0)
    actor_rate: float = Field(1.5e-3, gt=0)
    critic_rate: float = Field(3e-3, gt=0)
    final_rate_factor: float = Field(0.05, ge=0, le=1)
    soft_update: float = Field(0.05, gt=0, le=1)
    heading_noise: float = Field(0.5, ge=0, le=10)
    access_noise: float = Field(0.01, ge=0, le=1)
    handover_cost: float = Field(0.02, ge=0, le=1)
    logit_penalty: float = Field(1e-6, ge=0)
    entropy: float = Field(0.05, ge=0)
    pull_penalty: float = Field(1e-3, ge=0)
    user_batch: int = Field(256, ge=1, le=16_384)
    uav_width: int = Field(32, ge=1, le=256)
    user_width: int = Field(16, ge=1, le=256)


class Task:
    """One fleet size, in long steps, with the experience gathered at it."""

    def __init__(
        self,
        scenario: Scenario,
        size: FleetSize,
        settings: PmaddpgSettings,
        generator: torch.Generator,
    ) -> None:
        uavs, users = size
        steps = min(settings.steps, scenario.time.slots)
        self.scenario = scenario.changed(
            f"uavs.count={uavs}",
            f"users.count={users}",
            f"time.slot_s={scenario.time.duration_s / steps}",
        )
        self.downlink = Downlink(self.scenario)
        self.slot_bits = self.downlink.best_slot_bits(uavs)
        scale = min(1.0, _FULL_SIZE_PAIRS / (uavs * users))
        self.episodes, self.batch, capacity = (
            math.ceil(count * scale)
            for count in (settings.episodes, settings.batch, settings.buffer)
        )
        flight = {"uav": (3, uavs), "user": (2, users), "heading": (2, uavs), "reward": ()}
        self.flights = ReplayBuffer(
            flight | {"next_uav": (3, uavs), "next_user": (2, users)}, capacity, generator
        )
        choice = dict.fromkeys(("power", "last_choice", "probabilities"), (users, uavs))
        self.choices = ReplayBuffer(choice | {"reward": (users,)}, capacity, generator)


class Pmaddpg(Learner):
    settings_model = PmaddpgSettings
    settings: PmaddpgSettings

    def __init__(
        self, scenario: Scenario, settings: PmaddpgSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        sizes = settings.sizes or [(scenario.uavs.count, scenario.users.count)]
        self._tasks = [Task(scenario, size, settings, generator) for size in sizes]
        self.architecture = Architecture(
            uav_width=settings.uav_width, user_width=settings.user_width
        )
        width = settings.uav_width
        uav_critic = layers.pair_network_shapes("pairs", UAV_FEATURES, width)
        uav_critic |= layers.perceptron_shapes("value", width, width)
        user_critic = layers.perceptron_shapes("crowding", 2, 8)
        self._uav_actor = Network(self.architecture.uav_shapes(), settings.actor_rate, generator)
        self._user_actor = Network(self.architecture.user_shapes(), settings.actor_rate, generator)
        self._uav_critic = Network(uav_critic, settings.critic_rate, generator)
        self._user_critic = Network(user_critic, settings.critic_rate, generator)

    def actor_weights(self) -> dict[str, Tensor]:
        return self._uav_actor.frozen | self._user_actor.frozen

    def parts(self) -> dict[str, Stateful]:
        parts: dict[str, Stateful] = {
            "uav_actor": self._uav_actor,
            "uav_critic": self._uav_critic,
            "user_actor": self._user_actor,
            "user_critic": self._user_critic,
        }
        for index, task in enumerate(self._tasks):
            parts |= {f"flights_{index}": task.flights, f"choices_{index}": task.choices}
        return parts

    def update(self, index: int, progress: float) -> dict[str, float]:
        visit, turn = divmod(index, len(self._tasks))
        task, figures = self._tasks[turn], {}
        if visit % self.settings.updates_per_collection == 0:
            size = f"{task.scenario.uavs.count}x{task.scenario.users.count}"
            figures[f"fair_mbit/{size}"] = self._collect(task)
        rate_factor = 1 - (1 - self.settings.final_rate_factor) * progress
        flights = task.flights.sample(task.batch)
        figures["loss/uav_critic"] = self._update_uav_critic(task, flights, rate_factor)
        if (visit + turn) % 2 and index >= self.settings.critic_head_start:
            self._update_uav_actor(task, flights, rate_factor)
        else:
            figures["loss/user_critic"] = self._update_users(task, rate_factor)
        return figures

    # UAVs

    def _heading(self, actor: Weights, task: Task, positions: Positions) -> Tensor:
        """Nearly a unit vector. A weak pull slows a long step, as dithering does over many slots."""
        pull = uav_pull(actor, task.scenario, task.downlink, positions)
        return pull * torch.rsqrt(squared_norm(pull) + 0.01)

    def _uav_value(
        self, critic: Weights, task: Task, positions: Positions, heading: Tensor
    ) -> Tensor:
        """The critic judges where the joint move leads, which makes its gradient a direction."""
        scenario = task.scenario
        moved = fly(positions.uav_xyz, heading * scenario.uavs.speed_mps, scenario.time.slot_s)
        pairs = uav_features(scenario, task.downlink, Positions(moved, positions.user_xy))
        hidden = layers.pair_network(critic, "pairs", pairs.features, None, None)
        return layers.perceptron(critic, "value", hidden.mean((1, 2)))

    def _update_uav_critic(self, task: Task, batch: dict[str, Tensor], rate_factor: float) -> float:
        critic, gamma = self._uav_critic, self.settings.gamma
        with torch.no_grad():
            following = Positions(batch["next_uav"], batch["next_user"])
            heading = self._heading(self._uav_actor.target, task, following)
            future = self._uav_value(critic.target, task, following, heading)
            target = (1 - gamma) * batch["reward"] + gamma * future
        now = Positions(batch["uav"], batch["user"])
        loss = (
            (self._uav_value(critic.weights, task, now, batch["heading"]) - target).square().mean()
        )
        critic.descend(loss, rate_factor)
        critic.track(self.settings.soft_update)
        return loss.item()

    def _update_uav_actor(self, task: Task, batch: dict[str, Tensor], rate_factor: float) -> None:
        positions = Positions(batch["uav"], batch["user"])
        pull = uav_pull(self._uav_actor.weights, task.scenario, task.downlink, positions)
        heading = pull * torch.rsqrt(squared_norm(pull) + 0.01)
        value = self._uav_value(self._uav_critic.frozen, task, positions, heading)
        self._uav_actor.descend(
            self.settings.pull_penalty * squared_norm(pull).mean() - value.mean(), rate_factor
        )
        self._uav_actor.track(self.settings.soft_update)

    # Users

    def _update_users(self, task: Task, rate_factor: float) -> float:
        """Q_k = Σ_m p_km·q_km, where q_km holds the others' probabilities from the buffer."""
        batch = task.choices.sample(task.batch * self.settings.user_batch // self.settings.batch)
        taken, last_choice = batch["probabilities"], batch["last_choice"]
        spread = taken * (1 - taken)
        company = 1 + taken.sum(0) - taken
        crowding = torch.stack([1 / company, (spread.sum(0) - spread) / company.square()])
        correction = layers.perceptron(self._user_critic.weights, "crowding", crowding)
        users_per_uav = task.scenario.users.count / task.scenario.uavs.count
        link = relative_efficiency(task.downlink, batch["power"])
        worth = link * (1 + correction) * users_per_uav / company
        loss = ((taken * worth).sum(1) - batch["reward"]).square().mean()
        self._user_critic.descend(loss, rate_factor)

        power = batch["power"]
        reception = Reception(power, power, last_choice, last_choice.sum(0), batch["reward"])
        scores = user_scores(self._user_actor.weights, task.downlink, reception)
        worth = worth.detach() * (1 + self.settings.handover_cost * last_choice)
        value = (scores.softmax(1) * worth).sum(1).mean()
        penalty = self.settings.logit_penalty * scores.square().mean()
        entropy = -(scores.softmax(1) * scores.log_softmax(1)).sum(1).mean()
        value = value + self.settings.entropy * max(0, 2 * rate_factor - 1.1) ** 2 * entropy
        self._user_actor.descend(penalty - value, rate_factor)
        return loss.item()

    # Experience

    @torch.no_grad()
    def _collect(self, task: Task) -> float:
        """Play a batch of episodes with exploration; return their mean fair throughput in Mbit."""
        scenario = task.scenario
        episodes = Episodes(
            scenario, TorchNoise(self.generator, scenario.users.count, task.episodes)
        )
        gust = torch.zeros_like(episodes.positions.uav_xyz[:2])
        self._choose(task, episodes)
        steps, fair_bits = [], []
        for step in range(scenario.time.slots):
            before = episodes.positions
            if step % 4 == 0:  # noise that is held moves a UAV far enough to matter
                gust.normal_(generator=self.generator)
            heading = self._heading(self._uav_actor.frozen, task, before)
            wanted = (heading + self.settings.heading_noise * gust) * scenario.uavs.speed_mps
            flown = episodes.move(wanted).velocity / scenario.uavs.speed_mps
            self._choose(task, episodes)
            fair_bits.append(self._choose(task, episodes))
            steps.append((before, flown, episodes.positions))
        fair = torch.stack(fair_bits)
        rewards = (fair - fair.mean()) * (_REWARD_SCALE / task.slot_bits)
        for (before, flown, after), reward in zip(steps, rewards, strict=True):
            task.flights.add(
                uav=before.uav_xyz,
                user=before.user_xy,
                heading=flown,
                reward=reward,
                next_uav=after.uav_xyz,
                next_user=after.user_xy,
            )
        self.env_steps += fair.numel()
        return fair.sum(0).mean().item() / 1e6

    def _choose(self, task: Task, episodes: Episodes) -> Tensor:
        """One round of users' choices; returns the fair bits [E] that it gives."""
        reception, noise = episodes.reception, self.settings.access_noise
        scores = user_scores(self._user_actor.frozen, task.downlink, reception)
        probabilities = (1 - noise) * scores.softmax(1) + noise / scores.shape[1]
        service = episodes.serve(sample(probabilities, episodes.noise.uniform("access")))
        task.choices.add(
            power=reception.power,
            last_choice=reception.last_choice,
            probabilities=probabilities,
            reward=service.bits * (len(service.bits) / task.slot_bits),
        )
        return service.fair_bits
