"""Al-Hourani's mean loss among buildings, which depends on the elevation alone."""

import math
from typing import NamedTuple

from ag_comm_sim.arrays import Array, namespace


class Environment(NamedTuple):
    a: float  # a and b shape the chance of a line of sight
    b: float
    clear_db: float  # the excess loss with a line of sight
    blocked_db: float  # and without one

    def excess_gain(self, ground_distance_sq: Array, height_m: Array) -> Array:
        """The share of the free-space power that arrives."""
        xp = namespace(ground_distance_sq)
        elevation_deg = xp.atan(height_m / xp.sqrt(ground_distance_sq + 1e-6)) * (180 / math.pi)
        line_of_sight = 1 / (1 + self.a * xp.exp(-self.b * (elevation_deg - self.a)))
        excess_db = self.blocked_db + line_of_sight * (self.clear_db - self.blocked_db)
        return xp.exp(excess_db * (-math.log(10) / 10))


ENVIRONMENTS = {
    "suburban": Environment(4.88, 0.43, 0.1, 21.0),
    "urban": Environment(9.61, 0.16, 1.0, 20.0),
    "dense_urban": Environment(12.08, 0.11, 1.6, 23.0),
    "high_rise": Environment(27.23, 0.08, 2.3, 34.0),
}
