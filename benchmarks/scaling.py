"""What ten times the users, slots, episodes or site area costs in time and memory.

Through the API, which has no start-up to hide growth behind, and through the commands.
"""

import gc
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_bringup.bags.recording import Recording
from ag_comm_bringup.web.report import write_report
from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from benchmarks.measure import Measured, measure, show


class Size(NamedTuple):
    users: int = 12
    slots: int = 150
    episodes: int = 400
    area: float = 0  # km² of a made-up town; none is the flat field

    @property
    def changes(self) -> list[str]:
        changes = [f"users.count={self.users}", f"time.duration_s={self.slots / 5}"]
        if self.area:
            changes.append("site={style: old_town}")
            changes.append(f"area.size_m={1000 * self.area**0.5:.0f}")
        return changes

    @property
    def options(self) -> list[str]:
        return [f"--set={each}" for each in self.changes]

    @property
    def bag(self) -> str:
        return f"bag-{self.users}-{self.slots}"

    def grown(self, axis: str) -> "Size":
        return self._replace(**{axis: 10 * getattr(self, axis)})


def in_process(work: Callable[[Size], object], size: Size) -> Measured:
    """Memory is the peak of what Python and NumPy allocate. Tracing is slow, so it has its own run."""
    tracemalloc.start()
    work(size)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    gc.collect()  # a collection left due by earlier work can double a small case
    began = time.perf_counter()
    work(size)
    return Measured(time.perf_counter() - began, peak / 1e6, "")


def simulate(size: Size) -> None:
    noise = NamedNoise(0, range(size.episodes), range(size.users))
    episodes = Episodes(Scenario().changed(*size.changes), noise)
    for _ in range(size.slots):
        episodes.step(np.ones((2, 2, size.episodes)), episodes.reception.power.argmax(axis=1))


def score(size: Size) -> None:
    evaluate(Scenario().changed(*size.changes), find_policy("pmaddpg").make, size.episodes)


def report(size: Size) -> None:
    write_report(Path("report.html"), Recording(size.bag).flight())


SMALL = Size()
CROWD = Size(users=200)
TOWN = Size(episodes=4, area=2.25)


def fly(size: Size) -> Measured:
    return measure("run", *size.options, "--rate=max", "--no-report")


def score_by_command(size: Size) -> Measured:
    return measure("eval", *size.options, f"--episodes={size.episodes}")


def compare(
    name: str, cost: Callable[[Size], Measured], axes: tuple[str, ...], base: Size = SMALL
) -> None:
    cost(base)  # imports and caches
    small = cost(base)
    for axis in axes:
        large = cost(base.grown(axis))
        show(
            f"{name}, ten times the {axis}",
            f"{large.seconds / small.seconds:.1f} × time, {large.peak_mb / small.peak_mb:.1f} × memory",
            "12",
        )


def main() -> None:
    keep_freed_memory()
    of_one_run = ("users", "slots")
    of_many = (*of_one_run, "episodes")
    for size in (SMALL, *map(SMALL.grown, of_one_run)):
        measure("run", *size.options, "--rate=max", "--no-report", f"--record={size.bag}")
    compare("Episodes", partial(in_process, simulate), of_many)
    compare("evaluate", partial(in_process, score), of_many)
    compare("Recording", partial(in_process, lambda size: Recording(size.bag).flight()), of_one_run)
    compare("write_report", partial(in_process, report), of_one_run)
    compare("ag-comm eval", score_by_command, of_many)
    compare("ag-comm eval over a town", score_by_command, ("area",), TOWN)
    compare("ag-comm run", fly, of_one_run, CROWD)
    compare("ag-comm run over a town", fly, ("area",), TOWN)
    compare("ag-comm replay", lambda size: measure("replay", size.bag, "--rate=max"), of_one_run)
    compare("ag-comm report", lambda size: measure("report", size.bag), of_one_run)
