"""What keeps drones apart once the link is gone: a layer each, and the order of their descents.

An autopilot's own return knows nothing of the others. It flies straight home at its height, waits,
and descends through every lower layer. Each drone works this out alike, from all the homes.

A drone may change its height only within its layer, so that the order holds whenever a link fails.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import shapely

from ag_comm_sim.flight.starts import at_altitude, start_heights_m
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import FlightLimits
from ag_comm_sim.site.airspace import Airspace
from ag_comm_sim.vehicles.mavlink.autopilots.review import LONGEST_RUN_ON_S, LOWEST_FLIGHT_M

LEAST_GAP_M = 5.0
_LEAST_HEIGHT_ERROR_M = 1.0  # a barometer drifts, and a height is not held exactly
_SPARE_M = 4.0  # the safety stage's margin, and room to count as arrived
_HEADWIND_SHARE = 1 / 3  # of its return speed; about what the simulators make against 8 m/s
_SLOWEST_RETURN_MPS = 0.5
_RETURN_START_S = 20.0  # to notice the loss, stop, turn and gather speed


@lru_cache(maxsize=4)
def _under_ceiling(airspace: Airspace, ceiling_m: float) -> Airspace:
    if airspace.limits.ceiling_m == ceiling_m:
        return airspace
    limits = replace(airspace.limits, ceiling_m=ceiling_m)
    return Airspace(airspace.size_m, limits, airspace.zones, airspace.site)


@dataclass(frozen=True)
class Home:
    xyz: np.ndarray  # as the drone read it on the ground
    error_m: float
    height_error_m: float
    return_speed_mps: float


class Formation:
    """`homes` may lack a drone that failed its preflight; the others are then still checked.

    `layers_m` has the z at which each starts, and `heights_m` the least and the greatest z of its
    layer. `posts` is where the M posts start [3, M]; `starts_xy` [2, M] is by default the scenario's.
    With a base, there are more drones than posts, and each one's layer must reach them all.
    """

    def __init__(
        self,
        scenario: Scenario,
        limits: FlightLimits,
        homes: Mapping[int, Home],
        starts_xy: np.ndarray | None = None,
    ) -> None:
        self._scenario = scenario
        self._limits = limits
        self.airspace = _under_ceiling(scenario.allowed_airspace, scenario.airspace.real_ceiling_m)
        # Whether each drone keeps one height from its climb to its descent.
        self.is_level = self.airspace.is_uniform and not scenario.uavs.climb_mps
        xy = np.array(scenario.uav_start_xy).T if starts_xy is None else starts_xy
        self.posts = at_altitude(self.airspace, xy, start_heights_m(scenario))
        self._starts = self.posts[:, np.arange(scenario.airframes) % scenario.uavs.count]
        # From the lowest layer up.
        self._order = sorted(homes, key=lambda uav: (self._starts[2, uav], uav))
        self.homes = {uav: homes[uav] for uav in self._order}
        self._stack(fit_homes=False)
        if not (self.is_level or self._layers_reach_homes()):
            self._stack(fit_homes=True)

    def problems(self) -> Iterator[str]:
        scenario = self._scenario
        if self._headroom_m < 0:
            yield (
                f"the layers need {-self._headroom_m:.0f} m more than the ceiling of "
                f"{scenario.airspace.real_ceiling_m:g} m allows; fly fewer drones, or raise "
                "airspace.ceiling_m"
                + (
                    ", or stand each drone at about the height of the ground at its start"
                    if scenario.site
                    else ""
                )
            )
        starts = self.posts[:2].T
        for (one, first), (other, second) in itertools.combinations(sorted(self.homes.items()), 2):
            apart_m = max(scenario.uavs.safe_distance_m, LEAST_GAP_M)
            needed_m = math.ceil(apart_m + first.error_m + second.error_m + _SPARE_M)
            if math.dist(first.xyz[:2], second.xyz[:2]) < needed_m:
                yield f"uav_{one} and uav_{other} stand too close; put them {needed_m} m apart or more"
                return
            if other < scenario.uavs.count and math.dist(starts[one], starts[other]) < needed_m:
                yield f"the start points must be {needed_m} m apart or more; raise uavs.start_radius_m"
                return

    def area(self, uav: int) -> shapely.Polygon:
        """Where this drone may fly: the field, its home, and what lies between them."""
        edge_m = self._scenario.edge_m
        limits = self._limits
        # Room to stand inside the fence with the worst error that is still flown with.
        pad_m = limits.margin_m + limits.degraded_error_m + 1
        x, y, _ = self.homes[uav].xyz
        field = shapely.box(-edge_m, -edge_m, edge_m, edge_m)
        return shapely.box(x - pad_m, y - pad_m, x + pad_m, y + pad_m).union(field).convex_hull

    def radius_m(self, uav: int) -> float:
        """Its longest way home."""
        corners = np.array(self.area(uav).exterior.coords)
        return float(np.linalg.norm(corners - self.homes[uav].xyz[:2], axis=1).max())

    def wait_s(self, uav: int) -> float:
        """How long it must wait over its home, for all who might pass beneath it to get to theirs."""
        return max(
            (
                _RETURN_START_S + self.radius_m(lower) / self._sure_speed_mps(lower)
                for lower in self.homes
                if self.passes_beneath(uav, lower, self.area(lower).buffer(self.run_on_m))
            ),
            default=0.0,
        )

    @property
    def run_on_m(self) -> float:
        """How far a drone can stray after its last setpoint."""
        return LONGEST_RUN_ON_S * self._scenario.uavs.speed_mps

    def passes_beneath(self, uav: int, other: int, whereabouts: shapely.Geometry) -> bool:
        """Whether `other`, returning from anywhere in `whereabouts`, may cross the descent of `uav`."""
        own = self.homes[uav]
        theirs = self.homes[other]
        ways_home = whereabouts.union(shapely.Point(theirs.xyz[:2])).convex_hull
        clear_m = LEAST_GAP_M + own.error_m + theirs.error_m + _SPARE_M / 2
        is_lower = self.layers_m[other] < self.layers_m[uav]
        return is_lower and ways_home.distance(shapely.Point(own.xyz[:2])) < clear_m

    def _sure_speed_mps(self, uav: int) -> float:
        return max(_HEADWIND_SHARE * self.homes[uav].return_speed_mps, _SLOWEST_RETURN_MPS)

    def sure_band(
        self, uav: int, lowest: np.ndarray, highest: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The z that it may read, so as truly to be between `lowest` and `highest`.

        A drone that reads high on the ground may stand on a rise, or be wrong by that much.
        Nothing tells the two apart, so every gap, the floor and the ceiling hold for both.
        """
        misfit_m = self._misfit_m(uav)
        error_m = self._height_error_m(uav)
        share = 0.0 if self.is_level else self._limits.height_scale_error
        home_z = self.homes[uav].xyz[2]
        return (
            lowest + max(misfit_m, 0.0) + error_m + share * np.abs(lowest - home_z),
            highest + min(misfit_m, 0.0) - error_m - share * np.abs(highest - home_z),
        )

    def _misfit_m(self, uav: int) -> float:
        """How far above the ground it read while it stood there."""
        xyz = self.homes[uav].xyz
        return float(xyz[2]) - self.airspace.ground_under(xyz)

    def _height_error_m(self, uav: int) -> float:
        return max(self.homes[uav].height_error_m, _LEAST_HEIGHT_ERROR_M)

    def _stack(self, fit_homes: bool) -> None:
        """Put the layers as near to the starts' heights as their gaps and the airspace allow."""
        from scipy.optimize import isotonic_regression

        order = self._order
        misfit = np.array([self._misfit_m(uav) for uav in order])
        error = np.array([self._height_error_m(uav) for uav in order])
        gaps = (LEAST_GAP_M + error[:-1] + error[1:]).clip(min=self._limits.altitude_step_m)
        gaps += np.diff(misfit).clip(min=0)
        least, most = self._bounds_over(self._starts[:2, order])
        must_reach = [self._bounds_over_homes()] if fit_homes else []
        if self._scenario.base:
            must_reach += [
                self._bounds_over(np.repeat(post[:2, None], len(order), axis=1))
                for post in self.posts.T
            ]
        for floors, ceilings in must_reach:  # the top layer is open upward, the bottom one downward
            least[:-1] = np.maximum(least, floors)[:-1]
            most[1:] = np.minimum(most, ceilings)[1:]
        # The outermost layers are open to the floor and the ceiling. The others get a share of the rest.
        depth = np.zeros(len(order))
        if self._scenario.uavs.climb_mps:
            depth[1:-1] = max(most.min() - least.max() - gaps.sum(), 0.0) / len(order)
        offsets = np.cumsum([0.0, *(gaps + (depth[:-1] + depth[1:]) / 2)])
        # Less those offsets, the layers need only rise in order.
        least = np.maximum.accumulate(least - offsets)
        most = np.minimum.accumulate((most - offsets)[::-1])[::-1]
        wished = isotonic_regression(self._starts[2, order] - offsets).x
        layers = np.maximum(least, np.minimum(wished, most)) + offsets
        self._headroom_m = float((most - least).min())
        self.layers_m: dict[int, float] = dict(zip(order, layers.tolist(), strict=True))

        tops = layers[:-1] + depth[:-1] / 2 + np.diff(layers - offsets) / 2
        ends = zip([-math.inf, *(tops + gaps)], [*tops, math.inf], strict=True)
        self.heights_m = {
            uav: (self.layers_m[uav],) * 2 if self.is_level else (float(bottom), float(top))
            for uav, (bottom, top) in zip(order, ends, strict=True)
        }

    def _layers_reach_homes(self) -> bool:
        floors, ceilings = self._bounds_over_homes()
        bottoms, tops = np.array(list(self.heights_m.values())).T
        return bool((floors <= tops).all() and (bottoms <= ceilings).all())

    def _bounds_over_homes(self) -> tuple[np.ndarray, np.ndarray]:
        least, most = self._bounds_over(np.array([home.xyz[:2] for home in self.homes.values()]).T)
        return least + _SPARE_M, most - _SPARE_M  # a route keeps away from the slopes around

    def _bounds_over(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest z for each drone over its own place [2, M], the lowest first."""
        lowest, highest = self.airspace.band(xy)
        ground = self.airspace.ground_z(xy)
        # A place that is closed at every height has its own refusal, and must not move the others.
        lowest = np.where(lowest <= highest, lowest, ground)
        bands = zip(self._order, lowest, highest, strict=True)
        lowest, highest = np.array([self.sure_band(*each) for each in bands]).T
        rise_m = max(0.0, *map(self._misfit_m, self._order))
        error = np.array([self._height_error_m(uav) for uav in self._order])
        least = np.maximum(lowest, ground + rise_m + LOWEST_FLIGHT_M + error)
        margin_m = 0.0 if self.is_level else self._limits.height_margin_m
        return least + margin_m, highest - margin_m
