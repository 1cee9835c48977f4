"""Rehearsals against the stand-ins, and the delay from a pose to its setpoint."""

import subprocess
import time
import timeit
from functools import partial
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped, TwistStamped

from ag_comm_agents.catalogue import find_policy
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.nodes.network import confine_discovery
from ag_comm_sim.noise import NamedNoise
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
