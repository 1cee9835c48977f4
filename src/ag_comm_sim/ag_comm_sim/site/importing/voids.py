"""Filling the holes in a model of the ground."""

import numpy as np
from scipy.ndimage import uniform_filter


def filled(values: np.ndarray) -> np.ndarray:
    """`values` [N, N] with each NaN replaced by a smooth blend of what lies around it.

    Holes take their values from a copy at half the resolution, which is filled the same way.
    """
    missing = np.isnan(values)
    if not missing.any():
        return values
    cells = len(values)
    half = (cells + 1) // 2
    blocks = np.pad(values, (0, cells % 2), mode="edge").reshape(half, 2, half, 2)
    known = np.isfinite(blocks).sum(axis=(1, 3), dtype=np.float32)
    coarse = filled(np.nansum(blocks, axis=(1, 3)) / np.where(known > 0, known, np.nan))
    blend = coarse.repeat(2, axis=0).repeat(2, axis=1)[:cells, :cells]
    for _ in range(4):
        blend = np.where(missing, uniform_filter(blend, 3, mode="nearest"), values)
    return blend
