"""Double DQN for access, with UAVs on their starting circle. Each user sees only its own reward."""

from typing import ClassVar

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors.circling import QValues, q_values, with_inertia
from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.baselines.simple import fly_circle
from ag_comm_agents.learners.long_steps import LongStepLearner, LongStepSettings, Task, recalled
from ag_comm_agents.learners.parts import Network, Schedule, Stateful
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError


class DqnSettings(LongStepSettings):
    batch: int = Field(128, ge=1, le=16_384)
    rate: float = Field(3e-3, gt=0)
    gamma: float = Field(0.3, ge=0, lt=1)
    soft_update: float = Field(0.05, gt=0, le=1)
    epsilon: Schedule = (0.2, 0.03)
    reconsider: float = Field(0.3, gt=0, le=1)


class CommonDqn(LongStepLearner):
    """One network for all users, trained on everyone's experience."""

    settings_model = DqnSettings
    settings: DqnSettings
    per_user: ClassVar[bool] = False

    def __init__(
        self, scenario: Scenario, settings: DqnSettings, generator: torch.Generator
    ) -> None:
        if self.per_user and settings.sizes:
            raise InputError(
                "algo.sizes needs shared networks; with one for each user, leave it out"
            )
        super().__init__(scenario, settings, generator)
        self.architecture = QValues(
            width=settings.user_width, per_user=self.per_user, reconsider=settings.reconsider
        )
        self._network = Network(self.architecture.shapes(scenario), settings.rate, generator)
        for task in self.tasks:
            pairs = dict.fromkeys(
                ("power", "last_choice", "choice", "next_power"), (task.users, task.uavs)
            )
            task.add_buffer("choices", **pairs, reward=(task.users,))

    def actor_weights(self) -> dict[str, Tensor]:
        return self._network.frozen

    def parts(self) -> dict[str, Stateful]:
        return super().parts() | {"q": self._network}

    def collect(self, task: Task, index: int, progress: float) -> list[Array]:
        first, last = self.settings.epsilon
        episodes, earned = task.start(index), []
        for _ in range(task.scenario.time.slots):
            for moves in (False, True):  # two rounds a step, as PMADDPG's users get
                before = episodes.reception
                service = episodes.serve(
                    self._explore(task, episodes, first + (last - first) * progress)
                )
                if moves:
                    episodes.move(fly_circle(task.scenario, episodes.positions))
                stayed = (service.joined * before.last_choice).sum(1)
                task.buffers["choices"].add(
                    power=before.power,
                    last_choice=before.last_choice,
                    choice=service.joined,
                    reward=task.user_reward(service) * (1 + self.settings.handover_cost * stayed),
                    next_power=episodes.reception.power,
                )
            earned.append(task.earned(episodes))
        return earned

    def _explore(self, task: Task, episodes: Episodes, epsilon: float) -> Array:
        reception, draw = episodes.reception, episodes.noise.uniform
        wanted = q_values(self._network.frozen, task.radio, reception).argmax(1)
        greedy = with_inertia(wanted, reception, draw("inertia"), self.settings.reconsider)
        explores = draw("explore") < epsilon
        any_uav = torch.as_tensor(draw("uav") * task.uavs).long()
        return torch.where(explores, any_uav, torch.as_tensor(greedy))

    def learn(self, task: Task, index: int, progress: float) -> dict[str, float]:
        batch = task.buffers["choices"].sample(task.batch)
        network, gamma = self._network, self.settings.gamma

        def values(weights: Weights, power: Tensor, last_choice: Tensor) -> Tensor:
            return torch.as_tensor(q_values(weights, task.radio, recalled(power, last_choice)))

        following = (batch["next_power"], batch["choice"])
        best = values(network.frozen, *following).argmax(1, keepdim=True)
        future = values(network.target, *following).gather(1, best)[:, 0]
        target = (1 - gamma) * batch["reward"] + gamma * future
        value = (
            values(network.weights, batch["power"], batch["last_choice"]) * batch["choice"]
        ).sum(1)
        loss = (value - target).square().mean()
        network.descend(loss, self.rate_factor(progress), clip=False)
        network.track(self.settings.soft_update)
        return {"loss/q": loss.item()}


class DistributedDqn(CommonDqn):
    """A network for each user, trained on that user's experience alone."""

    per_user = True
