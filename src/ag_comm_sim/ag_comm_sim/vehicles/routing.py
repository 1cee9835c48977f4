"""Routes for a vehicle with inertia, which needs room and may find another in its way."""

import math
from collections.abc import Sequence

import numpy as np

from ag_comm_sim.site.airspace import Airspace
from ag_comm_sim.site.grid import Grid
from ag_comm_sim.site.routes import find_route

CORNER_CUT_M = 2.0  # a drone turns for the next corner a little short of each
CLOSED_BY_M = 1e3  # how far the floor is put above the ceiling to close a cell
_MOST_SHIFT_M = 15.0  # of a place, to give it its margins


class Share(Airspace):
    """An airspace with its bands replaced."""

    def __init__(self, whole: Airspace, lowest: np.ndarray, highest: np.ndarray) -> None:
        super().__init__(whole.size_m, whole.limits, whole.zones, whole.site)
        self.lowest = Grid(lowest, whole.lowest.cell_m)
        self.highest = Grid(highest, whole.lowest.cell_m)


class Router:
    """Routes are corners [3, N]. Each is sought in `airspaces` in turn, the roomiest first."""

    def __init__(self, airspaces: Sequence[Airspace]) -> None:
        self.airspaces = airspaces

    def route_over(self, xyz: np.ndarray, goal_xy: np.ndarray) -> np.ndarray | None:
        """To straight above `goal_xy`, changing height no more than it must."""
        for airspace in self.airspaces:
            goal = within_band(airspace, np.append(goal_xy, xyz[2]))
            if (route := route_in(airspace, xyz, goal)) is not None:
                return route
        return None

    def route_near(self, xyz: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        """To `goal`, or as near it as the margins and the bands allow."""
        for airspace in self.airspaces:
            end = nearest_inside(airspace, within_band(airspace, goal))
            if end is not None and (route := route_in(airspace, xyz, end)) is not None:
                return route
        return None

    def around(
        self, peers: Sequence[tuple[np.ndarray, float]], xyz: np.ndarray, route: np.ndarray
    ) -> np.ndarray:
        """A route to the end of `route` that keeps its distance from each peer's place, or else that one."""
        if not peers:
            return route
        airspace = self.airspaces[0]
        goal = route[:, -1]
        lowest = airspace.lowest.values
        highest = airspace.highest.values
        centres = airspace.lowest.centres_m
        for place, distance_m in peers:
            # The route's own ends must stay open.
            ends_m = min(math.dist(place[:2], each[:2]) for each in (xyz, goal))
            radius_m = min(distance_m + CORNER_CUT_M, ends_m - 2 * airspace.lowest.cell_m)
            near = np.hypot(centres - place[0], centres[:, None] - place[1]) < radius_m
            highest = np.where(near, lowest - CLOSED_BY_M, highest)
        other = route_in(Share(airspace, lowest, highest), xyz, goal)
        return route if other is None else other


def within_band(airspace: Airspace, xyz: np.ndarray) -> np.ndarray:
    """The place moved up or down to an allowed height, if there is one."""
    lowest, highest = airspace.band_over(xyz)
    return np.append(xyz[:2], np.clip(xyz[2], lowest, highest)) if lowest <= highest else xyz


def nearest_inside(airspace: Airspace, xyz: np.ndarray) -> np.ndarray | None:
    """The place inside that is nearest to `xyz`, if there is one within a short shift."""
    grid = airspace.lowest
    reach = math.ceil(_MOST_SHIFT_M / grid.cell_m)
    steps = np.indices((2 * reach + 1, 2 * reach + 1)).reshape(2, -1) - reach
    xy = xyz[:2, None] + grid.cell_m * steps
    lowest, highest = airspace.band(xy)
    places = np.vstack([xy, np.clip(xyz[2], lowest, highest)])
    shift_m = np.where(lowest <= highest, np.linalg.norm(places.T - xyz, axis=1), np.inf)
    return places[:, shift_m.argmin()] if shift_m.min() <= _MOST_SHIFT_M + grid.cell_m else None


def route_in(airspace: Airspace, xyz: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
    """The corners from a place that may be a little outside; None if they do not reach `goal`."""
    if (inside := nearest_inside(airspace, xyz)) is None:
        return None
    corners = find_route(airspace, inside, goal, climbs=True)
    if not np.allclose(corners[:2, -1], goal[:2]):
        return None
    return corners if (inside[:2] == xyz[:2]).all() else np.column_stack([inside, corners])


def level_length_m(xyz: np.ndarray, route: np.ndarray) -> float:
    """Of the way from `xyz` along `route`, seen from above."""
    return float(np.hypot(*np.diff(route[:2], prepend=xyz[:2, None])).sum())
