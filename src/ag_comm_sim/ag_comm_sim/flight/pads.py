"""Where each drone stands on the ground."""

import math

import numpy as np

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.airspace import Airspace
from ag_comm_sim.site.grid import lattice
from ag_comm_sim.support.errors import InputError

_OPEN_GROUND_M = 3.0  # around a pad
_SPARE_RINGS = 3  # of places to try, besides those that open ground would need


def pad_points(scenario: Scenario) -> np.ndarray:
    """[3, N]: the open places nearest to `base.at`, on a grid whose step is the base's spacing."""
    airspace = scenario.allowed_airspace
    count = scenario.airframes
    rings = math.ceil(math.sqrt(count) / 2) + _SPARE_RINGS
    steps = np.arange(-rings, rings + 1) * scenario.spacing_m
    offsets = lattice(steps)
    offsets = offsets[:, np.hypot(*offsets).argsort(kind="stable")]
    xy = np.array(scenario.base_xy)[:, None] + offsets

    lowest, highest = airspace.band(xy)
    in_field = np.abs(xy).max(axis=0) <= scenario.edge_m
    xy = xy[:, in_field & (lowest <= highest) & _is_open_ground(airspace, xy)][:, :count]
    if xy.shape[1] < count:
        raise InputError(
            f"base.at has room for {xy.shape[1]} of the {count} drones within {steps[-1]:g} m: each "
            f"needs open ground under allowed airspace, {scenario.spacing_m:g} m from the next; "
            "move the base, or lower base.spacing_m"
        )
    return np.vstack([xy, airspace.ground_z(xy)])


def top_z(airspace: Airspace, xy: np.ndarray) -> np.ndarray:
    """The z of the ground, roof or tree under places [2, ...]."""
    if airspace.site is None:
        return airspace.ground_z(xy)
    site = airspace.site
    column, row = site.ground.cell_of(xy)
    standing_m = np.maximum(site.buildings_m[row, column], site.trees_m[row, column])
    return np.asarray(airspace.ground_z(xy) + standing_m)


def _is_open_ground(airspace: Airspace, xy: np.ndarray) -> np.ndarray:
    steps = np.array([-_OPEN_GROUND_M, 0, _OPEN_GROUND_M])
    around = xy[:, None] + lattice(steps)[..., None]
    return np.asarray((top_z(airspace, around) == airspace.ground_z(around)).all(axis=0))
