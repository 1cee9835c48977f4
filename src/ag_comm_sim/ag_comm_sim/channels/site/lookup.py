"""Reading the table for links. Indices and bytes are NumPy's, and the rest is the links' library."""

import math

import numpy as np

from ag_comm_sim.arrays import A, Array, like, namespace, plain
from ag_comm_sim.channels.site import directions, obstacles, reflections

NEPERS_PER_DB = math.log(10) / 10

_NEPERS_PER_CODE = reflections.STEP_DB * NEPERS_PER_DB
_ASIDE_M = 1e-4  # gives a UAV straight overhead a bearing, and a finite gradient
_ALMOST = 1 - 1e-6  # keeps the end of a range short of the table's last entry


class Lookup:
    """Where links lie in their users' rows of a table."""

    def __init__(self, rows: np.ndarray, east_m: Array, north_m: Array, height_m: Array) -> None:
        """Each user is `east_m` and `north_m` from its UAV, and `height_m` below it."""
        xp = namespace(height_m)
        self.rows = rows.astype(np.intp, copy=False)
        east_m = east_m + _ASIDE_M
        ground_distance_sq = east_m * east_m + north_m * north_m + _ASIDE_M**2
        self._ground_distance_m = xp.sqrt(ground_distance_sq)
        self.distance_sq = ground_distance_sq + height_m * height_m
        self.turns = xp.atan2(north_m, east_m) * (_ALMOST / math.tau) + 0.5  # towards the UAV
        self.elevation = xp.atan2(height_m, self._ground_distance_m)

    def direct(self, table: np.ndarray, strides: list[float], carrier_hz: float) -> list[Array]:
        """The share of the amplitude that passes the buildings, and then any hills."""
        bearing, onward = _between(self.turns * obstacles.BEARINGS)
        layers = len(strides)
        pairs = table.view(np.uint32).ravel()
        first = self._entries(bearing * layers, (obstacles.BEARINGS + 1) * layers)
        distance_m = self._ground_distance_m
        passing = []
        for layer, stride in enumerate(strides):
            found = _take(pairs, first, (layer, layer + layers))
            highest = obstacles.highest_before(found, plain(distance_m), stride)
            top, top_distance_m = (like(each, onward) for each in obstacles.unpack(highest, stride))
            sides = obstacles.passing(top, top_distance_m, self.elevation, distance_m, carrier_hz)
            passing.append(_blend(sides, onward))
        return passing

    def reflected(self, table: np.ndarray) -> Array:
        """The power that arrives by other ways, as a share of that in free space."""
        count = directions.ELEVATIONS
        bearing, onward = _between(self.turns * directions.BEARINGS)
        elevation, upward = _between(directions.elevation_index(self.elevation) * _ALMOST)
        first = self._entries(bearing * count + elevation, (directions.BEARINGS + 1) * count)
        corners = _take(table.ravel(), first, (0, 1, count, count + 1))
        code = _blend(_blend(like(corners.reshape(2, 2, *first.shape), onward), onward), upward)
        nepers = reflections.STRONGEST_DB * NEPERS_PER_DB - code * _NEPERS_PER_CODE
        return namespace(code).exp(nepers)

    def _entries(self, within_row: np.ndarray, row_length: int) -> np.ndarray:
        return self.rows * row_length + within_row.astype(np.intp)


def _between(position: A) -> tuple[np.ndarray, A]:
    """The entry at or before each position, and the share of the way to the next."""
    whole = np.floor(plain(position))
    return whole, position - like(whole, position)


def _take(values: np.ndarray, first: np.ndarray, further: tuple[int, ...]) -> np.ndarray:
    """The values [len(further), ...] that lie so much further on than `first`."""
    taken = np.empty((len(further), *first.shape), values.dtype)
    for places, out in zip(further, taken, strict=True):
        values[places:].take(first, out=out, mode="clip")
    return taken


def _blend(ends: A, share: A) -> A:
    return ends[0] + (ends[1] - ends[0]) * share
