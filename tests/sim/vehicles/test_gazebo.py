"""Real Gazebo, headless."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from ag_comm_msgs.msg import Positions, RunStatus, VehicleState
from geometry_msgs.msg import TwistStamped
from PIL import Image
from rosbags.highlevel import AnyReader

from ag_comm_bringup.bags.recording import Recording
from ag_comm_bringup.cli.doctor import PARTS
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.vehicles.gazebo.installation import find_gazebo
from ag_comm_sim.vehicles.gazebo.server import Server
from ag_comm_sim.vehicles.gazebo.world_file import Timing, render_files
from airfield.grounds import call_fleet
from hostile import with_hostile_policies
from support import ag_comm, figures, need, result_of, sets, wait_until
from trespass import assert_inside, ground_z

pytestmark = pytest.mark.system
GAZEBO = ("--backend=gazebo", "--no-report", "--out=out")
SMALL_FIELD = sets(
    "area.size_m=160", "uavs.start_radius_m=50", "users.count=1", "time.duration_s=20"
)


@pytest.fixture(autouse=True)
def _gazebo():
    need(
        next(part for part in PARTS if part.name == "Gazebo").detect(),
        "needs Gazebo: make setup-gazebo",
    )


def flown_path(bag, uavs):
    """[T, M, 3], from the vehicles' states, which come in every control period."""
    paths = {}
    with AnyReader([Path(bag)]) as reader:
        for connection, _, data in reader.messages(
            [each for each in reader.connections if "state" in each.topic]
        ):
            state = reader.deserialize(data, connection.msgtype)
            stamp, at = state.header.stamp, state.position
            paths.setdefault((stamp.sec, stamp.nanosec), {})[connection.topic] = (at.x, at.y, at.z)
    return np.array(
        [[each[key] for key in sorted(each)] for each in paths.values() if len(each) == uavs]
    )


def assert_safe(bag, uavs):
    xyz = flown_path(bag, uavs)
    gaps = np.linalg.norm(xyz[:, :, None, :2] - xyz[:, None, :, :2], axis=-1)
    assert len(xyz) > 150
    assert gaps[:, *np.triu_indices(uavs, 1)].min() >= 5
    assert np.abs(xyz[..., :2]).max() <= 80
    assert np.abs(xyz[..., 2] - 100).max() <= 2


def test_a_flight_is_nearly_as_good_as_a_kinematic_one_and_replays():
    scene = sets("users.positions=[[700, 100], [-300, -200]]", "time.duration_s=90")
    flown = result_of("run", *GAZEBO, *scene, "--rate=max", "--record=bag")
    ideal = result_of("eval", *scene, "--episodes=1")
    assert 0.98 * ideal["fair_mbit"] <= flown["fair_mbit"] < ideal["fair_mbit"]
    trace = np.load("out/trace.npz")
    speed = np.linalg.norm(np.diff(trace["uav_xy"][0], axis=0), axis=-1) / 0.2
    assert speed[0].max() < 2  # inertia
    assert 9.7 < speed.max() <= 10.05
    assert speed[-50:].max() < 0.5  # a steady hover
    assert 0 < np.abs(trace["uav_z"] - 100).max() < 2
    assert figures(result_of("replay", "bag", "--no-publish")) == figures(flown)


def test_a_listener_that_misses_the_first_poses_still_joins_in_step(start):
    scene = sets("users.positions=[[700, 100], [-300, -200]]", "time.duration_s=10")
    run = start("run", *GAZEBO, *scene, "--rate=max")
    [listener] = wait_until(lambda: [each for each in run.children() if "listen" in each.cmdline()])
    listener.suspend()
    time.sleep(6)
    listener.resume()
    run.finish()
    trace = np.load("out/trace.npz")
    speed = np.linalg.norm(np.diff(trace["uav_xy"][0], axis=0), axis=-1) / 0.2
    assert 9.7 < speed.max() <= 10.05
    assert np.abs(trace["uav_z"] - 100).max() < 2


def test_steps_that_the_graph_did_not_order_end_the_run(start, probe):
    partition = f"test_{os.getpid()}"
    run = start("run", *GAZEBO, env=os.environ | {"AG_COMM_GZ_PARTITION": partition})
    probe.await_state(RunStatus.PLAYING)
    gazebo = find_gazebo()
    request = ("--reqtype", "gz.msgs.WorldControl", "--req", "pause: true, multi_step: 1000")
    reply = ("--reptype", "gz.msgs.Boolean", "--timeout", "10000")
    subprocess.run(
        [gazebo.gz, "service", "--service", "/world/field/control", *request, *reply],
        env=gazebo.environment | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": partition},
        timeout=30,
    )
    assert "Gazebo ran ahead of the graph" in run.finish(1, timeout=20).stderr


