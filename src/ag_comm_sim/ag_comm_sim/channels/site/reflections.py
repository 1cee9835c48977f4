"""The power that reaches a user by way of walls and the ground: a network on the user's skyline.

`tools/site_channel/fit.py` fits it to ray-traced towns. Its weights and activations are whole
numbers, whose sums float32 holds exactly. So a cell gets the same values in any batch, whichever
way the linear algebra library orders its sums.
"""

import math
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load

from ag_comm_sim.arrays import A, namespace
from ag_comm_sim.channels.site.survey import SKYLINE_BEARINGS, SKYLINE_FEATURES

BEARINGS = 32
ELEVATIONS = 12
# A byte b stands for STRONGEST_DB - b * STEP_DB, beside the direct signal in free space.
STRONGEST_DB = 3.0
STEP_DB = 0.25
TRACED_HZ = (8e8, 3.5e9)  # other carriers reflect as the nearest of these does
WEIGHTS_FILE = "reflections.safetensors"

_LOWEST_ROOT = 0.15  # of the elevation as a share of 90°, so 2°
_CELLS_AT_ONCE = 16


def elevation_index(elevation: A) -> A:
    """Where elevations in radians lie among the table's, which are closer near the horizon."""
    root = namespace(elevation).sqrt((elevation * (2 / math.pi)).clip(_LOWEST_ROOT**2, None))
    return (root - _LOWEST_ROOT) * ((ELEVATIONS - 1) / (1 - _LOWEST_ROOT))


def octaves(carrier_hz: float) -> float:
    """The carrier as the network takes it."""
    return math.log2(min(max(carrier_hz, TRACED_HZ[0]), TRACED_HZ[1]) / 2e9)


def turned(skyline: np.ndarray) -> np.ndarray:
    """A view [N, BEARINGS, inputs] of skylines as they look from each bearing, starting there."""
    twice = np.concatenate([skyline, skyline], axis=1).reshape(len(skyline), -1)
    inputs = SKYLINE_BEARINGS * SKYLINE_FEATURES
    return sliding_window_view(twice, inputs, axis=1)[:, : inputs : inputs // BEARINGS]


@cache
def shipped_weights() -> dict[str, np.ndarray]:
    return load(files(__package__).joinpath(WEIGHTS_FILE).read_bytes())


class Reflections:
    def __init__(self, carrier_hz: float) -> None:
        weights = shipped_weights()
        self._layers = []
        for layer, scale in enumerate(weights["scales"]):
            bias = weights[f"{layer}.bias"] + octaves(carrier_hz) * weights[f"{layer}.carrier"]
            matrix = weights[f"{layer}.weight"].astype(np.float32)
            self._layers.append((matrix, np.rint(bias).astype(np.float32), scale))

    def table(self, skyline: np.ndarray) -> np.ndarray:
        """The bytes [N, BEARINGS, ELEVATIONS] for skylines [N, bearings, features]."""
        views = turned(skyline.astype(np.float32))
        firsts = range(0, len(views), _CELLS_AT_ONCE)
        table = np.concatenate([self._run(views[at : at + _CELLS_AT_ONCE]) for at in firsts])
        # Straight overhead there is no bearing, so the gain there must not depend on one.
        table[:, :, -1] = np.rint(table[:, :, -1].mean(axis=1, keepdims=True))
        return table

    def _run(self, views: np.ndarray) -> np.ndarray:
        values = np.ascontiguousarray(views).reshape(-1, views.shape[-1])
        for matrix, bias, scale in self._layers:
            values = values @ matrix
            values += bias
            values *= scale
            np.rint(values.clip(0, 255, out=values), out=values)
        return values.astype(np.uint8).reshape(-1, BEARINGS, ELEVATIONS)
