"""The ROS graph, on real rclpy and DDS, in one process and in many."""

import json
import math
import os
import signal
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from ag_comm_msgs.msg import (
    AccessRequest,
    Links,
    Metrics,
    Positions,
    ReceivedPower,
    Rulings,
    RunStatus,
)
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistStamped
from rosbags.highlevel import AnyReader
from rosgraph_msgs.msg import Clock
from visualization_msgs.msg import MarkerArray

from ag_comm_bringup.bags.recording import Recording
from ag_comm_sim.ros.messages import header, stamp_of
from support import ROOT, SMALL, ag_comm, assert_same_trace, figures, result_of, sets

QUICK = (*SMALL, "--rate=max", "--no-report", "--json")
ENDLESS = (*sets("users.count=2"), "--no-report", "--out=out")


def test_a_run_is_episode_zero_of_eval(recorded):
    folder, flown = recorded
    evaluated = result_of("eval", *SMALL, "--seed=3", "--episodes=1", "--trace=eval.npz")
    assert figures(flown) == pytest.approx(figures(evaluated), rel=1e-9)
    assert (flown["late"], flown["rejected"], flown["held"], flown["status"]) == (
        0,
        0,
        0,
        "finished",
    )
    assert np.array_equal(
        np.load("eval.npz")["access"], np.load(folder / "run/trace.npz")["access"]
    )
    assert (folder / "run/flight.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "layout",
    [
        (),
        pytest.param(("--processes",), marks=pytest.mark.system),
        pytest.param(("--users-per-process=2",), marks=pytest.mark.system),
    ],
    ids=str,
)
def test_one_seed_gives_one_trace_however_nodes_are_spread(recorded, layout):
    ag_comm("run", *QUICK, "--seed=3", "--trace=again.npz", *layout)
    assert_same_trace("again.npz", recorded[0] / "run/trace.npz")


def test_a_central_baseline_flies_as_in_eval():
    flown = result_of("run", *QUICK, "--policy=planner")
    assert figures(flown) == pytest.approx(
        figures(result_of("eval", *SMALL, "--policy=planner", "--episodes=1"))
    )


