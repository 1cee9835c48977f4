"""Keeping drones apart while some are in transit: they step around the others, who give way in turn.

This is the world's part, which steers point masses. A vehicle with inertia has its safety stage.
"""

import math
from dataclasses import dataclass

import numpy as np

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.flight.drone import Drone
from ag_comm_sim.flight.motion import conflicts, free_to_move
from ag_comm_sim.flight.transit import Transit
from ag_comm_sim.scenario import Scenario

PATIENCE_S = 30.0

_LOOK_AHEAD_S = 3.0
_TURNS = np.radians([0, -10, 10, -25, 25, -45, 45, -65, 65, -85, 85, -105, 105])  # right first
_SHARES_OF_SPEED = np.array([1.0, 0.3, 0.1])
_CLAIMED = 0.9  # of the spacing, so that the next pad and a waiting relief lie outside a claim
_LANE_CLAIMS = 5
_REFUGES = np.array(  # [2, n], in spacings, the nearest first
    [
        (radius * math.cos(angle), radius * math.sin(angle))
        for radius in (0.25, 0.5, 1, 1.5, 2, 3, 5, 8)
        for angle in np.radians(range(0, 360, 30))
    ]
).T
_EASE_S = 2.0  # a vehicle with inertia closes on a place at this time constant


@dataclass(frozen=True, slots=True)
class _Claim:
    """A place that a drone needs next, and that those of lower rank must leave."""

    drone: Drone
    xy: np.ndarray


def _rank(drone: Drone) -> tuple[bool, bool, float, int]:
    """The lowest goes first."""
    return drone.phase is Phase.SERVING, not drone.is_over_pad, drone.battery, drone.uav


