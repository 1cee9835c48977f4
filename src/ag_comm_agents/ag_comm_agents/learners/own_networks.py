"""What the learners that take a user's own modules share."""

import torch

from ag_comm_agents.actors.own_module import ClassName, OwnModule, Signature, find_class
from ag_comm_agents.actors.torch_module import ModuleFunction
from ag_comm_agents.learners.parts import drawn_seed
from ag_comm_sim.settings import Settings


class OwnNetworkSettings(Settings):
    """Each names a `torch.nn.Module` to take the place of the learner's own network."""

    uav_actor: ClassName | None = None
    user_actor: ClassName | None = None
    critic: ClassName | None = None


def own_function(
    role: str, name: str | None, signature: Signature, generator: torch.Generator
) -> ModuleFunction | None:
    """The module `name`, if one is named, with its first weights seeded from `generator`."""
    if name is None:
        return None
    seed = drawn_seed(generator)
    return ModuleFunction(role, name, find_class(name), signature, seed, generator.device)


def described(name: str | None, function: ModuleFunction | None) -> OwnModule | None:
    """What a policy file says of it."""
    return OwnModule(name=name, shapes=function.shapes) if name and function else None
