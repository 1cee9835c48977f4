"""Sampling a raster's heights along every bearing from a user's place."""

from itertools import pairwise

import numpy as np

from ag_comm_sim.channels.site.cells import Viewpoints
from ag_comm_sim.channels.site.obstacles import BEARINGS, STEPS, step_distance_m
from ag_comm_sim.site.surface import Site

NOTHING = -1e9  # as a height or a slope

_VAST = 1e10
_SHORTEST_M = 10.0  # so that even the smallest site has some steps
_OWN_BUILDING_M = 30.0


def roofs_z(site: Site) -> np.ndarray:
    return np.where(site.buildings_m > 0, site.ground_m + site.buildings_m, np.float32(NOTHING))


def leave_own_building(slopes: np.ndarray, distance_m: np.ndarray, places: Viewpoints) -> None:
    """Strike from `slopes` [steps, N, bearings] the roof over people indoors, up to 30 m from them.

    The indoor loss stands for that part. What lies further is an obstacle like any other.
    """
    if places.indoors.any():
        near = np.s_[: distance_m.searchsorted(_OWN_BUILDING_M), places.indoors]
        seen = slopes[near]
        own = seen > NOTHING / 1e3
        for before, step in pairwise(own):
            step &= before
        slopes[near] = seen + own * np.float32(NOTHING)


class March:
    """Rasters of heights, laid out so that the samples around any place are at fixed offsets."""

    def __init__(
        self, rings: dict[float, np.ndarray], cell_m: float, stride: float, lead: float
    ) -> None:
        """Each raster in `rings` holds from its key, a distance, to the next."""
        cells = len(next(iter(rings.values())))
        distance_m = step_distance_m(np.arange(STEPS), stride)
        longest_m = max(cells * cell_m * 2**0.5, _SHORTEST_M, min(rings) * 1.1)
        steps = np.flatnonzero((distance_m >= min(rings)) & (distance_m <= longest_m))
        self._steps = steps.astype(np.int32)[:, None]
        self.distance_m = distance_m[steps].astype(np.float32)
        self.stride = stride

        # A ray that leaves to the east or the west lands in the empty half of a row. One that
        # leaves to the north or the south is clipped to the first or the last value, also empty.
        self._heights = np.full((cells + 1, len(rings), 2 * cells), NOTHING, np.float32)
        for ring, heights in enumerate(rings.values()):
            self._heights[1:, ring, :cells] = heights
        self._row_length = self._heights[0].size
        ring_start = 2 * cells * (np.searchsorted(list(rings), self.distance_m, "right") - 1)
        bearing = np.arange(BEARINGS)[:, None] * (2 * np.pi / BEARINGS)
        reach = step_distance_m(steps + lead, stride) / cell_m
        in_cell = np.array([0.0, 0.5])[:, None, None]
        north = np.floor(in_cell + np.round(reach * np.sin(bearing), 6))
        east = np.floor(in_cell + np.round(reach * np.cos(bearing), 6)).clip(-cells, cells)
        offsets = (north[:, None] * self._row_length + ring_start + east).reshape(4, BEARINGS, -1)
        self._offsets = np.ascontiguousarray(offsets.transpose(2, 0, 1), np.intp)

    def steps_within(self, distance_m: float) -> int:
        return int(self.distance_m.searchsorted(distance_m))

    def slopes(self, places: Viewpoints) -> np.ndarray:
        """The rise over the run to each sample [steps, N × BEARINGS]."""
        in_cell = places.row % 2 * 2 + places.column % 2
        samples = self._offsets.take(in_cell, axis=1).reshape(len(self._steps), -1)
        samples += ((places.row // 2 + 1) * self._row_length + places.column // 2).repeat(BEARINGS)
        rise = self._heights.take(samples, mode="clip")
        rise -= places.z.repeat(BEARINGS)
        rise *= 1 / self.distance_m[:, None]
        return rise

    def tag(self, slopes: np.ndarray) -> np.ndarray:
        """Write each sample's step into the last bits of its slope, in place.

        A maximum then also says where it was found, in a fraction of the time of `argmax`.
        """
        bits = slopes.view(np.int32)
        bits &= ~(STEPS - 1)
        bits |= self._steps
        return slopes

    def highest_up_to(self, tagged: np.ndarray, last_step: np.ndarray) -> np.ndarray:
        """The highest sample of each bearing, of those up to its `last_step`."""
        limit = (last_step.astype(np.float32) + 0.5) * _VAST - self._steps.astype(
            np.float32
        ) * _VAST
        return np.minimum(tagged, limit, out=limit).max(axis=0)


def step_of(tagged: np.ndarray) -> np.ndarray:
    return tagged.view(np.int32) & (STEPS - 1)
