"""One drone's flight, from connecting to landing, and what it does when something goes wrong.

It never sends a disarm: autopilots disarm by themselves once they have landed.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.arrays import Array
from ag_comm_sim.fleet import Fleet
from ag_comm_sim.safety import Body, SafetyStage
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.vehicles.mavlink import preflight
from ag_comm_sim.vehicles.mavlink.dialogue import FlightError, Steps, command, wait
from ag_comm_sim.vehicles.mavlink.link import Link

STEP_S = 0.05  # also the setpoints' period
LOST_AFTER_S = 3.0
_BLIND_AFTER_S = 1.0
_DEAF_AFTER_S = (
    10.0  # heartbeats may come only once a second, and a poor link drops several in a row
)
_LIFT_OFF_M = 3.0
_ARRIVED_M = 1.5
_RECONNECT_S = 30.0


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
        self.duty, self.phase, self.fault = Duty.CHECKING, "connect", ""
        self._scenario, self._fleet, self._say = scenario, fleet, say
        self._steps = self._flight(start_xy)
        self._velocity: Callable[[Body], Array] | None = None
        self._expected_modes: set[int] = set()  # empty until we have taken control
        self._may_be_armed = self._held = False
        self._beat_at = self._last_step = -math.inf
        self._seconds = STEP_S

    @property
    def flying(self) -> bool:
        return self._may_be_armed or self.link.armed

    def step(self, now: float) -> None:
        self.link.poll(now)
        self._seconds, self._last_step = min(now - self._last_step, 1.0), now
        if self.duty < Duty.DONE:
            self._watch()
            try:
                next(self._steps)
            except StopIteration:
                self.duty, self._velocity = Duty.DONE, None
            except FlightError as error:
                self._give_up(str(error))
        if self._velocity and (body := self.link.body):
            self.link.send_velocity(
                self._velocity(body) if body.age_s < _BLIND_AFTER_S else np.zeros(3)
            )
        # Without our heartbeat and our setpoints, the autopilot's own link failsafe acts.
        if now > self._beat_at + 0.5 and self.phase != "lost":
            self._beat_at = now
            self.link.send_heartbeat()

    # Faults, the most pressing first

    def _watch(self) -> None:
        link, orders = self.link, self.orders
        if self._expected_modes and link.mode not in self._expected_modes:
            self._expected_modes = set()
            # PX4 changes mode once it is down.
            if self.phase in ("land", "failsafe") and not link.armed:
                self._may_be_armed = False
                self._leave(self._finish("landed"))
            else:
                self._leave(self._finish("released"), "a pilot or a failsafe changed its mode")
        elif not self._may_be_armed:
            if (
                orders.go_home or orders.abort or self.stage.stopped
            ) and self.duty < Duty.WITHDRAWN:
                self._leave(self._finish("grounded"))
        elif self.phase in ("lost", "failsafe", "released"):
            return
        elif (
            link.age("GLOBAL_POSITION_INT") > LOST_AFTER_S or link.age("HEARTBEAT") > _DEAF_AFTER_S
        ):
            self._leave(self._lost(), "its telemetry was lost")
        elif self.stage.stopped and not self._held:
            self._leave(self._hold(), "stopped by the service")
        elif self.phase == "land":
            if orders.abort and link.mode == self._flavour.modes["land"]:
                self._leave(self._finish("land"))
        elif orders.abort:
            self._leave(self._failsafe())
        elif self.phase == "hold":
            if self._battery_low():
                self._leave(self._failsafe(), "its battery is low")
        elif any(peer.age_s > LOST_AFTER_S for peer in orders.peers):
            self._leave(self._failsafe(), "it lost track of another drone")
        elif self.duty < Duty.WITHDRAWN and (orders.go_home or self._battery_low()):
            self._leave(self._return(), "its battery is low" if self._battery_low() else "")

    def _battery_low(self) -> bool:
        return 0 <= self.link.battery_percent <= self._fleet.safety.return_battery_percent

    def _give_up(self, problem: str) -> None:
        if self.phase == "failsafe":
            self.fault = f"{problem}, so its own link failsafe must act"
            self._leave(self._finish("lost"), self.fault)
        else:
            self._leave(
                self._failsafe() if self._may_be_armed else self._finish("grounded"), problem
            )

    def _leave(self, steps: Steps, fault: str = "") -> None:
        self.duty, self._steps, self.fault = Duty.WITHDRAWN, steps, self.fault or fault
        if fault:
            self._say(fault)

    # The plan

    def _flight(self, start: Array) -> Steps:
        link, scenario = self.link, self._scenario
        self._flavour = yield from preflight.connect(link)
        self._enter("preflight")
        settings = yield from preflight.check(link, self._flavour, scenario, self._fleet)
        self._home = self._here().xyz
        self._say(self._intention(start, self._flavour.fenced(settings)))
        self.duty = Duty.READY
        self._enter("ready")
        while not self.orders.cleared:
            yield
        self.duty = Duty.CLIMBING
        yield from self._take_off()
        self._enter("go to start")
        yield from self._travel(start)
        self.duty = Duty.SERVING
        self._enter("serve")
        self._velocity = self._serve
        while True:
            yield

    def _intention(self, start: Array, fenced: bool) -> str:
        latitude, longitude = self._fleet.origin.to_earth(*start)
        return (
            f"{self._flavour.name} passed preflight with {self.link.battery_percent}% battery. Once armed it "
            f"climbs {self.stage.altitude_m - self._home[2]:.0f} m, flies {math.dist(start, self._home[:2]):.0f} m "
            f"to {latitude:.6f}, {longitude:.6f}, serves for {self._scenario.time.duration_s:g} s, returns and lands."
        ) + ("" if fenced else " The autopilot has no fence of its own behind ours.")

    def _take_off(self) -> Steps:
        link = self.link
        self._enter("arm")
        if self._flavour.climbs_on_setpoints:  # PX4 enters offboard only once they are flowing
            self._velocity = lambda _: np.zeros(3)
            yield from wait(link, lambda: False, 1.5)
        yield from self._set_mode("ours")
        self._may_be_armed = True
        yield from command(
            link, "arm", mavlink.MAV_CMD_COMPONENT_ARM_DISARM, (1,), lambda: link.armed
        )
        self._enter("take off")
        if not self._flavour.climbs_on_setpoints:
            arguments = (0, 0, 0, 0, 0, 0, _LIFT_OFF_M)
            yield from command(
                link,
                "take off",
                mavlink.MAV_CMD_NAV_TAKEOFF,
                arguments,
                lambda: self._height() > _LIFT_OFF_M - 0.7,
            )
        yield from self._travel(self._home[:2])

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

    def _travel(self, target: Array) -> Steps:
        def arrived() -> bool:
            return math.dist(self._here().xyz, (*target, self.stage.altitude_m)) < _ARRIVED_M

        distance = math.dist(self._here().xyz[:2], target)
        seconds = 60 + 3 * (
            distance / self._scenario.uavs.speed_mps
            + abs(self.stage.altitude_m - self._here().xyz[2]) / self.stage.limits.climb_mps
        )
        self._velocity = lambda body: self.stage.travel(target, body, self.orders.peers)
        yield from wait(
            self.link, arrived, seconds, f"it could not finish the step '{self.phase}' in time"
        )

    # The ways out

    def _return(self) -> Steps:
        """Home under our own safety stage, then the autopilot's landing."""
        if self.phase not in ("arm", "take off"):
            self._enter("return")
            yield from self._travel(self._home[:2])
        self._enter("land")
        yield from self._hand_over("land")
        yield from wait(
            self.link, lambda: not self.link.armed, 120 + 3 * self._height(), "it did not land"
        )
        self._may_be_armed = False
        self._enter("landed")

    def _hold(self) -> Steps:
        """The autopilot's own hold. It lasts until a pilot, Ctrl-C or a low battery ends it."""
        self._held = True
        if self.phase == "arm" or self.link.on_ground:
            yield from self._return()
            return
        self._enter("hold")
        yield from self._hand_over("hold")
        self._say("it holds until a pilot takes it, or Ctrl-C sends it home")
        while self.link.armed:
            yield

    def _failsafe(self) -> Steps:
        """The autopilot's own return, at this drone's layer. It needs nothing more from us."""
        on_ground = self.phase == "arm" or not self.link.armed
        self._enter("failsafe")
        yield from self._hand_over("land" if on_ground else "return")
        self._say(f"the autopilot has accepted {'to stay down' if on_ground else 'its own return'}")
        self._may_be_armed = self.link.armed

    def _lost(self) -> Steps:
        """Fall silent. A blind command might take the drone from a pilot whom we cannot see."""
        link, self._velocity = self.link, None
        self._enter("lost")
        yield from wait(link, lambda: link.age("HEARTBEAT") < STEP_S, _RECONNECT_S)
        if link.age("HEARTBEAT") < STEP_S:  # it is back, and still in our mode
            yield from self._failsafe()

    def _finish(self, phase: str) -> Steps:
        self._enter(phase)
        yield from ()

    # Small steps

    def _hand_over(self, mode: str) -> Steps:
        if self._velocity:
            self._velocity = lambda _: np.zeros(3)
        # A pilot may have switched since the last heartbeat, and must not be overruled.
        decided_at = self.link.now
        yield from wait(
            self.link,
            lambda: self.link.heard_at["HEARTBEAT"] > decided_at,
            _DEAF_AFTER_S,
            "it has gone silent",
        )
        yield from self._set_mode(mode)
        self._velocity = None

    def _set_mode(self, mode: str) -> Steps:
        link, number = self.link, self._flavour.modes[mode]
        self._expected_modes |= {link.mode, number}
        purpose = "take our setpoints" if mode == "ours" else mode
        yield from command(
            link,
            purpose,
            mavlink.MAV_CMD_DO_SET_MODE,
            self._flavour.mode_arguments(mode),
            lambda: link.mode == number,
        )
        self._expected_modes = {number}

    def _enter(self, phase: str) -> None:
        if phase != self.phase:
            self.phase = phase
            self._say(phase)

    def _here(self) -> Body:
        body = self.link.body
        assert body is not None
        return body

    def _height(self) -> float:
        return float(self._here().xyz[2] - self._home[2])
