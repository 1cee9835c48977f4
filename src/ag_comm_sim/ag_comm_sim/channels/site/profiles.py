"""Marching between any two points of a site, for the edge that reaches furthest into the path."""

from weakref import WeakKeyDictionary

import numpy as np

from ag_comm_sim.site.grid import Grid, block_max
from ag_comm_sim.site.surface import Site

_STRETCH = 32  # samples, of half a cell at most
_BLOCK = _STRETCH // 4  # cells; no sample of a stretch is further from its middle
_STRETCHES_AT_ONCE = 8_192


class Profiles:
    """It finds what a march of every sample would, but skips the stretches that cannot hold it."""

    def __init__(self, site: Site) -> None:
        self._tops = Grid(site.ground_m + site.buildings_m, site.cell_m)
        blocks = np.pad(block_max(self._tops.values, _BLOCK), 1, mode="edge")
        around = np.lib.stride_tricks.sliding_window_view(blocks, (3, 3)).max(axis=(2, 3))
        self._highest_nearby = Grid(around, site.cell_m * _BLOCK)

    def worst_intrusion(self, start: np.ndarray, end: np.ndarray, least: float) -> np.ndarray:
        """The Fresnel parameter [N] between points [3, N] at a wavelength of 2 m, or `least`."""
        span = end - start
        # Each path has its own steps, so it does not depend on the others.
        steps = np.ceil(np.hypot(span[0], span[1]) / (self._tops.cell_m / 2)).clip(min=1)
        stretches = np.ceil(steps / _STRETCH).astype(int)
        root_length = np.sqrt(np.linalg.norm(span, axis=0).clip(min=1e-3))
        paths = np.vstack([start, span, steps, least * root_length])
        worst = np.empty(len(steps))
        batch = stretches.cumsum() // _STRETCHES_AT_ONCE
        for part in np.split(np.arange(len(steps)), np.flatnonzero(np.diff(batch)) + 1):
            worst[part] = self._march(paths[:, part], stretches[part])
        scaled: np.ndarray = worst / root_length
        return scaled

    def _march(self, paths: np.ndarray, stretches: np.ndarray) -> np.ndarray:
        """The same, for paths that are 1 m long as far as the Fresnel zone goes."""
        firsts = stretches.cumsum() - stretches
        path = np.arange(len(stretches)).repeat(stretches)
        each = paths.repeat(stretches, axis=1)
        start, span, steps = each[:3], each[3:6], each[6]
        first = (np.arange(len(path)) - firsts[path]) * _STRETCH + 0.5
        last = np.minimum(first + (_STRETCH - 1), steps - 0.5)
        share = (np.floor((first + last) / 2) + 0.5) / steps
        middle = start + span * share
        sampled = (self._tops.at(middle[:2]) - middle[2]) / _zone_width(share)
        worst: np.ndarray = np.maximum(np.maximum.reduceat(sampled, firsts), paths[7])

        near, far = first / steps, last / steps
        lowest_z = start[2] + np.minimum(span[2] * near, span[2] * far)
        most_m = self._highest_nearby.at(middle[:2]) - lowest_z
        narrowest = _zone_width(np.minimum(near, 1 - far))
        widest = _zone_width(np.minimum(np.maximum(near, 0.5), far))
        most = np.maximum(most_m / narrowest, most_m / widest)
        suspects = np.flatnonzero(most > worst[path])

        samples = np.minimum(first[suspects] + np.arange(_STRETCH)[:, None], last[suspects])
        share = samples / steps[suspects]
        xyz = start[:, None, suspects] + span[:, None, suspects] * share
        intrusion = (self._tops.at(xyz[:2]) - xyz[2]) / _zone_width(share)
        np.maximum.at(worst, path[suspects], intrusion.max(axis=0))
        return worst


def _zone_width(share: np.ndarray) -> np.ndarray:
    """The radius of the Fresnel zone at that share of the way, up to a factor."""
    width: np.ndarray = np.sqrt(share * (1 - share))
    return width


_profiles: WeakKeyDictionary[Site, Profiles] = WeakKeyDictionary()


def profile_of(site: Site) -> Profiles:
    if site not in _profiles:
        _profiles[site] = Profiles(site)
    return _profiles[site]
