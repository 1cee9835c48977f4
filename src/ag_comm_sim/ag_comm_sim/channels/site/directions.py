"""The directions in the sky for which reflected power is tabulated."""

import math

from ag_comm_sim.arrays import A, namespace

BEARINGS = 32  # anticlockwise from the east
ELEVATIONS = 12

_LOWEST_ROOT = 0.15  # of the elevation as a share of 90°, so 2°


def elevation_index(elevation: A) -> A:
    """Where elevations in radians lie among the table's, which are closer near the horizon."""
    root = namespace(elevation).sqrt((elevation * (2 / math.pi)).clip(_LOWEST_ROOT**2, math.inf))
    return (root - _LOWEST_ROOT) * ((ELEVATIONS - 1) / (1 - _LOWEST_ROOT))
