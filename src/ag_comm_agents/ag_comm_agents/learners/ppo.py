"""MAPPO (Yu et al., 2022) and IPPO (de Witt et al., 2020), on TorchRL's losses and advantages.

UAVs share one actor and one critic, and so do users. MAPPO's critics read the true state, and IPPO's
read the agent's own table. One update is a batch of episodes, and several passes over it.
"""

import math
from typing import ClassVar

import torch
from pydantic import Field
from tensordict import TensorDictBase
from tensordict.nn import TensorDictSequential
from torch import Tensor
from torchrl.modules import ProbabilisticActor
from torchrl.objectives.multiagent import IPPOLoss, MAPPOLoss
from torchrl.objectives.value.functional import generalized_advantage_estimate

from ag_comm_agents.actors.layers import Shapes
from ag_comm_agents.actors.own_module import Signature
from ag_comm_agents.actors.tables import (
    OWN_ROW,
    PooledNetwork,
    Tables,
    uav_signature,
    user_signature,
)
from ag_comm_agents.environments.torchrl_env import BatchedEnv
from ag_comm_agents.learners.base import Learner, score_name
from ag_comm_agents.learners.own_networks import OwnNetworkSettings, described, own_function
from ag_comm_agents.learners.parts import (
    Network,
    RewardMoments,
    Schedule,
    Stateful,
    drawn_seed,
    fading,
    falling,
)
from ag_comm_agents.learners.ppo_groups import (
    LOG_SPREAD,
    Group,
    Key,
    TableFunction,
    network_for,
    uav_policy,
    user_policy,
    value_module,
)
from ag_comm_agents.learners.variety import in_long_steps
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.views import STATE_COLUMNS, top_speeds
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError

_MOST_ROWS = 20_000_000  # of agents' tables in one update, which bounds its memory


class PpoSettings(OwnNetworkSettings):
    steps: int = Field(40, ge=2, le=10_000)  # long steps in an episode
    episodes: int = Field(64, ge=2, le=16_384)  # in each update
    epochs: int = Field(3, ge=1, le=100)
    minibatches: int = Field(4, ge=1, le=1_000)
    rate: float = Field(5e-3, gt=0)  # Adam's, which falls to 5%
    clip: float = Field(0.2, gt=0, le=1)
    gamma: float = Field(0.9, ge=0, lt=1)
    user_gamma: float = Field(0.0, ge=0, lt=1)
    gae_lambda: float = Field(0.8, ge=0, le=1)
    entropy_bonus: Schedule = (5e-3, 2e-4)
    team_share: float = Field(0.5, ge=0, le=1)  # of a user's reward that is the UAVs'
    width: int = Field(32, ge=1, le=1024)


