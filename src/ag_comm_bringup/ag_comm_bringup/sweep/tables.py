"""A study's results, gathered over seeds and written as tidy CSV files."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ag_comm_bringup.exports.tables import Row, write_csv
from ag_comm_bringup.sweep.run import Run
from ag_comm_bringup.sweep.statistics import difference, overall
from ag_comm_bringup.sweep.store import Store
from ag_comm_bringup.sweep.study import Goal
from ag_comm_bringup.sweep.work import Record
from ag_comm_sim.scenario import Scenario


@dataclass(frozen=True)
class Cell:
    """One method on one scenario, over its finished seeds."""

    runs: list[Run]
    records: list[Record]

    @property
    def method(self) -> str:
        return self.runs[0].method

    @property
    def point(self) -> str:
        return self.runs[0].point

    @property
    def learned(self) -> bool:
        return self.runs[0].training is not None

    @property
    def user_rates_bps(self) -> NDArray[np.float64]:
        """A sample that is spread as users' mean rates are, over all seeds and episodes."""
        return np.concatenate([record["rates_bps"] for record in self.records])

    @property
    def scenario(self) -> Scenario:
        return self.runs[0].scenario

    @property
    def figures(self) -> list[str]:
        return list(self.records[0]["figures"])

    @property
    def labels(self) -> Row:
        counts = {"uavs": self.scenario.uavs.count, "users": self.scenario.users.count}
        return {"scenario": self.point, **counts, "method": self.method}

    def samples(self, figure: str) -> NDArray[np.float64]:
        """[seeds, episodes]"""
        return np.array([record["figures"][figure] for record in self.records])


def gather(runs: Sequence[Run], store: Store) -> list[Cell]:
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in filter(store.has, runs):
        groups.setdefault((run.point, run.method), []).append(run)
    return [Cell(group, [store.load(run) for run in group]) for group in groups.values()]


def write_tables(folder: Path, cells: Sequence[Cell], store: Store) -> None:
    _write(folder / "runs.csv", list(_run_rows(cells, store, folder)))
    _write(folder / "summary.csv", list(summary_rows(cells)))
    _write(folder / "comparisons.csv", list(_comparison_rows(cells)))
    _write(folder / "curves.csv", list(_curve_rows(cells)))


def write_fewest(folder: Path, cells: Sequence[Cell], goal: Goal) -> list[Row]:
    """For each method and scenario, the smallest fleet whose whole interval meets the goal."""
    rows: dict[tuple[str, str], Row] = {}
    for cell in sorted(cells, key=lambda cell: -cell.scenario.uavs.count):
        point = re.sub(r" uavs\.count=\S+", "", cell.point)
        row = rows.setdefault(
            (point, cell.method), {"scenario": point, "method": cell.method, "fewest_uavs": None}
        )
        found = overall(cell.samples(goal.figure))
        if found.mean - (found.ci95 or 0) >= goal.at_least:
            row |= {
                "fewest_uavs": cell.scenario.uavs.count,
                goal.figure: found.mean,
                "ci95": found.ci95,
            }
    _write(folder / "fewest_uavs.csv", list(rows.values()))
    return list(rows.values())


def _run_rows(cells: Sequence[Cell], store: Store, folder: Path) -> Iterator[Row]:
    for cell in cells:
        for run, record in zip(cell.runs, cell.records, strict=True):
            means = {name: np.mean(values) for name, values in record["figures"].items()}
            trained: Row = {}
            if run.training:
                trained = record["training"] | {
                    "policy": store.policy_path(run).relative_to(folder)
                }
            yield cell.labels | {"seed": run.seed, "episodes": run.episodes} | means | trained


def summary_rows(cells: Sequence[Cell]) -> Iterator[Row]:
    for cell in cells:
        for figure in cell.figures:
            found = overall(cell.samples(figure))
            yield cell.labels | {
                "seeds": len(cell.runs),
                "figure": figure,
                "mean": found.mean,
                "ci95": found.ci95,
            }


def _comparison_rows(cells: Sequence[Cell]) -> Iterator[Row]:
    for _, group in itertools.groupby(cells, key=lambda cell: cell.point):
        for one, other in itertools.combinations(group, 2):
            for figure in one.figures:
                found = difference(one.samples(figure), other.samples(figure))
                yield one.labels | {
                    "against": other.method,
                    "figure": figure,
                    "difference": found.mean,
                    "ci95": found.ci95,
                }


def _curve_rows(cells: Sequence[Cell]) -> Iterator[Row]:
    for cell in cells:
        for run, record in zip(cell.runs, cell.records, strict=True):
            yield from (
                cell.labels | {"seed": run.seed} | point for point in record.get("curve", ())
            )


def _write(path: Path, rows: list[Row]) -> None:
    write_csv(path, rows, digits=7)
