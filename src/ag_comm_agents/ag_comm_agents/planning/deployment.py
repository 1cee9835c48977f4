"""From a task to a whole plan: the stations, the rota, and what would change them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from ag_comm_agents.planning import diagnosis
from ag_comm_agents.planning.candidates import Candidates
from ag_comm_agents.planning.diagnosis import Limit, Reason, Remedy
from ag_comm_agents.planning.judge import Verdict
from ag_comm_agents.planning.plan_file import STOCK, Station, StoredPlan
from ag_comm_agents.planning.search import Search
from ag_comm_agents.planning.stations import Stations
from ag_comm_agents.planning.task import Task, with_keys
from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.flight.rota import Rota, make_rota, reach
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError

Show: TypeAlias = Callable[[float, str], None]  # how near the goal is, and some words

_DETOURS = (1.02, 1.15, 1.35, 1.7, 2.5)  # tried in turn, while a real route proves too long


@dataclass(frozen=True)
class Deployment:
    task: Task
    scenario: Scenario  # with the plan's fleet
    stations: tuple[Station, ...]
    verdict: Verdict
    rota: Rota | None  # if there is a base
    left_out: dict[int, Reason]  # by user
    one_more: Verdict | None
    shares_without: list[float]  # the served share if the UAV of each station is lost
    binds: Limit | None  # if the goal is not met
    remedies: tuple[Remedy, ...]  # likewise

    @property
    def why_not(self) -> list[str]:
        """For each user, the reason that it is left out, or nothing."""
        users = range(self.scenario.users.count)
        return [self.left_out[user].text if user in self.left_out else "" for user in users]


def make_deployment(
    task: Task, uavs: int | None = None, show: Show = lambda fraction, detail: None
) -> Deployment:
    """The fewest UAVs that meet the task's goal, or the best that `uavs` can do."""
    search, verdict = _search_within_reach(task, uavs, show)
    stations = _as_stored(task.scenario, verdict.stations)
    scenario = StoredPlan(stations=stations, scenario=task.scenario).fit(task.scenario)
    rota = make_rota(scenario, verdict.stations.xyz, task.duration_s) if scenario.base else None
    if rota and task.hours:
        scenario = with_keys(scenario, {f"base.{key}": getattr(rota, key) for key in STOCK})
    if scenario.base:
        pad_points(scenario)  # refuses a base that has no room for them all

    left_out = diagnosis.reasons(search.candidates, verdict)
    one_more = search.one_more(len(stations))
    shares_without = search.judge.shares_without_each(verdict.stations)
    binds, remedies = None, tuple[Remedy, ...]()
    if not verdict.meets_goal:
        show(1.0, "finding what binds")
        remedies = diagnosis.remedies(task, partial(_replanned, uavs))
        binds = diagnosis.binding_limit(verdict, left_out, remedies)
    return Deployment(
        task, scenario, stations, verdict, rota, left_out, one_more, shares_without, binds, remedies
    )


def _search_within_reach(task: Task, uavs: int | None, show: Show) -> tuple[Search, Verdict]:
    def tell(size: int, share: float) -> None:
        show(min(share / task.share, 1.0), f"{size} in the air serve about {share:.0%}")

    for detour in _DETOURS:
        search = Search(Candidates(task, detour=detour), tell)
        verdict = _found_by(search, uavs)
        if task.scenario.base is None:
            return search, verdict
        if all(reach(task.scenario, xyz, task.duration_s) for xyz in verdict.stations.xyz.T):
            return search, verdict
    raise InputError("the routes from base.at to the people are too long for these batteries")


def _replanned(uavs: int | None, task: Task) -> Verdict:
    return _found_by(Search(Candidates(task), restarts=0), uavs)


def _found_by(search: Search, uavs: int | None) -> Verdict:
    return search.best(uavs) if uavs else search.fewest()


def _as_stored(scenario: Scenario, stations: Stations) -> tuple[Station, ...]:
    heights_m = stations.xyz[2] - scenario.allowed_airspace.ground_z(stations.xyz[:2])
    columns = np.vstack([stations.xyz[:2], heights_m, stations.offset_db]).round(2).T.tolist()
    return tuple(
        Station(
            x=x,
            y=y,
            height_m=height_m,
            offset_db=offset_db + 0.0,
            role="relay" if relay else "serve",
        )
        for (x, y, height_m, offset_db), relay in zip(columns, stations.is_relay, strict=True)
    )
