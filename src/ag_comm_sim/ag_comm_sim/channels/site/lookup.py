"""Reading the table for links. Indices and bytes are NumPy's, and the rest is the links' library."""

import math

import numpy as np

from ag_comm_sim.arrays import A, Array, like, namespace, plain
from ag_comm_sim.channels.site import directions, obstacles, reflections

NEPERS_PER_DB = math.log(10) / 10

_NEPERS_PER_CODE = reflections.STEP_DB * NEPERS_PER_DB
_ASIDE_M = 1e-4  # gives a UAV straight overhead a bearing, and a finite gradient
_ALMOST = 1 - 2e-6  # keeps the end of a range short of the table's last entry
_ARCTANGENT = (0.0208351, -0.0851330, 0.1801410, -0.3302995, 0.9998660)  # in x⁹, x⁷, ... x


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
        # Both angles come from the tangents of their halves, which lie between -1 and 1.
        side = like(plain(north_m) >= 0, north_m) * 2 - 1
        eastward = _arctangent(east_m / (self._ground_distance_m + north_m * side), 0.25)
        self.turns = (0.25 - eastward) * side * _ALMOST + 0.5  # towards the UAV
        upward = height_m / (self._ground_distance_m + xp.sqrt(self.distance_sq))
        self.elevation = _arctangent(upward, math.pi / 2)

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
            sides = obstacles.passing(highest, stride, self.elevation, distance_m, carrier_hz)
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
        return self.rows * row_length + within_row.astype(np.int32)


def _arctangent(ratio: A, at_one: float) -> A:
    """For ratios from -1 to 1, scaled to be `at_one` at 1, and right to 3e-5 of that.

    On most processors, NumPy's own takes four times as long.
    """
    highest, *middle, lowest = (each * at_one / sum(_ARCTANGENT) for each in _ARCTANGENT)
    square = ratio * ratio
    total = square * highest
    for coefficient in middle:
        total += coefficient
        total = total * square
    total += lowest
    return total * ratio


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
    blended = (ends[1] - ends[0]) * share
    blended += ends[0]
    return blended
