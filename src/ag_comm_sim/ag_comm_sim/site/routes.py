"""Routes through the airspace: the shortest way over a coarse grid, pulled straight."""

import itertools
import math
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ag_comm_sim.site.airspace import SLACK_M, Airspace
from ag_comm_sim.site.grid import Grid, block_max, lattice

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_NODES = 200  # along a side
_NEARBY_NODES = 3  # a route may join the grid this many nodes from its start
_DETOUR_PER_METRE_CLIMBED = 0.2  # of the floor, which only breaks ties


def find_route(airspace: Airspace, start: np.ndarray, goal: np.ndarray, climbs: bool) -> np.ndarray:
    """The corners [3, N] of a route from `start` [3] to `goal` [3], of which `start` is not one.

    Every leg is allowed. If the goal cannot be reached, the route ends as near to it as can be.
    A vehicle that does not climb keeps the height of `start`. Gaps narrower than about 1% of the
    field are not found.
    """
    goal = goal if climbs else np.append(goal[:2], start[2])
    if airspace.allows(start[:, None], goal[:, None]).item():
        return goal[:, None]
    graph = _graph(airspace, None if climbs else float(start[2]))
    return pulled_straight(airspace, graph.corners(start, goal))


@lru_cache(maxsize=64)
def reachable_from(airspace: Airspace, start: tuple[float, ...], climbs: bool) -> Grid:
    """Whether a route leads from `start` to the neighbourhood of a place."""
    return _graph(airspace, None if climbs else start[2]).reachable_from(np.array(start))


class _Graph:
    """Blocks of cells, joined to their eight neighbours wherever some height suits both."""

    def __init__(self, airspace: Airspace, level_z: float | None) -> None:
        self._airspace = airspace
        factor = math.ceil(airspace.lowest.cells / _MOST_NODES)
        self._lowest = block_max(airspace.lowest.values, factor)
        self._highest = -block_max(-airspace.highest.values, factor)
        if level_z is not None:
            fits = (self._lowest - SLACK_M <= level_z) & (level_z <= self._highest + SLACK_M)
            self._lowest = np.where(fits, level_z, np.inf)
            self._highest = np.full_like(self._lowest, level_z)
        self._grid = Grid(self._lowest, factor * airspace.lowest.cell_m)
        self._xy = lattice(self._grid.centres_m)

    def corners(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """A route [3, N] that holds `start`, and has a corner at each block on its way."""
        from scipy.sparse.csgraph import dijkstra

        doors = self._doors(start)
        if not len(doors):
            return start[:, None]
        lengths, before, _ = dijkstra(
            self._edges, directed=False, indices=doors[0], return_predecessors=True, min_only=True
        )
        reached = np.flatnonzero(np.isfinite(lengths))
        nodes = [reached[np.hypot(*(self._xy[:, reached] - goal[:2, None])).argmin()]]
        while before[nodes[-1]] >= 0:
            nodes.append(before[nodes[-1]])
        corners = [start, *self._with_heights(nodes[::-1], start[2], goal[2])]
        if self._airspace.allows(corners[-1][:, None], goal[:, None]).item():
            corners.append(goal)
        return np.stack(corners, axis=1)

    def reachable_from(self, start: np.ndarray) -> Grid:
        from scipy.ndimage import maximum_filter
        from scipy.sparse.csgraph import connected_components

        _, regions = connected_components(self._edges, directed=False)
        reached = np.isin(regions, regions[self._doors(start)[:1]]).reshape(self._lowest.shape)
        return Grid(maximum_filter(reached, size=3), self._grid.cell_m)

    def _doors(self, start: np.ndarray) -> np.ndarray:
        """The open blocks that a straight leg from `start` reaches, the nearest first."""
        distance = np.hypot(*(self._xy - start[:2, None]))
        near = distance <= distance.min() + _NEARBY_NODES * self._grid.cell_m
        nodes = np.flatnonzero(near & (self._lowest <= self._highest).reshape(-1))
        nodes = nodes[distance[nodes].argsort()]
        z = np.clip(start[2], self._lowest.flat[nodes], self._highest.flat[nodes])
        ends = np.vstack([self._xy[:, nodes], z])
        doors: np.ndarray = nodes[self._airspace.allows(start[:, None], ends)]
        return doors

    def _with_heights(self, nodes: list[int], start_z: float, goal_z: float) -> list[np.ndarray]:
        """Each step is level, at a height that suits it, and climbs are made over a block's middle."""
        z = np.clip(start_z, self._lowest.flat[nodes[0]], self._highest.flat[nodes[0]])
        corners = [np.append(self._xy[:, nodes[0]], z)]
        for step, (here, there) in enumerate(itertools.pairwise(nodes), start=1):
            rows, columns = np.divmod([here, there], self._grid.cells)
            passed = np.ix_(rows, columns)
            even_z = start_z + (goal_z - start_z) * step / len(nodes)
            z = np.clip(even_z, self._lowest[passed].max(), self._highest[passed].min())
            corners += [np.append(self._xy[:, node], z) for node in (here, there)]
        return corners

    @cached_property
    def _edges(self) -> "csr_array":
        from scipy.sparse import csr_array

        cells = self._grid.cells
        node = np.arange(cells * cells).reshape(cells, cells)
        west = node[:, :-1]
        east = node[:, 1:]
        south = node[:-1]
        north = node[1:]
        square = [west[:-1], east[1:], east[:-1], west[1:]]
        # Each kind of step: its two ends, then any other blocks that it brushes, and its length.
        kinds = [([west, east], 1), ([south, north], 1), (square, 2**0.5), (square[::-1], 2**0.5)]
        ends = []
        lengths = []
        for blocks, length in kinds:
            passed = np.stack([each.reshape(-1) for each in blocks])
            lowest = self._lowest.flat[passed]
            highest = self._highest.flat[passed]
            is_open = lowest.max(axis=0) <= highest.min(axis=0)
            ends.append(passed[:2, is_open])
            climbed = abs(lowest[0, is_open] - lowest[1, is_open])
            lengths.append(length * self._grid.cell_m + _DETOUR_PER_METRE_CLIMBED * climbed)
        pairs = np.concatenate(ends, axis=1).astype(np.int32)
        return csr_array((np.concatenate(lengths), tuple(pairs)), shape=(node.size, node.size))


_graph = lru_cache(maxsize=32)(_Graph)


def pulled_straight(airspace: Airspace, corners: np.ndarray) -> np.ndarray:
    """From each corner, go straight to the last one in sight."""
    kept = []
    at = 0
    while at < corners.shape[1] - 1:
        later = corners[:, at + 1 :]
        in_sight = np.flatnonzero(airspace.allows(corners[:, at, None], later))
        at += 1 + in_sight.max(initial=0)
        kept.append(at)
    return corners[:, kept or [0]]
