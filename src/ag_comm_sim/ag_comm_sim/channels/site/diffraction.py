"""Diffraction over a knife edge (ITU-R P.526), and the loss between any two points of a site."""

import numpy as np

from ag_comm_sim.arrays import A, namespace
from ag_comm_sim.site.surface import Site

LIGHT_MPS = 299_792_458.0

_CLEAR_BELOW = -0.78  # an edge with a lower Fresnel parameter takes nothing away
_SAMPLES_AT_ONCE = 250_000


def _spread(fresnel: A) -> A:
    shifted = fresnel.clip(_CLEAR_BELOW, np.inf) - 0.1
    return namespace(fresnel).sqrt(shifted * shifted + 1) + shifted


_CLEAR_SPREAD = float(_spread(np.array([_CLEAR_BELOW]))[0])


def knife_edge(fresnel: A) -> A:
    """The share of the field's amplitude that passes an edge: 1 if it is clear, 1/2 if it grazes."""
    return _CLEAR_SPREAD / _spread(fresnel)


def path_loss_db(
    site: Site, one_xyz: np.ndarray, other_xyz: np.ndarray, carrier_hz: float
) -> np.ndarray:
    """The loss beyond free space between points [3, ...], over the worst edge on the way.

    The ground and buildings count. It is 0 dB on a clear path, and 6 dB on one that grazes.
    """
    return -20 * np.log10(knife_edge(worst_edge(site, one_xyz, other_xyz, carrier_hz)))


def worst_edge(
    site: Site, one_xyz: np.ndarray, other_xyz: np.ndarray, carrier_hz: float
) -> np.ndarray:
    """The largest Fresnel parameter between points [3, ...]. It is negative in line of sight."""
    one, other = np.broadcast_arrays(np.asarray(one_xyz, float), np.asarray(other_xyz, float))
    start, span = one.reshape(3, -1), (other - one).reshape(3, -1)
    # Each path has its own steps, of half a cell at most, so it does not depend on the others.
    steps = np.ceil(np.hypot(span[0], span[1]) / (site.cell_m / 2)).clip(min=1).astype(int)
    worst = np.empty(len(steps))
    batch = steps.cumsum() // _SAMPLES_AT_ONCE
    for paths in np.split(np.arange(len(steps)), np.flatnonzero(np.diff(batch)) + 1):
        worst[paths] = _march(site, start[:, paths], span[:, paths], steps[paths])
    return worst.reshape(one.shape[1:]) * np.sqrt(2 * carrier_hz / LIGHT_MPS)


def _march(site: Site, start: np.ndarray, span: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The worst edge of each path [N], for a wavelength of 2 m."""
    firsts = steps.cumsum() - steps
    share = (np.arange(steps.sum()) - firsts.repeat(steps) + 0.5) / steps.repeat(steps)
    x, y, z = start.repeat(steps, axis=1) + span.repeat(steps, axis=1) * share
    cell = site.ground.cell_of(y), site.ground.cell_of(x)
    intrusion_m = site.ground_m[cell] + site.buildings_m[cell] - z
    length_m = np.linalg.norm(span, axis=0).clip(min=1e-3).repeat(steps)
    return np.maximum.reduceat(intrusion_m / np.sqrt(length_m * share * (1 - share)), firsts)
