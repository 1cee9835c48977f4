"""`ag_comm.train`"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ag_comm.arguments import Place, as_path, as_typed, load_scenario
from ag_comm.frames import data_frame
from ag_comm.progress import SILENT, Progress
from ag_comm_agents.catalogue import is_class_name
from ag_comm_agents.storage.policy_file import POLICY_NAME
from ag_comm_agents.training.training_spec import (
    CHECKPOINT_NAME,
    TrainingSpec,
    read_curve,
    read_record,
)
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides, assignments
from ag_comm_sim.settings import Tree, override, validate, value_at
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import require_unused
from ag_comm_sim.support.interrupts import deferred_interrupts
from ag_comm_sim.support.plugins import import_own

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Trained:
    scenario: Scenario
    policy: Path  # the policy file, in the training folder
    updates: int
    seconds: float
    env_steps: int

    def to_frame(self) -> "DataFrame":
        """The learning curve: a row for each logged `name` and `value`, with the training so far."""
        return data_frame([point._asdict() for point in read_curve(self.policy.parent)])


def train(
    scenario: Scenario | Place | None = None,
    *,
    out: Place,
    algo: str | None = None,
    seed: int | None = None,
    budget: float | None = None,
    updates: int | None = None,
    env_steps: int | None = None,
    start_from: Place | None = None,
    resume: bool = False,
    device: str = "cpu",
    overrides: Overrides = (),
    progress: Progress = SILENT,
) -> Trained:
    """Train a policy in the folder `out`. What is None takes its default, or the resumed run's value.

    An override `algo.KEY=VALUE` changes a learner's setting. Ctrl-C saves a checkpoint first.
    """
    folder = as_path(out)
    earlier = _earlier_spec(folder, resume)
    limit = {"budget": budget, "updates": updates, "env_steps": env_steps}
    given = {
        "algo": algo,
        "seed": seed,
        "start_from": start_from and as_typed(start_from),
        "limit": limit if any(value is not None for value in limit.values()) else None,
    }
    changes = assignments(overrides)
    spec = _spec(earlier, scenario, changes, given)
    typed = _learner_settings({}, changes)
    for key, name in spec.own_networks.items():
        if value_at(typed, key) == name:  # a checkpoint alone never has a module imported
            import_own(name.partition(":")[0])

    from ag_comm_agents.training.trainer import Training

    training = Training(spec, folder, device)
    with (
        deferred_interrupts() as interrupted,
        progress.task(f"Training {training.spec.algo}") as show,
    ):

        def stop(_: Training) -> bool:
            latest = training.latest.items()
            scores = [f"{name} {value:,.4g}" for name, value in latest if "loss/" not in name]
            show(training.progress, ", ".join([f"{training.updates:,} updates", *scores[:2]]))
            return bool(interrupted())

        training.run(stop, score=True)
    if training.progress < 1:
        words = ["ag-comm", "train", "--out", str(folder), "--resume"]
        words += ["--algo", spec.algo] if is_class_name(spec.algo) else []
        words += [f"--set=algo.{key}={name}" for key, name in spec.own_networks.items()]
        words += ["--device", device] if device != "cpu" else []
        progress.say(f"Stopped at update {training.updates:,}. Go on with: {shlex.join(words)}")
        raise KeyboardInterrupt
    return Trained(spec.scenario, folder / POLICY_NAME, *training.counts)


def _earlier_spec(folder: Path, resume: bool) -> TrainingSpec | None:
    if not resume:
        mend = "add --resume to go on with it, or choose another folder"
        require_unused(folder, mend, folder=True)
    if (folder / CHECKPOINT_NAME).exists():
        return read_record(folder).spec
    require_unused(
        folder / POLICY_NAME, "there is no checkpoint to resume, so choose another folder"
    )
    return None


def _spec(
    earlier: TrainingSpec | None,
    scenario: Scenario | Place | None,
    overrides: Sequence[str],
    given: Mapping[str, object],
) -> TrainingSpec:
    """What the caller gives, over what a resumed run had."""
    # A file never picks code to run.
    if earlier and is_class_name(earlier.algo) and given["algo"] is None:
        raise InputError(
            f"this run used your own learner; name it again with --algo {earlier.algo}"
        )
    of_scenario = [each for each in overrides if not is_learner_setting(each)]
    chosen = load_scenario(scenario or (earlier.scenario if earlier else "paper"), of_scenario)
    tree = (earlier or TrainingSpec(algo=chosen.direction.learner)).model_dump()
    tree |= {key: value for key, value in given.items() if value is not None}
    tree["scenario"] = chosen
    tree["settings"] = _learner_settings(tree["settings"], overrides)
    return validate(TrainingSpec, tree, "train")


def _learner_settings(earlier: Tree, overrides: Sequence[str]) -> Tree:
    changes = [each for each in overrides if is_learner_setting(each)]
    return value_at(override({"algo": earlier}, changes), "algo")


def is_learner_setting(assignment: str) -> bool:
    return assignment.strip().startswith("algo.")
