"""Getting UAVs to their goals: around obstacles, and clear of each other."""

from dataclasses import replace

import numpy as np

from ag_comm_sim.arrays import Array, limit_norm, squared_norm, unit_vector
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.flight.motion import fly
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.airspace import Airspace
from ag_comm_sim.site.routes import find_route, reachable_from

_MARGIN_M, _HEIGHT_MARGIN_M = 2.0, 1.0  # leave a real vehicle's safety stage nothing to object to
_AT_CORNER_M = 3.0
_RETRY_S = 2.0  # before a blocked UAV looks for a route again
_SPARE_GAP_M = 0.01
_LOOK_AHEAD_S = 1.0
_TURNS = np.radians([0, -30, 30, -60, 60, -90, 90, -135, 135, 180])


def roomy_airspace(scenario: Scenario) -> Airspace:
    """The part of the airspace in which goals and routes are chosen."""
    airspace, limits = scenario.allowed_airspace, scenario.airspace.limits
    if airspace.is_uniform:
        return airspace
    has_room = limits.ceiling_m - limits.floor_m > 10 * _HEIGHT_MARGIN_M
    return airspace.narrowed(
        _MARGIN_M, _HEIGHT_MARGIN_M * bool(scenario.uavs.climb_mps and has_room)
    )


class Navigator:
    """Follows one batch of episodes. Goals and places are [3, M, E]."""

    def __init__(self, scenario: Scenario, keeps_apart: bool = True) -> None:
        self._scenario = scenario
        self._keeps_apart = keeps_apart
        self._climbs = scenario.uavs.climb_mps > 0
        self._airspace = scenario.allowed_airspace
        self.roomy = roomy_airspace(scenario)
        self._slot = 0
        self._first_xyz: np.ndarray | None = None
        self._routes: dict[tuple[int, int], list[np.ndarray]] = {}
        self._has_arrived = np.zeros((), dtype=bool)

    def place(self, positions: Positions) -> np.ndarray:
        """Where the UAVs are. One in level flight counts as at its first height, however it bobs."""
        xyz = np.array(positions.uav_xyz, dtype=float)
        if self._first_xyz is None:
            self._first_xyz = xyz.copy()
            self._planned_for = np.full_like(xyz, np.inf)
            self._corner = xyz.copy()
            self._on_route = np.zeros(xyz.shape[1:], dtype=bool)
            self._retry_at = np.full(xyz.shape[1:], np.inf)
        if not self._climbs:
            xyz[2] = self._first_xyz[2]
        return xyz

    def first_z(self, uav: int) -> float:
        assert self._first_xyz is not None
        return float(self._first_xyz[2, uav, 0])

    def expected(self, positions: Positions) -> Positions:
        """The fleet to plan for, which includes the UAVs that have yet to arrive from the base."""
        if not self._scenario.base:
            return positions
        is_there = np.ones(positions.uav_xyz.shape[1:], dtype=bool)
        if positions.uav_active is not None:
            is_there = np.asarray(positions.uav_active) > 0
        self._has_arrived = self._has_arrived | is_there
        return replace(positions, uav_active=(is_there | ~self._has_arrived).astype(float))

    def nearest_allowed(self, uav: int, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Places [3, ...] at the nearest height that is allowed, and which of them a UAV can get to."""
        assert self._first_xyz is not None
        lowest, highest = self.roomy.band(places[:2])
        if self._climbs:
            places = np.concatenate([places[:2], np.minimum(places[2:].clip(min=lowest), highest)])
        if self._airspace.is_uniform:
            return places, np.ones(places.shape[1:], dtype=bool)
        start = tuple(self._first_xyz[:, uav, 0].tolist())
        reachable = reachable_from(self._airspace, start, self._climbs).at(places[:2])
        return places, reachable & np.asarray(self.roomy.contains(places))

    def velocity(
        self, positions: Positions, goals: np.ndarray, pace: np.ndarray | float = 1.0
    ) -> np.ndarray:
        """[3, M, E] if UAVs can climb, else [2, M, E]. `pace` is the share of full speed to fly at."""
        xyz, slot_s = self.place(positions), self._scenario.time.slot_s
        if not self._climbs:
            goals = np.concatenate([goals[:2], xyz[2:]])
        if not self._airspace.is_uniform:
            goals = self._next_corners(xyz, goals)
        step = self._step(goals - xyz, pace)
        if self._keeps_apart:
            step[:2] = keep_apart(self._scenario, xyz[:2], step[:2], positions.uav_active)
        if not self._airspace.is_uniform:
            allowed = self._airspace.allows(xyz, xyz + step)
            step *= allowed
            retry_at = np.minimum(self._retry_at, self._slot + _RETRY_S / slot_s - 1)
            self._retry_at = np.where(allowed, np.inf, retry_at)
        self._slot += 1
        return step[: 3 if self._climbs else 2] / slot_s

    def _step(self, leg: np.ndarray, pace: np.ndarray | float) -> np.ndarray:
        uavs, slot_s = self._scenario.uavs, self._scenario.time.slot_s
        level = np.minimum(pace * uavs.speed_mps * slot_s / np.sqrt(squared_norm(leg) + 1e-30), 1)
        if not self._climbs:
            return leg * level
        vertical = np.minimum(pace * uavs.climb_mps * slot_s / (np.abs(leg[2]) + 1e-15), 1)
        if not self._airspace.is_uniform:  # only the straight leg is known to be clear
            level = vertical = np.minimum(level, vertical)
        return leg * np.stack([level, level, vertical])

    def _next_corners(self, xyz: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """Where each UAV heads for: its goal, or the next corner of its route there."""
        drift = np.linalg.norm(goals - self._planned_for, axis=0)
        stale = drift > _AT_CORNER_M + 0.1 * np.linalg.norm(goals - xyz, axis=0)
        if (stale := stale | (self._retry_at <= self._slot)).any():
            self._plan(xyz, goals, stale)
        near = np.linalg.norm(self._corner - xyz, axis=0) < _AT_CORNER_M
        for uav, episode in np.argwhere(self._on_route & near).tolist():
            if later := self._routes[uav, episode]:
                here = xyz[:, uav, episode, None]
                if self._airspace.allows(here, later[0][:, None]).item():
                    self._follow(uav, episode, later)
        return np.where(self._on_route, self._corner, goals)

    def _plan(self, xyz: np.ndarray, goals: np.ndarray, stale: np.ndarray) -> None:
        self._planned_for[:, stale] = goals[:, stale]
        self._retry_at[stale] = np.inf
        self._on_route[stale] = False
        starts, ends = xyz[:, stale], goals[:, stale]
        has_room = np.asarray(self.roomy.contains(starts))
        direct = has_room & self.roomy.allows(starts, ends)
        found: dict[bytes, np.ndarray] = {}  # the episodes of a batch often fly the same way
        for index, (uav, episode) in enumerate(np.argwhere(stale).tolist()):
            if not direct[index]:
                start, end = starts[:, index], ends[:, index]
                if (key := start.tobytes() + end.tobytes()) not in found:
                    found[key] = self._route(start, end, has_room[index])
                self._follow(uav, episode, list(found[key].T))

    def _route(self, start: np.ndarray, end: np.ndarray, has_room: bool) -> np.ndarray:
        """One that keeps the margins, if there is such a route."""
        if has_room:
            route = find_route(self.roomy, start, end, self._climbs)
            if np.array_equal(route[:, -1], end):
                return route
        return find_route(self._airspace, start, end, self._climbs)

    def _follow(self, uav: int, episode: int, corners: list[np.ndarray]) -> None:
        """A route that reaches its goal ends in a direct leg. One that does not ends in a hover."""
        self._corner[:, uav, episode] = corners[0]
        self._routes[uav, episode] = corners[1:]
        is_goal = np.array_equal(corners[0], self._planned_for[:, uav, episode])
        self._on_route[uav, episode] = not is_goal


def keep_apart(
    scenario: Scenario, xy: np.ndarray, step: np.ndarray, active: Array | None
) -> np.ndarray:
    """Steps [2, M, E] in which each UAV takes at most half of any gap, and passes on the right."""
    uavs = len(xy[0])
    toward = xy[:, :, None] - xy[:, None]  # [2, other, own, E]
    gap = np.sqrt(squared_norm(toward))
    room = (gap - scenario.uavs.safe_distance_m - _SPARE_GAP_M).clip(min=0.0) / 2
    room[range(uavs), range(uavs)] = np.inf
    if active is not None:
        room = np.where(np.asarray(active)[:, None] > 0, room, np.inf)
    if room.min() >= scenario.stride_m:
        return step
    toward /= gap + 1e-12

    def closing(step: np.ndarray) -> np.ndarray:
        speeds: np.ndarray = toward[0] * step[0] + toward[1] * step[1]
        return speeds

    for swerve in (1.0, 0.0):
        excess = closing(step) - room
        worst = excess.argmax(axis=0)[None]
        blocked = np.take_along_axis(toward * excess.clip(min=0.0), worst[None], axis=1)[:, 0]
        turned = step - blocked + swerve * np.stack([blocked[1], -blocked[0]])
        step = np.where(blocked.any(axis=0), limit_norm(turned, scenario.stride_m), step)
    edge_m = np.abs(xy).clip(min=scenario.edge_m)
    step = step.clip(-edge_m - xy, edge_m - xy)
    share = ((room + _SPARE_GAP_M / 4) / closing(step).clip(min=1e-12)).min(axis=0)
    return step * np.minimum(share, 1)


def around_obstacles(scenario: Scenario, xyz: Array, velocity: Array) -> Array:
    """Level velocities [2, ...], each turned by the least that the airspace asks for.

    It is for a policy that has a heading, and no goal to find a route to.
    """
    airspace = scenario.allowed_airspace
    if airspace.is_uniform:
        return velocity
    east, north = np.asarray(velocity)[:, None]
    cos, sin = unit_vector(_TURNS.reshape(-1, *[1] * (velocity.ndim - 1)))
    turned = np.stack([east * cos - north * sin, east * sin + north * cos])
    start = np.asarray(xyz)[:, None] + 0 * turned[0]
    end = fly(start, turned, max(_LOOK_AHEAD_S, scenario.time.slot_s))
    if scenario.uavs.climb_mps:  # the motion rules take it over what it can climb
        lowest, highest = airspace.band(end[:2])
        most_m = scenario.uavs.climb_mps * max(_LOOK_AHEAD_S, scenario.time.slot_s)
        end[2] += (np.minimum(end[2].clip(min=lowest), highest) - end[2]).clip(-most_m, most_m)
    best = airspace.allows(start, end).argmax(axis=0)
    return np.take_along_axis(turned, best[None, None], axis=1)[:, 0]
