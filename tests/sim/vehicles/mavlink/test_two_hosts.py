"""Two network namespaces on one cable: the ground, and a drone's own computer."""

import os
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path

import numpy as np
import pytest

from ag_comm_sim.nodes.network import OPEN_VARIABLE
from support import COMMAND, ROOT, need, wait_until, without_dds_profiles

pytestmark = pytest.mark.system
SCENARIO = "{area: {size_m: 200}, users: {count: 2}, uavs: {altitude_m: 10, speed_mps: 4, start_radius_m: 50}}"
LISTENER = """
import os, time, rclpy
from ag_comm_msgs.msg import Positions
from std_srvs.srv import Trigger
rclpy.init()
node, heard = rclpy.create_node("other_host"), []
node.create_subscription(Positions, "/world/positions", heard.append, 10)
stop, end = node.create_client(Trigger, "/world/stop"), time.monotonic() + 5
while time.monotonic() < end and not (heard and stop.service_is_ready()):
    rclpy.spin_once(node, timeout_sec=0.1)
print(bool(heard), stop.service_is_ready())
"""


@pytest.fixture
def hosts():
    need(
        os.geteuid() == 0 and shutil.which("ip"),
        "needs root and iproute2, to make network namespaces",
    )
    names = [f"ag-comm-{os.getpid()}-{role}" for role in ("ground", "drone")]

    def ip(line):
        return subprocess.check_output(["ip", *line.split()], text=True)

    for name in names:
        ip(f"netns add {name}")
    ip(f"link add wire netns {names[0]} type veth peer wire netns {names[1]}")
    for number, name in enumerate(names, start=1):
        for line in (
            f"address add 192.0.2.{number}/24 dev wire",
            "link set lo up",
            "link set wire up",
        ):
            ip(f"-n {name} {line}")
    wait_until(lambda: all("state UP" in ip(f"-n {name} link show wire") for name in names))
    # DDS takes two processes with one machine id for neighbours, and sends to them over loopback.
    own_id = 'mount --bind "$0" /etc/machine-id && exec "$@"'
    for name in names:
        Path(name).write_text(f"{uuid.uuid4().hex}\n")
    yield [
        ("ip", "netns", "exec", name, "sh", "-c", own_id, Path(name).absolute()) for name in names
    ]
    for name in names:
        ip(f"netns delete {name}")


@pytest.mark.parametrize("opened", [False, True])
def test_another_host_reaches_the_graph_only_if_it_is_opened(hosts, start, opened):
    sourced = without_dds_profiles() | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        OPEN_VARIABLE: str(int(opened)),
    }
    sourced["FASTDDS_BUILTIN_TRANSPORTS"] = "UDPv4"  # namespaces share memory; real hosts do not
    run = start("run", "--set=users.count=1", command=hosts[0] + COMMAND, env=sourced)
    wait_until(lambda: "Playing" in run.stderr)
    other = start(
        "-c",
        LISTENER,
        command=(*hosts[1], sys.executable),
        env=sourced | {"ROS_STATIC_PEERS": "192.0.2.1"},
    )
    assert other.finish().stdout.split() == [str(opened)] * 2
    assert run.process.poll() is None


@pytest.mark.parametrize("autopilot", ["px4", "ardupilot"])
def test_a_drone_with_a_skewed_clock_serves_and_survives_a_partition(hosts, start, autopilot):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    need(library, "needs the faketime package")
    Path("field.yaml").write_text(SCENARIO)
    Path("no_torch/torch").mkdir(parents=True)
    Path("no_torch/torch/__init__.py").write_text("raise ImportError('this computer has no torch')")
    opened = without_dds_profiles() | {
        OPEN_VARIABLE: "1",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
    }
    aboard = opened | {
        "LD_PRELOAD": str(library),
        "FAKETIME": "-3h",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "PYTHONPATH": os.pathsep.join(
            [str(Path("no_torch").absolute()), os.environ.get("PYTHONPATH", str(ROOT))]
        ),
    }

    def node(executable, *parameters):
        words = [word for each in ("scenario:=field.yaml", *parameters) for word in ("-p", each)]
        return start(
            "node",
            executable,
            "--ros-args",
            "-r",
            "__ns:=/uav_0",
            *words,
            command=hosts[1] + COMMAND,
            env=aboard,
        )

    vehicle = node("mavlink_vehicle", f"stand_in:={autopilot}", "arm:=true", "rate:=5")
    node("uav_policy")
    options = (
        f"--stand-in={autopilot}",
        "--arm",
        "--rate=5",
        "--onboard=uav_0",
        "--out=out",
        "--no-report",
    )
    ground = start("run", "field.yaml", *options, command=hosts[0] + COMMAND, env=opened)
    wait_until(lambda: ": serve" in vehicle.stderr and ": serve" in ground.stderr)
    assert abs(float(vehicle.stderr.split("] [")[1]) - time.time()) > 10_000
    time.sleep(3)
    subprocess.run([*hosts[0], "ip", "link", "set", "wire", "down"], check=True)

    for side in (vehicle.finish(timeout=60), ground.finish(1, timeout=60)):
        assert ": return" in side.stderr
        assert ": landed" in side.stderr
    path = np.load("out/trace.npz")["uav_xy"][0, :, 0]
    assert np.linalg.norm(path[50] - path[0]) > 10  # its own policy had been flying it
