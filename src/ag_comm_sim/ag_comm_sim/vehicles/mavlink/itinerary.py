"""One drone's share of the airspace, and its ways through it: up, out to its start, and home."""

import math

import numpy as np
import shapely

from ag_comm_sim.flight.safety import SafetyStage
from ag_comm_sim.flight.surroundings import ObstacleMap
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import FlightLimits
from ag_comm_sim.site.airspace import Airspace, Limits
from ag_comm_sim.site.grid import Grid
from ag_comm_sim.vehicles.mavlink.formation import Formation
from ag_comm_sim.vehicles.mavlink.straight_return import highest_on_the_way
from ag_comm_sim.vehicles.routing import (
    CLOSED_BY_M,
    CORNER_CUT_M,
    Router,
    Share,
    nearest_inside,
    route_in,
    within_band,
)

_THINNEST_M = 0.1  # of a band, so that rounding does not close it


class Itinerary:
    """It can be flown only if `problem` is empty.

    `way_out` has the corners [3, N] to its start or, with a base, to the farthest post.
    """

    def __init__(
        self,
        scenario: Scenario,
        limits: FlightLimits,
        formation: Formation,
        uav: int,
        stage: SafetyStage,
    ) -> None:
        self._scenario = scenario
        self._limits = limits
        self._formation = formation
        self._uav = uav
        self._stage = stage
        self._home = formation.homes[uav]
        layer_z = formation.layers_m[uav]
        self.over_home = np.array([*self._home.xyz[:2], layer_z])  # where its climb ends
        self.lowest_z = self.highest_z = layer_z  # of all that it may fly at
        self.obstacles: ObstacleMap | None = None
        self.return_floor: Grid | None = None
        if formation.is_level:
            heights = np.full((1, 1), layer_z)
            self.router = Router([Share(formation.airspace, heights, heights)])
        else:
            self._find_room()
        self.way_out = self.over_home[:, None]
        self.problem = self._plan_ways_out(self.router.airspaces[0])

    def _find_room(self) -> None:
        limits = self._limits
        self.return_floor = self._return_floor()
        share = self._share(0.0, inset_m=0.0)
        self.obstacles = self._stage.map_of(share)
        assert self.obstacles
        least_m = limits.margin_m + self._home.error_m + self.obstacles.blur_m
        shares = [
            self._share(margin_m, limits.height_margin_m)
            for margin_m in (least_m + CORNER_CUT_M, limits.margin_m)
        ]
        self.router = Router(shares)
        self._bound_heights(shares[-1])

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
        if self._scenario.base and any(map(self._formation.wait_s, self._formation.homes)):
            crossed.append("meet a drone that climbs or descends at the base")
        if not crossed:
            return ""
        return f"If its link fails, its autopilot flies straight home, and may {', or '.join(crossed)}."

    def _return_floor(self) -> Grid | None:
        """The z from which a straight, level return clears all that is solid."""
        whole = self._scenario.allowed_airspace
        clear_m = self._limits.return_clearance_m
        if not (whole.site and self._limits.keep_return_clear):
            return None
        cell_m = whole.lowest.cell_m
        solid = Airspace(whole.size_m, Limits(clear_m, clearance_m=clear_m), (), whole.site, cell_m)
        return Grid(highest_on_the_way(solid.lowest, self._home.xyz[:2]), cell_m)

    def _share(self, margin_m: float, inset_m: float) -> Share:
        """What its doubts, its layer and its return leave, `inset_m` inside their floor and ceiling."""
        formation = self._formation
        uav = self._uav
        whole = formation.airspace.narrowed(margin_m) if margin_m else formation.airspace
        lowest = whole.lowest.values
        highest = whole.highest.values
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
            lowest = np.where(inside, lowest, np.maximum(lowest, highest + CLOSED_BY_M))
        return Share(whole, lowest, highest)

    def _bound_heights(self, share: Share) -> None:
        is_open = share.lowest.values <= share.highest.values
        self.lowest_z = share.lowest.values.min(where=is_open, initial=self.lowest_z)
        self.highest_z = share.highest.values.max(where=is_open, initial=self.highest_z)

    def _plan_ways_out(self, share: Airspace) -> str:
        lowest, highest = share.band_over(self.over_home)
        if lowest > highest:
            return (
                f"no height over its home{self._in_layer} keeps its margins from the floor, the "
                "ceiling and the no-fly zones; move it nearer to its start, or to more open ground"
            )
        self.over_home[2] = np.clip(self.over_home[2], lowest, highest)
        formation = self._formation
        uav = self._uav
        if self._scenario.base:  # it may be sent to any post
            away_m = np.hypot(*(formation.posts[:2] - self.over_home[:2, None]))
            starts = formation.posts[:, away_m.argsort()]
            starts[2] = starts[2].clip(*formation.heights_m[uav])
        else:
            starts = np.array([*formation.posts[:2, uav], formation.layers_m[uav]])[:, None]
        return next(filter(None, (self._plan_way_out(share, start) for start in starts.T)), "")

    def _plan_way_out(self, share: Airspace, start: np.ndarray) -> str:
        where = f"[{start[0]:z.0f}, {start[1]:z.0f}]"
        goal = np.append(self._stage.inside_field(start[:2], self._home.error_m), start[2])
        end = nearest_inside(share, within_band(share, goal) if self._scenario.base else goal)
        if end is None:
            return f"it may not start at {where}: {self._why_not(start)}"
        if (route := route_in(share, self.over_home, end)) is None:
            return (
                f"no route through the airspace{self._in_layer} leads from its home to its start "
                f"at {where}; move either"
            )
        self.way_out = route
        return ""

    @property
    def _in_layer(self) -> str:
        bottom_z, top_z = self._formation.heights_m[self._uav]
        sides = (("above", bottom_z), ("below", top_z))
        ends = [f"{side} z = {z:z.0f} m" for side, z in sides if math.isfinite(z)]
        return f", in its layer {' and '.join(ends)}," if ends else ""

    def _why_not(self, xyz: np.ndarray) -> str:
        whole = self._formation.airspace
        if self.return_floor and (needed_z := self.return_floor.at(xyz[:2, None]).item()) > xyz[2]:
            return (
                "its autopilot's straight return from there would need a height of "
                f"{needed_z - whole.ground_under(xyz):.0f} m to clear what stands on the way; "
                "move its home or its start, or raise uavs.altitude_m"
            )
        if cause := whole.why_not(xyz):
            return f"at its layer's z of {xyz[2]:z.0f} m, {cause}"
        return "that is too near a no-fly zone or an obstacle for its margins; move it farther away"
