"""Heartbeats on `diagnostics`, and telling from them who is missing, waiting or dead."""

import os
import socket
import struct
import threading
import time
from collections.abc import Iterable, Sequence
from functools import lru_cache

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.serialization import deserialize_message, serialize_message

from ag_comm_sim.ros import topics
from ag_comm_sim.ros.node import GraphNode

_BEAT_S = 0.5
_STARTING_BEAT_S = 0.1
_STAMP = slice(4, 12)  # of a serialised heartbeat


class Heartbeat:
    """Speaks for all nodes of a process. It has a thread, so that busy is not taken for dead."""

    def __init__(self, nodes: Sequence[GraphNode]) -> None:
        self._nodes = nodes
        self._process = f"{socket.gethostname()}:{os.getpid()}"
        self._publisher = nodes[0].advertise(topics.DIAGNOSTICS, qos=topics.FRESH)
        self._states: list[tuple[str, list[str], int]] = []
        self._statuses: dict[int, DiagnosticStatus] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        self._beat()

    def _run(self) -> None:
        while not self._stopped.wait(_STARTING_BEAT_S if self._beat() else _BEAT_S):
            pass

    def _beat(self) -> bool:
        """Publish; say whether any node still waits."""
        states = [(node.fault, node.waiting_for(), node.rejected) for node in self._nodes]
        if states != self._states:  # with thousands of nodes, the message is slow to build
            for index, (node, state) in enumerate(zip(self._nodes, states, strict=True)):
                if not self._states or state != self._states[index]:
                    self._statuses[index] = self._status(node, *state)
            self._states = states
            self._data = serialize_message(DiagnosticArray(status=list(self._statuses.values())))
        sec, nanosec = self._nodes[0].get_clock().now().seconds_nanoseconds()
        stamp = struct.pack("=iI", sec, nanosec)
        self._publisher.publish(self._data[: _STAMP.start] + stamp + self._data[_STAMP.stop :])
        return any(waiting for _, waiting, _ in states)

    def _status(
        self, node: GraphNode, fault: str, waiting: list[str], rejected: int
    ) -> DiagnosticStatus:
        level, text = DiagnosticStatus.OK, ""
        if fault:
            level, text = DiagnosticStatus.ERROR, fault
        elif waiting:
            level, text = DiagnosticStatus.WARN, f"waiting for {name_some(waiting)}"
        values = [
            KeyValue(key="rejected", value=str(rejected)),
            KeyValue(key="site", value=node.site_identity),
        ]
        return DiagnosticStatus(
            level=level, name=node.label, message=text, hardware_id=self._process, values=values
        )


def read_heartbeat(data: bytes) -> DiagnosticArray:
    """Without its stamp, so that one which says the same as before need not be read again."""
    return _read_once(data[: _STAMP.start] + bytes(8) + data[_STAMP.stop :])


@lru_cache(maxsize=128)
def _read_once(data: bytes) -> DiagnosticArray:
    return deserialize_message(data, DiagnosticArray)


def name_some(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


class NodeWatchdog:
    """The nodes that a run depends on: those expected, and any agent or channel that speaks up."""

    def __init__(
        self, expected: Iterable[str], dead_after_s: float, site_identity: str = ""
    ) -> None:
        self._expected = dict.fromkeys(expected)
        self._dead_after_s = dead_after_s
        self._heard: dict[str, tuple[float, DiagnosticStatus]] = {}
        self._site_identity = site_identity
        self._on_another_site = ""  # such a node would keep clear of other buildings
        self._twin = ""
        self.last_news = time.monotonic()

    def hear(self, message: DiagnosticArray) -> None:
        now = time.monotonic()
        for status in message.status:
            if status.name in self._heard:
                if self._heard[status.name][1].hardware_id != status.hardware_id:
                    self._twin = status.name
            elif status.name in self._expected or status.name.startswith(
                ("uav_", "user_", "channel", "world")
            ):
                self.last_news = now
                sites = (each.value for each in status.values if each.key == "site")
                if any(site != self._site_identity for site in sites):
                    self._on_another_site = status.name
            else:
                continue
            self._heard[status.name] = (now, status)

    def unready(self) -> str:
        """What keeps the run from starting; empty once nothing does."""
        if absent := [name for name in self._expected if name not in self._heard]:
            return f"{name_some(absent)} never started"
        if self._on_another_site:
            return f"{self._on_another_site} is on another site"
        waiting = [
            f"{name} is {status.message}"
            for name, (_, status) in self._heard.items()
            if status.level == DiagnosticStatus.WARN and name != "world"
        ]
        return "; ".join(waiting[:2])

    def failure(self, excused: tuple[str, ...] = (), ignored: tuple[str, ...] = ()) -> str:
        """Why the run cannot go on; empty while it can.

        `excused` starts the names that may vanish, and `ignored` has those that may also fail.
        """
        if self._twin:
            return f"two nodes are named {self._twin}; give each run its own namespace or ROS_DOMAIN_ID"
        for name, (_, status) in self._heard.items():
            if status.level == DiagnosticStatus.ERROR and name not in ignored:
                return f"{name}: {status.message}"
        if self._on_another_site:
            return (
                f"{self._on_another_site} is on another site than the world; "
                "give every computer the same scenario and the same site file"
            )
        oldest = time.monotonic() - self._dead_after_s
        silent = [name for name, (at, _) in self._heard.items() if at < oldest]
        dead = [name for name in silent if not name.startswith(("world", *excused, *ignored))]
        return f"{name_some(dead)} died: no heartbeat for {self._dead_after_s:g} s" if dead else ""
