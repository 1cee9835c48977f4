"""Marching out from a user's place on every bearing, to find the obstacles and the skyline."""

from typing import NamedTuple

import numpy as np

from ag_comm_sim.channels.site.obstacles import (
    BEARINGS,
    STEPS,
    pack,
    step_distance_m,
    stride_to_reach,
)
from ag_comm_sim.site.surface import HANDSET_M, Site

SKYLINE_BEARINGS = 64
SKYLINE_FEATURES = 4  # the elevation and the step of the highest roof, and of the first wall
SKYLINE_LEVELS = 64  # each feature is a whole number below this

_BUILDINGS_REACH_M = 1_000.0
_SKYLINE_REACH_M = 200.0
_OWN_BUILDING_M = 30.0  # for someone indoors, what is further away is an obstacle like any other
_NEAR_GROUND_M = 100.0
_LOW_FLIGHT_M = 15.0
_FINEST_HILL_STRIDE = 0.7
_NOTHING = -1e9  # as a height or a slope
_PLACES_AT_ONCE = 4  # their samples fit in the processor's cache


class Viewpoints(NamedTuple):
    """Places [N] in the middle of a raster cell, or on its southern or western edge."""

    row: np.ndarray  # in half cells from the site's edge
    column: np.ndarray
    z: np.ndarray
    indoors: np.ndarray

    def part(self, first: int, count: int) -> "Viewpoints":
        return Viewpoints(*(field[first : first + count] for field in self))


class Survey(NamedTuple):
    # For the buildings and then for any hills: the highest obstacle, and one in front of it.
    obstacles: np.ndarray  # [N, BEARINGS, layers, 2]
    skyline: np.ndarray  # [N, SKYLINE_BEARINGS, SKYLINE_FEATURES]


