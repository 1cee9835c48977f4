"""PMADDPG for the probing actors: policy gradients through two centralised critics.

Both critics see the true state, and are linear in an agent's probabilities. The model gives their
features, and temporal differences give the weights. docs/learning.md has the differences from the paper.
"""

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.actors.pilot import CONTEXT
from ag_comm_agents.learners.handset_experience import LOOK_AHEAD
from ag_comm_agents.learners.parts import Network, Stateful
from ag_comm_agents.learners.probing import ProbingLearner, ProbingSettings
from ag_comm_sim.scenario import Scenario


class PmaddpgSettings(ProbingSettings):
    gamma: float = Field(0.99, ge=0, lt=1)  # for each round of users' choices
    soft_update: float = Field(0.05, gt=0, le=1)
    critic_rate: float = Field(5e-3, gt=0)


class Pmaddpg(ProbingLearner):
    settings_model = PmaddpgSettings
    settings: PmaddpgSettings

    def __init__(
        self, scenario: Scenario, settings: PmaddpgSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        flight = layers.perceptron_shapes("flight", CONTEXT, 16, outputs=3)
        self._uav_critic = Network(flight, settings.critic_rate, generator)
        self._user_critic = Network({"lasting": (4,)}, settings.critic_rate, generator)

    def parts(self) -> dict[str, Stateful]:
        return super().parts() | {"uav_critic": self._uav_critic, "user_critic": self._user_critic}

    def flight_weights(self, context: Tensor) -> Tensor:
        whole_plans = context.index_fill(0, context.new_ones(1, dtype=torch.long), 1.0)
        return _flight_terms(self._uav_critic.frozen, whole_plans)[:2]

    def handover_weights(self) -> list[float]:
        return _lasting(self._user_critic.frozen)[:3].tolist()

    def update_critics(self, rate_factor: float) -> dict[str, float]:
        losses = {
            "uav": (self._uav_critic, self._flight_loss()),
            "user": (self._user_critic, self._round_loss()),
        }
        for critic, loss in losses.values():
            critic.descend(loss, rate_factor)
            critic.track(self.settings.soft_update)
        return {f"loss/{name}_critic": loss.item() for name, (_, loss) in losses.items()}

    def _flight_loss(self) -> Tensor:
        """The UAVs' critic predicts the mean value over the flight that is left."""
        critic, batch = self._uav_critic, self.buffers["flights"].sample(4 * self.settings.batch)
        later = _flight_value(critic.target, batch["next_context"], batch["next_probes"])
        target = later.lerp(batch["value"], batch["share"])
        value = _flight_value(critic.weights, batch["context"], batch["probes"])
        return smooth_l1_loss(value, target, beta=0.01)

    def _round_loss(self) -> Tensor:
        """The users' critic predicts their discounted shortfall from the best assignment."""
        critic, batch = self._user_critic, self.buffers["rounds"].sample(4 * self.settings.batch)
        gamma, shortfalls = self.settings.gamma, batch["shortfalls"]
        discounts = gamma ** torch.arange(LOOK_AHEAD, device=shortfalls.device)
        later = _shortfall(critic.target, batch["next_losses"])
        target = (1 - gamma) * discounts @ shortfalls + gamma**LOOK_AHEAD * later
        return smooth_l1_loss(_shortfall(critic.weights, batch["losses"]), target, beta=0.05)


def _flight_terms(critic: Weights, context: Tensor) -> Tensor:
    """The two weights, each a share of the flight, and an offset."""
    way, start, offset = layers.outputs(critic, "flight", context)
    return torch.stack([(way + 0.7).sigmoid(), (start - 1.5).sigmoid(), offset / 10])


def _flight_value(critic: Weights, context: Tensor, probes: Tensor) -> Tensor:
    way, start, offset = _flight_terms(critic, context)
    return probes[0] + way * probes[1] + start * probes[2] + offset


def _lasting(critic: Weights) -> Tensor:
    """How much lasts of what one move would gain, of the users' regrets and of the imbalance; then an offset."""
    return (torch.as_tensor(critic["lasting"]) - 1).sigmoid()


def _shortfall(critic: Weights, losses: Tensor) -> Tensor:
    lasting = _lasting(critic)
    return lasting[:3] @ losses + lasting[3] / 100
