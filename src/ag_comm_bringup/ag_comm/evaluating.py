"""`ag_comm.evaluate`"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ag_comm.arguments import Place, scenario_from, writable
from ag_comm.progress import SILENT, Progress
from ag_comm_agents import evaluation
from ag_comm_agents.catalogue import find_policy, is_class_name
from ag_comm_sim.episodes.trace import Trace, save_trace
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.workers import usable_cores


@dataclass(frozen=True)
class Evaluation:
    """How one policy did."""

    scenario: Scenario
    policy: str
    seed: int
    figures: dict[str, np.ndarray]  # each figure in each episode [E]
    caveats: list[str]  # how the scenario differs from what the policy was trained on

    @property
    def result(self) -> dict[str, object]:
        """What `eval --json` prints: each figure's mean, and half its 95% interval as NAME_ci95."""
        episodes = len(self.figures[self.scenario.headline])
        about = {"policy": self.policy, "episodes": episodes, "seed": self.seed}
        return {**about, "caveats": self.caveats, **evaluation.summarise(self.figures)}


def evaluate(
    scenario: Scenario | Place = "paper",
    policies: Place | Sequence[Place] = (),
    *,
    episodes: int = 200,
    seed: int = 0,
    overrides: Sequence[str] = (),
    game: bool = False,
    workers: int | None = None,
    trace: Place | None = None,
    force: bool = False,
    progress: Progress = SILENT,
) -> list[Evaluation]:
    """Play each policy, or else the scenario's own, on the same unseen episodes."""
    chosen = scenario_from(scenario, overrides)
    given = [policies] if isinstance(policies, str | Path) else policies
    names = [str(each) for each in given] or [chosen.policy]
    sources = [find_policy(name) for name in names]
    for source in sources:
        source.make(chosen)  # refuses a scenario that it does not fit
    paths = [writable(path, force) for path in _trace_paths(trace, names)]

    evaluations = []
    for name, source, path in zip(names, sources, paths, strict=True):
        recorded = Trace(chosen, episodes) if path else None
        # A user's own class may keep state between batches, or need a GPU to itself.
        cores = workers or (1 if is_class_name(name) else usable_cores())
        with progress.task(name) as show:
            figures = evaluation.evaluate(
                chosen, source.make, episodes, seed, recorded, show, game, cores
            )
        evaluations.append(Evaluation(chosen, name, seed, figures, source.caveats(chosen)))
        if path and recorded:
            save_trace(path, recorded.arrays)
            progress.say(f"Trace: {path}")
    return evaluations


def _trace_paths(trace: Place | None, names: list[str]) -> list[Place | None]:
    """With several policies, each gets a file of its own."""
    if trace is None or len(names) == 1:
        return [trace] * len(names)
    path = Path(trace)
    labels = (re.sub(r"[^\w-]+", "_", Path(name).stem) for name in names)
    return [path.with_stem(f"{path.stem}-{index}-{label}") for index, label in enumerate(labels)]
