"""The safety stage: the last word on what a vehicle with inertia is told to do.

Each vehicle runs its own. It never closes on a peer faster than it could stop within its half of
the gap, so two that both do so stay apart, whatever their policies ask.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ag_comm_sim.arrays import Array, limit_norm
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.safety import SafetyLimits

_CLIMB_TIME_S = 1.0  # to close a small error of height
_CLIMB_TIME_PER_DELAY = 2.5  # any less, and a late reading makes the climb overshoot
_RETREAT_S = 1.0  # in which a breach is mended, if the speed allows
_PASSING_MPS = 2.0  # at the least distance from a peer
_NOTICEABLE_MPS = 0.1
_MEMORY_S = 2.0
_RECOVERY_S = 2.5
_CREEP = 0.02  # of the commanded speed
_STEADY = 0.85  # commands that agree this well with their own average are not slowed


@dataclass(frozen=True, slots=True)
class Body:
    """A vehicle as last seen."""

    xyz: Array
    velocity: Array
    error_m: float = 0.0
    age_s: float = 0.0  # over a radio link, this includes the round trip


class Steadier:
    """Turns dithering into a hover. A policy that only picks headings overshoots its goal forever."""

    def __init__(self) -> None:
        self._mean, self._mean_speed, self._gain = np.zeros(2), 0.0, 1.0

    def __call__(self, wanted: Array, seconds: float) -> Array:
        share = 1 - math.exp(-seconds / _MEMORY_S)
        self._mean += share * (wanted - self._mean)
        self._mean_speed += share * (math.hypot(*wanted) - self._mean_speed)
        agreement = math.hypot(*self._mean) / (self._mean_speed + 1e-9)
        if self._mean_speed:
            # Speed drops as soon as commands disagree, and comes back slowly enough not to overshoot again.
            allowed = max(min(agreement / _STEADY, 1.0) ** 4, _CREEP)
            self._gain = min(allowed, self._gain * math.exp(seconds / _RECOVERY_S))
        return wanted * self._gain


class SafetyStage:
    def __init__(self, scenario: Scenario, limits: SafetyLimits, altitude_m: float) -> None:
        self.limits, self.altitude_m = limits, altitude_m
        self.interventions = 0
        self.stopped = False  # once set, the vehicle serves no more
        self._scenario, self._steadier = scenario, Steadier()
        # A command comes only once a slot.
        self._timeout_s = max(limits.command_timeout_s, 1.5 * scenario.time.slot_s)
        self.speed_mps = scenario.uavs.speed_mps
        # Each side of a fence is its outward direction, and its distance from the origin.
        outward = np.array([(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)])
        self._field = self._transit_area = [(each, scenario.edge_m) for each in outward]

    @property
    def stopping_s(self) -> float:
        return self.limits.reaction_s + self.speed_mps / self.limits.braking_mps2

    def fence_transit(self, ring: Array) -> None:
        """Let `travel` leave the field, within a convex ring [N, 2] around the origin."""
        self._transit_area = []
        for start, end in itertools.pairwise(ring):
            normal = np.array([end[1] - start[1], start[0] - end[0]]) / math.dist(start, end)
            distance_m = float(normal @ start)
            self._transit_area.append((normal * np.sign(distance_m), abs(distance_m)))

    def inside_field(self, xy: Array, own: Body) -> Array:
        """The nearest point at which this vehicle may serve."""
        reach_m = max(self._scenario.edge_m - self.limits.margin_m - own.error_m, 0.0)
        return np.clip(xy, -reach_m, reach_m)

    def keep_out_m(self, one: Body, other: Body) -> float:
        return (
            self._scenario.uavs.safe_distance_m + self.limits.margin_m + one.error_m + other.error_m
        )

    def serve(
        self, wanted: Array, age_s: float, own: Body, peers: Sequence[Body], seconds: float
    ) -> Array:
        """The velocity [3] for the next `seconds`, given a command [2] that is `age_s` old."""
        usable = age_s <= self._timeout_s and np.isfinite(wanted).all()
        wanted = limit_norm(wanted, self.speed_mps) if usable else np.zeros(2)
        if self._scenario.direction.uavs_see_users:  # else it must keep moving to sense them
            wanted = self._steadier(wanted, seconds)
        walls = [*self._fence(own, self._field), *self._peers(own, peers)]
        allowed = _within(self._passing(wanted * (not self.stopped), own, peers), walls)
        self.interventions += bool(not usable or math.hypot(*(allowed - wanted)) > _NOTICEABLE_MPS)
        return self._with_climb(allowed, own)

    def travel(self, target_xy: Array, own: Body, peers: Sequence[Body]) -> Array:
        """The velocity [3] toward a point of the transit area. It passes peers on the right."""
        offset = target_xy - own.xyz[:2]
        distance = math.hypot(*offset)
        speed = min(self.speed_mps, self.limits.speed_to_stop_within(distance, 2 * own.age_s))
        wanted, walls = offset * (speed / max(distance, 1e-9)), list(self._peers(own, peers))
        blocked = wanted - _within(wanted, walls)
        swerving = wanted + np.array([blocked[1], -blocked[0]])
        walls += self._fence(own, self._transit_area)
        return self._with_climb(_within(self._passing(swerving, own, peers), walls), own)

    def _passing(self, velocity: Array, own: Body, peers: Sequence[Body]) -> Array:
        """Slowed beside a peer: at speed, either one's turn closes the gap before the other can."""
        gaps = (math.dist(own.xyz[:2], peer.xyz[:2]) - self.keep_out_m(own, peer) for peer in peers)
        room_m = min(gaps, default=math.inf)
        return limit_norm(
            velocity, min(_PASSING_MPS + self.limits.speed_to_stop_within(room_m), self.speed_mps)
        )

    def _with_climb(self, velocity: Array, own: Body) -> Array:
        climb = (self.altitude_m - own.xyz[2]) / (_CLIMB_TIME_S + _CLIMB_TIME_PER_DELAY * own.age_s)
        level = limit_norm(velocity, self.speed_mps)
        return np.array([*level, min(max(climb, -self.limits.climb_mps), self.limits.climb_mps)])

    def _wall(self, toward: Array, room_m: float, doubt_m: float, own: Body) -> tuple[Array, float]:
        """A direction, and the greatest speed along it. Doubt slows a vehicle; only a breach turns it."""
        if room_m < 0:
            return toward, max(room_m / _RETREAT_S, -self.speed_mps)
        return toward, self.limits.speed_to_stop_within(room_m - doubt_m, own.age_s)

    def _fence(
        self, own: Body, sides: Sequence[tuple[Array, float]]
    ) -> Iterator[tuple[Array, float]]:
        for toward, distance_m in sides:
            reach = distance_m - self.limits.margin_m - own.error_m
            yield self._wall(toward, reach - float(toward @ own.xyz[:2]), 0.0, own)

    def _peers(self, own: Body, peers: Sequence[Body]) -> Iterator[tuple[Array, float]]:
        for peer in peers:
            offset = peer.xyz[:2] - own.xyz[:2]
            gap = math.hypot(*offset)
            unseen = peer.age_s * max(self.speed_mps, math.hypot(*peer.velocity[:2]))
            yield self._wall(
                offset / max(gap, 1e-9), (gap - self.keep_out_m(own, peer)) / 2, unseen, own
            )


def _within(velocity: Array, walls: Sequence[tuple[Array, float]]) -> Array:
    """Slide along the walls; then slow down until none is crossed, which standing still achieves."""
    for _ in range(4):
        crossed = False
        for toward, limit in walls:
            if (excess := toward @ velocity - limit) > 1e-9:
                velocity, crossed = velocity - excess * toward, True
        if not crossed:
            return velocity
    for toward, limit in walls:
        if (speed := toward @ velocity) > max(limit, 0.0) + 1e-9:
            velocity = velocity * (max(limit, 0.0) / speed)
    return velocity
