"""Where a drone may stand. It climbs straight up from there, under the airspace's floor."""

import math
from collections.abc import Callable

import numpy as np

from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import FlightLimits
from ag_comm_sim.site.airspace import Airspace
from ag_comm_sim.support.errors import InputError

_FLAT_MISFIT_M = 30.0  # without a site, a home may be this far above or below the origin
_STAND_IN_ERROR_M = 1.0
_STAND_IN_SPACING_M = 15.0  # on top of the safe distance


def home_problem(
    scenario: Scenario, limits: FlightLimits, xyz: np.ndarray, error_m: float, origin_m: float
) -> str:
    """Why a drone that reads `xyz` on the ground may not take off there. `origin_m` is above the sea."""
    airspace, site = scenario.allowed_airspace, scenario.surface
    outside_m = math.hypot(*np.maximum(np.abs(xyz[:2]) - scenario.edge_m, 0))
    if outside_m > limits.farthest_home_m:
        return f"it stands {outside_m:,.0f} m outside the field; check the fleet file's origin"
    if site and (past_m := np.abs(xyz[:2]).max() - site.size_m / 2) > 0:
        return (
            f"it stands {past_m:,.0f} m off the site, where nothing is known of the ground; "
            "move it, or make a larger site"
        )
    ground_z = airspace.ground_z(xyz[:2, None]).item()
    if not site and abs(xyz[2]) > _FLAT_MISFIT_M:
        return (
            f"it stands {origin_m + xyz[2]:z.0f} m above sea level, but origin.altitude_m "
            f"is {origin_m:g}"
        )
    if site and abs(xyz[2] - ground_z) > limits.worst_ground_error_m:
        return (
            f"it stands {origin_m + xyz[2]:z.0f} m above sea level, but the site's ground there is "
            f"at {origin_m + ground_z:z.0f} m; check the fleet file's origin.altitude_m"
        )
    return _column_problem(airspace, xyz[:2], limits.margin_m + error_m)


def _column_problem(airspace: Airspace, xy: np.ndarray, margin_m: float) -> str:
    lowest, highest = airspace.band(xy[:, None])
    if lowest > highest:
        return f"it may not take off where it stands: {airspace.why_not([*xy, 0])}"
    if site := airspace.site:
        clear_m = airspace.limits.clearance_m + margin_m
        east, north = (
            (np.abs(site.ground.centres_m - each) - site.cell_m / 2).clip(0) for each in xy
        )
        near = np.ix_(north < clear_m, east < clear_m)
        standing = np.maximum(site.buildings_m[near], site.trees_m[near]) > 0
        apart_m = np.hypot(north[near[0]], east[near[1]]).min(where=standing, initial=math.inf)
        if apart_m < clear_m:
            return (
                f"it stands {apart_m:.0f} m from a building or a tree, and its climb must be "
                f"{math.ceil(clear_m)} m clear of them; move it to open ground"
            )
    return ""


def stand_in_home(
    scenario: Scenario, limits: FlightLimits, starts: np.ndarray, uav: int
) -> np.ndarray:
    """Where a rehearsal stands one of the drones that start at `starts` [3, M], as [3].

    On a site that is the nearest open ground, to its start or else to its pad.
    """
    airspace = scenario.allowed_airspace
    if scenario.base:
        starts = pad_points(scenario)
        if airspace.is_uniform:
            return starts[:, uav]
    if airspace.is_uniform:  # short of its start point, on uneven ground
        return np.array([*0.9 * starts[:2, uav], uav % 3 * 0.7])
    places = _open_ground(scenario, limits.margin_m + _STAND_IN_ERROR_M)
    for start in starts[:2, : uav + 1].T:
        if not places.size:
            raise InputError(
                f"there is no open ground in the field for uav_{uav}'s stand-in to take off from"
            )
        home = places[:, np.hypot(*(places - start[:, None])).argmin()]
        apart_m = np.hypot(*(places - home[:, None]))
        places = places[:, apart_m > scenario.uavs.safe_distance_m + _STAND_IN_SPACING_M]
    return np.append(home, airspace.ground_z(home[:, None]))


def ground_around(scenario: Scenario, home: np.ndarray) -> Callable[[float, float], float]:
    """The ground's height above a home's, by the metres north and east of it, for a stand-in."""
    if not (site := scenario.surface):
        return lambda north, east: 0.0
    at_home = site.ground.at(home[:2])
    return lambda north, east: float(site.ground.at(np.add(home[:2], (east, north))) - at_home)


def _open_ground(scenario: Scenario, margin_m: float) -> np.ndarray:
    """Places [2, N] in the field that a drone can take off from, and leave, with room to spare."""
    from scipy.ndimage import distance_transform_edt

    airspace, site = scenario.allowed_airspace, scenario.surface
    roomy = airspace.narrowed(margin_m + 2 * airspace.lowest.cell_m + _STAND_IN_SPACING_M / 3)
    places = np.stack(np.meshgrid(*[roomy.lowest.centres_m] * 2)).reshape(2, -1)
    is_open = (roomy.lowest.values < roomy.highest.values.clip(max=1e5)).reshape(-1)
    is_open &= np.abs(places).max(axis=0) < scenario.edge_m
    if site and (standing := np.maximum(site.buildings_m, site.trees_m) > 0).any():
        apart_m = (distance_transform_edt(~standing) - 1.5) * site.cell_m
        column, row = site.ground.cell_of(places)
        is_open &= apart_m[row, column] > airspace.limits.clearance_m + margin_m
    return places[:, is_open]
