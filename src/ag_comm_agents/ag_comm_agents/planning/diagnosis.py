"""Why a person is left out, and what keeps a plan from its goal."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from ag_comm_agents.planning.candidates import Candidates
from ag_comm_agents.planning.capacity import CellCapacity
from ag_comm_agents.planning.judge import Verdict
from ag_comm_agents.planning.task import Task
from ag_comm_sim.radio import RadioModel

Limit: TypeAlias = Literal["airspace", "backhaul", "spectrum", "range"]

_STRONG_DB = 15.0  # over a cell's noise; a user who has this lacks airtime, and not signal
_CLOSE_M = (30.0, 60.0, 120.0)  # heights right above a person, to see if any drone could serve it
_WIDER = 4  # times the band
_STRONGER_DB = 10.0
_LITTLE = 0.02  # of the people


@dataclass(frozen=True)
class Reason:
    limit: Limit
    text: str


@dataclass(frozen=True)
class Remedy:
    """What the best plan would serve with one limit eased."""

    limit: Limit
    change: str
    uavs: int
    served_share: float
    meets_goal: bool


def _is_left_out(verdict: Verdict) -> np.ndarray:
    """[K]. Where the channel or the crowd is random, it is those who lack their rate half the time."""
    left_out: np.ndarray = verdict.is_served.mean(axis=1) < 0.5
    return left_out


def reasons(candidates: Candidates, verdict: Verdict) -> dict[int, Reason]:
    """For each user who is left out, judged by the first draw in which it is."""
    task = candidates.task
    capacity = CellCapacity(task, verdict.stations.cells)
    is_served = verdict.is_served
    return {
        user: _reason(candidates, verdict, capacity, user, int(is_served[user].argmin()))
        for user in np.flatnonzero(_is_left_out(verdict)).tolist()
    }


def _reason(
    candidates: Candidates, verdict: Verdict, capacity: CellCapacity, user: int, draw: int
) -> Reason:
    task, service = candidates.task, verdict.service
    uav = int(service.access[user, draw].item())
    if uav < 0:
        return Reason("backhaul", "no station has a route to a gateway")
    load = round(service.load[uav, draw].item())
    if service.backhaul and service.backhaul.limited[user, draw].item():
        return Reason("backhaul", f"the backhaul of station {uav} is full")

    band = RadioModel(task.scenario).band
    noise_w = band.uav_noise_w(verdict.stations.cells)
    power = np.asarray(service.power)[user, :, draw]
    if load > capacity.most_users or power[uav] / noise_w >= 10 ** (_STRONG_DB / 10):
        if band.interferes and load <= capacity.most_users:
            return Reason("spectrum", f"other cells interfere with station {uav}")
        return Reason("spectrum", f"station {uav} shares its band among {load} people")

    xy = task.user_xy[:, user, draw % task.user_xy.shape[2], None]
    needed_db = capacity.needed_db(load)
    if candidates.levels(candidates.xyz, xy).max() >= needed_db:
        return Reason("range", "no station is near enough, or in sight")
    z = task.scenario.allowed_airspace.ground_z(xy) + _CLOSE_M
    above = np.vstack([xy.repeat(len(z), axis=1), z])
    if candidates.levels(above, xy).max() < needed_db:
        return Reason("range", "the signal is too weak even from right above")
    if not candidates.range.is_within_battery(above).any():
        return Reason("range", "too far from the base for one battery")
    return Reason("airspace", "no drone may fly near enough")


def most_people(task: Task, limit: Limit) -> float:
    """How many the band or the gateways can give the rate, wherever any number of drones hover."""
    scenario = task.scenario
    if limit == "backhaul" and scenario.backhaul:
        return sum(each.capacity_bps for each in scenario.backhaul.gateways) / task.rate_bps
    if limit == "spectrum" and scenario.radio.band == "split":
        return CellCapacity(task, cells=1).most_users
    return math.inf


def remedies(task: Task, replan: Callable[[Task], Verdict]) -> tuple[Remedy, ...]:
    """Plan again with each limit eased in turn."""
    found = []
    for limit, change, settings in _easings(task):
        eased = replan(task.changed(settings))
        size = len(eased.stations)
        found.append(Remedy(limit, change, size, eased.served_share, eased.meets_goal))
    return tuple(found)


def _easings(task: Task) -> Iterator[tuple[Limit, str, dict[str, object]]]:
    scenario, radio = task.scenario, task.scenario.radio
    if scenario.zones or scenario.site:
        limits = {"airspace.no_fly": (), "airspace.floor_m": 1.0, "airspace.clearance_m": 0.0}
        ceiling = {"airspace.ceiling_m": min(2 * scenario.airspace.real_ceiling_m, 1e5)}
        yield "airspace", "no zones or floor, and twice the ceiling", limits | ceiling
    if scenario.backhaul:
        yield "backhaul", "no limit on the backhaul", {"backhaul": None}
    if scenario.base and scenario.uavs.has_battery:
        batteries: dict[str, object] = {"uavs.battery_wh": None, "uavs.endurance_min": None}
        yield "range", "no limit on the batteries", batteries
    stronger = {"radio.tx_power_dbm": min(radio.tx_power_dbm + _STRONGER_DB, 100.0)}
    yield "range", f"{_STRONGER_DB:g} dB more power", dict(stronger)
    wider = {"radio.bandwidth_hz": min(_WIDER * radio.bandwidth_hz, 1e11)}
    yield "spectrum", f"{_WIDER} times the bandwidth", dict(wider)


def binding_limit(
    verdict: Verdict, reasons: dict[int, Reason], remedies: tuple[Remedy, ...]
) -> Limit:
    """The limit whose easing helps most. Of several that do as well, the one that most people meet."""
    votes = Counter(reason.limit for reason in reasons.values())
    best_share = max(remedy.served_share for remedy in remedies)
    helpful = [remedy for remedy in remedies if remedy.meets_goal] or [
        remedy
        for remedy in remedies
        if remedy.served_share > max(verdict.served_share + _LITTLE, best_share - _LITTLE)
    ]
    if not helpful:
        return votes.most_common(1)[0][0] if votes else "range"
    # People seem out of range of stations that the backhaul holds back, so that goes first.
    return max(helpful, key=lambda each: (each.limit == "backhaul", votes[each.limit])).limit
