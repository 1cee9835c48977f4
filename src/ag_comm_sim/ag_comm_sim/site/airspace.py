"""Where a UAV may be: over each cell, a band of heights, which is empty where it may not fly at all.

A cell's band is one that holds at every point of the cell, so the cells err only on the safe side.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from ag_comm_sim.arrays import A, Array, device, namespace
from ag_comm_sim.site.grid import Grid, block_max
from ag_comm_sim.site.surface import Site
from ag_comm_sim.site.zones import Zone

LOWEST_M = 1.0
SLACK_M = 1e-3  # rounding may put a UAV this far outside its band

_NEARBY_CELLS = 2
_MOST_CELLS = 1_024  # along a side
_FINEST_CELL_M = 4.0  # over a site
_ZONES_PAST_EDGE_M = 1_000.0  # real drones may take off outside the field
# In a no-fly zone the floor is out of reach, and rises inward, so that the way out leads downhill.
_ZONE_FLOOR_M = 2e5
_ZONE_SLOPE = 100.0


@dataclass(frozen=True)
class Limits:
    floor_m: float = LOWEST_M  # above the ground beneath
    ceiling_m: float = math.inf  # likewise
    clearance_m: float = 0.0  # from buildings, trees and slopes


class Airspace:
    """The motion rules, the baselines, the safety stage and transit legs all ask this object.

    The field's edge is not part of it. Past its cells, the outermost ones go on for ever.
    """

    def __init__(
        self,
        size_m: float,
        limits: Limits,
        zones: Sequence[Zone] = (),
        site: Site | None = None,
        margin_m: float = 0.0,
        height_margin_m: float = 0.0,
    ) -> None:
        self.size_m = size_m
        self.limits = limits
        self.zones = tuple(zones)
        self.site = site
        self.margin_m = margin_m
        self.height_margin_m = height_margin_m
        self._narrowed: dict[tuple[float, float], Airspace] = {}

    def __deepcopy__(self, memo: object) -> "Airspace":
        return self  # it never changes

    @property
    def is_uniform(self) -> bool:
        """Whether the same heights are allowed everywhere."""
        return not (self.site or self.zones)

    def narrowed(self, margin_m: float, height_margin_m: float = 0.0) -> "Airspace":
        """What is left for a vehicle that may be this far from where it is thought to be."""
        key = (self.margin_m + margin_m, self.height_margin_m + height_margin_m)
        if key not in self._narrowed:
            self._narrowed[key] = Airspace(self.size_m, self.limits, self.zones, self.site, *key)
        return self._narrowed[key]

    # Questions

    def ground_z(self, xy: A) -> A:
        """The z of the ground under places [2, ...]."""
        xp = namespace(xy)
        return xp.astype(self.site.ground.at(xy), xy.dtype) if self.site else xp.zeros_like(xy[0])

    def band(self, xy: A) -> tuple[A, A]:
        """The lowest and the highest z allowed over places [2, ...]. No z is if they are swapped."""
        cell = self.lowest.cell_of(xy)
        return self._band_in(cell[0], cell[1], xy)

    def ground_under(self, place: np.ndarray) -> float:
        """`ground_z` for one place [2 or 3]."""
        return float(self.ground_z(place[:2, None]).item())

    def band_over(self, place: np.ndarray) -> tuple[float, float]:
        """`band` for one place [2 or 3]."""
        lowest, highest = self.band(place[:2, None])
        return lowest.item(), highest.item()

    def nearest_z(self, xyz: np.ndarray, margin_m: float) -> float:
        """The z nearest to a place's that is `margin_m` inside its band, or else the band's middle."""
        lowest, highest = self.band_over(xyz)
        margin_m = min(margin_m, (highest - lowest) / 2)
        return min(max(float(xyz[2]), lowest + margin_m), highest - margin_m)

    def intrusion(self, xyz: A) -> A:
        """How far places [3, ...] are from their band. It is negative inside, and huge in a zone."""
        cell = self.lowest.cell_of(xyz[:2])
        return self._intrusion_in(cell[0], cell[1], xyz[2])

    def contains(self, xyz: Array) -> Array:
        return self.intrusion(xyz) <= SLACK_M

    def allows(self, start: A, end: A) -> A:
        """Which straight legs between places [3, ...] stay inside, at every point.

        A leg from outside is allowed if it gets no worse, since wind can push a real drone out.
        """
        xp = namespace(start)
        start, end = xp.broadcast_arrays(start, end)
        # Most legs are short and far from any limit, which one look-up shows.
        lowest, highest = self._band_nearby
        column, row = lowest.cell_of(start[:2])
        is_short = abs(end[:2] - start[:2]) < _NEARBY_CELLS * lowest.cell_m
        allowed = is_short[0] & is_short[1]
        allowed &= lowest.in_cells(column, row) <= xp.minimum(start[2], end[2])
        allowed &= highest.in_cells(column, row) >= xp.maximum(start[2], end[2])
        if not allowed.ndim:
            return self._allows_exactly(start, end)
        if (doubtful := ~allowed).any():
            allowed[doubtful] = self._allows_exactly(start[:, doubtful], end[:, doubtful])
        return cast(A, allowed)

    def _allows_exactly(self, start: A, end: A) -> A:
        xp = namespace(start)
        first = self.lowest.cell_of(start[:2])
        last = self.lowest.cell_of(end[:2])
        tolerated = self._intrusion_in(first[0], first[1], start[2]).clip(min=SLACK_M)
        allowed = self._intrusion_in(last[0], last[1], end[2]) <= tolerated
        # Height changes evenly along a leg, so it is at its worst where it enters or leaves a cell.
        for axis in (0, 1):
            cells = xp.abs(last[axis] - first[axis])
            if math.prod(cells.shape) and (most := int(xp.max(cells).item())):
                worst = self._at_crossings(axis, start, end - start, first[axis], last[axis], most)
                allowed = allowed & (worst <= tolerated)
        return allowed

    def why_not(self, xyz: Sequence[float] | np.ndarray) -> str:
        """What forbids one place, in words. It is empty if nothing does."""
        place = np.array(xyz, dtype=float)
        lowest, highest = self.band_over(place)
        ground = self.ground_under(place)
        if lowest >= _ZONE_FLOOR_M:
            return "it is in a no-fly zone, or at its very edge"
        if lowest > highest:
            return (
                f"keeping {self.limits.clearance_m:g} m clear of what stands there takes a height of "
                f"{lowest - ground:.0f} m, which is above the ceiling"
            )
        if self.contains(place[:, None]).item():
            return ""
        return (
            f"it is {xyz[2] - ground:.0f} m above the ground, where only heights from "
            f"{math.ceil(lowest - ground - SLACK_M)} m"
            + (
                f" to {math.floor(highest - ground + SLACK_M)} m"
                if self.limits.ceiling_m < math.inf
                else " up"
            )
            + " are allowed"
        )

    def _band_in(self, column: A, row: A, model: A) -> tuple[A, A]:
        xp = namespace(model)
        return (
            xp.astype(self.lowest.in_cells(column, row), model.dtype),
            xp.astype(self.highest.in_cells(column, row), model.dtype),
        )

    def _intrusion_in(self, column: A, row: A, z: A) -> A:
        lowest, highest = self._band_in(column, row, z)
        return namespace(z).maximum(lowest - z, z - highest)

    def _at_crossings(self, axis: int, start: A, leg: A, first: A, last: A, most: int) -> A:
        """The worst intrusion on either side of the grid lines that legs cross along one axis."""
        xp = namespace(start)
        grid = self.lowest
        cells = xp.abs(last - first)
        counted = xp.arange(most, dtype=cells.dtype, device=device(cells))
        counted = counted.reshape(-1, *[1] * cells.ndim) + 1
        # A leg with fewer crossings repeats its last one, and one with none stays in its first cell.
        after = xp.minimum(first, last) + xp.minimum(cells, counted)
        crosses = xp.astype(cells > 0, start.dtype)
        line_m = xp.astype(after, start.dtype) * grid.cell_m - grid.edge_m
        along = (
            crosses * (line_m - start[axis]) / (leg[axis] + (1 - crosses) * (1 + abs(leg[axis])))
        )
        other = grid.cell_of(start[1 - axis] + along * leg[1 - axis])
        z = start[2] + along * leg[2]
        sides = (after, after - xp.astype(cells > 0, after.dtype))
        one, two = (
            self._intrusion_in(other, side, z) if axis else self._intrusion_in(side, other, z)
            for side in sides
        )
        return cast(A, xp.max(xp.maximum(one, two), axis=0))

    # The cells

    @cached_property
    def lowest(self) -> Grid:
        """The lowest z allowed in each cell."""
        lowest = np.full((self._cells, self._cells), self.limits.floor_m)
        if self.site:
            ground, tops = (self._coarse(each) for each in (self.site.ground_m, self.site.tops_m()))
            clearance_m = self.limits.clearance_m
            lowest = np.maximum(
                self._highest_within(ground, self.margin_m) + self.limits.floor_m,
                self._highest_within(tops, self.margin_m + clearance_m) + clearance_m,
            )
        lowest += self.height_margin_m
        if (closed := self._zone_cells()).any():
            from scipy.ndimage import distance_transform_edt

            depth_m = distance_transform_edt(np.pad(closed, 1))[1:-1, 1:-1] * self._cell_m
            lowest = np.where(closed, _ZONE_FLOOR_M + _ZONE_SLOPE * depth_m, lowest)
        return Grid(lowest, self._cell_m)

    @cached_property
    def highest(self) -> Grid:
        """The highest z allowed in each cell."""
        ground = np.zeros((self._cells, self._cells))
        if self.site:
            ground = -self._highest_within(self._coarse(-self.site.ground_m), self.margin_m)
        ceiling_m = min(self.limits.ceiling_m, 0.75 * _ZONE_FLOOR_M)  # so that no zone has a top
        return Grid(ground + (ceiling_m - self.height_margin_m), self._cell_m)

    @cached_property
    def _band_nearby(self) -> tuple[Grid, Grid]:
        """The heights that are allowed in all the cells around each."""
        from scipy.ndimage import maximum_filter, minimum_filter

        width = 2 * _NEARBY_CELLS + 1
        lowest = maximum_filter(self.lowest.values, width, mode="nearest")
        highest = minimum_filter(self.highest.values, width, mode="nearest")
        return Grid(lowest, self._cell_m), Grid(highest, self._cell_m)

    @cached_property
    def _factor(self) -> int:
        """How many of the site's cells make one side of ours."""
        assert self.site
        cell_m = max(_FINEST_CELL_M, self.site.size_m / _MOST_CELLS)
        return max(1, round(cell_m / self.site.cell_m))

    @cached_property
    def _cell_m(self) -> float:
        if self.site:
            return self._factor * self.site.cell_m
        reach_m = max((np.abs(zone.outline).max() for zone in self.zones), default=0.0)
        reach_m = float(
            np.clip(reach_m * 1.05, self.size_m / 2, self.size_m / 2 + _ZONES_PAST_EDGE_M)
        )
        return 2 * reach_m / self._cells

    @cached_property
    def _cells(self) -> int:
        if self.site:
            return len(block_max(self.site.indoors.values, self._factor))
        return _MOST_CELLS if self.zones else 1

    def _coarse(self, layer: np.ndarray) -> np.ndarray:
        return block_max(layer, self._factor).astype(float)

    def _zone_cells(self) -> np.ndarray:
        closed = np.zeros((self._cells, self._cells), dtype=bool)
        centres = Grid(closed, self._cell_m).centres_m
        for zone in self.zones:
            low = zone.outline.min(axis=0)
            high = zone.outline.max(axis=0)
            east, north = (
                slice(*np.searchsorted(centres, [first - self._cell_m, last + self._cell_m]))
                for first, last in zip(low, high, strict=True)
            )
            closed[north, east] |= zone.touches(centres[east], centres[north], self._cell_m)
        return self._highest_within(closed, self.margin_m)

    def _highest_within(self, values: np.ndarray, distance_m: float) -> np.ndarray:
        """For each cell, the largest value in any cell that comes within `distance_m` of it."""
        if distance_m <= 0:
            return values
        from scipy.ndimage import maximum_filter1d

        reach = min(distance_m / self._cell_m, 1.5 * len(values))
        highest = values
        rows = np.arange(len(values))
        for offset in range(min(math.ceil(reach), len(values)) + 1):
            half_width = math.ceil(math.sqrt(reach**2 - max(offset - 1, 0) ** 2))
            strips = maximum_filter1d(values, 2 * half_width + 1, axis=1, mode="nearest")
            for shifted in (rows - offset, rows + offset):
                highest = np.maximum(highest, strips.take(shifted, axis=0, mode="clip"))
        return highest
