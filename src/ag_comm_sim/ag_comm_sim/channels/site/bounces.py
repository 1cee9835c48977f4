"""A rough trace of the rays that leave a user, bounce between walls and escape to the sky.

It follows rays in plan only. One such ray stands for every elevation that is low enough to meet
its walls and high enough to clear the roofs after them.
"""

from typing import NamedTuple

import numpy as np

from ag_comm_sim.channels.site.cells import Viewpoints
from ag_comm_sim.channels.site.directions import BEARINGS, ELEVATIONS, elevation_index
from ag_comm_sim.channels.site.marching import NOTHING, leave_own_building, roofs_z
from ag_comm_sim.channels.site.obstacles import step_distance_m
from ag_comm_sim.site.surface import Site

_RAYS = 64
_BOUNCES = 3
_HEADINGS = 256
_STEPS, _STRIDE = 32, 0.35  # each leg is up to 150 m long
_PERMITTIVITY = 6.0  # of a wall, between brick's and marble's
_PLACES_AT_ONCE = 128


class _Rays(NamedTuple):
    place: np.ndarray  # the viewpoint that each came from
    cell: np.ndarray  # where its present leg starts
    heading: np.ndarray
    travelled_m: np.ndarray
    steepest: np.ndarray  # the slope above which it would have missed a wall
    power: np.ndarray


class BounceTracer:
    def __init__(self, site: Site) -> None:
        distance_m = np.append(0, step_distance_m(np.arange(_STEPS), _STRIDE))
        self._wall_m = ((distance_m[:-1] + distance_m[1:]) / 2).astype(np.float32)
        self._margin = min(int(distance_m[-1] / site.cell_m) + 1, len(site.ground_m))
        self._width = len(site.ground_m) + 2 * self._margin
        self._roofs = np.pad(roofs_z(site), self._margin, constant_values=NOTHING).ravel()
        self._mirrors = np.pad(_mirrors(site.buildings_m > 0), self._margin).ravel()

        angle = np.arange(_HEADINGS) * (2 * np.pi / _HEADINGS)
        reach = np.stack([np.sin(angle), np.cos(angle)])[..., None] * distance_m / site.cell_m
        north, east = np.rint(reach).clip(-self._margin, self._margin).astype(np.intp)
        offsets = north * self._width + east
        self._before, self._samples = offsets[:, :-1].copy(), offsets[:, 1:].copy()
        # Fresnel's share for an upright wall and an upright field, by the angle that a ray turns.
        square_on = np.sin(angle / 2)
        inside = np.sqrt(_PERMITTIVITY - 1 + square_on**2)
        self._reflectance = ((square_on - inside) / (square_on + inside)) ** 2

    def escaping(self, places: Viewpoints) -> np.ndarray:
        """The power [N, BEARINGS, ELEVATIONS] that escapes each way, as a logarithm below 64."""
        power = np.concatenate([self._trace(part) for part in places.parts(_PLACES_AT_ONCE)])
        return np.rint(9 * np.log1p(300 * power.clip(min=0))).clip(max=63).astype(np.uint8)

    def _trace(self, places: Viewpoints) -> np.ndarray:
        count = len(places.z)
        start = (places.row // 2 + self._margin) * self._width + places.column // 2 + self._margin
        rays = _Rays(
            place=np.arange(count).repeat(_RAYS),
            cell=start.repeat(_RAYS),
            heading=np.tile(np.arange(0, _HEADINGS, _HEADINGS // _RAYS), count),
            travelled_m=np.zeros(count * _RAYS, np.float32),
            steepest=np.full(count * _RAYS, np.inf, np.float32),
            power=np.full(count * _RAYS, BEARINGS / _RAYS),
        )
        slopes = self._slopes(rays, places)
        leave_own_building(slopes.T.reshape(-1, count, _RAYS), self._wall_m, places)
        changes = np.zeros((count, BEARINGS, ELEVATIONS + 1))  # from one elevation to the next
        for _ in range(_BOUNCES):
            rays = self._reflect(rays, slopes)
            slopes = self._slopes(rays, places)
            skyline = _pick(slopes, slopes.argmax(axis=1))
            lowest, highest = _first_above(skyline), _first_above(rays.steepest)
            bearing = (rays.heading * BEARINGS + _HEADINGS // 2) // _HEADINGS % BEARINGS
            column = (rays.place * BEARINGS + bearing) * (ELEVATIONS + 1)
            power = rays.power * (lowest < highest)
            changes += np.bincount(column + lowest, power, changes.size).reshape(changes.shape)
            changes -= np.bincount(column + highest, power, changes.size).reshape(changes.shape)
        return changes.cumsum(axis=2)[..., :-1]

    def _slopes(self, rays: _Rays, places: Viewpoints) -> np.ndarray:
        """From the user to the roofs along each ray's leg [rays, steps], with the path unfolded."""
        rise = self._roofs.take(self._samples.take(rays.heading, axis=0) + rays.cell[:, None])
        rise -= places.z[rays.place, None]
        rise /= rays.travelled_m[:, None] + self._wall_m
        return rise

    def _reflect(self, rays: _Rays, slopes: np.ndarray) -> _Rays:
        """Those rays that meet a wall, as they leave it."""
        step = (slopes > 0).argmax(axis=1)
        wall_top = _pick(slopes, step)
        hit = np.flatnonzero(wall_top > 0)
        rays, step = _Rays(*(field[hit] for field in rays)), step[hit]
        sample = rays.heading * _STEPS + step
        heading = (self._mirrors[rays.cell + self._samples.take(sample)] - rays.heading) % _HEADINGS
        return _Rays(
            rays.place,
            rays.cell + self._before.take(sample),
            heading,
            rays.travelled_m + self._wall_m[step],
            np.minimum(rays.steepest, wall_top[hit]),
            rays.power * self._reflectance[heading - rays.heading],
        )


def _pick(slopes: np.ndarray, step: np.ndarray) -> np.ndarray:
    return slopes.take(np.arange(len(step)) * _STEPS + step)


def _first_above(slope: np.ndarray) -> np.ndarray:
    return np.ceil(elevation_index(np.arctan(slope)) - 1e-3).astype(np.intp)


def _mirrors(built: np.ndarray) -> np.ndarray:
    """Twice the heading of the wall near each cell. A ray leaves it at that, less its own heading.

    A raster's walls are staircases, so this is the main direction of the edges around the cell.
    """
    from scipy.ndimage import gaussian_filter

    north, east = np.gradient(gaussian_filter(built.astype(np.float32), 0.8))
    sine, cosine = (gaussian_filter(each, 2) for each in (2 * east * north, east**2 - north**2))
    turns = np.arctan2(sine, cosine) / (2 * np.pi) + 0.5
    return (np.rint(turns * _HEADINGS) % _HEADINGS).astype(np.uint8)
