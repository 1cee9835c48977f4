"""The site and the no-fly zones as RViz markers, whose size does not grow with the site's."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from ag_comm_sim.ros import messages
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.grid import Grid, block_max
from ag_comm_sim.site.surface import Site
from ag_comm_sim.support.colours import NO_FLY, rgb

_GROUND, _BUILDINGS, _TREES = "#d9cfb4", "#9a9ea9", "#8cb280"
_GROUND_SQUARES = 80  # along a side
_MOST_COLUMNS = 250  # of buildings and trees, along a side
_HEIGHT_STEP = 1.2  # columns whose heights are within this ratio share a marker
_MOST_POINTS = 6_000  # in a marker, which then takes a few hundredths of a second to make
_ZONE_WALL_M = 120.0  # where there is no ceiling


def site_markers(scenario: Scenario) -> Iterator[Marker]:
    """Each is made when it is asked for, so a caller can spread the work."""
    parts: list[Iterator[Marker]] = [_zones(scenario)]
    if site := scenario.surface:
        parts += [_ground(site), _columns(site, "buildings", site.buildings_m, _BUILDINGS)]
        parts += [_columns(site, "trees", site.trees_m, _TREES)]
    for number, marker in enumerate(itertools.chain(*parts)):
        marker.id = number
        yield marker


def _ground(site: Site) -> Iterator[Marker]:
    squares = _GROUND_SQUARES if site.ground_m.any() else 1
    lines = np.linspace(-site.size_m / 2, site.size_m / 2, squares + 1)
    xy = np.stack(np.meshgrid(lines, lines))
    corners = np.dstack([*xy, site.ground.at(xy)])
    south_west, south_east = corners[:-1, :-1], corners[:-1, 1:]
    north_west, north_east = corners[1:, :-1], corners[1:, 1:]
    # Anticlockwise from above, so that they face up.
    triangles = [south_west, south_east, north_east, south_west, north_east, north_west]
    points = np.stack(triangles, axis=2).reshape(-1, 3)
    yield from _markers("ground", Marker.TRIANGLE_LIST, points, (1, 1, 1), _GROUND)


def _columns(site: Site, name: str, heights_m: np.ndarray, colour: str) -> Iterator[Marker]:
    """A box on each coarse cell whose middle is covered. A marker's boxes all have one size."""
    factor = math.ceil(len(heights_m) / _MOST_COLUMNS)
    coarse = Grid(block_max(heights_m, factor), site.cell_m * factor)
    xy = np.stack(np.meshgrid(coarse.centres_m, coarse.centres_m))
    covered = Grid(heights_m, site.cell_m).at(xy) > 0
    xy = xy[:, covered]
    steps = np.rint(np.log(coarse.values[covered].clip(min=1)) / math.log(_HEIGHT_STEP))
    for step in np.unique(steps):
        height_m, here = _HEIGHT_STEP ** float(step), xy[:, steps == step]
        middles = np.stack([*here, site.ground.at(here) + height_m / 2], axis=1)
        size = (coarse.cell_m, coarse.cell_m, height_m)
        yield from _markers(name, Marker.CUBE_LIST, middles, size, colour)


def _zones(scenario: Scenario) -> Iterator[Marker]:
    """Each as a wall from the ground to the ceiling."""
    if not scenario.zones:
        return
    outlines = [zone.outline for zone in scenario.zones]
    ends = [np.concatenate(outlines), np.concatenate([np.roll(each, -1, 0) for each in outlines])]
    first, second = (np.c_[xy, scenario.allowed_airspace.ground_z(xy.T)] for xy in ends)
    up = np.array([0, 0, scenario.airspace.ceiling_m or _ZONE_WALL_M])
    triangles = [first, second, second + up, first, second + up, first + up]
    points = np.stack(triangles, axis=1).reshape(-1, 3)
    yield from _markers("no_fly", Marker.TRIANGLE_LIST, points, (1, 1, 1), NO_FLY, alpha=0.3)


def _markers(
    name: str,
    shape: int,
    points: np.ndarray,
    size: Sequence[float],
    colour: str,
    alpha: float = 1.0,
) -> Iterator[Marker]:
    red, green, blue = rgb(colour)
    for first in range(0, len(points), _MOST_POINTS):
        some = points[first : first + _MOST_POINTS].tolist()
        marker = Marker(
            header=messages.header(0),
            ns=name,
            type=shape,
            points=[Point(x=x, y=y, z=z) for x, y, z in some],
            color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
        )
        marker.pose.orientation.w = 1.0
        messages.write_xyz(marker.scale, size)
        yield marker