class Traffic:
    """Vehicles `with_inertia` fly their own legs, so then it steers only those that serve."""

    def __init__(self, scenario: Scenario, transit: Transit, with_inertia: bool) -> None:
        self._scenario = scenario
        self._transit = transit
        self._with_inertia = with_inertia
        self._slot_s = scenario.time.slot_s
        self._safe_m = scenario.uavs.safe_distance_m
        self._passing_m = (self._safe_m + scenario.spacing_m) / 2
        self._claimed_m = _CLAIMED * scenario.spacing_m
        # From this near, a drone claims its next corner, or waits for it to be free.
        self._approach_m = 2 * self._claimed_m + scenario.stride_m
        self._sight_m = self._passing_m + 2 * scenario.uavs.speed_mps * max(
            self._slot_s, _LOOK_AHEAD_S
        )

    def is_clear_over(self, drone: Drone, drones: list[Drone]) -> bool:
        return not any(
            other.phase.is_airborne and math.dist(other.xyz[:2], drone.xyz[:2]) < self._passing_m
            for other in drones
        )

    def velocities(self, drones: list[Drone], wanted: np.ndarray) -> np.ndarray:
        """[3, N]. `wanted` [3, N] has the policy's, which the motion rules have judged."""
        flying = sorted((each for each in drones if each.phase.is_airborne), key=_rank)
        claims = [_Claim(drone, xy) for drone in drones for xy in self._claims(drone)]
        aims = {drone: aim for drone in flying if (aim := self._aim(drone, claims)) is not None}
        overruled = [each.uav for each in flying if each in aims or each.held or each.waits]
        if not overruled and all(each.phase is Phase.SERVING for each in flying):
            return wanted
        velocity = wanted.copy()
        velocity[:, overruled] = 0
        if velocity[:2].any():  # those who stand still may now be in the way
            xy = np.stack([each.xyz[:2] for each in drones], axis=1)
            airborne = np.array([each.phase.is_airborne for each in drones], dtype=float)
            step = velocity[:2] * self._slot_s
            free = free_to_move(xy[..., None], step[..., None], airborne[:, None], self._safe_m)
            velocity *= np.asarray(free)[:, 0]
        # Each in turn avoids the moves that are decided, and the places of those that are not.
        for drone, aim in aims.items():
            velocity[:, drone.uav] = self._toward(drone, aim, flying, velocity)
        return velocity

    # Giving way

    def _claims(self, drone: Drone) -> list[np.ndarray]:
        """The places [2] that it needs next."""
        here = drone.xyz[:2]
        if drone.held or drone.phase is Phase.SERVING:
            return []
        if drone.is_due or drone.is_over_pad:
            return [here]
        if not drone.corners:
            near_pad = (
                drone.phase is Phase.RETURNING and math.dist(here, drone.pad[:2]) < self._sight_m
            )
            return [drone.pad[:2]] if near_pad else []
        corner = drone.corners[0][:2]
        distance_m = math.dist(here, corner)
        if self._pushes(drone) and distance_m:
            along_m = (np.arange(_LANE_CLAIMS) * self._passing_m).clip(max=distance_m)
            return list(here + (corner - here) * along_m[:, None] / distance_m)
        return [corner] if distance_m < self._approach_m else []

    def _pushes(self, drone: Drone) -> bool:
        """Whether it has given up stepping around, and waits for a lane. Now and then it tries again."""
        trying_s = _LOOK_AHEAD_S + 2 * self._slot_s
        return drone.stalled_s % (trying_s + PATIENCE_S) > trying_s

    def _aim(self, drone: Drone, claims: list[_Claim]) -> np.ndarray | None:
        """Where to steer it; None if that is for its policy or for its own vehicle."""
        serving = drone.phase is Phase.SERVING
        if drone.held or (self._with_inertia and not serving):
            return None
        corner = drone.corners[0] if drone.corners else None
        taken = [claim.xy for claim in claims if _rank(claim.drone) < _rank(drone)]
        if drone.is_over_pad or not taken:
            return corner
        corner_is_taken = corner is not None and self._is_within(corner, taken)
        if self._is_within(drone.xyz, taken) and (serving or corner_is_taken or drone.stalled_s):
            return self._refuge(drone, np.stack(taken, axis=1))
        if corner_is_taken and corner is not None:
            drone.patience_s = PATIENCE_S
            has_room = math.dist(drone.xyz[:2], corner[:2]) > self._approach_m
            return corner if has_room else drone.xyz
        return corner

    def _is_within(self, place: np.ndarray, taken: list[np.ndarray]) -> bool:
        return any(math.dist(place[:2], xy) < self._claimed_m for xy in taken)

    def _refuge(self, drone: Drone, taken: np.ndarray) -> np.ndarray:
        """The nearest place outside the claims `taken` [2, n]. The drone will come back from it."""
        airspace = self._transit.airspace
        here = drone.xyz[:, None]
        xy = here[:2] + _REFUGES * self._scenario.spacing_m
        places = np.vstack([xy, np.full(xy.shape[1], drone.xyz[2])])
        usable = np.hypot(*(xy[:, None] - taken[:, :, None])).min(axis=0) > self._scenario.spacing_m
        usable &= self._in_field(xy, drone) & airspace.allows(here, places)
        if not usable.any():
            return drone.xyz
        refuge = places[:, usable.argmax()]
        drone.patience_s = PATIENCE_S
        return refuge

    def _in_field(self, xy: np.ndarray, drone: Drone) -> np.ndarray:
        reach_m = np.abs(drone.xyz[:2, None]).clip(min=self._scenario.edge_m)
        return np.asarray((np.abs(xy) <= reach_m).all(axis=0))

    # Stepping around

    def _toward(
        self, drone: Drone, aim: np.ndarray, flying: list[Drone], decided: np.ndarray
    ) -> np.ndarray:
        """A velocity [3] that keeps the airspace and the safe distance. Standing still always does."""
        straight = self._transit.velocity(drone.xyz, aim)
        if drone.is_over_pad or aim is drone.xyz:
            return straight
        if self._with_inertia:  # its own safety stage does the rest
            velocity = straight * min(1, math.dist(aim, drone.xyz) / _EASE_S / _speed(straight))
        else:
            near = [
                other
                for other in flying
                if other is not drone and math.dist(other.xyz[:2], drone.xyz[:2]) < self._sight_m
            ]
            velocity = self._stepping_around(drone, aim, straight, near, decided)
        if not drone.aims_at(aim):  # it gives way, and must find its way back
            end = drone.xyz + velocity * self._slot_s
            if not (drone.corners and self._transit.is_clear(end, drone.corners[0])):
                drone.corners.insert(0, drone.xyz)
        return velocity

    def _stepping_around(
        self,
        drone: Drone,
        aim: np.ndarray,
        straight: np.ndarray,
        near: list[Drone],
        decided: np.ndarray,
    ) -> np.ndarray:
        level_mps = math.hypot(*straight[:2])
        ahead_s = math.dist(drone.xyz[:2], aim[:2]) / level_mps if level_mps else 0.0
        ahead_s = max(self._slot_s, min(ahead_s, _LOOK_AHEAD_S))

        def apart(options: np.ndarray, distance_m: float, seconds: float) -> np.ndarray:
            if not near:
                return np.ones(options.shape[1], dtype=bool)
            gap = np.stack([drone.xyz[:2] - other.xyz[:2] for other in near], axis=1)[:, :, None]
            change = options[:2, None] - decided[:2, [other.uav for other in near], None]
            return ~np.asarray(conflicts(gap, change * seconds, distance_m).any(axis=0))

        if apart(straight[:, None], self._passing_m, ahead_s).item() and self._transit.is_clear(
            drone.xyz, drone.xyz + straight * self._slot_s
        ):
            drone.turns_left = None
            distance_m = math.dist(drone.xyz, aim)
            if distance_m < drone.nearest_m:
                drone.nearest_m = distance_m
                drone.stalled_s = 0.0
            return straight

        drone.stalled_s += self._slot_s
        options, turns = self._options(drone, aim, straight)
        airspace = self._transit.airspace
        here = drone.xyz[:, None]
        ends = here + options * self._slot_s
        usable = apart(options, self._safe_m, self._slot_s) & self._in_field(ends[:2], drone)
        if not airspace.is_uniform:
            usable &= airspace.allows(here, ends) & airspace.allows(ends, aim[:, None])
        roomy = usable & apart(options, self._passing_m, ahead_s)
        if not usable.any():
            return np.zeros(3)
        choice = (roomy if roomy.any() else usable).argmax()
        drone.turns_left = bool(turns[choice] > 0) if turns[choice] else drone.turns_left
        return options[:, choice]

    def _options(
        self, drone: Drone, aim: np.ndarray, straight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Velocities [3, n] and their turns [n], the best first."""
        turns = _TURNS
        if drone.aims_at(aim) and (drone.phase is Phase.SERVING or self._pushes(drone)):
            turns = turns[:3]  # its way will soon be free
        elif drone.turns_left is not None:  # changing sides would leave it dithering in a gap
            turns = turns[((turns != 0) & ((turns > 0) != drone.turns_left)).argsort(kind="stable")]
        shares, turns = (
            each.ravel() for each in np.meshgrid(_SHARES_OF_SPEED, turns, indexing="ij")
        )
        level = complex(*straight[:2]) * shares * np.exp(1j * turns)
        return np.stack([level.real, level.imag, straight[2] * shares]), turns


def _speed(velocity: np.ndarray) -> float:
    return math.hypot(*velocity) + 1e-12
