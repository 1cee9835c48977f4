"""A group of agents that share an actor and a critic, as TorchRL's losses want to see them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from tensordict.nn import InteractionType, TensorDictModule
from torch import Tensor
from torchrl.modules import IndependentNormal, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

from ag_comm_agents.actors.layers import Shapes
from ag_comm_agents.actors.tables import PooledNetwork
from ag_comm_agents.actors.torch_module import ModuleFunction
from ag_comm_agents.learners.parts import Network, RewardMoments
from ag_comm_sim.episodes.views import USER_COLUMNS

LOG_SPREAD = "log_spread"  # of the UAVs' exploration, which a policy file does not need

_HEARD = USER_COLUMNS.index("heard")

TableFunction = PooledNetwork | ModuleFunction
Key = str | tuple[str, str]  # of a TensorDict


@dataclass(frozen=True)
class Group:
    """The UAVs or the users."""

    name: str
    gamma: float
    actor: Network
    policy: ProbabilisticActor
    critic: Network
    value: TensorDictModule
    loss: ClipPPOLoss
    rewards: RewardMoments


def network_for(
    function: TableFunction, rate: float, generator: torch.Generator, more: Shapes | None = None
) -> Network:
    """A pooled network's hidden layers start at He's scale, as is usual in PPO."""
    network = Network(function.shapes | (more or {}), rate, generator, function.start)
    for name, weight in network.frozen.items():
        if name not in function.start and name.endswith(".w") and ".out." not in name:
            weight *= math.sqrt(6)
    return network


def uav_policy(function: TableFunction, actor: Network) -> ProbabilisticActor:
    """A velocity is drawn around the network's output, with a learned spread."""

    def normal(tables: Tensor) -> tuple[Tensor, Tensor]:
        mean = _per_agent(function, actor, tables)
        return mean, (0.7 * actor.weights[LOG_SPREAD].exp()).expand_as(mean)

    return _drawing("uav", normal, ("loc", "scale"), IndependentNormal)


def user_policy(function: TableFunction, actor: Network) -> ProbabilisticActor:
    def logits(tables: Tensor) -> Tensor:
        return _per_agent(function, actor, tables) + 1e4 * (tables[..., _HEARD] - 1)

    return _drawing("user", logits, ("logits",), torch.distributions.Categorical)


def value_module(
    group: str, agents: int, function: TableFunction, critic: Network, reads: Key
) -> TensorDictModule:
    def values(tables: Tensor) -> Tensor:
        return _per_agent(function, critic, tables).reshape(len(tables), agents, 1)

    return TensorDictModule(values, [reads], [(group, "value")])


def _per_agent(function: TableFunction, network: Network, tables: Tensor) -> Tensor:
    """It takes tables with any leading axes."""
    outputs = function(network.weights, tables.flatten(0, -3))
    return outputs.reshape(*tables.shape[:-2], -1)


def _drawing(
    group: str, parameters: Callable[[Tensor], object], names: tuple[str, ...], distribution: type
) -> ProbabilisticActor:
    """A policy that draws from the `distribution` whose `parameters` it works out."""
    keys = {name: (group, name) for name in names}
    return ProbabilisticActor(
        TensorDictModule(parameters, [(group, "observation")], list(keys.values())),
        in_keys=keys,
        out_keys=[(group, "action")],
        distribution_class=distribution,
        default_interaction_type=InteractionType.RANDOM,
        return_log_prob=True,
        log_prob_key=(group, "log_prob"),
    )
