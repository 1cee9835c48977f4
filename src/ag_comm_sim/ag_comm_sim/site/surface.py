"""A site: the ground, and the buildings and trees that stand on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.grid import Grid

MAX_SIZE_M = 20_000.0
MAX_CELLS = 4_000  # along a side
LAYERS = ("ground_m", "buildings_m", "trees_m")
HANDSET_M = 1.5  # how high above the ground a user holds its radio

_FINEST_CELL_M = 2.0
_USUAL_MOST_CELLS = 2_500


def cells_for(size_m: float) -> int:
    """How many cells a side has by default: 2 m each, or more past 5 km. It is always even."""
    return 2 * int(np.clip(np.ceil(size_m / _FINEST_CELL_M / 2), 1, _USUAL_MOST_CELLS // 2))


@dataclass(frozen=True, eq=False)
class Site:
    """Three float32 layers [N, N], laid out as a `Grid`'s values, with N even.

    Two sites are equal only if they are the same object, so one can key a cache.
    """

    size_m: float
    ground_m: np.ndarray  # above the ground at the origin
    buildings_m: np.ndarray  # above the ground beneath; zero on open ground
    trees_m: np.ndarray  # likewise
    origin: Origin | None = None  # a made-up town has none
    sources: tuple[str, ...] = ()  # the names of the files that it was made from

    @property
    def cell_m(self) -> float:
        return self.size_m / len(self.ground_m)

    @cached_property
    def ground(self) -> Grid:
        """The z of the ground."""
        return Grid(self.ground_m, self.cell_m)

    @cached_property
    def indoors(self) -> Grid:
        """Whether a place lies within a building's footprint."""
        return Grid(self.buildings_m > 0, self.cell_m)

    def tops_m(self) -> np.ndarray:
        """The z of whatever is highest in each cell: the ground, a roof or a tree."""
        tops: np.ndarray = self.ground_m + np.maximum(self.buildings_m, self.trees_m)
        return tops
