"""Named models that users can add to.

Scenarios hold only names, so opening a scenario, a policy or a bag never chooses code to run.
"""

import importlib
import os
import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Generic, TypeVar, cast

from ag_comm_sim.support.errors import InputError, suggest

PLUGINS_VARIABLE = "AG_COMM_PLUGINS"

T = TypeVar("T")
Model = TypeVar("Model")


def plugin_modules() -> list[str]:
    return os.environ.get(PLUGINS_VARIABLE, "").replace(",", " ").split()


def import_own(module: str) -> ModuleType:
    """A user's module, which may lie in the current folder."""
    if "" not in sys.path:
        sys.path.append("")
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"{module}: {error}; run from its folder, or set PYTHONPATH") from None


class Registry(Generic[T]):
    def __init__(self, key: str) -> None:
        self._key = key
        self._models: dict[str, T] = {}

    def register(self, name: str) -> Callable[[Model], Model]:
        """A decorator that makes `name` a value for this key of a scenario."""

        def add(model: Model) -> Model:
            self._models[name] = cast(T, model)
            return model

        return add

    def find(self, name: str) -> T:
        if name not in self._models:
            for module in plugin_modules():
                import_own(module)
        if name not in self._models:
            raise InputError(
                f"{self._key} '{name}' is not known; {suggest(name, self._models)} "
                f"(a module that adds your own goes in {PLUGINS_VARIABLE})"
            )
        return self._models[name]

    def require_use_for(self, name: str, options: Mapping[str, float]) -> None:
        """Refuse `options` for one of our own models, since none of those reads them."""
        if options and self.find(name).__module__.startswith("ag_comm_sim."):
            section = self._key.removesuffix(".model")
            raise InputError(
                f"{section}.options ({', '.join(options)}) would have no effect on the built-in model "
                f"'{name}', whose keys go right under {section}; options are for a model of your own"
            )
