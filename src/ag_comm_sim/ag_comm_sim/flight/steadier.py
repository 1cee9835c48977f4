"""Steadying a policy's commands, for a vehicle with inertia."""

import math

import numpy as np

_MEMORY_S = 2.0
_RECOVERY_S = 2.5
_CREEP = 0.02  # of the commanded speed
_STEADY = 0.85  # commands that agree this well with their own average are not slowed


class Steadier:
    """Turns dithering into a hover. A policy that only picks headings overshoots its goal forever."""

    def __init__(self, axes: int) -> None:
        self._mean = np.zeros(axes)
        self._mean_speed = 0.0
        self._gain = 1.0

    def __call__(self, wanted: np.ndarray, seconds: float) -> np.ndarray:
        share = 1 - math.exp(-seconds / _MEMORY_S)
        self._mean += share * (wanted - self._mean)
        self._mean_speed += share * (math.hypot(*wanted) - self._mean_speed)
        agreement = math.hypot(*self._mean) / (self._mean_speed + 1e-9)
        if self._mean_speed:
            # Speed drops as soon as commands disagree, and comes back slowly enough not to overshoot again.
            allowed = max(min(agreement / _STEADY, 1.0) ** 4, _CREEP)
            self._gain = min(allowed, self._gain * math.exp(seconds / _RECOVERY_S))
        return wanted * self._gain
