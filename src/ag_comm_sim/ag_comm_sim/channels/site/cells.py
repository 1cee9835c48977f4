"""The cells of about 4 m in which users share one view of the sky."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ag_comm_sim.site.grid import Grid
from ag_comm_sim.site.surface import HANDSET_M, Site

_COARSE_FROM_M = 3.0  # a raster with smaller cells has four of them in each of ours


class Viewpoints(NamedTuple):
    """Places [N] in the middle of a raster cell, or on its southern or western edge."""

    row: np.ndarray  # in half cells from the site's edge
    column: np.ndarray
    z: np.ndarray
    indoors: np.ndarray

    def parts(self, size: int) -> Iterator["Viewpoints"]:
        for first in range(0, len(self.z), size):
            yield Viewpoints(*(field[first : first + size] for field in self))


class Cells:
    """A cell that a wall crosses is two: one for the people outdoors, and one for those indoors.

    Each goes by the flat index of its first raster cell.
    """

    def __init__(self, site: Site) -> None:
        self._ground = site.ground
        self._indoors = site.indoors.values.ravel()
        self._trees_m = site.trees_m.ravel()
        self._factor = 2 if site.cell_m < _COARSE_FROM_M else 1
        count = self._ground.cells // self._factor
        self.grid = Grid(np.empty((count, 0)), site.cell_m * self._factor)

    def raster_cell(self, xy: np.ndarray) -> np.ndarray:
        """The flat index of the raster cell under places [2, ...]."""
        column, row = self._ground.cell_of(xy)
        return row * self._ground.cells + column

    def handset_z(self, raster_cell: np.ndarray) -> np.ndarray:
        return self._ground.values.take(raster_cell) + np.float32(HANDSET_M)

    def members(self, raster_cell: np.ndarray) -> np.ndarray:
        """The raster cells [1 or 4, N] that share each one's view. The first fills any gaps."""
        width, factor = self._ground.cells, self._factor
        row, column = np.divmod(raster_cell, width)
        corner = (row - row % factor) * width + column - column % factor
        block = corner + (np.arange(factor)[:, None] * width + np.arange(factor)).reshape(-1, 1)
        alike = self._indoors[block] == self._indoors[raster_cell]
        return np.where(alike, block, np.where(alike, block, block[-1]).min(axis=0))

    def viewpoints(self, cells: np.ndarray) -> Viewpoints:
        """The middle of each cell's members."""
        members = self.members(cells)
        row, column = (
            axis.min(axis=0) + axis.max(axis=0) + 1
            for axis in np.divmod(members, self._ground.cells)
        )
        z = _mean(self.handset_z(members))
        return Viewpoints(row, column, z, self._indoors[cells])

    def trees_m(self, cells: np.ndarray) -> np.ndarray:
        return _mean(self._trees_m[self.members(cells)])


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the first axis, added in the same order however long the second is."""
    return sum(values[1:], values[0]) / np.float32(len(values))
