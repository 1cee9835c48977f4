"""How far places breach a scenario's airspace, by brute force from its rasters and its shapes."""

import math

import numpy as np
import shapely


def trespass_m(scenario, places):
    """The worst breach of each rule by places [..., 3], in metres. Negative is room to spare."""
    places, rules = np.reshape(places, (-1, 3)), scenario.airspace
    worst = dict.fromkeys(("floor", "ceiling", "clearance", "zone"), -math.inf)
    heights = places[:, 2] - ground_z(scenario, places)
    worst["floor"] = (rules.floor_m or 1) - heights.min()
    worst["ceiling"] = heights.max() - (rules.ceiling_m or math.inf)
    if scenario.surface:
        worst["clearance"] = rules.clearance_m - least_distance_m(scenario.surface, places)
    points = shapely.points(places[:, :2])
    for zone in rules.no_fly:
        if zone.polygon:
            shape = shapely.Polygon(zone.polygon)
            sign = np.where(shapely.contains(shape, points), 1, -1)
            depth = sign * shapely.distance(shape.exterior, points)
        else:
            depth = zone.radius_m - np.linalg.norm(places[:, :2] - zone.centre, axis=1)
        worst["zone"] = max(worst["zone"], depth.max())
    return {rule: round(float(depth), 2) for rule, depth in worst.items()}


def assert_inside(scenario, places):
    worst = trespass_m(scenario, places)
    print(worst)
    assert max(worst.values()) <= 0, worst


def ground_z(scenario, places):
    if not (site := scenario.surface):
        return np.zeros(len(places))
    cells = (np.asarray(places)[:, :2] + site.size_m / 2) // site.cell_m
    column, row = cells.clip(0, len(site.ground_m) - 1).astype(int).T
    return site.ground_m[row, column]


def least_distance_m(site, places, within_m=25):
    """From any of the places [N, 3] to the ground, a building or a tree, each cell being a column."""
    tops = site.ground_m + np.maximum(site.buildings_m, site.trees_m)
    middles = (np.arange(len(tops)) + 0.5) * site.cell_m - site.size_m / 2
    least = math.inf
    for x, y, z in places:
        east, north = ((np.abs(middles - each) - site.cell_m / 2).clip(min=0) for each in (x, y))
        columns, rows = east < within_m, north < within_m
        up = (z - tops[np.ix_(rows, columns)]).clip(min=0)
        squares = east[columns] ** 2 + north[rows, None] ** 2 + up**2
        least = min(least, math.sqrt(squares.min(initial=within_m**2)))
    return least
