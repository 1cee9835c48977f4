"""Where a drone may stand. It climbs straight up from there, under the airspace's floor."""

import math

import numpy as np

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import FlightLimits
from ag_comm_sim.site.airspace import Airspace

_FLAT_MISFIT_M = 30.0  # without a site, a home may be this far above or below the origin


def home_problem(
    scenario: Scenario, limits: FlightLimits, xyz: np.ndarray, error_m: float, origin_m: float
) -> str:
    """Why a drone that reads `xyz` on the ground may not take off there. `origin_m` is above the sea."""
    airspace = scenario.allowed_airspace
    site = scenario.surface
    outside_m = math.hypot(*np.maximum(np.abs(xyz[:2]) - scenario.edge_m, 0))
    if outside_m > limits.farthest_home_m:
        return f"it stands {outside_m:,.0f} m outside the field; check the fleet file's origin"
    if site and (past_m := np.abs(xyz[:2]).max() - site.size_m / 2) > 0:
        return (
            f"it stands {past_m:,.0f} m off the site, where nothing is known of the ground; "
            "move it, or make a larger site"
        )
    ground_z = airspace.ground_under(xyz)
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
    lowest, highest = airspace.band_over(xy)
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
