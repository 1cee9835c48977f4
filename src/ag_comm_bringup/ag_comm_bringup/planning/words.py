"""A plan in sentences and small tables, for the terminal and the report alike."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ag_comm_agents.planning.deployment import Deployment
from ag_comm_agents.planning.diagnosis import Limit, most_people
from ag_comm_agents.planning.judge import CONFIDENCE
from ag_comm_bringup.planning.figures import ready_s, station_rows
from ag_comm_bringup.web.words import counted, rate_text

_MOST_NAMES = 6  # for each reason
_MOST_REASONS = 6

_BINDS: dict[Limit, str] = {
    "airspace": "The airspace binds: drones may not fly where they are needed.",
    "backhaul": "The backhaul binds: too little gets from the gateways to the drones.",
    "spectrum": "The spectrum binds: too many people share the band.",
    "range": "Range binds: the drones cannot get near enough to everyone for their signal.",
}


class TextTable(NamedTuple):
    columns: list[str]
    rows: list[list[str]]


def percent(share: float) -> str:
    """Rounded down, so that a share that misses a goal never reads as the goal."""
    return f"{math.floor(share * 1000 + 1e-6) / 10:g}%"


def headline(plan: Deployment) -> list[str]:
    task, verdict, count = plan.task, plan.verdict, len(plan.stations)
    people = plan.scenario.users.count
    said = [
        f"{counted(count, 'drone')} in the air {'gives' if count == 1 else 'give'} "
        f"{percent(verdict.served_share)} of {people:,} {'person' if people == 1 else 'people'} "
        f"{rate_text(task.rate_bps)}."
    ]
    if task.margin_db or verdict.assured_share != verdict.served_share:
        doubt = (
            f"With {task.margin_db:g} dB of error in the channel, at" if task.margin_db else "At"
        )
        said.append(
            f"{doubt} least {percent(verdict.assured_share)} get it in {CONFIDENCE:.0%} of cases."
        )
    if plan.binds:
        said.append(f"The goal of {percent(task.share)} is not met. {_BINDS[plan.binds]}")
        if (most := most_people(task, plan.binds)) < people:
            said.append(f"It carries that rate for {math.floor(most + 1e-3):,} people at most.")
    return said


def details(plan: Deployment) -> Iterator[str]:
    yield from _what_to_bring(plan)
    yield from _left_out(plan)
    if (more := plan.one_more) and more.rank > plan.verdict.rank:
        assured = f" ({percent(more.assured_share)} with the error)" * bool(plan.task.margin_db)
        goal = ", and meet the goal" * (more.meets_goal > plan.verdict.meets_goal)
        yield f"One drone more would serve {percent(more.served_share)}{assured}{goal}."
    else:
        yield "One drone more would serve nobody more."
    worst, best = min(plan.shares_without), max(plan.shares_without)
    span = " to ".join(dict.fromkeys([percent(worst), percent(best)]))
    yield f"With one lost, and the others where they are, {span} would be served."


def _what_to_bring(plan: Deployment) -> Iterator[str]:
    if not (rota := plan.rota):
        return
    if hours := plan.task.hours:
        yield (
            f"For {hours:g} h, bring {counted(rota.airframes, 'airframe')}, "
            f"{counted(rota.packs, 'pack')} and {counted(rota.chargers, 'charger')}. "
            f"They fly {counted(len(rota.sorties), 'sortie')}."
        )
    yield f"Every station is held within {math.ceil(ready_s(plan) / 60)} min of take-off."


def _left_out(plan: Deployment) -> Iterator[str]:
    names = plan.scenario.users.all_names
    by_reason = defaultdict(list)
    for user, reason in plan.left_out.items():
        by_reason[reason.text].append(names[user])
    commonest_first = sorted(by_reason.items(), key=lambda each: -len(each[1]))
    for text, people in commonest_first[:_MOST_REASONS]:
        more = len(people) - _MOST_NAMES
        listed = ", ".join(people[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")
        yield f"Left out ({text}): {listed}."
    if others := sum(len(people) for _, people in commonest_first[_MOST_REASONS:]):
        yield f"Left out for other reasons: {others:,}."


def station_table(plan: Deployment, with_places: bool = True) -> TextTable:
    rows = []
    for uav, (station, row) in enumerate(zip(plan.stations, station_rows(plan), strict=True)):
        cells = {"Station": str(uav)}
        if with_places and plan.scenario.field_origin:
            cells["Latitude"] = f"{row['latitude_deg']:.6f}"
            cells["Longitude"] = f"{row['longitude_deg']:.6f}"
        elif with_places:
            cells["East (m)"] = f"{station.x:z.0f}"
            cells["North (m)"] = f"{station.y:z.0f}"
        if with_places:
            cells["Height (m)"] = f"{station.height_m:.0f}"
        cells["People"] = "relay" if station.role == "relay" else str(row["users"])
        cells["Offset (dB)"] = f"{station.offset_db:z.1f}"
        if plan.scenario.backhaul:
            cells["Fed by"] = str(row["fed_by"] or "nothing")
        cells["If lost"] = percent(plan.shares_without[uav])
        rows.append(cells)
    return TextTable(list(rows[0]), [list(cells.values()) for cells in rows])


def remedy_table(plan: Deployment) -> TextTable:
    rows = [
        [
            remedy.change,
            remedy.limit,
            str(remedy.uavs),
            percent(remedy.served_share),
            "met" if remedy.meets_goal else "not met",
        ]
        for remedy in plan.remedies
    ]
    return TextTable(["With", "Eases", "Drones", "Served", "Goal"], rows)
