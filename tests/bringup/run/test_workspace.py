"""The project as a colcon workspace, and its launch files under the real `ros2 launch`."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from urllib.request import urlopen

import pytest
from ag_comm_msgs.msg import RunStatus

from ag_comm_bringup.run.graph import EXECUTABLES
from ag_comm_sim.nodes.network import OPEN_VARIABLE
from ag_comm_sim.scenario_files import shipped_scenarios
from support import ROOT, assert_same_trace, result_of, wait_until

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("workspace")]
with_launch = pytest.mark.skipif(
    not find_spec("launch_ros"), reason="launch_ros is not installed; it comes with ROS 2"
)
SMALL = ("users:=3", "set:=time.duration_s=20", "seed:=3")


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    (workspace / "src").mkdir()
    (workspace / "src/ag-comm").symlink_to(ROOT)
    options = [f"-DPython3_EXECUTABLE={sys.executable}"]
    if find_spec("ros_wheels_bootstrapper"):
        options.append(f"-DCMAKE_PROJECT_INCLUDE={ROOT}/src/ag_comm_msgs/cmake/ros_wheels.cmake")
    built = subprocess.run(
        [sys.executable, "-m", "colcon", "build", "--cmake-args", *options],
        cwd=workspace,
        capture_output=True,
        text=True,
    )
    assert built.returncode == 0, built.stderr
    assert len(list(workspace.glob("install/ag_comm_*"))) == 4
    return workspace / "install"


@pytest.fixture
def sourced(install, start):
    shell = ("bash", "-c", f'source {shlex.quote(str(install))}/setup.bash && exec "$@"', "-")
    return lambda *words, **options: start(*words, command=shell, **options)


@pytest.fixture
def launch(sourced):
    return lambda name, *words, **options: sourced(
        "ros2", "launch", "ag_comm_bringup", f"{name}.launch.py", *words, **options
    )


def test_colcon_installs_a_whole_product(install, sourced, recorded):
    for executable, target in EXECUTABLES.items():
        package = target.partition(".")[0]
        assert (install / package / "lib" / package / executable).exists()
        assert resolve_name(f"{package}.nodes.programs:{executable}")
        assert resolve_name(target)
    for name in ("launch/scenario.launch.py", "config/ag_comm.rviz", "worlds/field.sdf.jinja"):
        assert (install / "ag_comm_bringup/share/ag_comm_bringup" / name).exists()
    where = (
        sourced(sys.executable, "-c", "import ag_comm_sim; print(ag_comm_sim.__file__)")
        .finish()
        .stdout
    )
    assert where.startswith(str(install))
    command = install / "ag_comm_bringup/lib/ag_comm_bringup/ag-comm"
    sourced(
        command,
        "run",
        "--set=users.count=3",
        "--set=time.duration_s=20",
        "--seed=3",
        "--rate=max",
        "--out=out",
    ).finish()
    assert_same_trace("out/trace.npz", recorded[0] / "run/trace.npz")


@with_launch
@pytest.mark.parametrize("group", [0, 2])
def test_a_scenario_launch_gives_the_same_trace_and_exits_by_itself(launch, recorded, group):
    done = launch(
        "scenario",
        *SMALL,
        "rate:=max",
        "out:=out: 1",
        "record:=bag",
        "namespace:=one",
        f"users_per_process:={group}",
    ).finish()
    assert_same_trace("out: 1/trace.npz", recorded[0] / "run/trace.npz")
    assert Path("out: 1/report.html").exists()
    assert "has died" not in done.stdout
    assert result_of("replay", "bag", "--no-publish")["fair_mbit"] == recorded[1]["fair_mbit"]


@with_launch
@pytest.mark.parametrize("name", shipped_scenarios())
def test_every_shipped_scenario_launches_with_no_other_argument(launch, probe, name):
    run = launch("scenario", f"scenario:={name}")
    probe.await_state(RunStatus.PLAYING)
    run.interrupt()
    assert "Traceback" not in run.finish().stdout


@with_launch
def test_a_launch_serves_the_console(launch, probe):
    run = launch("scenario", "users:=1", "console:=true")
    probe.await_state(RunStatus.PLAYING)
    address = wait_until(lambda: re.search(r"http://127\.0\.0\.1:\S+", run.stdout))[0]
    with urlopen(address) as page:
        assert b'id="fleet"' in page.read()
    run.interrupt()
    assert "Traceback" not in run.finish().stdout


@with_launch
def test_every_argument_is_described(launch):
    for name in ("scenario", "train", "replay", "hardware", "onboard"):
        shown = launch(name, "--show-args").finish().stdout
        assert "default" in shown
        assert "no description given" not in shown


@with_launch
def test_a_dead_node_fails_the_launch_by_name(launch, probe):
    run = launch("scenario", "users:=1", "record:=bag")
    probe.await_state(RunStatus.PLAYING)
    next(each for each in run.children() if "/user_policy" in " ".join(each.cmdline())).send_signal(
        signal.SIGKILL
    )
    assert run.process.wait(10) == 1
    assert "user_0/policy was killed" in run.stdout + run.stderr
    wait_until(lambda: not run.children(), timeout=3)
    assert Path("bag/bag_0.mcap").read_bytes().endswith(b"\x89MCAP0\r\n")


@with_launch
def test_ctrl_c_ends_a_launch_quietly(launch, probe):
    run = launch("scenario", "users:=1")
    probe.await_state(RunStatus.PLAYING)
    run.interrupt()
    assert "Traceback" not in run.finish(timeout=10).stdout


@with_launch
def test_train_and_replay_launches(launch, recorded):
    launch("train", "out:=trained", "updates:=5", "users:=3").finish()
    shown = (
        launch("replay", f"bag:={recorded[0] / 'bag'}", "rate:=max", "policy:=trained")
        .finish()
        .stdout
    )
    assert f"{recorded[1]['fair_mbit']:,.1f}" in shown
    assert "trained" in shown


@with_launch
def test_a_gazebo_launch(launch):
    launch(
        "scenario", *SMALL, "backend:=gazebo", "rate:=max", "out:=out", "users_per_process:=3"
    ).finish()
    assert json.loads(Path("out/result.json").read_text())["backend"] == "gazebo"


@with_launch
@pytest.mark.skipif(
    "AG_COMM_ISOLATED" not in os.environ, reason="opens DDS, so it needs scripts/isolated"
)
def test_hardware_and_onboard_launches_fly_together(launch):
    shared = (
        "scenario:=test-field",
        "users:=1",
        "set:=time.duration_s=10",
        "stand_in:=px4",
        "arm:=true",
        "rate:=8",
    )
    opened = os.environ | {OPEN_VARIABLE: "1"}
    drone = launch("onboard", *shared, "uav:=1", env=opened)
    assert (
        ": landed"
        in launch("hardware", *shared, "onboard:=uav_1", "out:=out", env=opened).finish().stdout
    )
    assert ": landed" in drone.finish().stdout
    assert json.loads(Path("out/result.json").read_text())["status"] == "finished"


@with_launch
def test_ros2_run_starts_a_node_with_declared_parameters(sourced, probe):
    sourced(
        "ros2",
        "run",
        "ag_comm_agents",
        "uav_policy",
        "--ros-args",
        "-r",
        "__ns:=/uav_1",
        "-p",
        "policy:=circle-strongest",
    )
    probe.until(
        lambda: "/uav_1/policy/get_parameters" in dict(probe.node.get_service_names_and_types())
    )
    probe.until(lambda: probe.node.count_publishers("/uav_1/cmd_vel") == 1)
