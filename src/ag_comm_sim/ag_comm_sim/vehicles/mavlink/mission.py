"""One drone's flight, from connecting to landing, and what it does when something goes wrong."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from ag_comm_sim.arrays import Array
from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import Fleet
from ag_comm_sim.vehicles.mavlink import preflight
from ag_comm_sim.vehicles.mavlink.command_retry import FlightError, Steps
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.manoeuvres import DEAF_AFTER_S, STEP_S, Manoeuvres

LOST_AFTER_S = 3.0
_BLIND_AFTER_S = 1.0


class Duty(IntEnum):
    """As in VehicleState."""

    CHECKING = 0
    READY = 1
    CLIMBING = 2
    SERVING = 3
    WITHDRAWN = 4
    DONE = 5


@dataclass
class Orders:
    """What the graph has told this drone. The vehicle node keeps it up to date."""

    cleared: bool = False
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    velocity_age_s: float = math.inf
    peers: Sequence[Body] = ()
    go_home: bool = False  # the run is over, or the ground is lost
    abort: bool = False  # this process must end


class Mission:
    """Call `step` every STEP_S. `phase` names what it is doing, and `fault` why it left the plan."""

    def __init__(
        self,
        link: Link,
        scenario: Scenario,
        fleet: Fleet,
        start_xy: Array,
        say: Callable[[str], object],
    ) -> None:
        self.link, self.orders = link, Orders()
        self.stage = SafetyStage(scenario, fleet.safety, fleet.altitude_m(scenario, link.drone.uav))
        self.duty, self.fault = Duty.CHECKING, ""
        self._scenario, self._fleet, self._say = scenario, fleet, say
        self._drone = Manoeuvres(
            link, self.stage, scenario.uavs.speed_mps, lambda: self.orders.peers, say
        )
        self._steps = self._flight(start_xy)
        self._beat_at = self._last_step = -math.inf
        self._seconds = STEP_S

    @property
    def phase(self) -> str:
        return self._drone.phase

    @property
    def flying(self) -> bool:
        return self._drone.may_be_armed or self.link.armed

    def step(self, now: float) -> None:
        self.link.poll(now)
        self._seconds, self._last_step = min(now - self._last_step, 1.0), now
        if self.duty < Duty.DONE:
            self._watch()
            try:
                next(self._steps)
            except StopIteration:
                self.duty, self._drone.velocity = Duty.DONE, None
            except FlightError as error:
                self._give_up(str(error))
        if self._drone.velocity and (body := self.link.body):
            self.link.send_velocity(
                self._drone.velocity(body) if body.age_s < _BLIND_AFTER_S else np.zeros(3)
            )
        # Without our heartbeat and our setpoints, the autopilot's own link failsafe acts.
        if now > self._beat_at + 0.5 and self.phase != "lost":
            self._beat_at = now
            self.link.send_heartbeat()

    # Faults, the most pressing first

    def _watch(self) -> None:
        link, orders, drone = self.link, self.orders, self._drone
        if drone.expected_modes and link.mode not in drone.expected_modes:
            drone.expected_modes = set()
            # PX4 changes mode once it is down.
            if self.phase in ("land", "failsafe") and not link.armed:
                drone.may_be_armed = False
                self._leave(drone.finish("landed"))
            else:
                self._leave(drone.finish("released"), "a pilot or a failsafe changed its mode")
        elif not drone.may_be_armed:
            if (
                orders.go_home or orders.abort or self.stage.stopped
            ) and self.duty < Duty.WITHDRAWN:
                self._leave(drone.finish("grounded"))
        elif self.phase in ("lost", "failsafe", "released"):
            return
        elif link.age("GLOBAL_POSITION_INT") > LOST_AFTER_S or link.age("HEARTBEAT") > DEAF_AFTER_S:
            self._leave(drone.fall_silent(), "its telemetry was lost")
        elif self.stage.stopped and not drone.has_held:
            self._leave(drone.hold(), "stopped by the service")
        elif self.phase == "land":
            if orders.abort and link.mode == drone.profile.modes["land"]:
                self._leave(drone.finish("land"))
        elif orders.abort:
            self._leave(drone.failsafe())
        elif self.phase == "hold":
            if self._battery_low():
                self._leave(drone.failsafe(), "its battery is low")
        elif any(peer.age_s > LOST_AFTER_S for peer in orders.peers):
            self._leave(drone.failsafe(), "it lost track of another drone")
        elif self.duty < Duty.WITHDRAWN and (orders.go_home or self._battery_low()):
            self._leave(
                drone.return_and_land(), "its battery is low" if self._battery_low() else ""
            )

    def _battery_low(self) -> bool:
        return 0 <= self.link.battery_percent <= self._fleet.safety.return_battery_percent

    def _give_up(self, problem: str) -> None:
        if self.phase == "failsafe":
            self.fault = f"{problem}, so its own link failsafe must act"
            self._leave(self._drone.finish("lost"), self.fault)
        else:
            self._leave(
                self._drone.failsafe()
                if self._drone.may_be_armed
                else self._drone.finish("grounded"),
                problem,
            )

    def _leave(self, steps: Steps, fault: str = "") -> None:
        self.duty, self._steps, self.fault = Duty.WITHDRAWN, steps, self.fault or fault
        if fault:
            self._say(fault)

    # The plan

    def _flight(self, start: Array) -> Steps:
        link, scenario, drone = self.link, self._scenario, self._drone
        drone.profile = yield from preflight.connect(link)
        drone.enter("preflight")
        settings = yield from preflight.check(link, drone.profile, scenario, self._fleet)
        drone.home = drone.xyz
        self._say(self._intention(start, drone.profile.fenced(settings)))
        self.duty = Duty.READY
        drone.enter("ready")
        while not self.orders.cleared:
            yield
        self.duty = Duty.CLIMBING
        yield from drone.take_off()
        drone.enter("go to start")
        yield from drone.travel(start)
        self.duty = Duty.SERVING
        drone.enter("serve")
        drone.velocity = self._serve
        while True:
            yield

    def _intention(self, start: Array, fenced: bool) -> str:
        drone = self._drone
        latitude, longitude = self._fleet.origin.to_earth(*start)
        return (
            f"{drone.profile.name} passed preflight with {self.link.battery_percent}% battery. Once armed it "
            f"climbs {self.stage.altitude_m - drone.home[2]:.0f} m, flies {math.dist(start, drone.home[:2]):.0f} m "
            f"to {latitude:.6f}, {longitude:.6f}, serves for {self._scenario.time.duration_s:g} s, returns and lands."
        ) + ("" if fenced else " The autopilot has no fence of its own behind ours.")

    def _serve(self, body: Body) -> Array:
        orders = self.orders
        started = math.isfinite(orders.velocity_age_s)  # waiting for the others is no stale command
        return self.stage.serve(
            orders.velocity,
            orders.velocity_age_s if started else 0.0,
            body,
            orders.peers,
            self._seconds,
        )