@pytest.mark.parametrize(
    ("policy", "uavs"), [("ToOnePoint", 2), ("ToOnePoint", 8), ("AtTheFence", 4), ("NanAtSpeed", 2)]
)
def test_hostile_policies_cause_no_breach(policy, uavs):
    options = (*GAZEBO, *SMALL_FIELD, *sets(f"uavs.count={uavs}"), "--rate=max", "--record=bag")
    result = result_of("run", *options, f"--policy=hostile:{policy}", env=with_hostile_policies())
    assert_safe("bag", uavs)
    assert result["interventions"] > 0


@pytest.mark.parametrize(
    ("place", "slot_s"),
    [
        (("site={style: high_rise}", "uavs.start=[[-6, 30], [150, 66]]", "uavs.altitude_m=70"), 12),
        (("airspace.floor_m=90", "airspace.ceiling_m=100"), 0.2),
    ],
    ids=["towers", "starts at the ceiling"],
)
def test_a_hostile_policy_that_climbs_stays_in_the_airspace(place, slot_s):
    overrides = (
        *("area.size_m=400", "uavs.start_radius_m=100", "uavs.climb_mps=2.5", "users.count=1"),
        *("airspace.no_fly=[{centre: [60, -40], radius_m: 30}]", *place),
        *("time.duration_s=36", f"time.slot_s={slot_s}"),
    )
    options = (*GAZEBO, *sets(*overrides), "--rate=max", "--record=bag", "--policy=hostile:Rampage")
    result_of("run", *options, env=with_hostile_policies())
    path, scenario = flown_path("bag", 2), load_scenario("paper", overrides)
    assert path[0, :, 2] == pytest.approx([scenario.uavs.altitude_m] * 2, abs=0.2)
    assert np.ptp(path[..., 2], axis=0).min() > 7
    assert_inside(scenario, path[10:])  # it is held a metre inside, which takes it a moment


def test_a_drone_starts_over_a_hill_and_cannot_sink_through_it():
    overrides = ("site={style: hills}", "area.size_m=1000", "uavs.start=[[400, 400]]")
    scenario = load_scenario("paper", (*overrides, "uavs.altitude_m=40", "users.count=1"))
    start = Episodes(scenario, NamedNoise(0, [0], range(1))).positions
    [ground] = ground_z(scenario, [(400, 400)])
    files = render_files(scenario, start, gui=False, film=False)
    server, heights = Server(files, Timing.of(scenario), 1, gui=False, film=False), []
    try:
        for step in range(160):
            server.step(velocities=[(0, 0, -4)], wait_s=0 if step else 1)
            wait_until(lambda: server.arrived(0.05), pause=lambda: None)
            heights.append(server.poses[0][3] - ground)
    finally:
        server.stop()
    assert ground > 40
    assert heights[0] == pytest.approx(40, abs=0.2)
    assert -4 < min(heights) < 15  # on the ground, or on a tree


def test_a_fleet_files_safety_margin_keeps_drones_that_far_apart():
    Path("fleet.yaml").write_text(
        "origin: {latitude_deg: 47, longitude_deg: 8, altitude_m: 400}\nsafety: {margin_m: 25}"
    )
    options = (*GAZEBO, *SMALL_FIELD, "--rate=max", "--fleet=fleet.yaml")
    ag_comm("run", *options, "--policy=hostile:ToOnePoint", env=with_hostile_policies())
    one, other = np.load("out/trace.npz")["uav_xy"][0].transpose(1, 0, 2)
    assert np.linalg.norm(one - other, axis=1).min() == pytest.approx(5 + 25, abs=0.5)


def test_silence_at_speed_and_the_stop_service_both_stop_a_drone(start, probe):
    commands = [
        probe.node.create_publisher(TwistStamped, f"/uav_{uav}/cmd_vel", 10) for uav in range(2)
    ]
    states = probe.collect(VehicleState, "/uav_1/state")

    def steer(message):
        for uav, speed in enumerate((-10.0, 10.0)):
            if uav == 1 or message.slot < 18:
                command = TwistStamped(header=message.header)
                command.twist.linear.x = speed
                commands[uav].publish(command)

    probe.node.create_subscription(Positions, "/world/positions", steer, 10)
    run = start(
        "run",
        *GAZEBO,
        *SMALL_FIELD,
        "--without=uav_0",
        "--without=uav_1",
        "--rate=5",
        "--deadline=0.05",
        "--record=bag",
    )
    probe.until(lambda: states and states[-1].velocity.x > 3)
    assert probe.call("/uav_1/stop").success
    probe.until(lambda: run.process.poll() is not None)
    run.finish()
    assert_safe("bag", 2)
    path = np.load("out/trace.npz")["uav_xy"][0]
    assert np.abs(path[-1] - path[-30]).max() < 0.1
    assert path[-1, 1, 0] < -20


