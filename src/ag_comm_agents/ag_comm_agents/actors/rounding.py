"""Products and sums in which each episode is rounded as if it were alone in its batch.

BLAS and einsum round a number differently by where it lies in an array. A UAV that dithers over its
users turns that last bit into metres, so in NumPy each episode gets the calls that it would get alone.
"""

import numpy as np

_IN_LANES_FROM = 4  # terms; einsum adds up fewer in their order
_CACHE_LINE = 16  # numbers


def matrix_product(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    """matrix [O, I] times values [I, ..., E], with one product for each episode: [O, ..., E]."""
    inputs, *middle, episodes = values.shape
    columns = _episodes_first(values).reshape(episodes, inputs, -1)
    size = len(matrix) * columns.shape[2]
    # Spacing the episodes out keeps them from competing for the cache when they are read across.
    result = np.empty((episodes, size + _CACHE_LINE), np.result_type(matrix, values))[:, :size]
    np.matmul(matrix, columns, out=result.reshape(episodes, len(matrix), -1))
    return np.ascontiguousarray(result.T).reshape(-1, *middle, episodes)


def sum_of_pairs(values: np.ndarray, axis: int) -> np.ndarray:
    """The sum of [C, K, M, E] over axis 1 or 2, which it keeps. On few episodes, `sum` is slower."""
    _, _, uavs, episodes = values.shape
    kept = "cm" if axis == 1 else "ck"
    is_last_when_alone = axis == 2 or uavs == 1
    if episodes > 1 and is_last_when_alone and values.shape[axis] >= _IN_LANES_FROM:
        total = np.einsum(f"eckm->e{kept}", _episodes_first(values)).transpose(1, 2, 0)
    else:
        total = np.einsum(f"ckme->{kept}e", values)
    return total[:, None] if axis == 1 else total[:, :, None]


def _episodes_first(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values.transpose(-1, *range(values.ndim - 1)))
