"""Limits on a level velocity, each along one direction."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

Wall: TypeAlias = tuple[np.ndarray, float]  # a level direction, and the greatest speed along it


def within_walls(velocity: np.ndarray, walls: Sequence[Wall]) -> np.ndarray:
    """Slide along the walls; then slow down until none is crossed, which standing still achieves."""
    for _ in range(4):
        crossed = False
        for toward, limit in walls:
            if (excess := toward @ velocity - limit) > 1e-9:
                velocity = velocity - excess * toward
                crossed = True
        if not crossed:
            return velocity
    for toward, limit in walls:
        if (speed := toward @ velocity) > max(limit, 0.0) + 1e-9:
            velocity = velocity * (max(limit, 0.0) / speed)
    return velocity
