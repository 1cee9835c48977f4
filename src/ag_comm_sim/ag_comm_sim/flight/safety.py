"""The safety stage: the last word on what a vehicle with inertia is told to do.

Each vehicle runs its own. It never closes on a peer faster than it could stop within its half of
the gap, so two that both do so stay apart, whatever their policies ask. It brakes in the same way
for the field's edge and for the airspace.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ag_comm_sim.arrays import limit_norm
from ag_comm_sim.flight.motion import in_three_dimensions
from ag_comm_sim.flight.steadier import Steadier
from ag_comm_sim.flight.surroundings import ObstacleMap, Surroundings
from ag_comm_sim.flight.walls import Wall, within_walls
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.safety import SafetyLimits
from ag_comm_sim.site.airspace import Airspace

_CLIMB_TIME_S = 1.0  # to close a small error of height
_CLIMB_TIME_PER_DELAY = 2.5  # any less, and a late reading makes the climb overshoot
_RETREAT_S = 1.0  # in which a breach is mended, if the speed allows
_PASSING_MPS = 2.0  # at the least distance from a peer
_NOTICEABLE_MPS = 0.1
_MOST_CELLS_IN_SIGHT = 150  # bounds the work for a vehicle that has all but lost its position


@dataclass(frozen=True, slots=True)
class Body:
    """A vehicle as last seen."""

    xyz: np.ndarray
    velocity: np.ndarray
    error_m: float = 0.0
    age_s: float = 0.0  # over a radio link, this includes the round trip


class SafetyStage:
    """`altitude_m` is the z that the vehicle keeps, or climbs to. It starts at the one given.

    The stage knows nothing of the airspace until it is told to `obey` one.
    """

    def __init__(self, scenario: Scenario, limits: SafetyLimits, altitude_m: float) -> None:
        self.limits = limits
        self.altitude_m = altitude_m
        self.target_z = altitude_m  # what the airspace last made of `altitude_m`
        self.follows_climb = False  # whether its last velocity came from a command to change height
        self.interventions = 0
        self.stopped = False  # once set, the vehicle serves no more
        self._scenario = scenario
        self._steadiers = Steadier(2), Steadier(1)  # for level flight, and for climbs
        self._obstacles: ObstacleMap | None = None
        self._run_on_s = 0.0
        # A command comes only once a slot.
        self._timeout_s = max(limits.command_timeout_s, 1.5 * scenario.time.slot_s)
        self.speed_mps = scenario.uavs.speed_mps
        # Each side of a fence is its outward direction, and its distance from the origin.
        outward = np.array([(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)])
        self._field = self._transit_area = [(each, scenario.edge_m) for each in outward]

    @property
    def stopping_s(self) -> float:
        return self.limits.reaction_s + self.speed_mps / self.limits.braking_mps2

    def map_of(self, airspace: Airspace) -> ObstacleMap | None:
        """None where a vehicle that keeps its height can meet nothing."""
        if airspace.is_uniform and not self._scenario.uavs.climb_mps:
            return None
        return ObstacleMap(airspace, self.limits.stopping_m(self.speed_mps) + self.limits.margin_m)

    def obey(self, obstacles: ObstacleMap | None, run_on_s: float = 0.0) -> None:
        """Stay inside, even if the vehicle keeps a velocity for `run_on_s` once its link has failed."""
        self._obstacles = obstacles
        self._run_on_s = run_on_s

    def start_at(self, xyz: np.ndarray) -> None:
        """Obey the scenario's airspace, and keep the height of a start, or one just inside the band."""
        airspace = self._scenario.allowed_airspace
        self.altitude_m = airspace.nearest_z(xyz, self.limits.height_margin_m)
        self.obey(self.map_of(airspace))

    def fence_transit(self, ring: np.ndarray) -> None:
        """Let `travel` leave the field, within a convex ring [N, 2] around the origin."""
        self._transit_area = []
        for start, end in itertools.pairwise(ring):
            normal = np.array([end[1] - start[1], start[0] - end[0]]) / math.dist(start, end)
            distance_m = float(normal @ start)
            self._transit_area.append((normal * np.sign(distance_m), abs(distance_m)))

    def inside_field(self, xy: np.ndarray, error_m: float) -> np.ndarray:
        """The nearest point at which a vehicle with that error of position may serve."""
        reach_m = max(self._scenario.edge_m - self.limits.margin_m - error_m, 0.0)
        return np.clip(xy, -reach_m, reach_m)

    def keep_out_m(self, one: Body, other: Body) -> float:
        return (
            self._scenario.uavs.safe_distance_m + self.limits.margin_m + one.error_m + other.error_m
        )

    def standoff_m(self, own: Body, peer: Body) -> float:
        """The distance within which doubt keeps it from closing on a peer at all."""
        return self.keep_out_m(own, peer) + 2 * self._unseen_m(peer)

    def serve(
        self, wanted: np.ndarray, age_s: float, own: Body, peers: Sequence[Body], seconds: float
    ) -> np.ndarray:
        """The velocity [3] for the next `seconds`, given a command [2 or 3] that is `age_s` old."""
        usable = age_s <= self._timeout_s and np.isfinite(wanted).all()
        wanted = self._possible(in_three_dimensions(wanted) if usable else np.zeros(3), seconds)
        level = wanted[:2] * (not self.stopped)
        climb = float(wanted[2]) * (not self.stopped)
        climbs = bool(self._scenario.uavs.climb_mps)
        if climb:  # the height at which it would come to rest, for when the command turns level
            rest_s = own.age_s + self.limits.reaction_s / 2
            self.altitude_m = float(own.xyz[2] + own.velocity[2] * rest_s)
        walls = [*self._fence(own, self._field), *self._peers(own, peers)]
        allowed = self._confined(self._passing(level, own, peers), climb, walls, own, climbs)
        if climbs:
            self.altitude_m = self.target_z
        changed_mps = math.hypot(*(allowed - wanted)[: 3 if climb else 2])
        self.interventions += bool(not usable or changed_mps > _NOTICEABLE_MPS)
        return allowed

    def travel(self, target_xy: np.ndarray, own: Body, peers: Sequence[Body]) -> np.ndarray:
        """The velocity [3] toward a point of the transit area. It passes peers on the right."""
        offset = target_xy - own.xyz[:2]
        distance = math.hypot(*offset)
        speed = min(self.speed_mps, self.limits.speed_to_stop_within(distance, 2 * own.age_s))
        wanted = offset * (speed / max(distance, 1e-9))
        walls = list(self._peers(own, peers))
        blocked = wanted - within_walls(wanted, walls)
        swerving = wanted + np.array([blocked[1], -blocked[0]])
        walls += self._fence(own, self._transit_area)
        level = self._passing(swerving, own, peers)
        return self._confined(level, 0.0, walls, own, climbs=True, within_m=distance)

    def _possible(self, wanted: np.ndarray, seconds: float) -> np.ndarray:
        """A command [3] within the speed limits, and steadied."""
        most_mps = min(self._scenario.uavs.climb_mps, self.limits.climb_mps)
        parts = [limit_norm(wanted[:2], self.speed_mps), wanted[2:].clip(-most_mps, most_mps)]
        # A UAV that does not see its users must keep moving to sense them.
        if self.limits.steady_dithering and self._scenario.direction.uavs_see_users:
            parts = [each(part, seconds) for each, part in zip(self._steadiers, parts, strict=True)]
        return np.concatenate(parts)

    def _confined(
        self,
        level: np.ndarray,
        climb: float,
        walls: list[Wall],
        own: Body,
        climbs: bool,
        within_m: float = math.inf,
    ) -> np.ndarray:
        """The velocity [3] that keeps to `walls` and the airspace, on a way that ends `within_m`."""
        band = None
        if self._obstacles:
            near = Surroundings(self._obstacles, own.xyz[:2], self._sight_m(own))
            shut = self._shut(near, own, climbs)
            if climbs:
                band = self._band(near, shut, level, own, within_m)
            way_out = near.way_out(float(own.xyz[2]) if climbs else self.altitude_m, climbs)
            if way_out is not None:
                distance_m = math.hypot(*way_out)
                speed = self.limits.speed_to_stop_within(distance_m + self._room_m(own), own.age_s)
                level = np.zeros(2)
                walls = [(-way_out / distance_m, -speed), *walls]
            elif shut.any():
                level = self._deflected(level, near, shut, own, within_m)
                walls = walls + [
                    self._fixed_wall(toward, distance_m - self._room_m(own), own, self._run_on_s)
                    for toward, distance_m in near.walls(shut)
                ]
        level = limit_norm(within_walls(level, walls), self.speed_mps)
        return np.array([*level, self._climb(climb, band or (-math.inf, math.inf), own)])

    # The airspace

    def _room_m(self, own: Body) -> float:
        """What it keeps between itself and a wall."""
        return self.limits.margin_m + own.error_m

    def _stopping_leg(self, velocity: np.ndarray, own: Body) -> np.ndarray:
        speed = math.hypot(*velocity)
        return velocity * self.limits.stopping_m(speed, own.age_s + self._run_on_s) / (speed + 1e-9)

    def _sight_m(self, own: Body) -> float:
        speed = max(self.speed_mps, math.hypot(*own.velocity[:2]))
        sight_m = self.limits.stopping_m(speed, 2 * own.age_s + self._run_on_s) + self._room_m(own)
        assert self._obstacles
        return min(sight_m, _MOST_CELLS_IN_SIGHT * self._obstacles.cell_m)

    def _shut(self, near: Surroundings, own: Body, climbs: bool) -> np.ndarray:
        """The cells to stay out of. Half the margin of height is left for the vehicle to stray in."""
        z = float(own.xyz[2])
        climb = float(own.velocity[2])
        margin_m = self.limits.height_margin_m
        if not climbs:
            low_z = min(z - margin_m / 2, self.altitude_m - margin_m)
            return near.shut_to(low_z, max(z + margin_m / 2, self.altitude_m + margin_m))
        # It is already braking its climb for the cells that it is over, but not for the others.
        carried_m = math.copysign(self.limits.stopping_m(abs(climb), own.age_s), climb)
        rest_z = z + carried_m * (near.distance_m > self._room_m(own) / 2)
        return near.shut_to(
            np.minimum(z, rest_z) - margin_m / 2, np.maximum(z, rest_z) + margin_m / 2
        )

    def _band(
        self, near: Surroundings, shut: np.ndarray, level: np.ndarray, own: Body, within_m: float
    ) -> tuple[float, float] | None:
        """The heights that suit where it cannot help going and, if any do, where it wants to go."""
        room_m = self._room_m(own)
        passed = near.along(self._stopping_leg(own.velocity[:2], own), room_m) & ~shut
        if math.hypot(*level) > _NOTICEABLE_MPS:
            leg = self._stopping_leg(level, own)
            passed |= near.along(leg * min(within_m / math.hypot(*leg), 1.0), room_m)
        return near.band(passed, self.limits.height_margin_m)

    def _deflected(
        self, level: np.ndarray, near: Surroundings, shut: np.ndarray, own: Body, within_m: float
    ) -> np.ndarray:
        """Along the heading that gains most ground, since the steps of a wall of cells would catch it."""
        headings, free_m = near.fan(level, shut & (near.distance_m < within_m), self._room_m(own))
        speeds = headings @ level
        delay_s = own.age_s + self._run_on_s
        gains = [
            speed * min(speed, self.limits.speed_to_stop_within(distance_m, delay_s))
            for speed, distance_m in zip(speeds.tolist(), free_m.tolist(), strict=True)
        ]
        best = np.argmax(gains)
        return headings[best] * speeds[best]

    def _climb(self, wanted: float, band: tuple[float, float], own: Body) -> float:
        """The `wanted` rate or else the one toward `altitude_m`, braked for the band's two ends."""
        z = float(own.xyz[2])
        limits = self.limits
        (low_z, high_z) = band
        self.target_z = _clip(self.altitude_m, low_z, high_z)
        self.follows_climb = bool(wanted)
        settle_s = _CLIMB_TIME_S + _CLIMB_TIME_PER_DELAY * own.age_s

        def most_toward(room_m: float) -> float:
            braked = limits.speed_to_stop_within(room_m, own.age_s + self._run_on_s)
            return min(braked, room_m / settle_s)

        climb = wanted or (self.target_z - z) / settle_s
        climb = _clip(climb, -most_toward(z - low_z), most_toward(high_z - z))
        return _clip(climb, -limits.climb_mps, limits.climb_mps)

    # Peers and fences

    def _passing(self, velocity: np.ndarray, own: Body, peers: Sequence[Body]) -> np.ndarray:
        """Slowed beside a peer: at speed, either one's turn closes the gap before the other can."""
        gaps = (math.dist(own.xyz[:2], peer.xyz[:2]) - self.keep_out_m(own, peer) for peer in peers)
        room_m = min(gaps, default=math.inf)
        return limit_norm(
            velocity, min(_PASSING_MPS + self.limits.speed_to_stop_within(room_m), self.speed_mps)
        )

    def _wall(
        self, toward: np.ndarray, room_m: float, doubt_m: float, own: Body, run_on_s: float = 0.0
    ) -> Wall:
        """Doubt slows a vehicle; only a breach turns it."""
        if room_m < 0:
            return toward, max(room_m / _RETREAT_S, -self.speed_mps)
        return toward, self.limits.speed_to_stop_within(room_m - doubt_m, own.age_s + run_on_s)

    def _fixed_wall(
        self, toward: np.ndarray, room_m: float, own: Body, run_on_s: float = 0.0
    ) -> Wall:
        """Over a slow link, the vehicle has closed on it further than its reading shows."""
        unseen_m = max(float(toward @ own.velocity[:2]), 0.0) * own.age_s
        return self._wall(toward, room_m, unseen_m, own, run_on_s)

    def _fence(self, own: Body, sides: Sequence[tuple[np.ndarray, float]]) -> Iterator[Wall]:
        for toward, distance_m in sides:
            reach = distance_m - self.limits.margin_m - own.error_m
            yield self._fixed_wall(toward, reach - float(toward @ own.xyz[:2]), own)

    def _unseen_m(self, peer: Body) -> float:
        return peer.age_s * max(self.speed_mps, math.hypot(*peer.velocity[:2]))

    def _peers(self, own: Body, peers: Sequence[Body]) -> Iterator[Wall]:
        for peer in peers:
            offset = peer.xyz[:2] - own.xyz[:2]
            gap = math.hypot(*offset)
            yield self._wall(
                offset / max(gap, 1e-9),
                (gap - self.keep_out_m(own, peer)) / 2,
                self._unseen_m(peer),
                own,
            )


def _clip(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
