"""Where UAVs start, and refusing a start that the airspace forbids."""

import numpy as np

from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.airspace import Airspace
from ag_comm_sim.site.grid import lattice
from ag_comm_sim.support.errors import InputError

_MOST_NUDGE_M = 3.0


def at_altitude(airspace: Airspace, xy: np.ndarray, altitude_m: float | np.ndarray) -> np.ndarray:
    """The places [3, ...] that high above the ground at `xy` [2, ...].

    On a slope a cell's band is a little narrower than the rules, so it may move a start by as much.
    """
    z = airspace.ground_z(xy) + altitude_m
    lowest, highest = airspace.band(xy)
    nudged = np.minimum(np.maximum(z, lowest), highest)
    return np.concatenate([xy, np.where(np.abs(nudged - z) <= _MOST_NUDGE_M, nudged, z)[None]])


def start_heights_m(scenario: Scenario) -> np.ndarray:
    """Above the ground: one for each start [M], or one for all."""
    return np.array(scenario.uavs.start_heights_m or scenario.uavs.altitude_m)


def start_points(scenario: Scenario) -> np.ndarray:
    """[3, M]"""
    airspace = scenario.allowed_airspace
    points = at_altitude(airspace, np.array(scenario.uav_start_xy).T, start_heights_m(scenario))
    for uav in np.flatnonzero(~np.asarray(airspace.contains(points))):
        x, y, _ = points[:, uav]
        raise InputError(
            f"uav_{uav} may not start at [{x:z.0f}, {y:z.0f}]: {airspace.why_not(points[:, uav])}; "
            f"{_remedy(scenario, points[:2, uav])}"
        )
    return points


def require_start(scenario: Scenario) -> None:
    if scenario.base:
        pad_points(scenario)
    if scenario.allowed_airspace.is_uniform and not scenario.uavs.start_heights_m:
        return
    if scenario.uavs.start or not scenario.direction.starts_anywhere:
        start_points(scenario)
    elif not open_starts(scenario).size:
        raise InputError(_remedy(scenario, np.zeros(2)))


def open_starts(scenario: Scenario) -> np.ndarray:
    """The middle of each cell of the field over which a UAV may start [3, N]."""
    airspace = scenario.allowed_airspace
    centres = airspace.lowest.centres_m
    xy = lattice(centres[np.abs(centres) < scenario.edge_m])
    points = at_altitude(airspace, xy, scenario.uavs.altitude_m)
    return points[:, np.asarray(airspace.contains(points))]


def _remedy(scenario: Scenario, xy: np.ndarray) -> str:
    places = open_starts(scenario)[:2]
    if not places.size:
        return f"no place in the field allows uavs.altitude_m {scenario.uavs.altitude_m:g}"
    x, y = places[:, np.hypot(*(places - xy[:, None])).argmin()]
    return (
        "change uavs.altitude_m, or list the start points in uavs.start "
        f"(the nearest that is allowed is [{x:z.1f}, {y:z.1f}])"
    )
