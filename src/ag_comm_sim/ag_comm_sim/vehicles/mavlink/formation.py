"""What keeps drones apart once the link is gone: a layer each, and the order of their descents.

An autopilot's own return knows nothing of the others. It flies straight home at its height, waits,
and descends through every lower layer. Each drone works this out alike, from all the homes.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import shapely

from ag_comm_sim.arrays import Array
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import FlightLimits
from ag_comm_sim.vehicles.mavlink.autopilots.review import LONGEST_RUN_ON_S, LOWEST_FLIGHT_M

LEAST_GAP_M = 5.0
_LEAST_HEIGHT_ERROR_M = 1.0  # a barometer drifts, and a height is not held exactly
_SPARE_M = 4.0  # the safety stage's margin, and room to count as arrived
_HEADWIND_SHARE = 1 / 3  # of its return speed; about what the simulators make against 8 m/s
_SLOWEST_RETURN_MPS = 0.5
_RETURN_START_S = 20.0  # to notice the loss, stop, turn and gather speed


@dataclass(frozen=True)
class Home:
    xyz: Array  # as the drone read it on the ground
    error_m: float
    height_error_m: float
    return_speed_mps: float


class Formation:
    """`homes` may lack a drone that failed its preflight; the others are then still checked."""

    def __init__(self, scenario: Scenario, limits: FlightLimits, homes: Mapping[int, Home]) -> None:
        self.homes = dict(sorted(homes.items()))
        self._scenario, self._limits = scenario, limits
        self.layers_m, self._headroom_m = self._stack()

    def problems(self) -> Iterator[str]:
        scenario = self._scenario
        if self._headroom_m < 0:
            yield (
                f"the layers need {-self._headroom_m:.0f} m more than the ceiling of "
                f"{scenario.airspace.real_ceiling_m:g} m allows; fly fewer drones, or raise "
                "airspace.ceiling_m"
            )
        starts = scenario.uav_start_xy
        for (one, first), (other, second) in itertools.combinations(self.homes.items(), 2):
            apart_m = max(scenario.uavs.safe_distance_m, LEAST_GAP_M)
            needed_m = math.ceil(apart_m + first.error_m + second.error_m + _SPARE_M)
            if math.dist(first.xyz[:2], second.xyz[:2]) < needed_m:
                yield f"uav_{one} and uav_{other} stand too close; put them {needed_m} m apart or more"
                return
            if math.dist(starts[one], starts[other]) < needed_m:
                yield f"the start points must be {needed_m} m apart or more; raise uavs.start_radius_m"
                return

    def area(self, uav: int) -> shapely.Polygon:
        """Where this drone may fly: the field, its home, and what lies between them."""
        edge_m, limits = self._scenario.edge_m, self._limits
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
        own, theirs = self.homes[uav], self.homes[other]
        ways_home = whereabouts.union(shapely.Point(theirs.xyz[:2])).convex_hull
        clear_m = LEAST_GAP_M + own.error_m + theirs.error_m + _SPARE_M / 2
        return other < uav and ways_home.distance(shapely.Point(own.xyz[:2])) < clear_m

    def _sure_speed_mps(self, uav: int) -> float:
        return max(_HEADWIND_SHARE * self.homes[uav].return_speed_mps, _SLOWEST_RETURN_MPS)

    def _stack(self) -> tuple[dict[int, float], float]:
        """The layers, and the height to spare between the floor and the ceiling.

        A drone that reads high on the ground may stand on a rise, or be wrong by that much.
        Nothing tells the two apart, so every gap, the floor and the ceiling hold for both.
        """
        ground = np.array([home.xyz[2] for home in self.homes.values()])
        error = np.array([home.height_error_m for home in self.homes.values()])
        error = error.clip(min=_LEAST_HEIGHT_ERROR_M)
        gaps = (LEAST_GAP_M + error[:-1] + error[1:]).clip(min=self._limits.altitude_step_m)
        layers = np.cumsum([0.0, *(gaps + np.diff(ground).clip(min=0))])
        layers += self._scenario.uavs.altitude_m - layers.mean()
        least_lift = max(ground.max(), 0) + LOWEST_FLIGHT_M + error[0] - layers[0]
        ceilings = self._scenario.airspace.real_ceiling_m + ground.clip(max=0) - error
        most_lift = (ceilings - layers).min()
        layers += max(least_lift, min(most_lift, 0))
        return dict(zip(self.homes, layers.tolist(), strict=True)), float(most_lift - least_lift)
