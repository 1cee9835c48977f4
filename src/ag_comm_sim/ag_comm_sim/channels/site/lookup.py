"""Reading the table for links. Indices and bytes are NumPy's, and the rest is the links' library."""

import math

import numpy as np

from ag_comm_sim.arrays import A, Array, like, namespace
from ag_comm_sim.channels.links import Links
from ag_comm_sim.channels.site import obstacles, reflections
from ag_comm_sim.channels.site.table import Table

NEPERS_PER_DB = math.log(10) / 10


def plain(values: Array) -> np.ndarray:
    """The numbers in an array or a tensor, with no gradient."""
    return values if isinstance(values, np.ndarray) else values.numpy(force=True)  # type: ignore[attr-defined]


class Lookup:
    """Where links lie in their users' rows of a table."""

    def __init__(self, table: Table, rows: np.ndarray, links: Links, height_m: Array) -> None:
        xp = namespace(height_m)
        self._table = table
        self._rows = rows.astype(np.intp)
        # Straight overhead any bearing will do, and this one has a finite gradient.
        east = links.offset[0] + 1e-3
        self.turns = xp.atan2(links.offset[1], east) * (1 / math.tau) + 0.5  # towards the UAV
        self._distance_m = xp.sqrt(links.ground_distance_sq + 1e-6)
        self.elevation = xp.atan2(height_m, self._distance_m)

    def direct(self, carrier_hz: float) -> list[Array]:
        """The share of the amplitude that passes the buildings, and then any hills."""
        table = self._table
        bearing, onward = _between(self.turns * obstacles.BEARINGS, obstacles.BEARINGS)
        layers = len(table.strides)
        pairs = table.obstacles.view(np.uint32).ravel()
        first = (self._rows * (obstacles.BEARINGS + 1) + bearing) * layers
        distance_m = plain(self._distance_m)
        passing = []
        for layer, stride in enumerate(table.strides):
            found = np.stack([pairs[layer + side * layers :].take(first) for side in (0, 1)])
            highest = obstacles.highest_before(found, distance_m, stride)
            top, top_distance_m = (like(each, onward) for each in obstacles.unpack(highest, stride))
            sides = obstacles.passing(
                top, top_distance_m, self.elevation, self._distance_m, carrier_hz
            )
            passing.append(_blend(sides[0], sides[1], onward))
        return passing

    def reflected(self) -> Array:
        """The power that arrives by other ways, as a share of that in free space."""
        count = reflections.ELEVATIONS
        bearing, onward = _between(self.turns * reflections.BEARINGS, reflections.BEARINGS)
        elevation, upward = _between(reflections.elevation_index(self.elevation), count - 1)
        first = (self._rows * (reflections.BEARINGS + 1) + bearing) * count + elevation
        codes = self._table.reflections.ravel()
        corners = [like(codes[at:].take(first), onward) for at in (0, 1, count, count + 1)]
        code = _blend(_blend(*corners[:2], upward), _blend(*corners[2:], upward), onward)
        gain_db = reflections.STRONGEST_DB - reflections.STEP_DB * code
        return namespace(code).exp(gain_db * NEPERS_PER_DB)


def _between(position: A, intervals: int) -> tuple[np.ndarray, A]:
    """The entry at or before each position, and the share of the way to the next."""
    whole = np.floor(np.fmin(np.fmax(plain(position), 0), intervals - 1))
    return whole.astype(np.intp), position - like(whole, position)


def _blend(one: A, other: A, share: A) -> A:
    return one + (other - one) * share
