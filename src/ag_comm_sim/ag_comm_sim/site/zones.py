"""No-fly zones, in the field's metres."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

_CIRCLE_CORNERS = 72


@dataclass(frozen=True)
class Circle:
    centre: tuple[float, float]
    radius_m: float

    @property
    def outline(self) -> np.ndarray:
        """The corners [N, 2] of a polygon that holds it."""
        angles = np.arange(_CIRCLE_CORNERS) * (2 * np.pi / _CIRCLE_CORNERS)
        reach_m = self.radius_m / np.cos(np.pi / _CIRCLE_CORNERS)
        return np.array(self.centre) + reach_m * np.stack([np.cos(angles), np.sin(angles)], axis=1)

    def touches(self, x: np.ndarray, y: np.ndarray, cell_m: float) -> np.ndarray:
        """Which of the cells [Y, X] with their middles at `x` [X] and `y` [Y] it reaches into."""
        east, north = (
            (np.abs(axis - middle) - cell_m / 2).clip(min=0.0)
            for axis, middle in zip((x, y), self.centre, strict=True)
        )
        return np.hypot(east, north[:, None]) <= self.radius_m


@dataclass(frozen=True)
class Polygon:
    corners: tuple[tuple[float, float], ...]

    @property
    def outline(self) -> np.ndarray:
        return np.array(self.corners)

    def touches(self, x: np.ndarray, y: np.ndarray, cell_m: float) -> np.ndarray:
        """As `Circle.touches`. Where the outline crosses itself, every loop counts."""
        winding = np.zeros((len(y), len(x) + 1), dtype=int)
        on_outline = np.zeros_like(winding)
        for (x0, y0), (x1, y1) in zip(self.outline, np.roll(self.outline, -1, axis=0), strict=True):
            rows = np.flatnonzero(np.abs(y - (y0 + y1) / 2) <= (abs(y1 - y0) + cell_m) / 2)
            # Where the side is at the bottom, the middle and the top of each of those rows.
            levels = y[rows] + np.array([[-0.5], [0], [0.5]]) * cell_m
            along = (levels - y0) / (y1 - y0) if y1 != y0 else levels * 0 + [[0], [0], [1]]
            east = x0 + along.clip(0, 1) * (x1 - x0)
            on_outline[rows, np.searchsorted(x, east.min(axis=0) - cell_m / 2)] += 1
            on_outline[rows, np.searchsorted(x, east.max(axis=0) + cell_m / 2, "right")] -= 1
            crosses = (y0 <= y[rows]) != (y1 <= y[rows])
            winding[rows, np.searchsorted(x, east[1])] += crosses * (1 if y1 > y0 else -1)
        touched: np.ndarray = (winding.cumsum(axis=1) != 0) | (on_outline.cumsum(axis=1) > 0)
        return touched[:, :-1]


Zone: TypeAlias = Circle | Polygon
