"""The whole graph on the MAVLink back end, and with real users."""

import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
import yaml
from ag_comm_msgs.msg import MeasuredPower, RunStatus
from sensor_msgs.msg import NavSatFix

from ag_comm_bringup.bags.recording import Recording
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import load_fleet
from ag_comm_sim.support.errors import InputError
from support import ROOT, ag_comm, figures, result_of, sets, wait_until

ORIGIN = {"latitude_deg": 47.397742, "longitude_deg": 8.545594, "altitude_m": 488}
FIELD = ("test-field", *sets("users.count=3", "uavs.altitude_m=10"), "--no-report", "--out=out")
both = pytest.mark.parametrize("autopilot", ["px4", "ardupilot"])


def write_fleet(**content):
    Path("fleet.yaml").write_text(yaml.safe_dump({"origin": ORIGIN, **content}))
    return "--fleet=fleet.yaml"


@pytest.fixture
def airfield(start):
    """One drone that speaks from another process, as a real one does; UAV 1 is left to be simulated."""

    def airfield(autopilot, latitude=47.397742):
        drone = start(
            "stand-in", autopilot, "--port=0", "--rate=4", "--home", latitude, 8.5462, 489
        )
        connection = wait_until(lambda: drone.stdout).strip()
        fleet = write_fleet(drones=[{"system_id": 1, "connection": connection}])
        return drone, ("run", *FIELD, "--backend=mavlink", fleet, "--rate=4")

    return airfield


@both
def test_a_rehearsal_flies_from_the_ground_and_back(autopilot):
    short = sets("time.duration_s=60")
    done = ag_comm(
        "run",
        *FIELD,
        *short,
        f"--stand-in={autopilot}",
        "--arm",
        "--rate=10",
        "--record=bag",
        "--json",
    )
    flown, ideal = json.loads(done.stdout), result_of("eval", *FIELD[:3], *short, "--episodes=1")
    assert flown["fair_mbit"] >= 0.97 * ideal["fair_mbit"]
    assert done.stderr.count(": landed") == 2
    assert "All rates are modelled" in done.stderr
    assert np.load("out/trace.npz")["uav_z"][0] == pytest.approx(
        np.tile([8, 12], (300, 1)), abs=1.6
    )
    assert figures(Recording("bag").flight().result) == figures(flown)


def test_without_arm_it_only_checks(airfield):
    drone, command = airfield("ardupilot")
    report = ag_comm(*command).stderr
    assert "Once armed it climbs 7 m" in report
    assert "Add --arm" in report
    assert drone.stdout.splitlines()[1:] == []


def test_one_drone_far_from_the_origin_keeps_all_on_the_ground(airfield):
    drone, command = airfield("px4", latitude=48)
    failure = ag_comm(*command, "--arm", code=1).stderr
    assert "check the fleet file's origin" in failure
    assert ": arm" not in failure
    assert drone.stdout.splitlines()[1:] == []


@both
def test_a_dead_policy_brings_the_drones_home(airfield, start, probe, autopilot):
    drone, command = airfield(autopilot)
    run = start(*command, "--arm")
    probe.await_state(RunStatus.PLAYING)
    run.child("policies").send_signal(signal.SIGKILL)
    assert "policies was killed" in run.finish(1).stderr
    assert drone.stdout.splitlines()[1:] == ["mode external", "armed", "mode land", "disarmed"]


@both
def test_the_stop_service_holds_and_ctrl_c_returns(airfield, start, probe, autopilot):
    drone, command = airfield(autopilot)
    run = start(*command, "--arm")
    probe.await_state(RunStatus.PLAYING)
    assert probe.call("/world/stop").success
    wait_until(lambda: "until a pilot takes it" in run.stderr and "mode hold" in drone.stdout)
    run.interrupt()
    assert run.finish(130).stderr.count("has accepted its own return") == 2
    assert drone.stdout.splitlines()[3:5] == ["mode hold", "mode return"]