class Surveyor:
    def __init__(self, site: Site) -> None:
        tops = site.ground_m + site.buildings_m
        roofs = np.where(site.buildings_m > 0, tops, _NOTHING)
        # Far samples lie metres apart and would miss small buildings, so there they are widened.
        rings = {0.0: roofs, _SKYLINE_REACH_M: _widened(roofs, 3)}
        # A wall lies somewhere before the sample that finds it, so samples run half a step ahead.
        self._buildings = _March(rings, site.cell_m, stride_to_reach(_BUILDINGS_REACH_M), lead=0.5)
        self.strides = [self._buildings.stride]

        rings = {_BUILDINGS_REACH_M: _widened(tops, 7)}
        if np.ptp(site.ground_m) > HANDSET_M:
            rings = {0.0: site.ground_m, _NEAR_GROUND_M: _widened(site.ground_m, 3)} | rings
        self._hills = None
        if min(rings) < site.size_m:
            stride = max(stride_to_reach(site.size_m * 2**0.5), _FINEST_HILL_STRIDE)
            self._hills = _March(rings, site.cell_m, stride, lead=0.0)
            self.strides.append(stride)

    def survey(self, places: Viewpoints) -> Survey:
        firsts = range(0, len(places.z), _PLACES_AT_ONCE)
        parts = [places.part(first, _PLACES_AT_ONCE) for first in firsts]
        slopes, steps = np.concatenate([_roofs(self._buildings, part) for part in parts], axis=1)
        obstacles = [pack(slopes[..., :2], steps[..., :2])]
        if self._hills:
            ridges = [_ridges(self._hills, part) for part in parts]
            obstacles.append(pack(*np.concatenate(ridges, axis=1)))
        seen = np.s_[:, :: BEARINGS // SKYLINE_BEARINGS, 2:]
        return Survey(np.stack(obstacles, axis=2), _skyline(slopes[seen], steps[seen]))


def _roofs(march: "_March", places: Viewpoints) -> np.ndarray:
    """The slopes and the steps [2, N, BEARINGS, 4] of two obstacles, then of the skyline."""
    slopes = march.slopes(places)
    if places.indoors.any():
        own = slopes[..., : march.steps_within(_OWN_BUILDING_M)]
        inside = (own > _NOTHING / 1e3) & places.indoors[:, None, None]
        own[np.logical_and.accumulate(inside, axis=-1)] = _NOTHING
    near = np.ascontiguousarray(slopes[..., : march.steps_within(_SKYLINE_REACH_M)])
    highest = slopes.argmax(axis=-1)
    in_front = march.highest_up_to(slopes, (highest - 2).clip(min=0))
    return march.found(
        slopes, [highest, in_front, near.argmax(axis=-1), (near > 0).argmax(axis=-1)]
    )


def _ridges(march: "_March", places: Viewpoints) -> np.ndarray:
    """The slopes and the steps [2, N, BEARINGS, 2] of the highest ridge, and of one before it.

    The second is the one that best hides a UAV which flies low through a valley between the two.
    """
    slopes = march.slopes(places)
    highest = slopes.argmax(axis=-1)
    valley = march.highest_up_to(-_LOW_FLIGHT_M / march.distance_m - slopes, highest)
    return march.found(slopes, [highest, march.highest_up_to(slopes, valley)])


def _skyline(slopes: np.ndarray, steps: np.ndarray) -> np.ndarray:
    last = SKYLINE_LEVELS - 1
    elevations = np.rint(np.arctan(slopes.clip(min=0)) * (last / (np.pi / 2)))
    return np.concatenate([elevations, np.where(slopes > 0, steps, last)], axis=-1).astype(np.uint8)


def _widened(heights: np.ndarray, cells: int) -> np.ndarray:
    from scipy.ndimage import maximum_filter

    return maximum_filter(heights, cells)


class _March:
    """Rasters of heights, laid out so that the samples around any place are at fixed offsets."""

    def __init__(
        self, rings: dict[float, np.ndarray], cell_m: float, stride: float, lead: float
    ) -> None:
        """Each raster in `rings` holds from its key, a distance, to the next."""
        cells = len(next(iter(rings.values())))
        distance_m = step_distance_m(np.arange(STEPS), stride)
        longest_m = max(cells * cell_m * 2**0.5, _SKYLINE_REACH_M, min(rings) * 1.1)
        self._steps = np.flatnonzero((distance_m >= min(rings)) & (distance_m <= longest_m))
        self.distance_m = distance_m[self._steps].astype(np.float32)
        self.stride = stride
        self._after = np.triu(np.full((len(self._steps),) * 2, 2 * _NOTHING, np.float32), 1)

        # A ray that leaves to the east or the west lands in the empty half of a row. One that
        # leaves to the north or the south is clipped to the first or the last value, also empty.
        self._heights = np.full((cells + 1, len(rings), 2 * cells), _NOTHING, np.float32)
        for ring, heights in enumerate(rings.values()):
            self._heights[1:, ring, :cells] = heights
        self._row_length = self._heights[0].size
        ring_start = 2 * cells * (np.searchsorted(list(rings), self.distance_m, "right") - 1)
        bearing = np.arange(BEARINGS)[:, None] * (2 * np.pi / BEARINGS)
        reach = step_distance_m(self._steps + lead, stride) / cell_m
        in_cell = np.array([0.0, 0.5])[:, None, None]
        north = np.floor(in_cell + np.round(reach * np.sin(bearing), 6))
        east = np.floor(in_cell + np.round(reach * np.cos(bearing), 6)).clip(-cells, cells)
        self._offsets = (north[:, None] * self._row_length + ring_start + east).astype(np.intp)

    def steps_within(self, distance_m: float) -> int:
        return int(self.distance_m.searchsorted(distance_m))

    def slopes(self, places: Viewpoints) -> np.ndarray:
        """The rise over the run to each sample [N, BEARINGS, steps]."""
        samples = self._offsets[places.row % 2, places.column % 2]
        samples += ((places.row // 2 + 1) * self._row_length + places.column // 2)[:, None, None]
        rise = self._heights.take(samples, mode="clip")
        rise -= places.z[:, None, None]
        rise /= self.distance_m
        return rise

    def highest_up_to(self, slopes: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Which sample is the highest on each bearing, of those up to `last` [N, BEARINGS]."""
        allowed = self._after.take(last, axis=0)
        allowed += slopes
        return allowed.argmax(axis=-1)

    def found(self, slopes: np.ndarray, samples: list[np.ndarray]) -> np.ndarray:
        """The slopes and the steps of some samples of each bearing."""
        chosen = np.stack(samples, axis=-1)
        firsts = np.arange(0, slopes.size, slopes.shape[-1]).reshape(-1, BEARINGS, 1)
        return np.array([slopes.take(firsts + chosen), self._steps[0] + chosen], np.float32)
