"""The legs as a Gazebo quadrotor flies them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.flight.pads import top_z
from ag_comm_sim.flight.safety import Body
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.vehicles.guard import Guard
from ag_comm_sim.vehicles.legs import PAD_PHASES, Legs, Order, Steer, still
from ag_comm_sim.vehicles.order_desk import OrderDesk
from ag_comm_sim.vehicles.routing import CORNER_CUT_M, Router, within_band
from ag_comm_sim.vehicles.steps import Steps

_ON_ITS_PAD_M = 4.0  # one that is told to land this near its pad lands on it
_DOWN_M = 0.3


class GazeboLegs(Legs):
    """The node calls `see`, takes a step, and flies at `steer`'s velocity. `pads` is [3, N].

    Its rotors never stop: on the ground it goes on steering for where it stands.
    """

    def __init__(
        self,
        scenario: Scenario,
        guard: Guard,
        desk: OrderDesk,
        uav: int,
        pads: np.ndarray,
        posts: np.ndarray,
    ) -> None:
        super().__init__(scenario, guard.stage, pads[:, uav], posts)
        self._guard, self._desk, self._pads = guard, desk, pads
        self.steer: Steer = still
        self._obstacle_map = guard.stage.map_of(scenario.allowed_airspace)
        self._now, self._period_s = 0.0, 0.0
        self._body, self._wanted = Body(self.home, np.zeros(3)), np.zeros(3)
        if scenario.base:
            self._stand_at(self.home)
            self.has_landed = True
        else:  # it starts in the air
            self._stage.start_at(posts[:, uav])
            self.phase, self.in_column = "serve", False

    def see(self, body: Body, wanted: np.ndarray, period_s: float) -> None:
        """Begin a control period, in which the policy wants that velocity."""
        self._body, self._wanted, self._period_s = body, wanted, period_s
        self._now += period_s

    @property
    def now(self) -> float:
        return self._now

    @property
    def body(self) -> Body:
        return self._body

    @property
    def order(self) -> Order:
        order = self._desk.order
        if order.phase is Phase.FAILED:
            return replace(order, phase=Phase.LANDING, hold=False)
        return replace(order, hold=True) if self._stage.stopped else order

    @cached_property
    def router(self) -> Router:
        airspace, limits = self._scenario.allowed_airspace, self._stage.limits
        blur_m = self._obstacle_map.blur_m if self._obstacle_map else 0.0
        margins_m = (limits.margin_m + blur_m + CORNER_CUT_M, limits.margin_m)
        narrowed = [airspace.narrowed(each, limits.height_margin_m) for each in margins_m]
        return Router([*narrowed, airspace])

    def take_off(self) -> Steps:
        """To its post's height, as far as the airspace there allows."""
        self.phase = "take off"
        wished = np.append(self.xyz[:2], self._posts[2, self.order.post])
        for airspace in self.router.airspaces:
            top = within_band(airspace, wished)
            if airspace.contains(top[:, None]):
                break
        yield from self._travel(top[:, None])

    def land(self) -> Steps:
        self.phase, self.in_column = "land", True
        yield from self.come_to_rest()
        is_home = math.dist(self.xyz[:2], self.home[:2]) < _ON_ITS_PAD_M
        xy = (self.home if is_home else self.xyz)[:2]
        below = np.append(xy, top_z(self._scenario.allowed_airspace, xy[:, None]))
        self._stand_at(below)
        while self.xyz[2] > below[2] + _DOWN_M:
            yield
        self.phase, self.has_landed = "landed", True

    def _stand_at(self, xyz: np.ndarray) -> None:
        self._stage.obey(None)
        self._stage.altitude_m = float(xyz[2])
        self.steer = lambda body: self._stage.travel(xyz[:2], body, [])

    def _descent_s(self) -> float:
        return self.height_m / self._stage.limits.climb_mps

    def _steer(self, steer: Steer) -> None:
        self.steer = steer

    def _obey_airspace(self) -> None:
        self._stage.obey(self._obstacle_map)

    def _command(self) -> tuple[np.ndarray, float, float]:
        return self._wanted, 0.0, self._period_s

    def _peers(self, own: Body) -> list[Body]:
        return self._guard.peers()

    def _pads_in_use(self) -> Iterator[tuple[np.ndarray, Body]]:
        for uav, state in self._guard.states.items():
            if state.phase in PAD_PHASES:
                yield self._pads[:, uav], self._guard.body(uav)

    def _patience_s(self, route: np.ndarray) -> float:
        """It has no autopilot to fall back on, and nothing to lose by waiting."""
        return math.inf
