"""Flight between a pad and a post: the way, what it costs, and the velocity that follows it."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ag_comm_sim.flight.energy import (
    HOVER_W,
    JOULES_PER_MPS,
    WEIGHT_N,
    endurance_s,
    level_flight_w,
)
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.safety import SafetyLimits
from ag_comm_sim.site.routes import find_route

Route = list[np.ndarray]  # its corners, each [3]

_TURN_HEIGHT_M = 30.0  # a take-off goes straight up to here, or to the floor if that is higher
_HEIGHT_MARGIN_M = 3.0
_CLIMB_MPS = 2.5  # in transit, of a fleet that serves in level flight
_MARGIN_S = 15.0  # for traffic, in each leg's time and in the energy to get home
# On a slope or between tall buildings, the only way to or from a place may be from above it.
_LIFTS_M = (0.0, 10.0, math.inf)
_SIDES = 12  # places around a post that a relief may stop at

# Legs are priced for a real drone on every back end, so that one rota suits them all.
_REAL = SafetyLimits()
_REAL_CLIMB_MPS = 2.0
_DETOUR = 1.2  # for wind, and for keeping further from walls than the shortest route does
_ON_THE_PAD_S = 10.0  # to arm, or for the slow last metres of a landing


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    hover_s: float  # the energy, as the time that it would keep a drone hovering


@dataclass(frozen=True, slots=True)
class Trip:
    """What it takes to serve at one place from the base, with the margins."""

    out_s: float
    back_s: float
    stay_s: float  # on one full pack
    back_hover_s: float  # the energy that a drone there must keep, besides its reserve

    def longer(self, seconds: float) -> "Trip":
        """With each way that much longer."""
        return Trip(
            self.out_s + seconds,
            self.back_s + seconds,
            self.stay_s - 2 * seconds,
            self.back_hover_s + seconds,
        )


class Transit:
    def __init__(self, scenario: Scenario) -> None:
        self.airspace = scenario.allowed_airspace
        self.margin_s = _MARGIN_S + 2 * scenario.time.slot_s
        self.endurance_s = endurance_s(scenario.uavs)
        self._scenario = scenario
        self._speed_mps = scenario.uavs.speed_mps
        self._slot_s = scenario.time.slot_s
        self._climb_mps = scenario.uavs.climb_mps or _CLIMB_MPS

    # Ways

    def over(self, pad: np.ndarray) -> np.ndarray:
        """Where a take-off from `pad` ends, and a landing on it begins."""
        z = pad[2] + min(_TURN_HEIGHT_M, self._scenario.uavs.altitude_m)
        return np.append(pad[:2], self.airspace.nearest_z(np.append(pad[:2], z), _HEIGHT_MARGIN_M))

    def route(self, start: np.ndarray, goal: np.ndarray) -> Route:
        """The corners after `start`. They end short of `goal` if no way is found."""
        best: Route = [start]
        for lift_m in _LIFTS_M:
            first = self._lifted(start, lift_m)
            last = self._lifted(goal, lift_m)
            corners = [first, *find_route(self.airspace, first, last, climbs=True).T]
            if self.is_clear(corners[-1], goal):
                return _without_repeats([start, *corners, goal])[1:] or [goal]
            if math.dist(corners[-1][:2], goal[:2]) < math.dist(best[-1][:2], goal[:2]):
                best = corners
        return best

    def is_clear(self, start: np.ndarray, end: np.ndarray) -> bool:
        airspace = self.airspace
        return airspace.is_uniform or bool(airspace.allows(start[:, None], end[:, None]).item())

    def beside(self, place: np.ndarray, coming_from: np.ndarray) -> np.ndarray:
        """Where a relief stops: the nearest point at the spacing from `place` that is in sight of it."""
        angles = np.arange(_SIDES) * (2 * math.pi / _SIDES)
        xy = place[:2, None] + self._scenario.spacing_m * np.stack([np.cos(angles), np.sin(angles)])
        lowest, highest = self.airspace.band(xy)
        points = np.vstack([xy, np.minimum(np.maximum(place[2], lowest), highest)])
        usable = (lowest <= highest) & (np.abs(xy).max(axis=0) <= self._scenario.edge_m)
        if not usable.any():
            return place
        points = points[:, usable]
        hidden = ~self.airspace.allows(points, place[:, None])
        distance_m = np.linalg.norm(points - coming_from[:, None], axis=0)
        return points[:, np.lexsort((distance_m, hidden))[0]]

    def _lifted(self, place: np.ndarray, lift_m: float) -> np.ndarray:
        if not lift_m:
            return place
        _, highest = self.airspace.band_over(place)
        over_all = self._tallest_z + self.airspace.limits.floor_m + _HEIGHT_MARGIN_M
        return np.array([*place[:2], max(place[2], min(place[2] + lift_m, highest, over_all))])

    @cached_property
    def _tallest_z(self) -> float:
        return float(self.airspace.site.tops_m().max()) if self.airspace.site else 0.0

    # Costs

    def seconds_between(self, start: np.ndarray, end: np.ndarray) -> float:
        """To fly straight from one place to another."""
        level_s = _DETOUR * math.dist(start[:2], end[:2]) / self._speed_mps
        return level_s + abs(float(end[2] - start[2])) / min(self._climb_mps, _REAL_CLIMB_MPS)

    def cost(self, corners: Sequence[np.ndarray]) -> Cost:
        """Of flying from the first corner to the last, with a stop at each."""
        seconds = _ON_THE_PAD_S
        joules = HOVER_W * _ON_THE_PAD_S
        speed_mps = self._speed_mps
        # A real airframe may not save what the model does by cruising.
        cruise_w = max(float(level_flight_w(np.array(speed_mps**2))), HOVER_W)
        for start, end in itertools.pairwise(corners):
            level_m = math.dist(start[:2], end[:2])
            up_m = float(end[2] - start[2])
            top_mps = min(speed_mps, math.sqrt(level_m * _REAL.braking_mps2))
            stop_s = max(_REAL.reaction_s + top_mps / _REAL.braking_mps2, self._slot_s)
            cruise_s = _DETOUR * level_m / speed_mps
            leg_s = self.seconds_between(start, end) + stop_s
            seconds += leg_s
            joules += HOVER_W * leg_s + (cruise_w - HOVER_W) * cruise_s
            joules += WEIGHT_N * max(up_m, 0.0) + 2 * JOULES_PER_MPS * top_mps
        return Cost(seconds, joules / HOVER_W)

    def trip(self, way_home: Sequence[np.ndarray]) -> Trip:
        """To the first corner from the last, which is a pad."""
        out = self.cost(way_home[::-1])
        back = self.cost(way_home)
        back_hover_s = back.hover_s + self.margin_s
        return Trip(
            out_s=out.seconds,
            back_s=back.seconds,
            stay_s=(1 - self._scenario.reserve) * self.endurance_s - out.hover_s - back_hover_s,
            back_hover_s=back_hover_s,
        )

    # Flying

    def velocity(self, here: np.ndarray, corner: np.ndarray) -> np.ndarray:
        """Straight at `corner`, as fast as the limits allow without passing it."""
        offset = corner - here
        level_s = math.hypot(*offset[:2]) / self._speed_mps
        return np.asarray(offset / max(level_s, abs(offset[2]) / self._climb_mps, self._slot_s))


def _without_repeats(corners: Route) -> Route:
    later = (end for start, end in itertools.pairwise(corners) if math.dist(start, end) > 1e-9)
    return [corners[0], *later]
