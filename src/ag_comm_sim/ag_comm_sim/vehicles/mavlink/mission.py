"""One drone's flight, from connecting to landing, and what it does when something goes wrong."""

from collections.abc import Callable

import numpy as np

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.flight.faults import FAILSAFE
from ag_comm_sim.flight.safety import SafetyStage
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import Fleet
from ag_comm_sim.vehicles.mavlink.clearance import Clearance, briefing
from ag_comm_sim.vehicles.mavlink.control import DEAF_AFTER_S
from ag_comm_sim.vehicles.mavlink.health import Health
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.manoeuvres import Manoeuvres
from ag_comm_sim.vehicles.mavlink.orders import Orders
from ag_comm_sim.vehicles.mavlink.preflight import Preflight, Propose
from ag_comm_sim.vehicles.mavlink.traffic import LOST_AFTER_S, Duty
from ag_comm_sim.vehicles.sortie import Sortie
from ag_comm_sim.vehicles.steps import FlightError, Steps

STEP_S = 0.05
_RESUME_S = 3.0  # for PX4 to come back to our mode after a short gap in the setpoints


class Mission:
    """Call `step` every STEP_S. `phase` names what it is doing, and `fault` why it left the plan.

    `starts_xy` has the start of every post [2, M]. `before` is the same drone's last flight.
    """

    def __init__(
        self,
        link: Link,
        scenario: Scenario,
        fleet: Fleet,
        starts_xy: np.ndarray,
        say: Callable[[str], object],
        propose: Propose,
        before: "Mission | None" = None,
    ) -> None:
        self.link = link
        self.orders: Orders = before.orders if before else Orders()
        self.stage: SafetyStage = (
            before.stage
            if before
            else SafetyStage(scenario, fleet.safety, scenario.uavs.altitude_m)
        )
        self.clearance: Clearance | None = before.clearance if before else None  # the latest
        self.preflight = Preflight(link, scenario, fleet, self.orders, propose, self.clearance)
        self.sortie: Sortie | None = None  # once it has been let go
        self.duty = Duty.CHECKING
        self._scenario = scenario
        self._fleet = fleet
        self._say = say
        self._drone: Manoeuvres | None = None  # once it has passed preflight
        self._steps = self._flight(starts_xy)
        self._faults: list[str] = []
        self._failsafe = self._released = self._has_held = False
        self._in_our_mode_at = 0.0
        self._said = {"phase": "", "mode": ""}

    @property
    def fault(self) -> str:
        return (FAILSAFE if self._failsafe else "") + "; then ".join(self._faults)

    @property
    def is_called_off(self) -> bool:
        return self.orders.go_home or self.orders.abort or self.stage.stopped

    @property
    def flying(self) -> bool:
        """False only if it is known to be on the ground."""
        link = self.link
        if link.has_flown and link.on_ground:
            return False
        return link.armed or bool(self._drone and self._drone.asked_to_arm and not link.has_armed)

    @property
    def phase(self) -> str:
        if self._drone is None:
            return "grounded" if self.duty == Duty.DONE else self.preflight.phase
        if self.flying and self._out_of_touch:
            return "lost"
        if self.duty == Duty.DONE and not self.flying:
            return "landed" if self.link.has_flown else "grounded"
        return self._drone.phase

    @property
    def way_home_s(self) -> float:
        """NaN unless it is in the air."""
        return self._drone.way_home_s if self._drone and self.flying else np.nan

    def step(self, now: float) -> None:
        self.link.poll(now)
        if self.duty < Duty.DONE:
            self._advance()
        if self._drone:
            self._drone.setpoints.step()
            if self._released and self.link.armed and self.link.in_failsafe:
                self._failsafe = True
        self._report()

    def close(self) -> None:
        """Break off whatever it is doing, on the ground."""
        self._steps.close()

    def _advance(self) -> None:
        if self._watch():
            return
        try:
            next(self._steps)
            if self.duty == Duty.CLIMBING and self.phase == "serve":
                self.duty = Duty.SERVING
        except StopIteration:
            self.duty = Duty.DONE
            if self._drone:
                self._drone.setpoints.steer = None
        except FlightError as error:
            self._give_up(str(error))

    def _report(self) -> None:
        link = self.link
        profile = self.preflight.profile
        for notice in link.messages.take_notices():
            self._say(f"autopilot: {notice}")
        mode = f"mode {profile.mode_name(link.mode)}" if profile else ""
        # Preflight goes back and forth between its steps, which is no news.
        phase = self.phase if self._drone or self.duty == Duty.DONE else "preflight"
        for subject, text in (("mode", mode), ("phase", phase)):
            if text != self._said[subject]:
                self._said[subject] = text
                self._say(text)

    # Faults, the most pressing first

    @property
    def _out_of_touch(self) -> bool:
        return self.link.silent_s > LOST_AFTER_S or self.link.age("HEARTBEAT") > DEAF_AFTER_S

    def _watch(self) -> bool:
        """Change the plan if need be. Returns whether it must stand still for this step."""
        drone = self._drone
        if drone and drone.control.is_overruled:
            if self._may_resume(drone):
                return True
            self._release(drone)
        elif not (drone and drone.asked_to_arm):
            lost = self._lost_peer() if drone else ""
            if (self.is_called_off or lost) and self.duty < Duty.WITHDRAWN:
                self._leave(_nothing(), lost)
        else:
            self._in_our_mode_at = self.link.now
            if not (self._released or drone.phase in ("lost", "failsafe")):
                self._watch_flight(drone)
        return False

    def _watch_flight(self, drone: Manoeuvres) -> None:
        link = self.link
        orders = self.orders
        if self._out_of_touch:
            if self.flying:
                self._leave(drone.fall_silent(), "its telemetry was lost", failsafe=True)
            else:
                self._leave(_nothing())
        elif self.stage.stopped and not self._has_held:
            self._has_held = True
            self._leave(drone.hold(), "stopped by the service")
            self._say("it holds until a pilot takes it, or Ctrl-C sends it home")
        elif drone.phase == "land":
            if orders.abort and link.mode == drone.profile.modes["land"]:
                self._leave(_nothing())
        elif link.has_armed and not link.armed:
            self._leave(_nothing(), "it disarmed by itself", failsafe=link.has_flown)
        elif orders.abort:
            self._leave(drone.failsafe(), "we left it to its autopilot", failsafe=link.has_flown)
        elif drone.phase == "no fix":
            return
        elif self._health.lost_fix():
            self._leave(drone.await_fix(), "it lost its GPS fix")
        elif drone.phase == "hold" and self._has_held:
            low = self._health.battery_low(drone.way_home_s)
            if low or orders.interrupted:
                self._leave(drone.return_and_land(), "its battery is low" if low else "")
        elif self.duty < Duty.WITHDRAWN:
            reason = (
                self._lost_peer() or self._watch_battery(drone) or self._health.reason_to_return()
            )
            if reason or orders.go_home:
                self._leave(drone.return_and_land(), reason)

    def _lost_peer(self) -> str:
        lost = [uav for uav, peer in self.orders.peers.items() if peer.lost]
        return f"it lost track of uav_{lost[0]}" if lost else ""

    def _watch_battery(self, drone: Manoeuvres) -> str:
        """With a base, a low battery is no fault: the drone comes home for a fresh one."""
        sortie = self.sortie
        if not sortie or sortie.tired or not self._health.battery_low(drone.way_home_s):
            return ""
        if not self._scenario.base:
            return "its battery is low"
        sortie.tired = True
        self._say("its battery is low")
        return ""

    def _may_resume(self, drone: Manoeuvres) -> bool:
        """PX4 starts to return in a gap of a second, and comes back if the setpoints do."""
        link = self.link
        profile = drone.profile
        return (
            profile.lives_on_setpoints
            and link.mode == profile.modes["return"]
            and drone.setpoints.steer is not None
            and not self._out_of_touch
            and link.now < self._in_our_mode_at + _RESUME_S + link.delay_s
        )

    def _release(self, drone: Manoeuvres) -> None:
        """Someone else has changed its mode, so we let go for good."""
        link = self.link
        drone.control.let_go()
        if drone.phase in ("land", "failsafe") and not link.armed:  # PX4 does so once it is down
            drone.has_landed = True
            self._leave(_nothing())
            return
        self._released = True
        mode = drone.profile.mode_name(link.mode)
        if link.in_failsafe:
            drone.phase = "failsafe"
            self._leave(drone.watch_landing(), f"its autopilot switched to {mode}", failsafe=True)
        else:
            drone.phase = "released"
            self._leave(_nothing(), f"it was switched to {mode}")

    def _give_up(self, problem: str) -> None:
        drone = self._drone
        checks = self.preflight.checks
        if not (self.link.has_flown or checks.problems):  # some checks run only as it arms
            checks.note("autopilot", [problem])
        if not (drone and drone.asked_to_arm):
            self._leave(_nothing(), problem)
        elif drone.phase == "failsafe" or (drone.phase == "land" and not self.link.has_flown):
            # Without our heartbeat and our setpoints, the autopilot's own link failsafe acts.
            drone.phase = "lost"
            self.link.heartbeat_type = None
            self._leave(_nothing(), problem, failsafe=self.link.has_flown)
        elif self.link.has_flown:
            self._leave(drone.failsafe(), problem, failsafe=True)
        else:
            self._leave(drone.land(), problem)

    def _leave(self, steps: Steps, fault: str = "", failsafe: bool = False) -> None:
        self._steps.close()
        self._steps = steps
        self.duty = Duty.WITHDRAWN
        self._failsafe |= failsafe
        if fault and fault not in self._faults:
            self._faults.append(fault)
            if self.link.has_flown:  # a refusal on the ground is shown by whoever ends the run
                self._say(fault)

    # The plan

    def _flight(self, starts_xy: np.ndarray) -> Steps:
        link = self.link
        uav = self.link.drone.uav
        clearance = yield from self.preflight.run(self.stage, starts_xy)
        self.clearance = clearance
        self.stage.obey(None)
        self.stage.altitude_m = float(clearance.itinerary.over_home[2])
        self.stage.fence_transit(np.array(clearance.formation.area(uav).exterior.coords))
        drone = self._drone = Manoeuvres(link, self._scenario, self.stage, clearance, self.orders)
        self._say(briefing(clearance, self._scenario, link))
        self.duty = Duty.READY
        while True:
            self.preflight.recheck(clearance)
            if self._is_asked_to_fly and drone.traffic.climb_is_clear():
                break
            yield
        if self._scenario.base:  # its layer was worked out from its first reading on this pad
            link.call_height(float(drone.home[2]))
        self.duty = Duty.CLIMBING
        self._health = Health(link, self._fleet, clearance, self._scenario.base)
        clearance.battery.take_off()
        self.sortie = Sortie(drone)
        yield from self.sortie.fly()

    @property
    def _is_asked_to_fly(self) -> bool:
        order = self.orders.order
        asked = Phase.TAKING_OFF if self._scenario.base else Phase.SERVING
        return self.orders.cleared and order.phase == asked and not order.hold


def _nothing() -> Steps:
    yield from ()
