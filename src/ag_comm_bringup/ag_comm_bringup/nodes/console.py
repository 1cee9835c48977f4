"""Serves the live console: it follows the run as the results node does, and passes commands on."""

import math
import sys
import time

import numpy as np
from ag_comm_msgs.msg import Rulings, RunStatus
from pydantic import Field
from rclpy.serialization import deserialize_message

from ag_comm_bringup.coverage.rates import links_to
from ag_comm_bringup.nodes.console_commands import CommandClients
from ag_comm_bringup.nodes.console_drones import DroneWatch
from ag_comm_bringup.results.episode_rebuilder import EpisodeRebuilder
from ag_comm_bringup.web import Content
from ag_comm_bringup.web.account import heading
from ag_comm_bringup.web.live import LiveRun
from ag_comm_bringup.web.server import ConsoleServer
from ag_comm_sim.flight.backends import BACKENDS
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.node import GraphNode, NodeParameters
from ag_comm_sim.ros.plain import Opening

_READ_EVERY_S = 0.1
_LONGEST_READ_S = 0.25  # so that pages get news even while it is behind
_LAST_WORDS_S = 0.4  # for messages that are still on their way when the run ends
_LEAST_SILENCE_S = 3.0  # before a run that should be playing counts as stale
_STATES = {
    RunStatus.STARTING: "starting",
    RunStatus.PLAYING: "playing",
    RunStatus.PAUSED: "paused",
    RunStatus.FINISHED: "finished",
    RunStatus.FAILED: "failed",
    RunStatus.STOPPED: "stopped",
}


class ConsoleParameters(NodeParameters):
    port: int = Field(0, ge=0, le=65_535, description="On 127.0.0.1; 0 for any free one")
    replay: bool = Field(False, description="Whether a bag plays, whose drones take no commands")


class ConsoleNode(GraphNode):
    """It reads its queues ten times a second. No other node waits for it, or for a browser."""

    node_name = "console"
    parameters_model = ConsoleParameters
    parameters: ConsoleParameters
    finishes = True

    def configure(self) -> None:
        self._server = ConsoleServer(self.parameters.port)
        # A site's channel takes seconds to prepare, in which a fast run would overflow the queues.
        above_centre = np.array([[0.0], [0.0], [self.scenario.uavs.altitude_m]])
        links_to(
            self.scenario.model_copy(update={"backhaul": None}), above_centre, np.zeros((2, 1))
        )
        self._commands = CommandClients(self)
        self._drones = DroneWatch(self)
        self._live: LiveRun | None = None
        self._connected = False
        self._finish_at = math.inf
        self._slot_heard_at = time.monotonic()
        self._pace_s = self.scenario.time.slot_s
        self._positions = self.listen(topics.POSITIONS, lambda _: None, qos=topics.FOR_RECORDING)
        self._rulings = self.listen(topics.RULINGS, lambda _: None, qos=topics.KEPT_FOR_RECORDING)
        self.polled |= {self._positions, self._rulings}
        self.listen(topics.STATUS, self._on_status)

    def waiting_for(self) -> list[str]:
        return [] if self._connected else [topics.POSITIONS.name()]

    def _on_status(self, status: RunStatus) -> None:
        if not self._live:
            self._open(status)
        self._rebuilder.on_status(status)
        self._slot_heard_at = time.monotonic()
        if self._rebuilder.ended:
            self._finish_soon()
        self.alarm = 0.0

    def _open(self, status: RunStatus) -> None:
        """The first status says what is played, which the page needs for its heading."""
        scenario = self.scenario
        replay = self.parameters.replay
        backend = BACKENDS.get(status.backend)
        self._has_autopilots = bool(backend and backend.has_autopilots)
        self._rebuilder = EpisodeRebuilder(scenario, status.seed)
        how = f"{'Replay of back' if replay else 'Back'} end {status.backend}, seed {status.seed}"
        about = heading(
            scenario, status.scenario_name, status.policy, scenario.time.duration_s, how
        )
        about["live"] = {"is_replay": replay, "has_autopilots": self._has_autopilots}
        self._live = live = LiveRun(scenario, about)
        live.status = self._status()
        self._server.start(
            {
                "GET /": live.page,
                "GET /update": live.update,
                "GET /coverage": live.coverage,
                "POST /command": self._commands.send,
            }
        )
        print(f"Console: {self._server.address}", file=sys.stderr, flush=True)

    def on_alarm(self) -> None:
        now = time.monotonic()
        self.alarm = now + _READ_EVERY_S
        self._refresh()
        # Real drones have still to fly home when the run ends, and the operator to watch them.
        is_watching = self._live and self._has_autopilots and self._drones.any_flying
        self.done = now >= self._finish_at and not is_watching

    def interrupt(self, reason: str) -> None:
        self._finish_soon()
        self.alarm = 0.0

    def _finish_soon(self) -> None:
        self._finish_at = min(self._finish_at, time.monotonic() + _LAST_WORDS_S)

    def _refresh(self, is_last: bool = False) -> None:
        if not (live := self._live):
            return
        # While a coverage layer is being worked out, the slots wait in their queues.
        if live.channel_lock.acquire(blocking=is_last):
            try:
                if self._read_slots(math.inf if is_last else _LONGEST_READ_S):
                    live.flight = self._rebuilder.flight()
            finally:
                live.channel_lock.release()
        live.status = self._status()

    def _read_slots(self, longest_s: float) -> bool:
        """Whether any was added. The two queues are read by turns."""
        rebuilder = self._rebuilder
        began = time.monotonic()
        before = rebuilder.slots
        while time.monotonic() - began < longest_s:
            if positions := self.take_raw(self._positions):
                self._connected = True
                rebuilder.on_opening(Opening.decode(positions[0], self.scenario))
            if rulings := self.take_raw(self._rulings):
                rebuilder.on_rulings(deserialize_message(rulings[0], Rulings))
            if not (positions or rulings):
                break
        if rebuilder.slots in (before, 0):
            return False
        self._pace_s = began - self._slot_heard_at
        self._slot_heard_at = began
        return True

    def _status(self) -> Content:
        status = self._rebuilder.status
        silent_s = time.monotonic() - self._slot_heard_at
        is_late = silent_s > max(_LEAST_SILENCE_S, 3 * self._pace_s)
        return {
            "state": _STATES.get(status.state, "unknown"),
            "reason": status.reason,
            "silent_s": silent_s if is_late and status.state == RunStatus.PLAYING else 0,
            "offered": self._commands.offered,
            "drones": self._drones.now() if self._has_autopilots else None,
        }

    def close(self) -> None:
        if self._live and not self.fault:
            self._refresh(is_last=True)
            self._live.say_farewell()
        self._server.stop()
