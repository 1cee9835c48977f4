"""How figures and a run's troubles are worded, in the terminal and in reports alike."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.results.gaps import describe_gaps, spanned_slots
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.flight.backends import BACKENDS
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError


class Column(NamedTuple):
    key: str
    title: str
    decimals: int

    def text(self, value: float) -> str:
        return f"{value:,.{self.decimals}f}"


COLUMNS = (
    Column("sum_rate", "Sum rate bit/s/Hz", 2),
    Column("fair_mbit", "Fair Mbit", 1),
    Column("total_mbit", "Total Mbit", 1),
    Column("jain", "Jain index", 3),
    Column("min_user_mbit", "Worst user Mbit", 1),
    Column("handovers_per_user", "Handovers per user", 2),
    Column("violations", "Cancelled moves", 1),
    Column("outage", "Outage share", 3),
    Column("p5_rate_kbps", "5th-percentile kbit/s", 0),
    Column("energy_kj", "Energy kJ", 1),
    Column("bits_per_joule", "Bits per joule", 0),
    Column("service_s", "Service lasted s", 1),
    Column("connected_share", "UAVs with backhaul", 3),
    Column("backhaul_limited", "Users slowed by backhaul", 3),
    Column("reliefs", "Reliefs", 1),
    Column("longest_gap_s", "Longest gap s", 1),
    Column("lowest_battery", "Lowest battery", 3),
    Column("airspace_breaches", "Airspace breaches", 1),
    Column("closest_m", "Closest approach m", 1),
    Column("regret", "User regret", 4),
    Column("equilibrium_share", "Time in equilibrium", 3),
    Column("optimum_share", "Share of optimum", 3),
)


def service_ended(scenario: Scenario, result: Mapping[str, Any]) -> str:
    """A remark if every UAV had left before the last slot, in one episode or in any of several."""
    if scenario.base or result.get("events"):  # then drones come and go, and the events say when
        return ""
    slots = result.get("slots", scenario.time.slots)
    slot_s = scenario.time.slot_s
    played_s = spanned_slots(slots, result.get("gaps_s", ()), slot_s) * slot_s
    # Older run folders lack the figure, and a study has one for each episode.
    lasted_s = float(np.mean(result.get("service_s", played_s)))
    if math.isclose(lasted_s, played_s, rel_tol=1e-12):
        return ""
    average = " on average" if result.get("episodes", 1) > 1 else ""
    why = "was flat or had left" if scenario.uavs.has_battery else "had left"
    return (
        f"Service ended after {lasted_s:,.1f} s of {played_s:,g} s{average}, when every UAV {why}. "
        "Jain's index covers the time until then."
    )


def all_columns(scenario: Scenario) -> list[Column]:
    """An objective other than the paper's comes first, and the scenario's own figures last."""
    others = [*COLUMNS, *(Column(name, name, 3) for name in scenario.figures)]
    if scenario.headline != "objective":
        return others
    try:
        objective = make_objective(scenario)
    except InputError:  # a stored run may have used one that is not installed here
        return [Column("objective", scenario.objective, 3), *others]
    return [Column("objective", objective.title, objective.decimals), *others]


def columns_of(scenario: Scenario, result: Mapping[str, Any]) -> list[Column]:
    """The figures that this scenario is about. JSON has them all."""
    hidden = set(scenario.direction.hidden_figures)
    if not service_ended(scenario, result):
        hidden |= {"service_s"}
    if not scenario.users.required_rate_bps:
        hidden |= {"p5_rate_kbps"}
    if not scenario.uavs.has_battery:
        hidden |= {"energy_kj", "bits_per_joule"}
    return [
        column
        for column in all_columns(scenario)
        if column.key in result and column.key not in hidden
    ]


_COUNTS = {
    "held": "answers replaced by a hold",
    "late": "late answers",
    "rejected": "rejected messages",
    "interventions": "safety interventions",
}


def remarks(flight: Flight) -> list[str]:
    """What a reader should know before trusting the figures."""
    result, found = flight.result, list(flight.result["caveats"])
    if result["status"] != "finished" and result["slots"] < flight.scenario.time.slots:
        reason = f" ({result['reason']})" if result["reason"] else ""
        found.append(
            f"These figures cover {result['slots']:,} of {flight.scenario.time.slots:,} slots{reason}."
        )
    elif result.get("reason"):
        found.append(f"Left the service early: {result['reason']}.")
    if result["gaps_s"]:
        found.append(describe_gaps(result["gaps_s"]))
    if ended := service_ended(flight.scenario, result):
        found.append(ended)
    if measured := result.get("measured_users"):
        found.append(
            f"The rates of users {measured} come from measured power; all others are modelled."
        )
    elif (backend := BACKENDS.get(result["backend"])) and backend.has_autopilots:
        found.append("All rates are modelled, from the drones' reported positions.")
    if counts := [f"{result[key]:,} {words}" for key, words in _COUNTS.items() if result.get(key)]:
        found.append(f"Counted: {', '.join(counts)}.")
    return found