def test_the_live_graph(start, probe):
    clocks, links = probe.collect(Clock, "/clock"), probe.collect(Links, "/channel/links")
    metrics, markers = (
        probe.collect(Metrics, "/channel/metrics"),
        probe.collect(MarkerArray, "/markers"),
    )
    diagnostics = probe.collect(DiagnosticArray, "/diagnostics")
    run = start("run", *ENDLESS, "--rate=5")
    probe.until(lambda: len({stamp_of(each) for each in links}) > 5 and markers and diagnostics)

    for user in ("/user_0", "/user_1"):
        heard = probe.node.get_subscriber_names_and_types_by_node("policy", user)
        assert [name for name, _ in heard] == [f"{user}/received_power"]
    sockets = psutil.Process(run.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    assert "uav_1/policy" in [status.name for status in diagnostics[-1].status]
    drawn = {marker.ns: len(marker.points) for marker in markers[-1].markers}
    assert (drawn["uavs"], drawn["users"], drawn["links"]) == (2, 2, 4)
    assert "already running" in ag_comm("run", *QUICK, code=2).stderr

    run.interrupt()
    run.finish(130, timeout=5)
    assert json.loads(Path("out/result.json").read_text())["status"] == "partial"
    bits = np.load("out/trace.npz")["bits"][0]
    for message in links[:5]:
        assert np.array(message.rate) * 0.2 == pytest.approx(
            bits[stamp_of(message) // 200_000_000 - 1]
        )
    assert metrics[0].total_rate * 0.2 == pytest.approx(
        bits[stamp_of(metrics[0]) // 200_000_000 - 1].sum()
    )
    times = [each.clock.sec + each.clock.nanosec / 1e9 for each in clocks]
    assert set(np.diff(times).round(9)) <= {0, 0.2}


def test_pause_step_reset_and_stop(start, probe):
    positions, rulings = (
        probe.collect(Positions, "/world/positions"),
        probe.collect(Rulings, "/world/rulings"),
    )
    run = start("run", *ENDLESS, "--rate=max", "--paused", "--json")
    probe.await_state(RunStatus.PAUSED)
    for slot in (1, 2):
        assert probe.call("/world/step").success
        probe.until(lambda slot=slot: positions and positions[-1].slot == slot)
    assert probe.call("/world/reset").success
    probe.until(
        lambda: positions[-1].episode == 1 and stamp_of(rulings[-1]) == stamp_of(positions[-1])
    )
    assert probe.call("/world/step").success
    probe.until(
        lambda: positions[-1].slot == 1 and stamp_of(rulings[-1]) == stamp_of(positions[-1])
    )
    stamps = [stamp_of(each) for each in positions]
    assert stamps == sorted(stamps)
    assert probe.call("/world/stop").success

    assert [run.result()[key] for key in ("episode", "slots", "status")] == [1, 2, "partial"]
    ag_comm("eval", "--set=users.count=2", "--episodes=2", "--trace=eval.npz")
    assert np.load("out/trace.npz")["bits"][0] == pytest.approx(np.load("eval.npz")["bits"][1, :2])


@pytest.mark.system
def test_two_runs_in_different_namespaces_do_not_disturb_each_other(start, probe, recorded):
    runs = [
        start("run", *QUICK, f"--namespace=run{n}", f"--seed={n}", f"--trace={n}.npz", "--paused")
        for n in (3, 4)
    ]
    for name in ("/run3", "/run4"):
        probe.await_state(RunStatus.PAUSED, name)
    for name in ("/run4", "/run3"):
        probe.call(f"{name}/world/resume")
    assert [run.result()["rejected"] for run in runs] == [0, 0]
    assert_same_trace("3.npz", recorded[0] / "run/trace.npz")


@pytest.mark.system
def test_nodes_start_alone_and_in_any_order(start, probe):
    scenario = "{uavs: {count: 1}, users: {count: 1}, time: {duration_s: 4}}"
    Path("one.yaml").write_text(scenario)

    def node(executable, namespace, *parameters):
        words = [word for each in ("scenario:=one.yaml", *parameters) for word in ("-p", each)]
        return start("node", executable, "--ros-args", "-r", f"__ns:=/field{namespace}", *words)

    world = node("world", "", "rate:=0", "nodes:=[results]")
    probe.await_state(RunStatus.STARTING, "/field")
    results = node("results", "", "out:=out")
    others = [node("user_policy", "/user_0"), node("uav_policy", "/uav_0"), node("channel", "")]
    others += [node("terminal", "/user_0"), node("kinematic_vehicle", "/uav_0")]
    world.finish()
    results.finish()
    for each in others:
        each.interrupt()
        each.finish()
    flown = json.loads(Path("out/result.json").read_text())
    assert figures(flown) == pytest.approx(figures(result_of("eval", "one.yaml", "--episodes=1")))


def test_a_node_refuses_an_unknown_parameter():
    refusal = ag_comm("node", "uav_policy", "--ros-args", "-p", "polcy:=circle", code=2).stderr
    assert "did you mean 'policy'" in refusal


@pytest.mark.parametrize(
    ("arguments", "environment", "words"),
    [
        (["run"], {"ROS_DOMAIN_ID": "lab"}, "ROS_DOMAIN_ID is 'lab'"),
        (["node", "world"], {"ROS_DOMAIN_ID": "232"}, "from 0 to 231"),
        (["node", "world", "--ros-args", "--rate"], {}, "--rate"),
        (["node", "world", "--ros-args", "-p", "rate"], {}, "rate"),
        (
            ["run"],
            {
                "ROS_SECURITY_ENABLE": "true",
                "ROS_SECURITY_STRATEGY": "Enforce",
                "ROS_SECURITY_KEYSTORE": "/nowhere",
            },
            "/nowhere",
        ),
    ],
)
def test_what_ros_refuses_is_explained(arguments, environment, words):
    assert words in ag_comm(*arguments, code=2, env=os.environ | environment).stderr


def test_the_example_node_takes_a_uavs_place(start):
    example = ROOT / "examples/chase_nearest.py"
    assert len(example.read_text().splitlines()) <= 30
    start(example, command=[sys.executable])
    result = result_of("run", *QUICK, "--without=uav_1", "--trace=t.npz", "--record=bag")
    uav, users = np.load("t.npz")["uav_xy"][0, :, 1], np.load("t.npz")["user_xy"][0]
    nearest = np.linalg.norm(users - uav[:, None], axis=2).min(axis=1)
    assert nearest[-1] == pytest.approx(max(nearest[0] - 198, 0), abs=15)
    assert result["held"] == 0
    with AnyReader([Path("bag")]) as bag:
        counts = [bag.topics[f"/uav_{uav}/cmd_vel"].msgcount for uav in (0, 1)]
    assert min(counts) >= result["slots"]  # from inside the recorder's process, and from outside


@pytest.mark.system
def test_bad_and_missing_answers_are_counted_and_held(start, probe):
    commands = probe.node.create_publisher(TwistStamped, "/uav_0/cmd_vel", 10)
    requests = probe.node.create_publisher(AccessRequest, "/user_0/access_request", 10)

    def command(stamp, speed):
        message = TwistStamped(header=header(stamp))
        message.twist.linear.y = speed
        commands.publish(message)

    def steer(message):
        if message.slot == 4:
            command(stamp_of(message) - 400_000_000, -9.0)  # stale
        if message.slot != 6:  # silent
            command(stamp_of(message), math.nan if message.slot == 2 else 1000.0)
        if message.slot == 5:
            command(stamp_of(message), -9.0)  # duplicate

    def choose(message):
        if message.slot != 7:
            requests.publish(
                AccessRequest(header=message.header, uav=17 if message.slot == 3 else 1)
            )

    probe.node.create_subscription(Positions, "/world/positions", steer, 10)
    probe.node.create_subscription(ReceivedPower, "/user_0/received_power", choose, 10)
    options = ("--without=uav_0", "--without=user_0", "--set=time.duration_s=2", "--deadline=1")
    run = start("run", *QUICK, *options, "--trace=t.npz", "--record=bag")
    probe.until(lambda: run.process.poll() is not None)

    result = run.result()
    assert (result["rejected"], result["late"], result["held"]) == (4, 2, 4)
    assert np.diff(np.load("t.npz")["uav_xy"][0, :, 0, 1]) == pytest.approx(
        [2, 2, 0, 2, 2, 2, 0, 2, 2]
    )
    assert set(np.load("t.npz")["access"][0, :, 0]) == {1}
    assert figures(Recording("bag").flight().result) == figures(result)


def test_a_node_that_never_starts_is_named():
    failure = ag_comm("run", *QUICK, "--without=user_1", "--start-timeout=1", code=1).stderr
    assert "user_1/access_request" in failure
    assert not list(Path("runs").iterdir())


@pytest.mark.parametrize(
    ("number", "words"),
    [(signal.SIGKILL, "killed by SIGKILL"), (signal.SIGSTOP, "no heartbeat")],
    ids=["killed", "frozen"],
)
@pytest.mark.system
def test_a_dead_node_ends_the_run_with_the_bag_closed(start, probe, number, words):
    run = start("run", *ENDLESS, "--processes", "--record=bag")
    probe.await_state(RunStatus.PLAYING)
    run.child("user_1/policy").send_signal(number)
    failure = run.finish(1, timeout=12).stderr
    assert "user_1/policy" in failure
    assert words in failure
    assert Path("bag/bag_0.mcap").read_bytes().endswith(b"\x89MCAP0\r\n")
    assert Recording("bag").flight().result["slots"] >= 1


@pytest.mark.system
def test_a_users_own_node_that_leaves_ends_the_run(start, probe):
    own = start(ROOT / "examples/chase_nearest.py", command=[sys.executable])
    run = start("run", *ENDLESS, "--without=uav_1")
    probe.await_state(RunStatus.PLAYING)
    own.interrupt()
    assert "uav_1/cmd_vel is gone" in run.finish(1, timeout=10).stderr


@pytest.mark.system
def test_ctrl_c_leaves_no_process_behind(start, probe):
    run = start("run", *ENDLESS, "--users-per-process=2")
    probe.await_state(RunStatus.PLAYING)
    assert len(run.children()) == 2
    run.interrupt()
    run.finish(130, timeout=5)
    assert Path("out/trace.npz").exists()
