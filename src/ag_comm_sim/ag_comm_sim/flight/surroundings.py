"""The airspace as the safety stage sees it: walls around a vehicle, and heights above and below it.

Each cell that the vehicle may not enter at its height is a square. The walls are the sides of a
convex room that keeps all those squares out, so that braking for each wall alone is enough.
"""

import math
from collections.abc import Iterator

import numpy as np

from ag_comm_sim.site.airspace import SLACK_M, Airspace
from ag_comm_sim.site.grid import Grid, block_max

_CELLS_IN_SIGHT = 20  # to each side; an airspace with twice as many is made coarser
_HEADINGS = np.radians([0, 15, -15, 30, -30, 45, -45, 60, -60, 75, -75])
_UNMENDABLE = 1e3  # the weight of a breach that no climb can mend, against a metre of flight


class ObstacleMap:
    """An airspace's bands, on cells large enough that few of them lie within `sight_m`."""

    def __init__(self, airspace: Airspace, sight_m: float) -> None:
        factor = max(1, int(sight_m / _CELLS_IN_SIGHT / airspace.lowest.cell_m))
        self.cell_m = factor * airspace.lowest.cell_m
        self.lowest = Grid(block_max(airspace.lowest.values, factor), self.cell_m)
        self.highest = Grid(-block_max(-airspace.highest.values, factor), self.cell_m)
        # How far its cells may reach past the airspace's own.
        self.blur_m = (
            math.sqrt(2) * (self.cell_m - airspace.lowest.cell_m) * (airspace.lowest.cells > 1)
        )


class Surroundings:
    """The N cells within `sight_m` of a place. Masks over them are [N]."""

    def __init__(self, obstacles: ObstacleMap, xy: np.ndarray, sight_m: float) -> None:
        cell_m = obstacles.cell_m
        edge_m = obstacles.lowest.edge_m
        reach = math.ceil(sight_m / cell_m)
        steps = np.indices((2 * reach + 1, 2 * reach + 1)).reshape(2, -1) - reach
        centres = (np.floor((xy[:, None] + edge_m) / cell_m) + steps + 0.5) * cell_m - edge_m
        self.lowest = obstacles.lowest.at(centres)
        self.highest = obstacles.highest.at(centres)
        self._here = centres.shape[1] // 2
        self._half_m = cell_m / 2
        self._centres = centres - xy[:, None]  # [2, N], from the vehicle
        self._nearest = self._centres - self._centres.clip(-self._half_m, self._half_m)
        self.distance_m: np.ndarray = np.hypot(*self._nearest)

    def shut_to(self, low_z: float | np.ndarray, high_z: float | np.ndarray) -> np.ndarray:
        """The cells that forbid some height between those, and do so more than the vehicle's own."""
        floor = np.maximum(low_z, self.lowest[self._here]) + SLACK_M
        ceiling = np.minimum(high_z, self.highest[self._here]) - SLACK_M
        shut: np.ndarray = (self.lowest > floor) | (self.highest < ceiling)
        return shut

    def walls(self, shut: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        """The direction and the distance of each wall, the nearest first."""
        cells = np.flatnonzero(shut)
        while len(cells):
            nearest = cells[self.distance_m[cells].argmin()]
            distance_m = float(self.distance_m[nearest])
            toward = self._nearest[:, nearest] if distance_m else self._centres[:, nearest]
            toward = toward / math.hypot(*toward)
            yield toward, distance_m
            fronts_m = toward @ self._centres[:, cells] - self._half_m * np.abs(toward).sum()
            cells = cells[(fronts_m < distance_m - SLACK_M) & (cells != nearest)]

    def way_out(self, z: float, climbs: bool) -> np.ndarray | None:
        """The offset [2] of the cell that mends a breach soonest; None if that is the vehicle's own."""
        intrusion_m = (np.maximum(self.lowest - z, z - self.highest) - SLACK_M).clip(min=0.0)
        if not intrusion_m[self._here]:
            return None
        weight = np.where(climbs & (self.lowest <= self.highest), 1.0, _UNMENDABLE)
        best = (self.distance_m + weight * intrusion_m).argmin()
        return None if best == self._here else self._centres[:, best]

    def along(self, leg: np.ndarray, width_m: float) -> np.ndarray:
        """The cells that may come within `width_m` of a leg [2] from the vehicle."""
        share = (leg @ self._centres / (leg @ leg + 1e-12)).clip(0, 1)
        aside_m = np.hypot(*(self._centres - share * leg[:, None]))
        ahead = (share > 0) & (aside_m < width_m + math.sqrt(2) * self._half_m)
        passed: np.ndarray = ahead | (self.distance_m < width_m / 2)
        return passed

    def band(self, cells: np.ndarray, margin_m: float) -> tuple[float, float] | None:
        """The heights that suit as many of those cells as any do, counted from the nearest.

        They keep `margin_m` from the floor and the ceiling, or else to the middle between them.
        """
        chosen = cells & (self.highest - self.lowest >= 2 * margin_m)
        chosen[self._here] = self.lowest[self._here] <= self.highest[self._here]
        order = np.flatnonzero(chosen)[self.distance_m[chosen].argsort()]
        if not chosen[self._here]:
            return None
        low = np.maximum.accumulate(self.lowest[order]) + margin_m
        high = np.minimum.accumulate(self.highest[order]) - margin_m
        if fitting := np.count_nonzero(low <= high):
            return float(low[fitting - 1]), float(high[fitting - 1])
        middle = float(low[0] + high[0]) / 2
        return middle, middle

    def fan(
        self, velocity: np.ndarray, shut: np.ndarray, width_m: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Headings [H, 2] around a velocity's own, and how far each leads before a shut cell [H]."""
        angles = math.atan2(velocity[1], velocity[0]) + _HEADINGS
        headings = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        centres = self._centres[:, shut]
        ahead_m = headings @ centres
        radius_m = width_m + math.sqrt(2) * self._half_m
        chord_squared = radius_m**2 - ((centres**2).sum(axis=0) - ahead_m**2)
        free_m = (ahead_m - np.sqrt(chord_squared.clip(min=0))).clip(min=0)
        in_the_way = (ahead_m > 0) & (chord_squared > 0)
        return headings, free_m.min(axis=1, where=in_the_way, initial=math.inf)
