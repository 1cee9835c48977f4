"""`pmaddpg` beside MAPPO on one core: scores on unseen episodes against processor time.

It takes half an hour. If AG_COMM_CURVES is an absolute path, the curves are saved in that folder.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import estimate, evaluate
from ag_comm_agents.policy import Policy
from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import Limit, TrainingSpec
from ag_comm_bringup.exports.tables import Row, write_csv
from ag_comm_bringup.results.charts import save_png
from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.scenario import Scenario
from benchmarks.measure import show

SIZES = ((2, 10), (4, 20))
EPISODES = 64
MAPPO_MARKS_S = (6, 12, 30, 75, 150, 300, 450, 600)
PMADDPG_BUDGETS_S = (
    1.5,
    3,
    6,
    12,
)  # a run of its own for each, since its rates fall toward the end
PMADDPG_SEEDS = (0, 1, 2)


def scores(scenario: Scenario, make: Callable[[Scenario], Policy]) -> np.ndarray:
    return evaluate(scenario, make, EPISODES)["fair_mbit"]


def curve(
    scenario: Scenario, algo: str, seed: int, marks_s: Sequence[float], planner: np.ndarray
) -> Iterator[Row]:
    """One run that ends at the last mark, scored as it passes each."""
    spec = TrainingSpec(scenario=scenario, algo=algo, seed=seed, limit=Limit(budget=marks_s[-1]))
    snapshots = []

    def snapshot_when_due(training: Training) -> bool:
        if len(snapshots) < len(marks_s) and training.seconds >= marks_s[len(snapshots)]:
            snapshots.append((training.counts, training.snapshot()))
        return False

    with tempfile.TemporaryDirectory() as folder:
        training = Training(spec, Path(folder))
        training.run(snapshot_when_due, clock=time.process_time)
    snapshot_when_due(training)
    for counts, make in snapshots:
        found = scores(scenario, make)
        gap = estimate((found - planner) / planner.mean())
        share = f"{1 + gap.mean:.2%} ±{gap.ci95:.2%} of the planner"
        show(f"{scenario.size}, {algo}, seed {seed}, {counts.seconds:.1f} s", share)
        yield {
            "size": scenario.size,
            "algo": algo,
            "seed": seed,
            **counts._asdict(),
            "fair_mbit": found.mean(),
            "share_of_planner": 1 + gap.mean,
            "ci95": gap.ci95,
        }


def pmaddpg_rows(scenario: Scenario, planner: np.ndarray) -> list[Row]:
    return [
        row
        for seed in PMADDPG_SEEDS
        for budget in PMADDPG_BUDGETS_S
        for row in curve(scenario, "pmaddpg", seed, [budget], planner)
    ]


def save(folder: Path, rows: list[Row]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "curves.csv", rows, digits=5)
    figure = Figure((8, 3.2), layout="constrained")
    panels = figure.subplots(1, len(SIZES), sharey=True)
    for axes, size in zip(panels, dict.fromkeys(row["size"] for row in rows), strict=True):
        for algo, colour, seeds in (("pmaddpg", "C0", PMADDPG_SEEDS), ("mappo", "C1", [0])):
            for seed in seeds:
                run = [
                    row
                    for row in rows
                    if (row["size"], row["algo"], row["seed"]) == (size, algo, seed)
                ]
                points = [(row["seconds"], 100 * row["share_of_planner"]) for row in run]
                label = None if seed else algo
                axes.semilogx(*zip(*points, strict=True), ".-", color=colour, label=label)
        axes.set(title=size, xlabel="Training time (processor seconds)")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("Share of the planner (%)")
    panels[0].legend(loc="lower right")
    save_png(figure, folder / "curves.png")


def main() -> None:
    keep_freed_memory()
    rows: list[Row] = []
    for uavs, users in SIZES:
        scenario = Scenario().changed(f"uavs.count={uavs}", f"users.count={users}")
        planner = scores(scenario, find_policy("planner").make)
        theirs = list(curve(scenario, "mappo", 0, MAPPO_MARKS_S, planner))
        ours = pmaddpg_rows(scenario, planner)
        best = max(row["fair_mbit"] for row in theirs)
        for seed in PMADDPG_SEEDS:
            times = [
                row["seconds"] for row in ours if row["seed"] == seed and row["fair_mbit"] >= best
            ]
            found = f"{MAPPO_MARKS_S[-1] / min(times):.0f} times sooner" if times else "not reached"
            show(f"{scenario.size}, MAPPO's best by pmaddpg, seed {seed}", found, "50")
        rows += theirs + ours
    if folder := os.environ.get("AG_COMM_CURVES"):
        save(Path(folder), rows)
