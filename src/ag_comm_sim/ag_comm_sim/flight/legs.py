"""The legs of a sortie: starting each, and telling when it has been flown.

A point mass is given corners to follow. A vehicle with inertia is told only the phase and the goal,
since it knows its own braking and margins. It flies them in `vehicles.legs`, and reports when it is there.
"""

import math

import numpy as np

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.flight.drone import Drone
from ag_comm_sim.flight.pads import top_z
from ag_comm_sim.flight.posts import Post
from ag_comm_sim.flight.traffic import PATIENCE_S
from ag_comm_sim.flight.transit import Route, Transit
from ag_comm_sim.scenario import Scenario

_HANDOVER = 4 / 3  # spacings
_CROWDED_HANDOVER = 3  # for a relief that other drones keep from flying straight
_STALE_GOAL_M = 5.0  # a vehicle with inertia is told when its post has moved this far
_SETTLED_M = 2.0  # for such a vehicle


class LegTracker:
    def __init__(self, scenario: Scenario, transit: Transit, with_inertia: bool) -> None:
        self._scenario = scenario
        self._transit = transit
        self._with_inertia = with_inertia

    # Starting them

    def stop(self, drone: Drone, phase: Phase) -> None:
        self._begin(drone, phase, drone.xyz, [])

    def take_off(self, drone: Drone) -> None:
        top = self._transit.over(drone.xyz)
        self._begin(drone, Phase.TAKING_OFF, top, [top])

    def go_to(self, drone: Drone, post: Post) -> None:
        corners: Route = []
        if not self._with_inertia:
            end = self._transit.beside(post.place, drone.xyz) if post.holder else post.place
            corners = self._transit.route(drone.xyz, end)
        self._begin(drone, Phase.OUTBOUND, post.place, corners)

    def close_on(self, drone: Drone, place: np.ndarray) -> None:
        """A relief goes on to the very place of its post, or posts would creep toward the base."""
        if self._with_inertia:  # it may have a layer of its own
            place = np.append(place[:2], drone.xyz[2])
        drone.goal = place
        drone.corners = [place] if self._transit.is_clear(drone.xyz, place) else []
        drone.patience_s = PATIENCE_S + 2 * self._scenario.time.slot_s

    def go_home(self, drone: Drone, post: Post | None) -> None:
        if drone.phase is Phase.TAKING_OFF:
            self.land(drone)
            return
        corners: Route = []
        if not self._with_inertia:
            over_pad = self._transit.over(drone.pad)
            corners = self._transit.route(drone.xyz, over_pad)
            if post and math.dist(corners[-1], over_pad) > 1e-6:
                corners = post.way_back()
                corners += self._transit.route(corners[-1], over_pad)
        self._begin(drone, Phase.RETURNING, drone.pad, corners)

    def land(self, drone: Drone) -> None:
        """Straight down, on whatever is there."""
        below = np.append(drone.xyz[:2], top_z(self._transit.airspace, drone.xyz[:2, None]))
        self._begin(drone, Phase.LANDING, below, [below])

    def _begin(self, drone: Drone, phase: Phase, goal: np.ndarray, corners: Route) -> None:
        drone.phase = phase
        drone.goal = goal
        drone.corners = [] if self._with_inertia else corners
        drone.nearest_m = math.inf
        drone.stalled_s = 0.0

    # Ending them

    def has_finished(self, drone: Drone) -> bool:
        if self._with_inertia:
            return drone.report.finished == drone.phase
        _drop_reached_corners(drone)
        return not drone.corners

    def has_reached(self, drone: Drone, post: Post) -> bool:
        """Whether it can take the post over. If the post has moved, it is sent after it."""
        finished = self.has_finished(drone)
        moved_m = math.dist(drone.goal, post.place)
        if self._with_inertia:
            if moved_m > _STALE_GOAL_M and not finished:
                drone.goal = post.place
            return finished
        away_m = math.dist(drone.xyz, post.place)
        spacing_m = self._scenario.spacing_m
        near_m = spacing_m * (_CROWDED_HANDOVER if drone.stalled_s else _HANDOVER)
        if away_m <= near_m and self._transit.is_clear(drone.xyz, post.place):
            return True
        if moved_m > (1e-6 if finished else max(spacing_m, away_m / 3)):
            self.go_to(drone, post)
            return False
        return finished

    def settle(self, drone: Drone) -> None:
        """A serving drone that is getting back to its place is the policy's again once it is there."""
        if not drone.corners:
            return
        drone.patience_s -= self._scenario.time.slot_s
        if self._with_inertia:
            if math.dist(drone.xyz[:2], drone.corners[0][:2]) < _SETTLED_M:
                del drone.corners[0]
        else:
            _drop_reached_corners(drone)
        if drone.patience_s <= 0:
            drone.corners = []


def _drop_reached_corners(drone: Drone) -> None:
    while drone.corners and math.dist(drone.xyz, drone.corners[0]) < 1e-6:
        del drone.corners[0]
        drone.nearest_m = math.inf
