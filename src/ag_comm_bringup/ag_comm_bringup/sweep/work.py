"""Doing one run of a study, on whatever machine it is given to."""

import importlib
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypedDict

import numpy as np

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate, room_for_rates
from ag_comm_agents.storage.policy_file import POLICY_NAME
from ag_comm_agents.training.training_spec import TrainingSpec
from ag_comm_bringup.sweep.dependencies import ag_comm_digest
from ag_comm_bringup.sweep.run import Run
from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.scenario.stored_site import on_site_copy

_CURVE_AT = (0.0, 0.02, 0.06, 0.15, 0.4)  # shares of the training; its end is added
_QUANTILES = (np.arange(500) + 0.5) / 500


class Record(TypedDict, total=False):
    figures: dict[str, list[float]]  # each episode's
    rates_bps: list[float]  # users' mean rates in an episode, as evenly spaced quantiles
    training: dict[str, float]  # the updates, slots and seconds that it took
    curve: list[dict[str, float]]  # those counts and the mean figures, at points of the training


@dataclass(frozen=True)
class Outcome:
    record: Record = field(default_factory=Record)
    policy: bytes = b""
    error: str = ""


def execute(run: Run) -> Outcome:
    """Never raises: one failing run must not stop the others."""
    keep_freed_memory()
    if run.dependencies.versions["ag-comm"] != ag_comm_digest():
        return Outcome(
            error="its worker has another version of ag-comm than the study started with"
        )
    try:
        with _workspace(run) as folder:
            for module in run.plugins:
                importlib.import_module(module)
            return _execute(_localised(run, folder), folder)
    except Exception as error:
        return Outcome(error=f"{type(error).__name__}: {error}")


@contextmanager
def _workspace(run: Run) -> Iterator[Path]:
    """A scratch folder with copies of the run's files, and the user's modules ready to import.

    Where the original modules are at hand and unchanged they are used, so that they find whatever
    lies beside them.
    """
    files = run.dependencies.files
    at_hand = all(
        any((root / name).is_file() and (root / name).read_bytes() == content for root in run.roots)
        for name, content in files.items()
        if name.endswith(".py")
    )
    with tempfile.TemporaryDirectory(prefix="ag-comm-") as scratch:
        folder = Path(scratch)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        search_path = sys.path.copy()
        sys.path[:0] = map(str, run.roots if at_hand else [folder])
        importlib.invalidate_caches()
        try:
            with nullcontext() if at_hand else chdir(folder):
                yield folder
        finally:
            sys.path[:] = search_path


def _localised(run: Run, folder: Path) -> Run:
    """The run, reading its own copies of the site and the track file."""
    scenario = on_site_copy(run.scenario, folder)
    if track := scenario.users.mobility.file:
        scenario = scenario.changed(
            f"users.mobility.file={json.dumps(str(folder / Path(track).name))}",
            # Another file would take the place of these.
            f"users.count={scenario.users.count}",
            f"users.names={json.dumps(scenario.users.names, ensure_ascii=False)}",
        )
    return replace(
        run,
        scenario=scenario,
        training=run.training and run.training.model_copy(update={"scenario": scenario}),
    )


def _execute(run: Run, folder: Path) -> Outcome:
    record = Record()
    name = str(folder / POLICY_NAME) if run.policy == POLICY_NAME else run.policy
    trained = folder / ".training" / POLICY_NAME  # apart from the user's own files
    if run.training:
        record = _train(run, run.training, trained.parent)
        name = str(trained)
    policy = find_policy(name)
    rates = room_for_rates(run.scenario, run.episodes)
    figures = evaluate(run.scenario, policy.make, run.episodes, run.eval_seed, user_rates=rates)
    present = rates[np.isfinite(rates)]
    record["rates_bps"] = np.quantile(present if present.size else 0.0, _QUANTILES).tolist()
    record["figures"] = {name: values.tolist() for name, values in figures.items()}
    return Outcome(record, trained.read_bytes() if run.training else b"")


def _train(run: Run, spec: TrainingSpec, folder: Path) -> Record:
    from ag_comm_agents.training.trainer import Training

    training = Training(spec, folder)
    snapshots = []

    def snapshot() -> None:
        snapshots.append((training.counts._asdict(), training.snapshot()))

    def snapshot_when_due(_: Training) -> bool:
        if len(snapshots) < len(_CURVE_AT) and training.progress >= _CURVE_AT[len(snapshots)]:
            snapshot()
        return False

    # A budget is counted in processor time, so that a busy machine short-changes no method.
    training.run(snapshot_when_due, clock=time.process_time)
    snapshot()
    curve = []
    for counts, make in snapshots if run.curve_episodes else ():
        figures = evaluate(run.scenario, make, run.curve_episodes, run.eval_seed)
        curve.append(counts | {name: float(values.mean()) for name, values in figures.items()})
    return {"training": training.counts._asdict(), "curve": curve}
