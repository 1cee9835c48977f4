"""A scenario's ground, buildings, trees and no-fly zones as meshes, of a bounded size on any site.

A mesh is first a list of quadrilaterals [N, 4, 3], each anticlockwise as seen from outside.
"""

import itertools
import math

import numpy as np
import shapely

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.grid import Grid, block_max
from ag_comm_sim.site.surface import Site

MOST_BOXES = 20_000  # in one mesh
_MOST_GROUND_CELLS = 160  # along a side
_FOOTING_M = 4.0
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def scenery_files(scenario: Scenario, seen: bool) -> dict[str, bytes]:
    """STL files by name. `solid` is what drones collide with, and the others are only to be seen."""
    meshes = {}
    if site := scenario.surface:
        meshes["solid"] = _solid(site)
    if site and seen:
        meshes["ground"] = _ground(site)
        meshes["buildings"] = _standing(site, site.buildings_m)
        meshes["trees"] = _standing(site, site.trees_m)
    if scenario.zones and seen:
        meshes["zones"] = _zone_walls(scenario)
    return {f"{name}.stl": _stl(mesh) for name, mesh in meshes.items() if len(mesh)}


def _ground(site: Site) -> np.ndarray:
    cells = min(len(site.ground_m), _MOST_GROUND_CELLS) if site.ground_m.any() else 1
    xy = np.stack(np.meshgrid(*[np.linspace(-site.size_m / 2, site.size_m / 2, cells + 1)] * 2))
    points = np.dstack([*xy, site.ground.at(xy)])
    corners = (points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1])
    return np.stack(corners, axis=2).reshape(-1, 4, 3)


def _standing(site: Site, heights_m: np.ndarray) -> np.ndarray:
    """Buildings or trees, sampled as finely as the bound on boxes allows."""
    tops = Grid(np.where(heights_m > 0, np.rint(site.ground_m + heights_m), np.nan), site.cell_m)
    cells = len(heights_m)
    while True:
        cell_m = site.size_m / cells
        centres = Grid(np.empty((cells, 0)), cell_m).centres_m
        sampled = Grid(tops.at(np.stack(np.meshgrid(centres, centres))), cell_m)
        if len(boxes := _boxes(sampled, 0.0)) <= MOST_BOXES:
            # Each reaches a little into the ground, which is drawn more coarsely.
            boxes[:, 0, 2] = site.ground.at(boxes[..., :2].T).min(axis=0) - _FOOTING_M
            return _faces(boxes)
        cells = int(cells / 1.3)


def _solid(site: Site) -> np.ndarray:
    """Each block is as low as its lowest cell, so a drone never hits what is not there."""
    depths, factor = -np.floor(site.tops_m()), 1
    while True:
        tops = Grid(-block_max(depths, factor), factor * site.cell_m)
        if len(boxes := _boxes(tops, site.ground_m.min() - 2)) <= MOST_BOXES:
            return _faces(boxes)
        factor = math.ceil(factor * 1.3)


def _boxes(tops: Grid, bottom_z: float) -> np.ndarray:
    """The two far corners [N, 2, 3] of a box for each run of equal cells in a row. NaN has none."""
    values = np.pad(tops.values, ((0, 0), (1, 1)), constant_values=np.nan)
    changes, filled = values[:, 1:] != values[:, :-1], ~np.isnan(tops.values)
    rows, firsts = np.nonzero(changes[:, :-1] & filled)
    _, lasts = np.nonzero(changes[:, 1:] & filled)
    west, south, east, north = (
        np.stack([firsts, rows, lasts + 1, rows + 1]) * tops.cell_m - tops.edge_m
    )
    corners = [
        [west, south, np.full_like(west, bottom_z)],
        [east, north, tops.values[rows, firsts]],
    ]
    return np.transpose(corners, (2, 0, 1))


def _faces(boxes: np.ndarray) -> np.ndarray:
    """The top and the four sides of each."""
    # For each corner of each face, whether its x, y and z are those of the box's far corner.
    around = [(0, 0), (1, 0), (1, 1), (0, 1)]
    sides = [
        [(*one, 0), (*other, 0), (*other, 1), (*one, 1)]
        for one, other in itertools.pairwise([*around, around[0]])
    ]
    far = np.array([[(*each, 1) for each in around], *sides])
    faces: np.ndarray = boxes[:, far, np.arange(3)].reshape(-1, 4, 3)
    return faces


def _zone_walls(scenario: Scenario) -> np.ndarray:
    """Both faces of a wall around each zone, up to the ceiling or else the UAVs' altitude."""
    edge_m, site = scenario.edge_m, scenario.surface
    outlines = [shapely.make_valid(shapely.Polygon(zone.outline)) for zone in scenario.zones]
    closed = shapely.union_all(outlines).intersection(shapely.box(-edge_m, -edge_m, edge_m, edge_m))
    rings = shapely.get_rings(shapely.get_parts(closed.simplify(edge_m / 1_000)))
    walls = []
    for ring in shapely.segmentize(rings, edge_m / 20):
        xy = shapely.get_coordinates(ring)
        ground_z = site.ground.at(xy.T) if site else np.zeros(len(xy))
        height_m = scenario.airspace.ceiling_m or scenario.uavs.altitude_m
        foot, head = (np.column_stack([xy, ground_z + each]) for each in (0, height_m))
        wall = np.stack([foot[:-1], foot[1:], head[1:], head[:-1]], axis=1)
        walls += [wall, wall[:, ::-1]]
    return np.concatenate(walls) if walls else np.empty((0, 4, 3))


def _stl(quadrilaterals: np.ndarray) -> bytes:
    triangles = quadrilaterals[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facets = np.zeros(len(triangles), _STL_FACET)
    facets["corners"] = triangles
    facets["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-9)
    return bytes(80) + len(facets).to_bytes(4, "little") + facets.tobytes()
