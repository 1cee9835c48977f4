"""Rehearsals against the stand-ins, and the delays from a pose or a command to its setpoint."""

import itertools
import subprocess
import time
import timeit
from functools import partial
from typing import Any

import numpy as np
import rclpy
from ag_comm_msgs.msg import VehicleState
from ag_comm_msgs.srv import Command
from geometry_msgs.msg import PoseStamped, TwistStamped
from pymavlink import mavutil

from ag_comm_agents.catalogue import find_policy
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.nodes.network import confine_discovery
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.messages import stamp_of
from ag_comm_sim.scenario import Scenario
from benchmarks.measure import COMMAND, measure, show


def latencies_ms() -> list[float]:
    """By the times at which the two messages were published, in real time at 2×10."""
    confine_discovery()
    rclpy.init()
    node, sent = rclpy.create_node("stopwatch"), dict[tuple[int, int], dict[str, int]]()

    def note(uav: int, topic: str, message: Any, info: Any) -> None:
        sent.setdefault((stamp_of(message), uav), {})[topic] = info["source_timestamp"]

    for uav in range(2):
        for topic, kind in (("pose", PoseStamped), ("setpoint", TwistStamped)):
            hear = partial(note, uav, topic)
            node.create_subscription(
                kind,
                f"uav_{uav}/{topic}",
                lambda message, info, hear=hear: hear(message, info),
                100,
            )
    options = (
        "test-field",
        "--set=users.count=10",
        "--set=uavs.altitude_m=8",
        "--stand-in=px4",
        "--arm",
    )
    flight = subprocess.Popen(
        [*COMMAND, "run", *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    deadline = time.monotonic() + 90
    while len(sent) < 500 and time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.1)
    flight.terminate()
    flight.wait()
    rclpy.shutdown()
    return [
        (each["setpoint"] - each["pose"]) / 1e6
        for _, each in sorted(sent.items())[10:]
        if len(each) == 2
    ]


def command_delays_ms() -> dict[str, list[float]]:
    """From calling a service to the first setpoint on the link that obeys it, by the drone's tlog."""
    confine_discovery()
    rclpy.init()
    node, states = rclpy.create_node("stopwatch"), list[VehicleState]()
    node.create_subscription(VehicleState, "uav_0/state", states.append, topics.NEWEST)
    options = (
        "--stand-in=px4",
        "--arm",
        "--policy=circle",
        "--set=uavs.altitude_m=12",
        "--out=told",
    )
    flight = subprocess.Popen(
        [*COMMAND, "run", "test-field", *options, "--set=uavs.count=1", "--no-report"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while flight.poll() is None and not (states and states[-1].phase == "serve"):
        rclpy.spin_once(node, timeout_sec=0.1)
    calls = []
    clients = {name: node.create_client(Command, f"fleet/{name}") for name in topics.COMMANDS}
    for name in (*["hold", "resume"] * 6, "return", "resume", "land"):
        until = time.monotonic() + (0.6 if name == "resume" else 3)
        while time.monotonic() < until:
            rclpy.spin_once(node, timeout_sec=0.01)
        calls.append((name, time.time()))
        rclpy.spin_until_future_complete(node, clients[name].call_async(Command.Request()))
    flight.wait()
    rclpy.shutdown()

    log, setpoints = mavutil.mavlink_connection("told/uav_0.tlog"), []
    while sent := log.recv_match(type="SET_POSITION_TARGET_LOCAL_NED"):
        setpoints.append((sent._timestamp, bool(sent.vx or sent.vy)))
    delays: dict[str, list[float]] = {}
    for (before, _), (name, called_at) in itertools.pairwise([("", 0.0), *calls]):
        moves = name == "resume" and before == "hold"  # any other order makes it brake first
        obeyed_at = next(at for at, moving in setpoints if at > called_at and moving == moves)
        delays.setdefault(name, []).append(1e3 * (obeyed_at - called_at))
    return delays


def main() -> None:
    ideal = measure("eval", "test-field", "--episodes=1", "--json").json["fair_mbit"]
    for autopilot in ("px4", "ardupilot"):
        flown = measure(
            "run",
            "test-field",
            f"--stand-in={autopilot}",
            "--arm",
            "--rate=10",
            "--no-report",
            "--json",
        )
        show(
            f"{autopilot}: a whole mission, against the kinematic run",
            f"{flown.json['fair_mbit'] / ideal:.2%}",
            "97%",
        )
    delays = latencies_ms()
    show(
        f"pose to setpoint, {len(delays)} samples",
        f"median {np.median(delays):.1f} ms, p99 {np.percentile(delays, 99):.1f} ms",
        "20 ms",
    )
    for name, each in command_delays_ms().items():
        target = "a slot and 100 ms" if name == "resume" else "200 ms"
        show(f"fleet/{name} to the link, {len(each)} calls", f"{max(each):.0f} ms at most", target)
    episodes, policy = (
        Episodes(Scenario(), NamedNoise(0, [0], range(10))),
        find_policy("pmaddpg").make(Scenario()),
    )
    decisions = {
        "UAV": lambda: policy.steer(episodes.positions),
        "user": lambda: policy.choose(episodes.reception, episodes.noise),
    }
    for agent, decide in decisions.items():
        show(
            f"a {agent}'s decision at 2×10",
            f"{timeit.timeit(decide, number=1000):.3f} ms",
            "0.5 ms",
        )
