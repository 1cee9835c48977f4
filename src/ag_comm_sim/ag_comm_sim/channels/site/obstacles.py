"""What stands in a user's way on each bearing, in 16 bits, and how much of a signal passes it.

An obstacle's upper nine bits are the elevation of its top, and its lower seven the step of the
march that found it. Both grow as squares, so low and near things are known best. A higher obstacle
has the larger number, and zero is no obstacle at all.
"""

import math

import numpy as np

from ag_comm_sim.arrays import A, namespace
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
    steps = steps.astype(np.int16)
    one, other = pairs.astype(np.uint16), (pairs >> 16).astype(np.uint16)
    one *= (one & (STEPS - 1)).view(np.int16) < steps
    other *= (other & (STEPS - 1)).view(np.int16) < steps
    return np.maximum(one, other)


def unpack(obstacles: np.ndarray, stride: float) -> tuple[np.ndarray, np.ndarray]:
    """The elevation of each obstacle's top, and its distance."""
    code = (obstacles >> _STEP_BITS).astype(np.float32) - _LEVEL
    step = (obstacles & (STEPS - 1)).astype(np.float32)
    return code * np.abs(code) * _UNIT_RAD, step_distance_m(step, stride)


def passing(top: A, top_distance_m: A, elevation: A, distance_m: A, carrier_hz: float) -> A:
    """The share of the amplitude that passes obstacles, from a UAV at that elevation and distance."""
    beyond = (1 - top_distance_m / distance_m).clip(0.02, np.inf)  # the path's share behind it
    sharpness = namespace(top).sqrt(top_distance_m * (2 * carrier_hz / LIGHT_MPS) / beyond)
    return knife_edge((top - elevation) * sharpness)
