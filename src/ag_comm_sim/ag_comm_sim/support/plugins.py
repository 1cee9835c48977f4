"""Named models that users can add to.

Scenarios hold only names, so opening a scenario, a policy or a bag never chooses code to run.
"""

import importlib
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Generic, TypeVar

from ag_comm_sim.support.errors import InputError, suggest

PLUGINS_VARIABLE = "AG_COMM_PLUGINS"

T = TypeVar("T")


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

    def register(self, name: str) -> Callable[[T], T]:
        """A decorator that makes `name` a value for this key of a scenario."""

        def add(model: T) -> T:
            self._models[name] = model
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
