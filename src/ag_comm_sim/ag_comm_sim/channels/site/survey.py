"""What a user sees from its place: the obstacles, the skyline, and the ways out by reflection."""

from typing import NamedTuple

import numpy as np

from ag_comm_sim.channels.site.bounces import BounceTracer
from ag_comm_sim.channels.site.cells import Viewpoints
from ag_comm_sim.channels.site.marching import March, leave_own_building, roofs_z, step_of
from ag_comm_sim.channels.site.obstacles import BEARINGS, pack, stride_to_reach
from ag_comm_sim.site.surface import HANDSET_M, Site

_SKYLINE_BEARINGS = 64
_SKYLINE_LEVELS = 64
_SKYLINE_REACH_M = 200.0
_BUILDINGS_REACH_M = 1_000.0  # those further away count among the hills
_NEAR_GROUND_M = 100.0
_LOW_FLIGHT_M = 15.0
_FINEST_HILL_STRIDE = 0.7
_PLACES_AT_ONCE = 16  # more outgrow the processor's cache, and fewer keep threads waiting


class Survey(NamedTuple):
    # For the buildings and then for any hills: the highest obstacle, and one in front of it.
    obstacles: np.ndarray  # [N, BEARINGS, layers, 2]
    skyline: np.ndarray  # [N, bearings, 2], its elevation and its distance
    escaping: np.ndarray  # from `BounceTracer`


class Surveyor:
    def __init__(self, site: Site) -> None:
        self._bounces = BounceTracer(site)
        roofs = roofs_z(site)
        # Far samples lie metres apart and would miss small things, so there things are widened.
        rings = {0.0: roofs, _SKYLINE_REACH_M: _widened(roofs, 3)}
        # A wall lies somewhere before the sample that finds it, so samples run half a step ahead.
        self._buildings = March(rings, site.cell_m, stride_to_reach(_BUILDINGS_REACH_M), lead=0.5)
        self.strides = [self._buildings.stride]

        rings = {}
        if np.ptp(site.ground_m) > HANDSET_M:
            rings = {0.0: site.ground_m, _NEAR_GROUND_M: _widened(site.ground_m, 3)}
        if site.size_m > _BUILDINGS_REACH_M:
            rings[_BUILDINGS_REACH_M] = _widened(site.ground_m + site.buildings_m, 7)
        self._hills = None
        if rings:
            stride = max(stride_to_reach(site.size_m * 2**0.5), _FINEST_HILL_STRIDE)
            self._hills = March(rings, site.cell_m, stride, lead=0.0)
            self.strides.append(stride)

    def survey(self, places: Viewpoints) -> Survey:
        parts = list(places.parts(_PLACES_AT_ONCE))
        *tops, skyline = np.concatenate([_roofs(self._buildings, part) for part in parts], axis=1)
        if self._hills:
            tops.extend(np.concatenate([_ridges(self._hills, part) for part in parts], axis=1))
        found = np.stack(tops, axis=-1).reshape(len(places.z), BEARINGS, -1, 2)
        skyline = skyline.reshape(-1, BEARINGS)[:, :: BEARINGS // _SKYLINE_BEARINGS]
        return Survey(pack(found, step_of(found)), _levels(skyline), self._bounces.escaping(places))


def _roofs(march: March, places: Viewpoints) -> list[np.ndarray]:
    """On each bearing: the highest roof, the highest in front of that, and the highest nearby."""
    slopes = march.slopes(places)
    leave_own_building(slopes.reshape(len(slopes), -1, BEARINGS), march.distance_m, places)
    tagged = march.tag(slopes)
    nearby = march.steps_within(_SKYLINE_REACH_M)
    skyline = tagged[:nearby].max(axis=0)
    highest = np.maximum(skyline, tagged[nearby:].max(axis=0, initial=-np.inf))
    return [highest, march.highest_up_to(tagged, step_of(highest) - 2), skyline]


def _ridges(march: March, places: Viewpoints) -> list[np.ndarray]:
    """On each bearing: the highest ridge, and one in front of it.

    The second is the one that best hides a UAV which flies low through a valley between the two.
    """
    tagged = march.tag(march.slopes(places))
    highest = tagged.max(axis=0)
    depths = march.tag(-_LOW_FLIGHT_M / march.distance_m[:, None] - tagged)
    valley = march.highest_up_to(depths, step_of(highest))
    return [highest, march.highest_up_to(tagged, step_of(valley))]


def _levels(skyline: np.ndarray) -> np.ndarray:
    last = _SKYLINE_LEVELS - 1
    elevations = np.rint(np.arctan(skyline.clip(min=0)) * (last / (np.pi / 2)))
    distances = np.where(skyline > 0, step_of(skyline), last)
    return np.stack([elevations, distances], axis=-1).astype(np.uint8)


def _widened(heights: np.ndarray, cells: int) -> np.ndarray:
    from scipy.ndimage import maximum_filter

    return maximum_filter(heights, cells)
