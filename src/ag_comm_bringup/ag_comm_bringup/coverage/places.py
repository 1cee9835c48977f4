"""Reading the UAVs and the points that a user gives, into the field's metres."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ag_comm_sim.mobility.people_files import read_people
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.uavs import MAX_UAVS
from ag_comm_sim.site.airspace import LOWEST_M
from ag_comm_sim.site.geodesy import Origin, look_like_degrees
from ag_comm_sim.site.places import quoted
from ag_comm_sim.support.errors import InputError, note

MAX_POINTS = 1_000_000

UavPlace: TypeAlias = str | Sequence[float]  # X,Y,HEIGHT

_HIGHEST_M = 1e5
_DEGREES = re.compile(r"([\d.]+)°?([NS]),([\d.]+)°?([EW]),([^,]+)")


def place_uavs(scenario: Scenario, given: Sequence[UavPlace]) -> np.ndarray:
    """Their places [3, M], with z. One that the airspace forbids is mapped all the same, with a note."""
    if not 1 <= len(given) <= MAX_UAVS:
        raise InputError(f"give from 1 to {MAX_UAVS} UAVs, each as --uav X,Y,HEIGHT")
    xyz = np.array([_read_uav(scenario, each) for each in given]).T
    airspace = scenario.allowed_airspace
    xyz[2] += airspace.ground_z(xyz[:2])
    for uav, place in enumerate(xyz.T):
        if reason := airspace.why_not(place):
            note(f"uav_{uav} may not fly there: {reason}")
    return xyz


def _read_uav(scenario: Scenario, given: UavPlace) -> tuple[float, float, float]:
    text = given if isinstance(given, str) else ",".join(map(str, np.ravel(given)))
    plain = re.sub(r"\s*([,NSEW])\s*", r"\1", text.upper().replace("−", "-").strip("[]() "))
    degrees = _DEGREES.fullmatch(plain)
    try:
        x, y, height_m = map(float, degrees.group(1, 3, 5) if degrees else plain.split(","))
    except ValueError:
        raise InputError(
            f"--uav {text}: write X,Y,HEIGHT in metres, as in -200,150,80, "
            "or in degrees, as in 43.3123N,2.9864W,80"
        ) from None
    if degrees:
        latitude, longitude = -x if degrees[2] == "S" else x, -y if degrees[4] == "W" else y
        x, y = map(float, _origin(scenario, f"--uav {text}").to_field(latitude, longitude))
    elif _are_degrees(scenario, x, y):
        raise InputError(
            f"--uav {text}: X and Y look like degrees, but are metres; "
            "write degrees with letters, as in 43.3123N,2.9864W,80"
        )
    if not (abs(x) <= scenario.edge_m and abs(y) <= scenario.edge_m):
        raise InputError(
            f"--uav {text}: outside the field, which spans ±{scenario.edge_m:g} m from its centre"
        )
    if not LOWEST_M <= height_m <= _HIGHEST_M:
        raise InputError(
            f"--uav {text}: HEIGHT is metres above the ground beneath, from {LOWEST_M:g} to {_HIGHEST_M:,.0f}"
        )
    return x, y, height_m


def _are_degrees(scenario: Scenario, x: float, y: float) -> bool:
    """Whether two numbers are given finely and, as degrees in either order, lie near the field."""
    origin = scenario.field_origin
    return (
        origin is not None
        and any(
            abs(north - origin.latitude_deg) < 1 and abs(east - origin.longitude_deg) < 1
            for north, east in ((x, y), (y, x))
        )
        and look_like_degrees(np.array([[x], [y]]))
    )


def read_points(scenario: Scenario, path: Path) -> tuple[list[str], np.ndarray]:
    """The names, which may be empty, and the places [2, N] in a file of people, in its order."""
    points = read_people(path)
    if points is None:
        raise InputError(f"{path}: holds tracks; give a list of places, with no column of times")
    if len(points.names) > MAX_POINTS:
        raise InputError(f"{path}: holds more than the limit of {MAX_POINTS:,} points")
    for text in points.notes:
        note(f"{path}: {text}")
    xy = points.places
    if points.in_degrees:
        xy = np.stack(_origin(scenario, str(path)).to_field(xy[1], xy[0]))
    # Nothing is known of the ground past a site's edge.
    if (site := scenario.surface) and (outside := np.abs(xy).max(axis=0) > site.size_m / 2).any():
        at = outside.argmax()
        name = quoted(points.names[at]) if points.names[at] else f"number {at + 1:,}"
        raise InputError(
            f"{path}: {outside.sum():,} of its {len(outside):,} points are outside the site, which spans "
            f"±{site.size_m / 2:g} m; {name} is at [{xy[0, at]:z,.0f}, {xy[1, at]:z,.0f}]"
        )
    return points.names, xy


def _origin(scenario: Scenario, source: str) -> Origin:
    if scenario.field_origin is None:
        raise InputError(
            f"{source}: is in degrees, but the scenario is nowhere on the Earth; "
            "give it a site file, or 'origin: {latitude_deg: ..., longitude_deg: ...}'"
        )
    return scenario.field_origin
