"""One drone's share of the airspace, and its ways through it: up, out to its start, and home."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import shapely

from ag_comm_sim.flight.safety import SafetyStage
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import FlightLimits
from ag_comm_sim.site.airspace import Airspace, Limits
from ag_comm_sim.site.grid import Grid
from ag_comm_sim.site.routes import find_route
from ag_comm_sim.vehicles.mavlink.command_retry import FlightError
from ag_comm_sim.vehicles.mavlink.formation import Formation
from ag_comm_sim.vehicles.mavlink.straight_return import highest_on_the_way

_CORNER_CUT_M = 2.0  # a drone turns for the next corner a little short of each
_MOST_SHIFT_M = 15.0  # of a start, to give it its margins
_MEASURE_EVERY_M = 40.0
_CLOSED_BY_M = 1e3  # how far the floor is put above the ceiling to close a cell
_THINNEST_M = 0.1  # of a band, so that rounding does not close it


class _Share(Airspace):
    """An airspace with its bands replaced."""

    def __init__(self, whole: Airspace, lowest: np.ndarray, highest: np.ndarray) -> None:
        super().__init__(whole.size_m, whole.limits, whole.zones, whole.site)
        self.lowest = Grid(lowest, whole.lowest.cell_m)
        self.highest = Grid(highest, whole.lowest.cell_m)

    def nearest(self, xyz: np.ndarray) -> np.ndarray | None:
        """The place inside that is nearest to `xyz`, if there is one within a short shift."""
        grid = self.lowest
        reach = math.ceil(_MOST_SHIFT_M / grid.cell_m)
        steps = np.indices((2 * reach + 1, 2 * reach + 1)).reshape(2, -1) - reach
        xy = xyz[:2, None] + grid.cell_m * steps
        lowest, highest = self.band(xy)
        places = np.vstack([xy, np.clip(xyz[2], lowest, highest)])
        shift_m = np.where(lowest <= highest, np.linalg.norm(places.T - xyz, axis=1), np.inf)
        return places[:, shift_m.argmin()] if shift_m.min() <= _MOST_SHIFT_M + grid.cell_m else None

    def route(self, xyz: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        """The corners from a place that may be a little outside; None if they do not reach `goal`."""
        if (inside := self.nearest(xyz)) is None:
            return None
        corners = find_route(self, inside, goal, climbs=True)
        if not np.allclose(corners[:2, -1], goal[:2]):
            return None
        return corners if (inside[:2] == xyz[:2]).all() else np.column_stack([inside, corners])


class Itinerary:
    """Routes are corners [3, N]. It can be flown only if `problem` is empty."""

    def __init__(
        self,
        scenario: Scenario,
        limits: FlightLimits,
        formation: Formation,
        uav: int,
        stage: SafetyStage,
    ) -> None:
        self._scenario, self._limits, self._formation, self._uav = scenario, limits, formation, uav
        self._home = formation.homes[uav]
        layer_z = formation.layers_m[uav]
        self.over_home = np.array([*self._home.xyz[:2], layer_z])  # where its climb ends
        self.way_out = np.array([*formation.starts[:2, uav], layer_z])[:, None]
        self.lowest_z = self.highest_z = layer_z  # of all that it may fly at
        self.obstacles = None
        self.return_floor: Grid | None = None
        self.problem = ""
        self._for_routes: list[_Share] = []  # the one with most room first
        self._measured_at, self._detour_m = self._home.xyz, 0.0
        if formation.is_level:
            return
        self.return_floor = self._return_floor()
        share = self._share(0.0, inset_m=0.0)
        self.obstacles = stage.map_of(share)
        assert self.obstacles
        least_m = limits.margin_m + self._home.error_m + self.obstacles.blur_m
        self._for_routes = [
            self._share(margin_m, limits.height_margin_m)
            for margin_m in (least_m + _CORNER_CUT_M, limits.margin_m)
        ]
        self._bound_heights(self._for_routes[-1])
        self.problem = self._plan_way_out(self._for_routes[0])

    def way_home(self, xyz: np.ndarray) -> np.ndarray:
        """From `xyz` to a place over its home."""
        if not self._for_routes:
            return self.over_home[:, None]
        for share in self._for_routes:
            goal = np.append(
                self.over_home[:2], np.clip(xyz[2], *share.band(self.over_home[:2, None]))
            )
            if (route := share.route(xyz, goal)) is not None:
                return route
        raise FlightError("it found no way home through the airspace")

    def around(
        self, peers: Sequence[tuple[np.ndarray, float]], xyz: np.ndarray, route: np.ndarray
    ) -> np.ndarray:
        """A route to the end of `route` that keeps its distance from each peer's place, or else that one."""
        if not (self._for_routes and peers):
            return route
        share, goal = self._for_routes[0], route[:, -1]
        lowest, centres = share.lowest.values, share.lowest.centres_m
        for place, distance_m in peers:
            # The route's own ends must stay open.
            ends_m = min(math.dist(place[:2], each[:2]) for each in (xyz, goal))
            radius_m = min(distance_m + _CORNER_CUT_M, ends_m - 2 * share.lowest.cell_m)
            near = np.hypot(centres - place[0], centres[:, None] - place[1]) < radius_m
            lowest = np.where(near, share.highest.values + _CLOSED_BY_M, lowest)
        other = _Share(share, lowest, share.highest.values).route(xyz, goal)
        return route if other is None else other

    def way_home_m(self, xyz: np.ndarray) -> float:
        """The length of that way, seen from above. It is planned anew once the drone has moved on."""
        if self._for_routes and math.dist(xyz, self._measured_at) > _MEASURE_EVERY_M:
            self._measured_at = xyz
            with suppress(FlightError):  # its autopilot's return would go straight
                legs = np.diff(self.way_home(xyz)[:2], prepend=xyz[:2, None])
                self._detour_m = np.hypot(*legs).sum() - math.dist(xyz[:2], self.over_home[:2])
        return math.dist(xyz[:2], self.over_home[:2]) + self._detour_m

    @property
    def caveat(self) -> str:
        """What its autopilot's own return could cross."""
        area = self._formation.area(self._uav)
        crossed = []
        if any(
            area.intersects(shapely.Polygon(each.outline).convex_hull)
            for each in self._scenario.zones
        ):
            crossed.append("cross a no-fly zone")
        if self._scenario.site:
            crossed.append("pass under the floor or over the ceiling")
            if not self.return_floor:
                crossed.append("hit a hill, a building or a tree")
        if not crossed:
            return ""
        return f"If its link fails, its autopilot flies straight home, and may {', or '.join(crossed)}."

    def _return_floor(self) -> Grid | None:
        """The z from which a straight, level return clears all that is solid."""
        whole, clear_m = self._scenario.allowed_airspace, self._limits.return_clearance_m
        if not (whole.site and self._limits.keep_return_clear):
            return None
        cell_m = whole.lowest.cell_m
        solid = Airspace(whole.size_m, Limits(clear_m, clearance_m=clear_m), (), whole.site, cell_m)
        return Grid(highest_on_the_way(solid.lowest, self._home.xyz[:2]), cell_m)

    def _share(self, margin_m: float, inset_m: float) -> _Share:
        """What its doubts, its layer and its return leave, `inset_m` inside their floor and ceiling."""
        formation, uav = self._formation, self._uav
        whole = formation.airspace.narrowed(margin_m) if margin_m else formation.airspace
        lowest, highest = whole.lowest.values, whole.highest.values
        if self.return_floor:
            from scipy.ndimage import maximum_filter

            reach = math.ceil(margin_m / whole.lowest.cell_m)
            lowest = np.maximum(lowest, maximum_filter(self.return_floor.values, 2 * reach + 1))
        lowest, highest = formation.sure_band(uav, lowest, highest)
        # The layer has its own gap to the next, so it needs no margin.
        bottom_z, top_z = formation.heights_m[uav]
        spare_m = self._limits.height_margin_m + _THINNEST_M
        lowest = np.maximum(lowest, bottom_z - spare_m) + inset_m
        highest = np.minimum(highest, top_z + spare_m) - inset_m
        if margin_m and not whole.is_uniform:  # a route must not leave the fence to get round
            fence = formation.area(uav).buffer(-self._limits.margin_m - self._home.error_m)
            centres = whole.lowest.centres_m
            inside = shapely.contains_xy(fence, centres, centres[:, None])
            lowest = np.where(inside, lowest, np.maximum(lowest, highest + _CLOSED_BY_M))
        return _Share(whole, lowest, highest)

    def _bound_heights(self, share: _Share) -> None:
        is_open = share.lowest.values <= share.highest.values
        self.lowest_z = share.lowest.values.min(where=is_open, initial=self.lowest_z)
        self.highest_z = share.highest.values.max(where=is_open, initial=self.highest_z)

    def _plan_way_out(self, share: _Share) -> str:
        start = self.way_out[:, 0]
        where = f"[{start[0]:z.0f}, {start[1]:z.0f}]"
        lowest, highest = (each.item() for each in share.band(self.over_home[:2, None]))
        if lowest > highest:
            return (
                f"no height over its home{self._in_layer} keeps its margins from the floor, the "
                "ceiling and the no-fly zones; move it nearer to its start, or to more open ground"
            )
        self.over_home[2] = np.clip(self.over_home[2], lowest, highest)
        reach_m = max(self._scenario.edge_m - self._limits.margin_m - self._home.error_m, 0.0)
        goal = share.nearest(np.append(start[:2].clip(-reach_m, reach_m), start[2]))
        if goal is None:
            return f"it may not start at {where}: {self._why_not(start)}"
        if (route := share.route(self.over_home, goal)) is None:
            return (
                f"no route through the airspace{self._in_layer} leads from its home to its start "
                f"at {where}; move either"
            )
        self.way_out = route
        return ""

    @property
    def _in_layer(self) -> str:
        bottom_z, top_z = self._formation.heights_m[self._uav]
        ends = [f"above z = {bottom_z:z.0f} m"] * (bottom_z > -math.inf)
        ends += [f"below z = {top_z:z.0f} m"] * (top_z < math.inf)
        return f", in its layer {' and '.join(ends)}," if ends else ""

    def _why_not(self, xyz: np.ndarray) -> str:
        whole, xy = self._formation.airspace, xyz[:2, None]
        if self.return_floor and (needed_z := self.return_floor.at(xy).item()) > xyz[2]:
            return (
                "its autopilot's straight return from there would need a height of "
                f"{needed_z - whole.ground_z(xy).item():.0f} m to clear what stands on the way; "
                "move its home or its start, or raise uavs.altitude_m"
            )
        if cause := whole.why_not(xyz):
            return f"at its layer's z of {xyz[2]:z.0f} m, {cause}"
        return "that is too near a no-fly zone or an obstacle for its margins; move it farther away"
