"""Finding a policy from what a user types."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from ag_comm_agents.baselines import BASELINES
from ag_comm_agents.planning.plan_file import PLAN_NAME, read_plan
from ag_comm_agents.planning.policy import StationKeeper, plan_caveats, with_fleet_of
from ag_comm_agents.policy import DecentralisedPolicy, Policy, SensingPolicy
from ag_comm_agents.storage.caveats import caveats
from ag_comm_agents.storage.policy_file import POLICY_NAME, read_policy
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError, suggest
from ag_comm_sim.support.plugins import import_own

SHIPPED = Path(__file__).with_name("shipped")

T = TypeVar("T")


@dataclass(frozen=True)
class PolicySource:
    name: str  # finds the same policy again in another process
    make: Callable[[Scenario], Policy]
    decentralised: bool
    caveats: Callable[[Scenario], list[str]] = lambda scenario: []
    file: Path | None = None
    # The scenario as it is to be flown. A plan brings its own fleet.
    fit: Callable[[Scenario], Scenario] = lambda scenario: scenario


def policy_names() -> list[str]:
    return [*sorted(path.stem for path in SHIPPED.glob("*.safetensors")), *BASELINES]


def is_class_name(name: str) -> bool:
    return re.fullmatch(r"\w+(\.\w+)*:\w+", name) is not None


def import_class(name: str, base: type[T]) -> type[T]:
    """The user's own `module:Class`, which may lie in the current folder."""
    module, _, attribute = name.partition(":")
    found = getattr(import_own(module), attribute, None)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{name}: not a subclass of {base.__module__}.{base.__name__}")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise InputError(f"{name}: define {' and '.join(missing)}")
    return found


def find_policy(name: str) -> PolicySource:
    """A shipped name, a baseline, a policy file, a training or plan folder, or `module:Class`."""
    if name in BASELINES or is_class_name(name):
        kind = BASELINES.get(name) or import_class(name, Policy)  # type: ignore[type-abstract]
        return PolicySource(name, kind, issubclass(kind, DecentralisedPolicy | SensingPolicy))
    if name in policy_names():
        return _trained(name, SHIPPED / f"{name}.safetensors")
    path = Path(name).expanduser().absolute()
    if not path.exists():
        raise InputError(f"{name}: no such file or policy; {suggest(name, policy_names())}")
    if path.name == PLAN_NAME or (path / PLAN_NAME).exists():
        return _planned(path if path.is_dir() else path.parent)
    if path.is_dir() and not (path := path / POLICY_NAME).exists():
        raise InputError(
            f"{name}: holds no {POLICY_NAME} and no {PLAN_NAME}; "
            "give a folder made by `ag-comm train` or `ag-comm plan`"
        )
    return _trained(str(path), path)


def _planned(folder: Path) -> PolicySource:
    plan = read_plan(folder / PLAN_NAME)
    return PolicySource(
        str(folder),
        partial(StationKeeper, plan=plan),
        decentralised=True,
        caveats=partial(plan_caveats, plan),
        fit=partial(with_fleet_of, plan, folder),
    )


def _trained(name: str, path: Path) -> PolicySource:
    return _read_once(name, path, path.stat().st_mtime_ns)


@cache
def _read_once(name: str, path: Path, _version: int) -> PolicySource:
    """Hundreds of nodes in one process share one copy of the weights."""
    weights, info = read_policy(path)
    return PolicySource(
        name, partial(info.policy, weights=weights, name=name), True, partial(caveats, info), path
    )
