"""`ag_comm.evaluate`"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ag_comm.arguments import Place, as_typed, folder_with, load_scenario, writable
from ag_comm.frames import data_frame
from ag_comm.progress import SILENT, Progress
from ag_comm_agents import evaluation
from ag_comm_agents.catalogue import find_policy, is_class_name
from ag_comm_agents.planning.plan_file import PLAN_NAME
from ag_comm_agents.storage.own_code import modules_of_policy
from ag_comm_agents.storage.policy_file import POLICY_NAME
from ag_comm_bringup.exports.tables import Row, write_csv
from ag_comm_bringup.results.users import UserTally
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.episodes.trace import SlotLog, Trace, save_trace
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.workers import usable_cores

if TYPE_CHECKING:
    from pandas import DataFrame

DEFAULT_EPISODES = 200
_LONG_DUTY_SLOTS = 1_000


@dataclass(frozen=True)
class Evaluation:
    """How one policy did."""

    scenario: Scenario
    policy: str
    seed: int
    figures: dict[str, np.ndarray]  # each figure in each episode [E]
    caveats: list[str]  # how the scenario differs from what the policy was trained on
    user_rates_bps: np.ndarray  # each user's mean in each episode [K, E]; NaN if it was never there

    @property
    def result(self) -> dict[str, object]:
        """What `eval --json` prints: each figure's mean, and half its 95% interval as NAME_ci95."""
        episodes = len(self.figures[self.scenario.headline])
        about = {"policy": self.policy, "episodes": episodes, "seed": self.seed}
        return {**about, "caveats": self.caveats, **evaluation.summarise(self.figures)}

    def to_frame(self) -> "DataFrame":
        """A row for each episode."""
        return Evaluations([self]).to_frame()


class Evaluations(list[Evaluation]):
    """One for each policy, on the same episodes."""

    def to_frame(self) -> "DataFrame":
        """A row for each policy and episode, with a column for each figure."""
        return data_frame(
            [
                {"policy": each.policy, **row}
                for each in self
                for row in evaluation.episode_rows(each.figures)
            ]
        )


def evaluate(
    scenario: Scenario | Place = "paper",
    policies: Place | Sequence[Place] = (),
    *,
    episodes: int | None = None,
    seed: int = 0,
    overrides: Overrides = (),
    game: bool = False,
    workers: int | None = None,
    trace: Place | None = None,
    users: Place | None = None,
    force: bool = False,
    progress: Progress = SILENT,
) -> Evaluations:
    """Play each policy, or else the scenario's own, on the same unseen episodes.

    `episodes` is 200 by default, or one where drones work from a base for over 1,000 slots.
    `users` is a CSV file to write, with a row for each policy and user.
    """
    if seed < 0:
        raise InputError(f"seed is {seed}, but should be 0 or more")
    chosen = load_scenario(scenario, overrides)
    given = [policies] if isinstance(policies, str | Path) else policies
    names = [as_typed(each) for each in given] or [_own_policy(scenario, chosen)]
    sources = [find_policy(name) for name in names]
    scenarios = [source.fit(chosen) for source in sources]  # a plan brings its own fleet
    for source, flown in zip(sources, scenarios, strict=True):
        source.make(flown)  # refuses a scenario that it does not fit
    if episodes is None:
        is_long_duty = any(each.base and each.time.slots > _LONG_DUTY_SLOTS for each in scenarios)
        episodes = 1 if is_long_duty else DEFAULT_EPISODES
    paths = [writable(path, force) for path in _trace_paths(trace, names)]
    table = writable(users, force)

    evaluations = Evaluations()
    rows: list[Row] = []
    for name, source, flown, path in zip(names, sources, scenarios, paths, strict=True):
        recorded = Trace(flown, episodes) if path else None
        tally = UserTally(flown) if table else None
        logs: list[SlotLog] = [each for each in (recorded, tally) if each]
        # A user's own class may keep state between batches, or need a GPU to itself.
        modules = modules_of_policy(source.file)
        cores = workers or (1 if is_class_name(name) or modules else usable_cores())
        rates = evaluation.room_for_rates(flown, episodes)
        with progress.task(name) as show:
            figures = evaluation.evaluate(
                flown,
                source.make,
                episodes,
                seed,
                _Logs(logs) if logs else None,
                show,
                game,
                cores,
                modules,
                rates,
            )
        evaluations.append(Evaluation(flown, name, seed, figures, source.caveats(flown), rates))
        if path and recorded:
            save_trace(path, recorded.contents)
            progress.say(f"Trace: {path}")
        rows += [{"policy": name, **row} for row in tally.rows()] if tally else []
    if table:
        write_csv(table, rows)
        progress.say(f"Users: {table}")
    return evaluations


@dataclass(frozen=True)
class _Logs:
    """Several logs as one."""

    logs: list[SlotLog]

    def put(self, index: int, slot: Slot, episodes: slice) -> None:
        for log in self.logs:
            log.put(index, slot, episodes)


def _own_policy(source: Scenario | Place, scenario: Scenario) -> str:
    """A training folder or a plan's that stands for its scenario brings its policy too."""
    folder = folder_with(source, POLICY_NAME, PLAN_NAME)
    return as_typed(folder) if folder else scenario.policy


def _trace_paths(trace: Place | None, names: list[str]) -> list[Place | None]:
    """With several policies, each gets a file of its own."""
    if trace is None or len(names) == 1:
        return [trace] * len(names)
    path = Path(trace)
    labels = (re.sub(r"[^\w-]+", "_", Path(name).stem) for name in names)
    return [path.with_stem(f"{path.stem}-{index}-{label}") for index, label in enumerate(labels)]
