"""Finding a learner, and refusing before it trains whatever could not be saved or flown."""

import importlib
from typing import get_args

import torch

from ag_comm_agents.actors.architectures import AnyArchitecture
from ag_comm_agents.catalogue import import_class, is_class_name
from ag_comm_agents.learners import LEARNERS, NETWORK_KEYS, TAKE_OWN_NETWORKS
from ag_comm_agents.learners.base import Learner
from ag_comm_agents.policy import require_kind
from ag_comm_agents.training.training_spec import TrainingSpec
from ag_comm_sim.settings import Settings, validate
from ag_comm_sim.support.errors import InputError, suggest

_ARCHITECTURES = get_args(get_args(AnyArchitecture)[0])


def resolve(spec: TrainingSpec) -> tuple[type[Learner], Settings]:
    """The spec's learner, and its checked settings."""
    if spec.algo in LEARNERS:
        module, _, name = LEARNERS[spec.algo].partition(":")
        kind = getattr(importlib.import_module(module), name)
    elif is_class_name(spec.algo):
        kind = import_class(spec.algo, Learner)
    else:
        raise InputError(f"{spec.algo}: no such algorithm; {suggest(spec.algo, LEARNERS)}")
    require_kind(spec.algo, kind.kind, spec.scenario)
    for key in ("actor", *NETWORK_KEYS):
        if key in spec.settings and key not in kind.settings_model.model_fields:
            raise InputError(
                f"{spec.algo} has no setting algo.{key}. A torch.nn.Module of your own goes in "
                f"algo.uav_actor, algo.user_actor or algo.critic, with --algo {TAKE_OWN_NETWORKS}"
            )
    return kind, validate(kind.settings_model, spec.settings, f"algo settings of {spec.algo}")


def with_all_settings(spec: TrainingSpec) -> TrainingSpec:
    """The spec, with its settings checked and their defaults spelt out."""
    return spec.model_copy(update={"settings": resolve(spec)[1].model_dump(mode="json")})


def make_learner(spec: TrainingSpec, device: str = "cpu") -> Learner:
    kind, settings = resolve(spec)
    learner = kind(spec.scenario, settings, _generator(device, spec.seed))
    _require_storable(spec, learner)
    return learner


def _generator(device: str, seed: int) -> torch.Generator:
    if device.partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"device '{device}' is not known; use cpu, cuda or cuda:N")
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError):
        raise InputError(
            f"torch finds no device '{device}'; use cpu, or see `ag-comm doctor`"
        ) from None
    return torch.Generator(device).manual_seed(seed)


def _require_storable(spec: TrainingSpec, learner: Learner) -> None:
    architecture = getattr(learner, "architecture", None)
    if type(architecture) not in _ARCHITECTURES:
        known = ", ".join(each.__name__ for each in _ARCHITECTURES)
        raise InputError(
            f"{spec.algo}: a policy file holds no code, so its architecture should be one of {known}, "
            f"but is {type(architecture).__name__}. Tables holds any torch.nn.Module; see "
            "docs/extending.md"
        )
    expected = learner.architecture.shapes(spec.scenario)
    weights = learner.actor_weights()
    for name in expected | weights:
        wanted = f"torch.float32 of shape {list(expected[name])}" if name in expected else "absent"
        found = "absent"
        if name in weights:
            found = f"{weights[name].dtype} of shape {list(weights[name].shape)}"
        if wanted != found:
            raise InputError(
                f"{spec.algo}: by its architecture, {name} in actor_weights() should be {wanted}, "
                f"but is {found}"
            )
    for name, part in learner.parts().items():
        if not (hasattr(part, "state") and hasattr(part, "restore")):
            raise InputError(
                f"{spec.algo}: {name} in parts() should have state() and restore(), as a Network "
                f"has, but is a {type(part).__name__}"
            )
