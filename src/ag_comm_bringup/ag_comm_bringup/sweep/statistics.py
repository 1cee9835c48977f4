"""Intervals that allow for both the training seed and the episode.

Samples are [seeds, episodes]. All methods play the same episodes, but their seeds are independent.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ag_comm_agents.evaluation import Estimate


def _combine(mean: float, *sources: NDArray[np.float64]) -> Estimate:
    """Add the variances of the sources' means, with Welch and Satterthwaite's degrees of freedom."""
    parts = [(each.var(ddof=1) / len(each), len(each) - 1) for each in sources if len(each) > 1]
    variance = sum(part for part, _ in parts)
    if variance == 0:
        return Estimate(float(mean), 0.0)
    freedom = 1 / sum((part / variance) ** 2 / degrees for part, degrees in parts)
    return Estimate(float(mean), float(stdtrit(freedom, 0.975) * np.sqrt(variance)))


def overall(samples: NDArray[np.float64]) -> Estimate:
    return _combine(samples.mean(), samples.mean(axis=0), samples.mean(axis=1))


def difference(one: NDArray[np.float64], other: NDArray[np.float64]) -> Estimate:
    """`one` minus `other`, paired by episode."""
    by_episode = one.mean(axis=0) - other.mean(axis=0)
    return _combine(by_episode.mean(), by_episode, one.mean(axis=1), other.mean(axis=1))