class Mappo(Learner):
    settings_model = PpoSettings
    settings: PpoSettings
    libraries = ("torch", "torchrl", "tensordict")
    loss_class: ClassVar[type] = MAPPOLoss

    def __init__(
        self, scenario: Scenario, settings: PpoSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        coarse = in_long_steps(scenario, settings.steps)
        steps, uavs = coarse.time.slots, scenario.uavs.count
        most = _MOST_ROWS // (uavs * (uavs + 2 * scenario.users.count))
        if settings.episodes * steps > most:
            raise InputError(
                f"at {scenario.size}, algo.episodes times algo.steps can be {most:,} at most, but is "
                f"{settings.episodes * steps:,}"
            )
        self.env = BatchedEnv(
            coarse,
            episodes=settings.episodes,
            state=self.loss_class is MAPPOLoss,
            penalties=False,
            device=generator.device,
        )
        self._signatures = {
            "uav": uav_signature(scenario, len(top_speeds(scenario))),
            "user": user_signature(scenario),
        }
        uav = own_function("uav_actor", settings.uav_actor, self._signatures["uav"], generator)
        user = own_function("user_actor", settings.user_actor, self._signatures["user"], generator)
        tables = self.architecture = Tables(
            width=settings.width,
            axes=self._signatures["uav"].outputs,
            uav_actor=described(settings.uav_actor, uav),
            user_actor=described(settings.user_actor, user),
        )
        self._uavs = self._uav_group(uav or tables.pooled_uav)
        self._users = self._user_group(user or tables.pooled_user)
        self._policy = TensorDictSequential(self._uavs.policy, self._users.policy)

    def critic_of(self, group: str) -> tuple[TableFunction, Key]:
        """A group's critic, and what it reads. This one gives a value for each agent of the group."""
        settings, uavs = self.settings, self.scenario.uavs.count
        rows = slice(uavs) if group == "uav" else slice(uavs, None)
        signature = Signature(
            uavs + self.scenario.users.count, len(STATE_COLUMNS), self.env.group_sizes[group]
        )
        own = own_function("critic", settings.critic, signature, self.generator)
        return own or PooledNetwork("critic", signature.features, settings.width, rows), "state"

    def _uav_group(self, function: TableFunction) -> Group:
        spread: Shapes = {LOG_SPREAD: (self._signatures["uav"].outputs,)}
        actor = network_for(function, self.settings.rate, self.generator, spread)
        return self._group("uav", self.settings.gamma, actor, uav_policy(function, actor))

    def _user_group(self, function: TableFunction) -> Group:
        actor = network_for(function, self.settings.rate, self.generator)
        return self._group("user", self.settings.user_gamma, actor, user_policy(function, actor))

    def _group(self, name: str, gamma: float, actor: Network, policy: ProbabilisticActor) -> Group:
        """The actor, with a critic and a loss."""
        device = self.generator.device
        function, reads = self.critic_of(name)
        critic = network_for(function, self.settings.rate, self.generator)
        value = value_module(name, self.env.group_sizes[name], function, critic, reads)
        loss = self.loss_class(
            policy,
            value,
            functional=False,
            clip_epsilon=self.settings.clip,
            log_explained_variance=False,
            device=device,
        )
        loss.set_keys(
            value=(name, "value"), advantage=(name, "advantage"), value_target=(name, "target")
        )
        return Group(name, gamma, actor, policy, critic, value, loss, RewardMoments(device))

    def actor_weights(self) -> dict[str, Tensor]:
        weights = self._uavs.actor.frozen | self._users.actor.frozen
        return {name: each for name, each in weights.items() if name != LOG_SPREAD}

    def parts(self) -> dict[str, Stateful]:
        return {
            f"{group.name}_{part}": getattr(group, part)
            for group in (self._uavs, self._users)
            for part in ("actor", "critic", "rewards")
        }

    def update(self, index: int, progress: float) -> dict[str, float]:
        settings, played = self.settings, self._play()
        # A move pays from the next step on. Its gain ranks flights as the objective itself does, and
        # spares the critic the objective's level, which differs far more between episodes.
        team = played["next", "uav", "reward"]
        gains = self._uavs.rewards.standardised(team.diff(dim=1, append=team[:, -1:]))
        own = self._users.rewards.standardised(played["next", "user", "reward"])
        self._add_advantages(played, self._uavs, gains)
        self._add_advantages(
            played, self._users, own.lerp(gains[:, :, :1].roll(1, 1), settings.team_share)
        )

        earned = played["next", "objective"].sum(1).mean().item()
        score = make_objective(self.scenario).of_episode(earned, played.shape[1])
        figures = {score_name(self.scenario): score}

        steps = played.exclude("next").reshape(-1)
        count = min(settings.minibatches, len(steps) // 2)
        actors_learn = index * settings.epochs * count >= self.actors_wait
        for _ in range(settings.epochs):
            order = torch.randperm(
                len(steps), generator=self.generator, device=self.generator.device
            )
            for chosen in order.tensor_split(count):
                batch = steps[chosen]
                for group in (self._uavs, self._users):
                    loss = self._learn(group, batch, progress, actors_learn)
                    figures[f"loss/{group.name}_critic"] = loss
        return figures

    @torch.no_grad()
    def _play(self) -> TensorDictBase:
        """[episodes, steps]. TorchRL draws actions from torch's global generator, so we seed that."""
        device, slots = self.generator.device, self.env.scenario.time.slots
        self.env.generator.manual_seed(drawn_seed(self.generator))
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(drawn_seed(self.generator))
            played = self.env.rollout(slots, self._policy)
        self.env_steps += math.prod(played.shape)
        return played

    @torch.no_grad()
    def _add_advantages(self, played: TensorDictBase, group: Group, rewards: Tensor) -> None:
        """Episodes end by truncation, so the last step takes the value of what follows it."""
        keys = group.value.in_keys
        seen = torch.cat([played.select(*keys), played["next"][:, -1:].select(*keys)], dim=1)
        values = group.value(seen.reshape(-1))[group.name, "value"].unflatten(0, seen.shape)
        never = torch.zeros_like(rewards, dtype=torch.bool)
        advantage, target = generalized_advantage_estimate(
            group.gamma,
            self.settings.gae_lambda,
            values[:, :-1],
            values[:, 1:],
            math.sqrt(1 - group.gamma**2) * rewards,  # keeps returns near the size of one
            done=never,
            terminated=never,
            time_dim=1,
        )
        played[group.name, "advantage"] = advantage
        played[group.name, "target"] = target

    def _learn(
        self, group: Group, batch: TensorDictBase, progress: float, actors_learn: bool
    ) -> float:
        """One step of a group's two networks. It returns the critic's loss."""
        group.loss.entropy_coeff.fill_(fading(self.settings.entropy_bonus, progress))
        losses = group.loss(batch)
        rate_factor = falling(0.05, progress)
        group.critic.descend(losses["loss_critic"], rate_factor)
        if actors_learn:
            group.actor.descend(losses["loss_objective"] + losses["loss_entropy"], rate_factor)
        return losses["loss_critic"].item()


class Ippo(Mappo):
    loss_class = IPPOLoss

    def critic_of(self, group: str) -> tuple[TableFunction, Key]:
        """This one gives an agent's value from its own table."""
        settings, signature = self.settings, self._signatures[group]._replace(outputs=1)
        own = own_function("critic", settings.critic, signature, self.generator)
        pooled = PooledNetwork("critic", signature.features, settings.width, OWN_ROW)
        return own or pooled, (group, "observation")
