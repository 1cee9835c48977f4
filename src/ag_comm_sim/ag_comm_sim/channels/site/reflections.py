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

from ag_comm_sim.channels.site.directions import BEARINGS, ELEVATIONS

# A byte b stands for STRONGEST_DB - b * STEP_DB, beside the direct signal in free space.
STRONGEST_DB = 3.0
STEP_DB = 0.25
TRACED_HZ = (8e8, 3.5e9)  # other carriers reflect as the nearest of these does
WEIGHTS_FILE = "reflections.safetensors"

_BEARINGS_BESIDE = 3  # on each side, whose escaping rays the network sees
_CELLS_AT_ONCE = 16


def octaves(carrier_hz: float) -> float:
    """The carrier as the network takes it."""
    return math.log2(min(max(carrier_hz, TRACED_HZ[0]), TRACED_HZ[1]) / 2e9)


def inputs(skyline: np.ndarray, escaping: np.ndarray) -> list[np.ndarray]:
    """Two views [N, BEARINGS, inputs] of a survey, as it looks from each bearing."""
    beside = np.roll(escaping, _BEARINGS_BESIDE, axis=1)
    return [_turned(skyline, skyline.shape[1]), _turned(beside, 2 * _BEARINGS_BESIDE + 1)]


def _turned(around: np.ndarray, bearings: int) -> np.ndarray:
    """From values [N, any bearings, features], those of a run of bearings from each of ours."""
    twice = np.concatenate([around, around], axis=1).reshape(len(around), -1)
    circle = around[0].size
    runs = sliding_window_view(twice, bearings * around.shape[2], axis=1)
    return runs[:, : circle : circle // BEARINGS]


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

    def table(self, skyline: np.ndarray, escaping: np.ndarray) -> np.ndarray:
        """The bytes [N, BEARINGS, ELEVATIONS] for the places of a survey."""
        views = inputs(skyline.astype(np.float32), escaping.astype(np.float32))
        table = np.empty(escaping.shape, np.uint8)
        for first in range(0, len(table), _CELLS_AT_ONCE):
            part = np.s_[first : first + _CELLS_AT_ONCE]
            table[part] = self._run(np.concatenate([view[part] for view in views], axis=2))
        # Straight overhead there is no bearing, so the gain there must not depend on one.
        table[:, :, -1] = np.rint(table[:, :, -1].mean(axis=1, keepdims=True))
        return table

    def _run(self, values: np.ndarray) -> np.ndarray:
        values = values.reshape(-1, values.shape[-1])
        for matrix, bias, scale in self._layers:
            values = values @ matrix
            values += bias
            values *= scale
            np.rint(values.clip(0, 255, out=values), out=values)
        return values.reshape(-1, BEARINGS, ELEVATIONS)