def test_gazebos_death_ends_the_run_with_a_readable_bag(start, probe):
    run = start("run", *GAZEBO, "--record=bag")
    probe.await_state(RunStatus.PLAYING)
    next(each for each in run.children() if "field.sdf" in " ".join(each.cmdline())).kill()
    assert "Gazebo was killed" in run.finish(1, timeout=10).stderr
    assert Recording("bag").flight().result["status"] == "failed"


@pytest.mark.parametrize("layout", [(), ("--users-per-process=10",)], ids=str)
def test_ctrl_c_leaves_no_server(start, probe, layout):
    run = start("run", *GAZEBO, *layout)
    probe.await_state(RunStatus.PLAYING)
    assert any("field.sdf" in " ".join(each.cmdline()) for each in run.children())
    run.interrupt()
    run.finish(130, timeout=5)


def test_the_first_frame_shows_both_uavs_colours_without_a_display():
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    ag_comm(
        "run", *GAZEBO, *sets("time.duration_s=2"), "--rate=max", "--film=film.gif", env=environment
    )
    with Image.open("film.gif") as film:
        overview = np.array(film.convert("RGB"))[:, :520].astype(int)
        assert film.n_frames > 10
    for colour in ((0, 114, 178), (230, 159, 0)):
        assert (np.abs(overview - colour).max(axis=-1) < 30).sum() > 200


def test_without_gazebo_the_error_says_how_to_get_it():
    environment = os.environ | {"AG_COMM_GAZEBO": "nowhere", "PATH": "nowhere"}
    assert "make setup-gazebo" in ag_comm("run", *GAZEBO, code=2, env=environment).stderr


def test_reliefs_keep_a_post_held_among_towers_under_a_hostile_policy():
    overrides = (
        *("site={style: high_rise}", "area.size_m=400", "users.count=1", "time.slot_s=2"),
        "airspace.no_fly=[{centre: [-65, 15], radius_m: 25}]",
        *("uavs.count=1", "uavs.start=[[-140, 10]]", "uavs.altitude_m=60", "uavs.climb_mps=2.5"),
        *("uavs.endurance_min=7", "time.duration_s=220", "base={at: [5, 0], swap_s: 10}"),
    )
    options = (*GAZEBO, *sets(*overrides), "--rate=max", "--record=bag", "--policy=hostile:Rampage")
    result = result_of("run", *options, env=with_hostile_policies(), timeout=400)
    print({key: result[key] for key in ("reliefs", "lowest_battery", "closest_m")})
    first = [event["kind"] for event in result["events"] if event["uav"] == 0]
    assert first[:5] == ["took_off", "took_post", "relieved", "landed", "swapped"]
    assert (result["longest_gap_s"], result["lowest_battery"] >= 0.25) == (0, True)
    path = flown_path("bag", 2)
    off_its_pad = np.linalg.norm((path - path[0])[..., :2], axis=-1) > 2.5
    assert np.linalg.norm((path[:, 0] - path[:, 1])[:, :2], axis=-1).min() >= 5
    assert_inside(load_scenario("paper", overrides), path[off_its_pad])


def test_commands_hold_resume_return_and_land_a_drone(start, probe):
    scene = sets("area.size_m=200", "uavs.start_radius_m=60", "uavs.altitude_m=15", "users.count=1")
    options = ("--policy=hostile:Orbit", "--rate=10", "--set=time.duration_s=3000")
    start("run", *GAZEBO, *scene, *options, env=with_hostile_policies())
    first, second = (probe.collect(VehicleState, f"/uav_{uav}/state") for uav in range(2))
    probe.await_state(RunStatus.PLAYING)

    def speed(states):
        return np.hypot(states[-1].velocity.x, states[-1].velocity.y)

    probe.until(lambda: first and speed(first) > 1)
    assert call_fleet(probe, "hold", 0) is None
    probe.until(lambda: first[-1].phase == "hold" and speed(first) < 0.05)
    assert call_fleet(probe, "resume", 0) is None
    probe.until(lambda: speed(first) > 1 and abs(first[-1].position.y) > 10)
    assert call_fleet(probe, "return", 0) is None
    assert call_fleet(probe, "land", 1) is None
    probe.until(lambda: not (first[-1].flying or second[-1].flying))
    at = first[-1].position
    assert (at.x, at.y, at.z, second[-1].position.z) == pytest.approx((60, 0, 0, 0), abs=0.5)
    assert call_fleet(probe, "resume", 1) is None
    probe.until(lambda: second[-1].phase == "serve")
    assert second[-1].position.z == pytest.approx(15, abs=1.5)
