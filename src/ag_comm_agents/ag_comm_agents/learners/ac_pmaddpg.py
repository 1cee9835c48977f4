"""PMADDPG for access control: users learn, and UAVs fly their starting circle.

A user's action is its vector of probabilities, and its critic is linear in it:
Q_k = Σ_m p_km·q_km, where q_km comes from the link and from the others' probabilities.
"""

from functools import partial

import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.base import sample
from ag_comm_agents.actors.circling import Circling
from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.baselines.simple import fly_circle
from ag_comm_agents.learners.long_steps import LongStepLearner, Task
from ag_comm_agents.learners.parts import Network, Stateful
from ag_comm_agents.learners.users import UserActor, UserActorSettings
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.scenario import Scenario


class AccessSettings(UserActorSettings):
    actor_rate: float = Field(1.5e-3, gt=0)
    critic_rate: float = Field(3e-3, gt=0)


class AcPmaddpg(LongStepLearner):
    settings_model = AccessSettings
    settings: AccessSettings

    def __init__(
        self, scenario: Scenario, settings: AccessSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        self.architecture = Circling(user_width=settings.user_width)
        self._user_actor = UserActor(settings, settings.actor_rate, generator)
        self._user_critic = Network(
            layers.perceptron_shapes("crowding", 2, 8), settings.critic_rate, generator
        )
        for task in self.tasks:
            pairs = (task.users, task.uavs)
            task.add_buffer(
                "choices", power=pairs, last_choice=pairs, probabilities=pairs, reward=(task.users,)
            )

    def actor_weights(self) -> dict[str, Tensor]:
        return self._user_actor.frozen

    def parts(self) -> dict[str, Stateful]:
        return super().parts() | {"user_actor": self._user_actor, "user_critic": self._user_critic}

    def collect(self, task: Task, index: int, progress: float) -> list[Array]:
        episodes, earned = task.start(index), []
        for _ in range(task.scenario.time.slots):
            earned.append(self.settle(task, episodes))
            episodes.move(fly_circle(task.scenario, episodes.positions))
        return earned

    def settle(self, task: Task, episodes: Episodes) -> Array:
        """Two rounds of choices, as users have many slots in a long step. Returns what it earned [E]."""
        for _ in range(2):
            reception = episodes.reception
            probabilities = self._user_actor.explore(task, reception)
            service = episodes.serve(sample(probabilities, episodes.noise.uniform("access")))
            present = (service.access >= 0)[:, None]  # the absent bring no load
            task.buffers["choices"].add(
                power=reception.power,
                last_choice=reception.last_choice,
                probabilities=probabilities * present,
                reward=task.user_reward(service),
            )
        return task.earned(episodes)

    def learn(self, task: Task, index: int, progress: float) -> dict[str, float]:
        batch = task.buffers["choices"].sample(2 * task.batch)
        power, last_choice, taken = batch["power"], batch["last_choice"], batch["probabilities"]
        link, present = task.radio.links(power), taken.sum(1, keepdim=True)
        value = (taken * _worth(self._user_critic.weights, task, link, taken)).sum(1)
        loss = (value - batch["reward"]).square().mean()
        self._user_critic.descend(loss, self.rate_factor(progress))

        worth_of = partial(_worth, self._user_critic.frozen, task, link)
        actor_loss = self._user_actor.loss(task, power, last_choice, present, worth_of, progress)
        self._user_actor.descend(actor_loss, self.rate_factor(progress))
        return {"loss/user_critic": loss.item()}


def _worth(critic: Weights, task: Task, link: Tensor, probabilities: Tensor) -> Tensor:
    """q [K, M, E], from the mean and the variance of the load that the other users bring."""
    spread = probabilities * (1 - probabilities)
    company = 1 + probabilities.sum(0) - probabilities
    crowding = torch.stack([1 / company, (spread.sum(0) - spread) / company.square()])
    return (
        task.reward_per_share
        * task.radio.band.share(link, company)
        * (1 + layers.perceptron(critic, "crowding", crowding))
    )
