"""What each figure means, and which way is better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.results.summary import Column, columns_of
from ag_comm_bringup.web import Content
from ag_comm_sim.scenario import Scenario

Better = Literal["higher", "lower"]

# By the figure's key, or by the name of the objective.
MEANINGS: Mapping[str, tuple[str, Better]] = {
    "fair_mbit": ("Data delivered, discounted by how unevenly users shared it.", "higher"),
    "total_mbit": ("All data delivered, to anyone.", "higher"),
    "sum_rate": ("Spectral efficiency, summed over users and averaged over time.", "higher"),
    "jain": ("How evenly users were served. It is 1 if all had the same rate.", "higher"),
    "min_user_mbit": ("The data that the worst-served user got.", "higher"),
    "handovers_per_user": ("How often a user changed drones.", "lower"),
    "violations": (
        "Moves that were stopped to keep a drone in bounds or clear of another.",
        "lower",
    ),
    "outage": ("The share of users' time spent under the required rate.", "lower"),
    "served_share": ("The share of users' time spent at the required rate.", "higher"),
    "p5_rate_kbps": ("The mean rate that 95% of users reached.", "higher"),
    "energy_kj": ("The energy that all drones spent on flying.", "lower"),
    "bits_per_joule": ("Data delivered for each joule spent on flying.", "higher"),
    "service_s": ("How long at least one drone was serving.", "higher"),
    "regret": ("What a user could gain by changing drones alone.", "lower"),
    "equilibrium_share": ("The share of slots in which no user could gain by changing.", "higher"),
    "optimum_share": ("How near users' choices came to the best assignment.", "higher"),
    "connected_share": ("The share of flying drones with a route to a gateway.", "higher"),
    "backhaul_limited": ("The share of users whom the backhaul slowed.", "lower"),
    "reliefs": ("How often a fresh drone took over a post.", "lower"),
    "longest_gap_s": ("The longest that a post stood empty.", "lower"),
    "lowest_battery": ("The least charge that any drone had left.", "higher"),
    "airspace_breaches": ("How often a drone was outside the allowed airspace.", "lower"),
    "closest_m": ("The least distance between two flying drones.", "higher"),
    "proportional_fair": ("The geometric mean of users' rates, averaged over time.", "higher"),
    "max_min": ("The rate of each slot's worst-served user, averaged over time.", "higher"),
    "coverage": ("The share of users' time spent at the required rate.", "higher"),
}
_OWN_OBJECTIVE: tuple[str, Better] = ("The scenario's own objective.", "higher")
_FIRST_SCREEN = ("outage", "total_mbit", "jain")  # the first two that apply follow the headline


@dataclass(frozen=True)
class Figure:
    """A number for the first screen."""

    title: str
    text: str
    meaning: str


def meaning_of(scenario: Scenario, column: Column) -> tuple[str, Better | None]:
    if column.key == "objective":
        return MEANINGS.get(scenario.objective, _OWN_OBJECTIVE)
    return MEANINGS.get(column.key, ("", None))


def explained(scenario: Scenario, column: Column) -> str:
    meaning, better = meaning_of(scenario, column)
    return f"{meaning} {better.capitalize()} is better." if better else meaning


def headline_of(flight: Flight) -> Column:
    return columns_of(flight.scenario, flight.result)[0]


def main_figures(flight: Flight) -> list[Figure]:
    columns = {column.key: column for column in columns_of(flight.scenario, flight.result)}
    others = [columns[key] for key in _FIRST_SCREEN if key in columns]
    return [
        Figure(each.title, each.text(flight.result[each.key]), explained(flight.scenario, each))
        for each in [headline_of(flight), *others[:2]]
    ]


def scorecard(flight: Flight, results: Sequence[Mapping[str, float]]) -> list[Content]:
    """A row for each figure, with a cell for each of `results`. The best cells are marked."""
    rows: list[Content] = []
    for column in columns_of(flight.scenario, flight.result):
        values = [result[column.key] for result in results if column.key in result]
        texts = [
            column.text(result[column.key]) if column.key in result else "" for result in results
        ]
        better = meaning_of(flight.scenario, column)[1]
        best = column.text(min(values) if better == "lower" else max(values))
        has_winner = better is not None and len(set(texts)) > 1
        rows.append(
            {
                "title": column.title,
                "meaning": explained(flight.scenario, column),
                "cells": [{"text": text, "best": has_winner and text == best} for text in texts],
            }
        )
    return rows
