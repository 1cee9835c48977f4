"""The node that keeps time: it starts the episode, paces its slots, and ends it."""

import time

from ag_comm_msgs.msg import RunStatus, VehicleState
from pydantic import Field

from ag_comm_sim.flight.backends import BACKENDS, BackendName
from ag_comm_sim.nodes.backlog import LOOK_AGAIN_S, Backlog
from ag_comm_sim.nodes.fleet_readiness import FleetReadiness
from ag_comm_sim.nodes.operator_services import OperatorServices
from ag_comm_sim.nodes.pace import PacedNode, PacedParameters
from ag_comm_sim.nodes.slot_cycle import SlotCycle
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.liveness import NodeWatchdog, name_some, read_heartbeat
from ag_comm_sim.run_options import shared

_CHECK_EVERY_S = 0.2
_STALLED_AFTER_S = 8.0  # on top of the agents' deadline
_SLOWEST_SIMULATOR = 5.0  # seconds for each one that it simulates


class WorldParameters(PacedParameters):
    policy: str = Field("", description="The policy's name, as a label for results")
    scenario_name: str = Field("", description="The scenario's name, likewise")
    caveats: tuple[str, ...] = Field((), description="Remarks on the policy, for results")
    backend: BackendName = shared("backend")
    nodes: tuple[str, ...] = Field((), description="Nodes that must be running, such as 'recorder'")
    dispensable: tuple[str, ...] = Field((), description="Those of them that may end once it plays")
    paused: bool = shared("paused")
    arm: bool = shared("arm")
    start_timeout_s: float = shared("start_timeout_s")
    dead_after_s: float = Field(5.0, gt=0, description="How long a node may miss its heartbeat")


