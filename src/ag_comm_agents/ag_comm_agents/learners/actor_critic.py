"""The update rule that `dpg` and `dpg-recent` share. They differ in their experience and losses."""

from abc import abstractmethod
from typing import ClassVar

from torch import Tensor

from ag_comm_agents.learners.base import Learner
from ag_comm_agents.learners.parts import Network, ReplayBuffer, Stateful, falling
from ag_comm_sim.arrays import Array
from ag_comm_sim.settings import Settings

Batch = dict[str, Tensor]


class ActorCriticSettings(Settings):
    """Each learner gives these their defaults."""

    updates_per_collection: int
    batch: int
    soft_update: float


class ActorCritic(Learner):
    """The critic learns at every update, and the actor at every other one."""

    final_rate_factor: ClassVar[float]
    settings: ActorCriticSettings
    actor: Network
    critic: Network
    buffer: ReplayBuffer

    @abstractmethod
    def collect(self, turn: int, progress: float) -> dict[str, float]:
        """Play a batch of episodes into the buffer, for the `turn`th time; return their scores."""

    @abstractmethod
    def critic_loss(self, batch: Batch) -> Tensor: ...

    @abstractmethod
    def actor_loss(self, batch: Batch) -> Array: ...

    def actor_weights(self) -> dict[str, Tensor]:
        return self.actor.frozen

    def parts(self) -> dict[str, Stateful]:
        return {"actor": self.actor, "critic": self.critic, "buffer": self.buffer}

    def update(self, index: int, progress: float) -> dict[str, float]:
        turn, step = divmod(index, self.settings.updates_per_collection)
        figures = {} if step else self.collect(turn, progress)
        batch = self.buffer.sample(self.settings.batch)
        rate_factor = falling(self.final_rate_factor, progress)
        loss = self.critic_loss(batch)
        self.critic.descend(loss, rate_factor)
        self.critic.track(self.settings.soft_update)
        if index % 2 and index >= self.actors_wait:
            self.actor.descend(self.actor_loss(batch), rate_factor)
            self.actor.track(self.settings.soft_update)
        return figures | {"loss/critic": loss.item()}
