"""The legs that any vehicle with inertia flies under its safety stage."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.vehicles.routing import Router, level_length_m
from ag_comm_sim.vehicles.steps import FlightError, Steps

Steer: TypeAlias = Callable[[Body], np.ndarray]  # gives the velocity [3]

PAD_PHASES = ("arm", "take off", "return")  # in which a drone needs the air over its pad
ARRIVED_M = 1.5
_PROGRESS_M = 3.0
_STALLED_S = 8.0  # a drone that makes less progress in this time looks for another way
_GOAL_MOVED_M = 8.0
_MEASURE_EVERY_M = 40.0
_AT_REST_MPS = 0.4
_SETTLING_S = 10.0


@dataclass(frozen=True)
class Order:
    """What the world wants of one drone."""

    phase: Phase = Phase.SERVING
    hold: bool = False
    post: int = -1
    goal: np.ndarray = field(default_factory=lambda: np.zeros(3))  # where that post is now
    swaps: int = 0  # how many fresh packs have been confirmed


def still(_: Body) -> np.ndarray:
    return np.zeros(3)


class Legs(ABC):
    """`phase` names the one under way. Any may be broken off, and flown again from where it is.

    `posts` has where each post starts [3, M]. `in_column` holds from the ground to the top of a
    climb, and from the start of a landing: there the drone may be under the airspace's floor.
    """

    def __init__(
        self, scenario: Scenario, stage: SafetyStage, home: np.ndarray, posts: np.ndarray
    ) -> None:
        self._scenario = scenario
        self._stage = stage
        self._posts = posts
        self.home = home
        self.phase = "ready"
        self.in_column = True
        self.has_landed = False
        self._measured_at = home
        self._detour_m = 0.0

    # For each back end to fill in

    @property
    @abstractmethod
    def now(self) -> float: ...

    @property
    @abstractmethod
    def body(self) -> Body: ...

    @property
    @abstractmethod
    def order(self) -> Order: ...

    @property
    @abstractmethod
    def router(self) -> Router: ...

    @abstractmethod
    def take_off(self) -> Steps:
        """Straight up, into the airspace."""

    @abstractmethod
    def land(self) -> Steps:
        """Straight down. It sets `has_landed`."""

    @abstractmethod
    def _descent_s(self) -> float:
        """From its present height to its home's."""

    @abstractmethod
    def _steer(self, steer: Steer) -> None: ...

    @abstractmethod
    def _obey_airspace(self) -> None: ...

    @abstractmethod
    def _command(self) -> tuple[np.ndarray, float, float]:
        """The policy's velocity, its age in seconds, and the seconds until the next control step."""

    @abstractmethod
    def _peers(self, own: Body) -> list[Body]:
        """What the safety stage must keep clear of."""

    @abstractmethod
    def _pads_in_use(self) -> Iterator[tuple[np.ndarray, Body]]:
        """Each peer that is in one of PAD_PHASES, after its pad."""

    # The legs

    @property
    def xyz(self) -> np.ndarray:
        return self.body.xyz

    @property
    def height_m(self) -> float:
        return max(float(self.xyz[2] - self.home[2]), 0.0)

    @property
    def way_home_s(self) -> float:
        """Until touch-down. The way is planned anew once the drone has moved on."""
        xyz = self.xyz
        straight_m = math.dist(xyz[:2], self.home[:2])
        if not self.in_column and math.dist(xyz, self._measured_at) > _MEASURE_EVERY_M:
            self._measured_at = xyz
            if (route := self.router.route_over(xyz, self.home[:2])) is not None:
                self._detour_m = level_length_m(xyz, route) - straight_m
        level_s = (straight_m + self._detour_m) / self._stage.speed_mps
        return level_s + self._descent_s()

    def brake(self) -> None:
        self._steer(still)

    def go_to_post(self) -> Steps:
        """It follows a post that moves, and stops short of a drone that holds it."""
        self._leave_column("go to post")
        while True:
            goal = self.order.goal
            route = self._route_to_post(goal)
            for _ in self._travel(route):
                if self._is_beside_holder(route[:, -1]):
                    return
                if math.dist(goal, self.order.goal) > _GOAL_MOVED_M:
                    break
                yield
            else:
                return

    def serve(self) -> Steps:
        self._leave_column("serve")
        self._steer(self._serve)
        while True:
            yield

    def fly_home(self) -> Steps:
        """To where it can land straight down."""
        if self.in_column:
            return
        self.phase = "return"
        if (route := self.router.route_over(self.xyz, self.home[:2])) is None:
            raise FlightError("it found no way home through the airspace")
        yield from self._travel(route)
        # PX4 drifts on for metres if it is only told to stand still as it arrives.
        deadline = self.now + _SETTLING_S
        while self.now < deadline and not self._rests_over_home:
            yield

    def hold(self) -> Steps:
        self.phase = "hold"
        yield from self.come_to_rest()
        if abs(self.xyz[2] - self._stage.altitude_m) > ARRIVED_M:  # it was changing height
            self._stage.altitude_m = float(self.xyz[2])
        self._steer_to(self.xyz[:2])
        while True:
            yield

    def come_to_rest(self) -> Steps:
        self._steer(still)
        deadline = self.now + self._stage.stopping_s + self.body.age_s
        while self.now < deadline and math.hypot(*self.body.velocity) > _AT_REST_MPS:
            yield

    # Their parts

    @property
    def _rests_over_home(self) -> bool:
        is_near = math.dist(self.xyz[:2], self.home[:2]) < ARRIVED_M
        return is_near and math.hypot(*self.body.velocity[:2]) < _AT_REST_MPS

    def _leave_column(self, phase: str) -> None:
        self.phase = phase
        self.in_column = False
        self._obey_airspace()

    def _serve(self, own: Body) -> np.ndarray:
        stage = self._stage
        obstacles = self._peers(own)
        for pad, peer in self._pads_in_use():  # a post over the base must not keep others from it
            doubt_m = stage.standoff_m(own, peer) - stage.keep_out_m(own, peer)
            obstacles.append(Body(pad, np.zeros(3), peer.error_m + doubt_m + 2 * ARRIVED_M))
        velocity, age_s, seconds = self._command()
        return stage.serve(velocity, age_s, own, obstacles, seconds)

    def _route_to_post(self, goal: np.ndarray) -> np.ndarray:
        """If its holder has taken the post where this drone cannot go, to where the post began."""
        for place in (goal, self._posts[:, self.order.post]):
            place = np.append(self._stage.inside_field(place[:2], self.body.error_m), place[2])
            if (route := self.router.route_near(self.xyz, place)) is not None:
                return route
        raise FlightError("it found no way to its post through the airspace")

    def _is_beside_holder(self, goal: np.ndarray) -> bool:
        own = self.body
        spacing_m = self._scenario.spacing_m
        for peer in self._peers(own):
            reach_m = max(spacing_m, self._stage.standoff_m(own, peer) + 2 * ARRIVED_M)
            if max(math.dist(peer.xyz[:2], each[:2]) for each in (goal, own.xyz)) < reach_m:
                return True
        return False

    def _obstacles(self, own: Body) -> list[Body]:
        # In an airspace, only its own column is known to be clear, so it gives no way there.
        if self.in_column and not self._scenario.allowed_airspace.is_uniform:
            return []
        return self._peers(own)

    def _steer_to(self, target_xy: np.ndarray) -> None:
        self._steer(lambda body: self._stage.travel(target_xy, body, self._obstacles(body)))

    def _patience_s(self, route: np.ndarray) -> float:
        stage = self._stage
        level_s = level_length_m(self.xyz, route) / stage.speed_mps
        climb_s = np.abs(np.diff(route[2], prepend=self.xyz[2])).sum() / stage.limits.climb_mps
        return float(60 * route.shape[1] + 3 * (level_s + climb_s))

    def _travel(self, route: np.ndarray) -> Steps:
        """Through the corners [3, N], and by another way if a drone stands in this one."""
        deadline = self.now + self._patience_s(route)
        while route.size:
            if (yield from self._fly_to(route[:, 0], is_last=route.shape[1] == 1)):
                route = route[:, 1:]
            elif self.now > deadline:
                raise FlightError(f"it could not finish the step '{self.phase}' in time")
            else:
                own = self.body
                stage = self._stage
                peers = [(each.xyz, stage.standoff_m(own, each)) for each in self._obstacles(own)]
                route = self.router.around(peers, own.xyz, route)

    def _fly_to(self, corner: np.ndarray, is_last: bool) -> Generator[None, None, bool]:
        """Returns whether it arrived, or else has stalled. Only at the last corner does height count."""
        stage = self._stage
        axes = 3 if is_last else 2
        stage.altitude_m = stage.target_z = float(corner[2])
        self._steer_to(corner[:2])
        nearest_m = math.inf
        nearer_at = self.now
        while self.now < nearer_at + _STALLED_S:
            left_m = math.dist(self.xyz[:axes], (*corner[:2], stage.target_z)[:axes])
            if left_m < ARRIVED_M:
                return True
            if left_m < nearest_m - _PROGRESS_M:
                nearest_m = left_m
                nearer_at = self.now
            yield
        return False
