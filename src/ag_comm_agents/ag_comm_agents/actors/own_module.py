"""A user's own `torch.nn.Module`, as a policy file names it. The file never has it imported."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from pydantic import AfterValidator, NonNegativeInt

from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_sim.settings import Settings
from ag_comm_sim.support.errors import InputError, suggest
from ag_comm_sim.support.plugins import PLUGINS_VARIABLE, import_own, plugin_modules

_OUR_LIBRARIES = ("torch", "torchrl", "tensordict")  # these are imported without being named


def _class_name(text: str) -> str:
    module, _, name = text.partition(":")
    if not all(word.isidentifier() for word in [*module.split("."), name]):
        raise ValueError(f"expected module:Class, as in my_networks:Actor, but got '{text}'")
    return text


ClassName: TypeAlias = Annotated[str, AfterValidator(_class_name)]
TrainedNetwork: TypeAlias = Callable[[np.ndarray], np.ndarray]


class Signature(NamedTuple):
    """A network turns tables [B, rows, features] into [B, outputs]. A module is made from these."""

    rows: int
    features: int
    outputs: int


def find_class(name: str) -> object:
    """`module:Class`, if the user has imported that module or listed it as a plug-in."""
    module, _, attribute = name.partition(":")
    if module.partition(".")[0] in _OUR_LIBRARIES:
        raise InputError(f"{name}: expected a class of your own, but got one of {module}'s")
    if module not in sys.modules and module not in plugin_modules():
        raise InputError(
            f"the network {name} is your own code, which a file cannot choose to run; if you trust "
            f"it, set {PLUGINS_VARIABLE}={module}, or import {module} in your program"
        )
    found = vars(import_own(module))
    if attribute not in found:
        classes = [key for key, each in found.items() if isinstance(each, type)]
        hint = suggest(attribute, classes) if classes else "it defines no class"
        raise InputError(f"{name}: {module} has no {attribute}; {hint}")
    return found[attribute]


class OwnModule(Settings):
    """With the shapes of its weights stored, the file can be read and checked without its code."""

    name: ClassName
    shapes: dict[str, tuple[NonNegativeInt, ...]]

    def trained(self, role: str, signature: Signature, weights: Weights) -> TrainedNetwork:
        kind = find_class(self.name)

        from ag_comm_agents.actors.torch_module import ModuleFunction

        function = ModuleFunction(role, self.name, kind, signature)
        if problem := _first_difference(self.shapes, function.shapes):
            raise InputError(
                f"{self.name}{tuple(signature)} does not fit the trained weights: {problem}. Its code "
                "has changed, or it is sized for the fleet that it was trained on"
            )
        return partial(function.on_arrays, function.tensors_from(weights))


def _first_difference(stored: Shapes, made: Shapes) -> str | None:
    for key in stored | made:
        if stored.get(key) != made.get(key):
            was, now = (
                str(list(each[key])) if key in each else "absent" for each in (stored, made)
            )
            return f"{key} was {was}, and is now {now}"
    return None
