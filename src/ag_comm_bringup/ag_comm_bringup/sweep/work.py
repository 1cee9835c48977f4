"""Doing one run of a study, on whatever machine it is given to."""

import importlib
import json
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.storage.policy_file import POLICY_NAME
from ag_comm_agents.training.training_spec import TrainingSpec
from ag_comm_bringup.sweep.study import Run
from ag_comm_sim.allocator import keep_freed_memory

_CURVE_AT = (0.0, 0.02, 0.06, 0.15, 0.4)  # shares of the training; its end is added


@dataclass(frozen=True)
class Outcome:
    record: dict[str, Any] = field(default_factory=dict)  # each episode's figures, and the curve
    policy: bytes = b""
    error: str = ""


def execute(run: Run) -> Outcome:
    """Never raises: one failing run must not stop the others."""
    keep_freed_memory()
    with tempfile.TemporaryDirectory(prefix="ag-comm-") as name:
        folder = Path(name)
        sys.path.insert(0, name)
        try:
            for relative, content in run.files.items():
                (folder / relative).parent.mkdir(parents=True, exist_ok=True)
                (folder / relative).write_bytes(content)
            importlib.invalidate_caches()
            for module in run.plugins:
                importlib.import_module(module)
            return _execute(_localised(run, folder), folder)
        except Exception as error:
            return Outcome(error=f"{type(error).__name__}: {error}")
        finally:
            sys.path.remove(name)


def _localised(run: Run, folder: Path) -> Run:
    """The run, reading its own copy of the track file."""
    if not (track := run.scenario.users.mobility.file):
        return run
    scenario = run.scenario.changed(
        f"users.mobility.file={json.dumps(str(folder / Path(track).name))}"
    )
    return replace(
        run, scenario=scenario, job=run.job and run.job.model_copy(update={"scenario": scenario})
    )


def _execute(run: Run, folder: Path) -> Outcome:
    record = _train(run, run.job, folder) if run.job else {}
    trained = folder / POLICY_NAME
    policy = find_policy(str(trained) if trained.exists() else run.policy)
    figures = evaluate(run.scenario, policy.make, run.episodes, run.eval_seed)
    record["figures"] = {name: values.tolist() for name, values in figures.items()}
    return Outcome(record, trained.read_bytes() if run.job else b"")


def _train(run: Run, job: TrainingSpec, folder: Path) -> dict[str, Any]:
    from ag_comm_agents.training.trainer import Training

    training, snapshots = Training(job, folder), []

    def snapshot() -> None:
        weights = {
            name: each.detach().numpy().copy()
            for name, each in training.learner.actor_weights().items()
        }
        snapshots.append((training.counts, weights))

    def snapshot_when_due(_: Training) -> bool:
        if len(snapshots) < len(_CURVE_AT) and training.progress >= _CURVE_AT[len(snapshots)]:
            snapshot()
        return False

    # A budget is counted in processor time, so that a busy machine short-changes no method.
    training.run(snapshot_when_due, clock=time.process_time)
    snapshot()
    curve = []
    for counts, weights in snapshots if run.curve_episodes else ():
        make = partial(training.learner.architecture.policy, weights=weights)
        figures = evaluate(run.scenario, make, run.curve_episodes, run.eval_seed)
        curve.append(counts | {name: float(values.mean()) for name, values in figures.items()})
    return {"training": training.counts, "curve": curve}
