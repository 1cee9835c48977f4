"""What stands in a user's way on each bearing, in 16 bits, and how much of a signal passes it.

An obstacle's upper nine bits are the elevation of its top, and its lower seven the step of the
march that found it. Both grow as squares, so low and near things are known best. A higher obstacle
has the larger number, and zero is no obstacle at all.
"""

import math
from typing import cast

import numpy as np

from ag_comm_sim.arrays import A, like, namespace
from ag_comm_sim.channels.site.diffraction import LIGHT_MPS, knife_edge

BEARINGS = 128  # anticlockwise from the east
STEPS = 128

_STEP_BITS = 7
_FIRST_STEP = 4
_LEVEL = 256  # the code of an elevation of zero
_UNIT_RAD = math.pi / 2 / _LEVEL**2


def step_distance_m(step: np.ndarray, stride: float) -> np.ndarray:
    """How far a march has come. `stride` is in √m a step."""
    return np.square((step + _FIRST_STEP) * stride)


def stride_to_reach(distance_m: float) -> float:
    return math.sqrt(distance_m) / (STEPS - 1 + _FIRST_STEP)


def pack(slope: np.ndarray, step: np.ndarray) -> np.ndarray:
    elevation = np.arctan(slope)
    code = np.rint(np.copysign(np.sqrt(np.abs(elevation) / _UNIT_RAD), elevation)) + _LEVEL
    code = code.clip(0, 2 * _LEVEL - 1).astype(np.uint16)
    return (code << _STEP_BITS | step.astype(np.uint16)) * (code > 0)


def highest_before(pairs: np.ndarray, distance_m: np.ndarray, stride: float) -> np.ndarray:
    """Of two obstacles in 32 bits, the higher that is not behind a UAV at `distance_m`."""
    steps = (np.sqrt(distance_m) * (1 / stride) - (_FIRST_STEP - 1)).clip(0, STEPS)
    steps = steps.astype(np.uint16)
    one, other = pairs.astype(np.uint16), (pairs >> 16).astype(np.uint16)
    one *= one & (STEPS - 1) < steps
    other *= other & (STEPS - 1) < steps
    return np.maximum(one, other, out=one)


def passing(
    obstacles: np.ndarray, stride: float, elevation: A, distance_m: A, carrier_hz: float
) -> A:
    """The share of the amplitude that passes obstacles, from a UAV at that elevation and distance.

    This is a site's innermost loop, so it works in the units of the codes, and in place.
    """
    code = (obstacles >> _STEP_BITS).view(np.int16)
    code -= _LEVEL
    strides = obstacles & (STEPS - 1)
    strides += _FIRST_STEP
    above = like(code, elevation)
    above *= cast(A, abs(above))
    above -= elevation * (1 / _UNIT_RAD)
    strides_sq = like(strides * strides, elevation)  # the obstacle's distance
    beyond = strides_sq * (-stride * stride / distance_m)  # the path's share behind it, less one
    beyond += 1
    fresnel = namespace(above).sqrt(strides_sq / beyond.clip(0.02, np.inf)) * above
    fresnel *= _UNIT_RAD * stride * math.sqrt(2 * carrier_hz / LIGHT_MPS)
    return knife_edge(fresnel)
