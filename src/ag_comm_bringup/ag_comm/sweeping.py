"""`ag_comm.sweep`"""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ag_comm.arguments import Place, as_path
from ag_comm.frames import data_frame
from ag_comm.progress import SILENT, Progress
from ag_comm_agents.evaluation import episode_rows
from ag_comm_sim.support.errors import RunError
from ag_comm_sim.support.files import exclusive
from ag_comm_sim.support.workers import usable_cores

if TYPE_CHECKING:
    from pandas import DataFrame

    from ag_comm_bringup.sweep.tables import Cell


@dataclass(frozen=True)
class Sweep:
    folder: Path  # holds the tables and the figures
    cells: list["Cell"]  # one for each scenario and method; `samples(figure)` is [seeds, episodes]
    fewest_uavs: list[dict[str, object]]  # the rows of fewest_uavs.csv, if the study asks for it

    def to_frame(self) -> "DataFrame":
        """A row for each scenario, method, seed and episode, with a column for each figure."""
        return data_frame(
            [
                cell.labels | {"seed": run.seed} | row
                for cell in self.cells
                for run, record in zip(cell.runs, cell.records, strict=True)
                for row in episode_rows(record["figures"])
            ]
        )

    def summary(self) -> "DataFrame":
        """A row for each scenario, method and figure: the mean, and half its 95% interval."""
        from ag_comm_bringup.sweep.tables import summary_rows

        return data_frame(list(summary_rows(self.cells)))


class SweepError(RunError):
    """Some runs failed. `sweep` holds those that did not."""

    def __init__(self, failures: list[str], sweep: Sweep) -> None:
        first = f"{len(failures)} runs failed; run the study again to retry them:"
        super().__init__("\n  ".join([first, *failures]))
        self.sweep = sweep


def sweep(
    study: Place | Mapping[str, object],
    out: Place | None = None,
    *,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress = SILENT,
) -> Sweep:
    """Train and evaluate a study's grid. Runs that `out` already holds are kept.

    A study is a shipped name, a YAML file, or a dictionary with the keys of one.
    """
    from ag_comm_bringup.sweep import pools
    from ag_comm_bringup.sweep.figures import draw_general
    from ag_comm_bringup.sweep.grid import load_study
    from ag_comm_bringup.sweep.journal import write_journal
    from ag_comm_bringup.sweep.paper_figures import draw_paper
    from ag_comm_bringup.sweep.store import Store
    from ag_comm_bringup.sweep.tables import gather, write_fewest, write_tables

    settings, runs = load_study(study if isinstance(study, Mapping) else str(study))
    name = "study" if isinstance(study, Mapping) else f"study-{Path(study).stem}"
    folder = as_path(out or f"runs/{name}")
    store = Store(folder)
    failures, fewest = [], []
    with exclusive(folder):
        waiting = store.unfinished(runs)
        progress.say(f"{len(runs)} runs, {len(waiting)} still to do, in {folder}")
        cores = workers or usable_cores()
        with closing(pools.on_ray(waiting, ray) if ray else pools.on_cores(waiting, cores)) as pool:
            for count, (run, outcome) in enumerate(pool, start=1):
                if outcome.error:
                    failures.append(f"{run}: {outcome.error}")
                else:
                    store.save(run, outcome)
                failed = f" FAILED: {outcome.error}" if outcome.error else ""
                progress.say(f"[{count}/{len(waiting)}] {run}{failed}")

        if cells := gather(runs, store):
            write_tables(folder, cells, store)
            draw_general(folder, settings, cells)
            write_journal(folder, settings, cells)
            if settings.figures == "paper" and not failures:
                draw_paper(folder, cells, store)
            if settings.fewest_uavs:
                fewest = write_fewest(folder, cells, settings.fewest_uavs)
    found = Sweep(folder, cells, fewest)
    if failures:
        raise SweepError(failures, found)
    return found
