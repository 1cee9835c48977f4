"""Trained actors on disk."""

from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from ag_comm_agents.actors.architectures import AnyArchitecture
from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.policy import Policy, require_kind
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import on_site_copy
from ag_comm_sim.settings import Settings, validate
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.tensor_files import read_tensors, write_tensors

POLICY_NAME = "policy.safetensors"  # inside a training folder


class PolicyInfo(Settings):
    architecture: AnyArchitecture
    scenario: Scenario
    training: dict[str, Any]

    def policy(self, scenario: Scenario, weights: Weights, name: str = "the policy") -> Policy:
        """The actors, set to fly in `scenario`."""
        trained = self.scenario
        require_kind(name, trained.kind, scenario)
        if self.architecture.shapes(scenario) != self.architecture.shapes(trained):
            keys = trained.direction.sizing_keys
            sizes = " ".join(f"--set {key}={attrgetter(key)(trained)}" for key in keys)
            raise InputError(f"{name} has networks sized for what it was trained on: {sizes}")
        return self.architecture.policy(scenario, weights)


def save_policy(path: Path, weights: Mapping[str, np.ndarray], info: PolicyInfo) -> None:
    write_tensors(path, "policy", weights, info.model_dump(mode="json"))


def read_policy(path: Path) -> tuple[dict[str, np.ndarray], PolicyInfo]:
    weights, about = read_tensors(path, "policy")
    info = validate(PolicyInfo, about, str(path))
    shapes = {name: array.shape for name, array in weights.items()}
    if shapes != info.architecture.shapes(info.scenario):
        raise InputError(f"{path}: its weights do not fit its architecture; train it again")
    if not all(
        array.dtype == np.float32 and np.isfinite(array).all() for array in weights.values()
    ):
        raise InputError(f"{path}: its weights are not all finite float32; train it again")
    return weights, info


def trained_scenario(folder: Path) -> Scenario:
    """That of a training folder, on the folder's copy of its site."""
    return on_site_copy(read_policy(folder / POLICY_NAME)[1].scenario, folder)
