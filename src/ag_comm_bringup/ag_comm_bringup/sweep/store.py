"""A study's finished runs on disk."""

import json
from collections.abc import Sequence
from pathlib import Path

from ag_comm_bringup.sweep.run import Run
from ag_comm_bringup.sweep.work import Outcome, Record
from ag_comm_sim.support.errors import InputError, note
from ag_comm_sim.support.files import require_unused, write_atomically


class Store:
    def __init__(self, folder: Path) -> None:
        self._runs = folder / "finished"
        if not self._runs.is_dir():
            require_unused(folder, "it is not a study's folder, so choose another", folder=True)
        self._runs.mkdir(parents=True, exist_ok=True)

    def policy_path(self, run: Run) -> Path:
        return self._runs / f"{run.key}.safetensors"

    def has(self, run: Run) -> bool:
        return (self._runs / f"{run.key}.json").exists()

    def unfinished(self, runs: Sequence[Run]) -> list[Run]:
        """Those still to do, each once. Results that have gone stale stay on disk, unused."""
        waiting = list({run.key: run for run in runs if not self.has(run)}.values())
        made_before = {path.stem.partition("-")[0] for path in self._runs.glob("*.json")}
        if stale := sum(run.settings_key in made_before for run in waiting):
            note(
                f"finished runs to be made again in {self._runs.parent}: {stale}; ag-comm, a library, "
                "or your own code or files have changed"
            )
        return waiting

    def load(self, run: Run) -> Record:
        path = self._runs / f"{run.key}.json"
        try:
            return json.loads(path.read_bytes())
        except ValueError:
            raise InputError(f"{path}: damaged; delete it to run {run} again") from None

    def save(self, run: Run, outcome: Outcome) -> None:
        """The record goes last: a run counts as finished only once all of it is safe."""
        if outcome.policy:
            with write_atomically(self.policy_path(run)) as file:
                file.write(outcome.policy)
        with write_atomically(self._runs / f"{run.key}.json") as file:
            file.write(json.dumps({"run": str(run), **outcome.record}).encode())