class WorldNode(PacedNode):
    node_name = "world"
    parameters_model = WorldParameters
    parameters: WorldParameters
    finishes = True

    def configure(self) -> None:
        self.slots = 0
        self.state = RunStatus.STARTING
        self._episode = 0
        self._paused = self.parameters.paused
        self._steps = 0
        self._backend = BACKENDS[self.parameters.backend]
        self._readiness = FleetReadiness(self, listening=self._backend.has_inertia)
        self._cleared = False
        # Whether all are at their start points.
        self._assembled = not self._backend.has_autopilots
        self._watchdog = NodeWatchdog(
            self.parameters.nodes, self.parameters.dead_after_s, self.site_identity
        )
        self._cycle = SlotCycle(self, self._backend, self._advance)
        # The wall clock waits for nobody.
        awaited = self._cycle.record if self.parameters.lockstep else []
        self._backlog = Backlog(awaited, self.scenario.time.slots)
        self._held_back = False
        OperatorServices(self, self._cycle, self._backend, self._why_not_now)
        self._status = self.advertise(topics.STATUS, qos=topics.LATCHED)
        if self.scenario.site:
            site = messages.site_message(self.scenario)
            self.advertise(topics.SITE, qos=topics.LATCHED).publish(site)
        self.listen(topics.DIAGNOSTICS, self._on_heartbeat, raw=True)
        for service, action in (
            (topics.PAUSE, self.pause),
            (topics.RESUME, self.resume),
            (topics.STEP, self.step),
            (topics.RESET, self.reset),
            (topics.STOP, self.stop),
        ):
            self.offer_service(service.name, action)
        self._wall_s = self._opened_at = self._next_slot_at = self._next_check_at = 0.0
        self._created = False
        self.alarm = 0.0

    def waiting_for(self) -> list[str]:
        return self._cycle.missing() if self.state == RunStatus.STARTING else []

    @property
    def activity(self) -> str:
        """For a progress bar."""
        if self.state == RunStatus.STARTING:
            return self._watchdog.unready() or f"waiting for {name_some(self._cycle.missing())}"
        return "paused" if self.state == RunStatus.PAUSED else ""

    # Services

    def pause(self) -> None:
        self._paused = True
        self._steps = 0
        self.alarm = 0.0

    def resume(self) -> None:
        self._paused = False
        self._steps = 0
        self.alarm = 0.0

    def step(self) -> str | None:
        if not self._paused:
            return "pause first"
        self._steps = self._steps + 1
        self.alarm = 0.0
        return None

    def reset(self) -> str | None:
        """Start the seed's next episode."""
        if self._backend.has_inertia:
            return "only kinematic UAVs can jump back to their start points"
        if refusal := self._why_not_now():
            return refusal
        self._episode += 1
        self._start()
        return None

    def stop(self) -> None:
        self._end(RunStatus.STOPPED, "stopped by the service")

    def _why_not_now(self) -> str | None:
        return "no episode is under way" if self.state == RunStatus.STARTING or self.done else None

    def interrupt(self, reason: str) -> None:
        self._end(RunStatus.FAILED if reason else RunStatus.FINISHED, reason or "interrupted")

    # The episode

    def on_alarm(self) -> None:
        now = time.monotonic()
        if self.done:
            return
        if not self._created:
            self._created = True
            self._start()
        elif now >= self._next_check_at:
            self._next_check_at = now + _CHECK_EVERY_S
            if failure := self._failure(now):
                self._end(RunStatus.FAILED, failure)
            elif self._all_have_left:
                self._end(
                    RunStatus.FINISHED, self._readiness.faults() or "every drone was recalled"
                )
            elif not self._assembled:
                self._assemble()
            if self.state == RunStatus.STARTING:
                self._cycle.repeat()
        # Only an alarm opens a slot, so that services and other alarms get a turn between two.
        if self._held_back:
            self._end_slot(now)
        if not (self._cycle.is_open or self._held_back or self.done):
            self._open_next()
        self._advance(overdue=self._cycle.is_open and now >= self._cycle.deadline())

    def _on_heartbeat(self, data: bytes) -> None:
        self._watchdog.hear(read_heartbeat(data))
        if self.state == RunStatus.STARTING:
            self._advance()

    def _start(self) -> None:
        self.slots = 0
        self._held_back = False
        self._wall_s = 0.0
        self._watchdog.last_news = time.monotonic()
        self._announce(RunStatus.STARTING)
        self._cycle.open(self._episode, 0)

    def _all_answered(self) -> bool:
        return not (self._cycle.missing() or self._watchdog.unready())

    def _assemble(self) -> None:
        """Real drones: none arms until all have passed preflight, and none serves until all can."""
        readiness = self._readiness
        if readiness.busy:
            self._watchdog.last_news = time.monotonic()
        if not readiness.all_reached(VehicleState.READY):
            return
        if readiness.withdrawn:
            self._end(RunStatus.FAILED, readiness.faults() or "a drone was stopped")
        elif readiness.all_reached(VehicleState.SERVING) or (self.scenario.base and self._cleared):
            self._assembled = True
            self._start()  # afresh, from where they now are
        elif not self._cleared and self._all_answered():
            if self.parameters.arm:
                self._cleared = True
                self._announce(RunStatus.STARTING)
            else:
                self._end(RunStatus.FINISHED, "checked, and not armed")

    def _advance(self, overdue: bool = False) -> None:
        if self.done or not self._created:
            return
        starting = self.state == RunStatus.STARTING
        may_fly = not starting or (self._assembled and self._all_answered())
        if self._cycle.is_open and self._cycle.advance(may_fly, overdue):
            self._count_slot(starting)
        self.alarm = self._next_check_at
        if self._cycle.is_open:
            self.alarm = min(self.alarm, self._cycle.deadline())
        elif self._held_back:
            self.alarm = time.monotonic() + LOOK_AGAIN_S
        elif self._paused != (self.state == RunStatus.PAUSED) or self._steps:
            self.alarm = 0.0
        elif not self._paused:
            self.alarm = min(self.alarm, self._next_slot_at)

    def _count_slot(self, first: bool) -> None:
        now = time.monotonic()
        if first:
            self._opened_at = now
            self._next_slot_at = now + self.period_s
            self._announce(RunStatus.PLAYING)
        self.slots += 1
        self._wall_s += now - self._opened_at
        self._opened_at = now
        self._end_slot(now)

    def _end_slot(self, now: float) -> None:
        self._held_back = self._backlog.holds_back(self.slots, now)
        if self.slots == self.scenario.time.slots and not self._held_back:
            self._end(RunStatus.FINISHED, self._readiness.faults())

    def _open_next(self) -> None:
        now = time.monotonic()
        if self.state == RunStatus.PAUSED:
            self._opened_at = now
        if (state := RunStatus.PAUSED if self._paused else RunStatus.PLAYING) != self.state:
            self._announce(state)
        due = self._steps > 0 if self._paused else now >= self._next_slot_at
        if due:
            self._steps = max(self._steps - 1, 0)
            self._next_slot_at = max(self._next_slot_at + self.period_s, now)
            self._cycle.withdrawn = self._readiness.withdrawn
            self._cycle.open(self._episode, self.slots)

    @property
    def _all_have_left(self) -> bool:
        return self._assembled and len(self._readiness.withdrawn) == self.scenario.airframes

    @property
    def _all_were_recalled(self) -> bool:
        drones = [drone for duty in self._cycle.presence.duties for drone in duty.drones]
        return bool(drones) and all(drone.recalled for drone in drones)

    def _failure(self, now: float) -> str:
        retired = self._readiness.retired
        dispensable = () if self.state == RunStatus.STARTING else self.parameters.dispensable
        if failure := self._watchdog.failure(excused=retired, ignored=dispensable):
            return failure
        if self._all_have_left and not self._all_were_recalled:
            return f"no drone is left to serve\n{self._readiness.faults()}"
        missing = self._cycle.missing() if self._cycle.is_open else []
        missing = [name for name in missing if not name.startswith(retired)]
        if self.state == RunStatus.STARTING:
            if now - self._watchdog.last_news < self.parameters.start_timeout_s:
                return ""
            return self._watchdog.unready() or f"nothing valid came on {name_some(missing)}"
        waited = now - self._cycle.waiting_since
        simulating_s = (
            _SLOWEST_SIMULATOR * self.scenario.time.slot_s if self._backend.simulator else 0
        )
        if missing and waited > _STALLED_AFTER_S + self.parameters.deadline_s + simulating_s:
            return f"nothing came on {name_some(missing)} for {waited:.0f} s"
        return self.departed([f"{self.root}/{name}" for name in missing]) if waited > 0.05 else ""

    def _end(self, state: int, reason: str = "") -> None:
        if not self.done:
            self.done = True
            self.fault = reason if state == RunStatus.FAILED else ""
            self._announce(state, reason)

    def _announce(self, state: int, reason: str = "") -> None:
        self.state = state
        status = RunStatus(
            header=self._cycle.tick.header,
            state=state,
            reason=reason,
            cleared=self._cleared and state == RunStatus.STARTING,
            format_version=topics.FORMAT_VERSION,
            scenario=self.scenario.model_dump_json(),
            scenario_name=self.parameters.scenario_name,
            policy=self.parameters.policy,
            backend=self.parameters.backend,
            caveats=list(self.parameters.caveats),
            seed=self.parameters.seed,
            episode=self._episode,
            slots=self.slots,
            wall_time=self._wall_s,
            late=self._cycle.late,
            rejected=self._cycle.rejected,
            interventions=self._readiness.interventions,
        )
        self._status.publish(status)
