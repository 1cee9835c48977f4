"""Diffraction over a knife edge (ITU-R P.526), and the loss between any two points of a site."""

import numpy as np

from ag_comm_sim.arrays import A, namespace
from ag_comm_sim.channels.site.profiles import profile_of
from ag_comm_sim.site.surface import Site

LIGHT_MPS = 299_792_458.0

_CLEAR_BELOW = -0.78  # an edge with a lower Fresnel parameter takes nothing away


def _spread(fresnel: A) -> A:
    shifted = fresnel.clip(_CLEAR_BELOW, np.inf)
    shifted -= 0.1
    square = shifted * shifted
    square += 1
    return namespace(fresnel).sqrt(square) + shifted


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
    fresnel = worst_edge(site, one_xyz, other_xyz, carrier_hz, least=_CLEAR_BELOW)
    return -20 * np.log10(knife_edge(fresnel))


def worst_edge(
    site: Site,
    one_xyz: np.ndarray,
    other_xyz: np.ndarray,
    carrier_hz: float,
    least: float = -np.inf,
) -> np.ndarray:
    """The largest Fresnel parameter between points [3, ...], or `least` if that is more.

    It is negative in line of sight.
    """
    one, other = np.broadcast_arrays(np.asarray(one_xyz, float), np.asarray(other_xyz, float))
    scale = np.sqrt(2 * carrier_hz / LIGHT_MPS)
    worst = profile_of(site).worst_intrusion(
        one.reshape(3, -1), other.reshape(3, -1), least / scale
    )
    return worst.reshape(one.shape[1:]) * scale
