"""Experience in NumPy, as named columns."""

import numpy as np

Columns = dict[str, np.ndarray]  # one transition on the last axis of each


def concatenated(rows: list[Columns]) -> Columns:
    return {
        name: np.concatenate([row[name] for row in rows], axis=-1).astype(np.float32)
        for name in rows[0]
    }