@pytest.mark.parametrize(
    ("drones", "words"),
    [
        ([(1, "udpin:127.0.0.1:14540"), (1, "udpin:127.0.0.1:14541")], "system_id 1 is used twice"),
        (
            [(1, "udpin:127.0.0.1:14540"), (2, "udpin:127.0.0.1:14540")],
            "connection udpin:127.0.0.1:14540 is used twice",
        ),
        ([(1, "/dev/ttyNOTHING")], "no serial port"),
        ([(1, "14540")], "udpin:HOST:PORT"),
        ([(n, f"udpin:127.0.0.1:1454{n}") for n in (1, 2, 3)], "raise uavs.count"),
    ],
)
def test_a_bad_fleet_file_is_refused_at_once(drones, words):
    fleet = write_fleet(
        drones=[{"system_id": number, "connection": connection} for number, connection in drones]
    )
    assert words in ag_comm("run", *FIELD, "--backend=mavlink", fleet, "--arm", code=2).stderr


def test_the_example_fleet_loads_and_an_origin_needs_its_height():
    assert [
        drone.uav
        for drone in load_fleet(str(ROOT / "config/fleet.example.yaml"), Scenario()).drones
    ] == [0, 1]
    with pytest.raises(InputError, match="altitude_m is missing"):
        load_fleet("{origin: {latitude_deg: 1, longitude_deg: 2}}", Scenario())


def test_real_users_mix_with_simulated_ones(start, probe):
    users = [
        {"user": 0, "fix_topic": "/phone/fix", "power_topic": "/phone/power", "power_offset_db": 3},
        {"user": 2, "power_topic": "sdr", "missing_link": "model"},
    ]
    readings = {
        "/phone/fix": NavSatFix(latitude=47.398242, longitude=8.546094),
        "/phone/power": MeasuredPower(power_dbm=[np.nan, -83.0]),
        "/sdr": MeasuredPower(power_dbm=[-70.0, np.nan]),
    }
    readings["/phone/fix"].status.status = 0
    for topic, message in readings.items():
        publisher = probe.node.create_publisher(type(message), topic, 10)
        probe.node.create_timer(
            0.05, lambda publisher=publisher, message=message: publisher.publish(message)
        )
    run = start(
        "run",
        *FIELD,
        *sets("time.duration_s=2"),
        write_fleet(users=users),
        "--policy=circle-strongest",
        "--record=bag",
        "--json",
    )
    probe.until(lambda: run.process.poll() is not None)

    trace = np.load("out/trace.npz")
    assert trace["user_xy"][0, -1, 0] == pytest.approx([37.747, 55.594], abs=0.01)
    assert trace["access"][0, -1, [0, 2]].tolist() == [1, 0]
    load = (trace["access"][0, -1] == 1).sum()
    # -80 dBm.
    assert trace["bits"][0, -1, 0] == pytest.approx(1e5 / load * np.log2(1 + 1e-11 / 5e-15))
    assert run.result()["measured_users"] == [0, 2]
    assert "all others are modelled" in run.stderr
    assert figures(Recording("bag").flight().result) == figures(run.result())


@pytest.mark.system
@pytest.mark.skipif("AG_COMM_SITL_FLEET" not in os.environ, reason="opt-in: see docs/hardware.md")
def test_your_own_sitl():
    fleet = os.environ["AG_COMM_SITL_FLEET"]
    options = ("test-field", *sets("time.duration_s=60"))
    done = ag_comm(
        "run", *options, "--backend=mavlink", f"--fleet={fleet}", "--arm", "--json", timeout=900
    )
    flown = json.loads(done.stdout)
    assert (flown["status"], flown["reason"], done.stderr.count(": landed")) == ("finished", "", 2)
    assert flown["fair_mbit"] >= 0.95 * result_of("eval", *options, "--episodes=1")["fair_mbit"]
