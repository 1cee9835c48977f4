"""Setting a stand-in up for a scenario: where it stands, the ground around it, and its pack."""

from collections.abc import Callable

import numpy as np

from ag_comm_sim.flight.energy import endurance_s
from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import Autopilot, Fleet, FlightLimits
from ag_comm_sim.site.grid import lattice
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn

_STAND_IN_ERROR_M = 1.0
_STAND_IN_SPACING_M = 15.0  # on top of the safe distance


def start_stand_in(
    autopilot: Autopilot, scenario: Scenario, fleet: Fleet, starts: np.ndarray, uav: int
) -> StandIn:
    """For one of the drones that start at `starts` [3, M]."""
    xyz = _home(scenario, fleet.safety, starts, uav)
    home = (*fleet.origin.to_earth(*xyz[:2]), fleet.origin.altitude_m + float(xyz[2]))
    stand_in = StandIn(autopilot, home, system_id=uav + 1)
    stand_in.airframe.ground = ground_around(scenario, xyz)
    if scenario.uavs.has_battery:
        stand_in.logic.set_endurance(endurance_s(scenario.uavs))
    return stand_in


def _home(scenario: Scenario, limits: FlightLimits, starts: np.ndarray, uav: int) -> np.ndarray:
    """[3]. On a site it is the open ground that is nearest to its pad, or else to its start."""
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
    return np.append(home, airspace.ground_under(home))


def ground_around(scenario: Scenario, home: np.ndarray) -> Callable[[float, float], float]:
    """The ground's height above a home's, by the metres north and east of it."""
    if not (site := scenario.surface):
        return lambda north, east: 0.0
    at_home = site.ground.at(home[:2])
    return lambda north, east: float(site.ground.at(np.add(home[:2], (east, north))) - at_home)


def _open_ground(scenario: Scenario, margin_m: float) -> np.ndarray:
    """Places [2, N] in the field that a drone can take off from, and leave, with room to spare."""
    from scipy.ndimage import distance_transform_edt

    airspace = scenario.allowed_airspace
    site = scenario.surface
    roomy = airspace.narrowed(margin_m + 2 * airspace.lowest.cell_m + _STAND_IN_SPACING_M / 3)
    places = lattice(roomy.lowest.centres_m)
    is_open = (roomy.lowest.values < roomy.highest.values.clip(max=1e5)).reshape(-1)
    is_open &= np.abs(places).max(axis=0) < scenario.edge_m
    if site and (standing := np.maximum(site.buildings_m, site.trees_m) > 0).any():
        apart_m = (distance_transform_edt(~standing) - 1.5) * site.cell_m
        column, row = site.ground.cell_of(places)
        is_open &= apart_m[row, column] > airspace.limits.clearance_m + margin_m
    return places[:, is_open]
