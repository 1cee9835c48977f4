"""The whole graph on the MAVLink back end, and with real users."""

import json
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from ag_comm_msgs.msg import MeasuredPower, RunStatus
from pymavlink import mavutil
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

    def airfield(autopilot, *options, latitude=47.397742):
        drone = start(
            "stand-in", autopilot, "--port=0", "--rate=4", "--home", latitude, 8.5462, 489, *options
        )
        connection = wait_until(lambda: drone.stdout).strip()
        fleet = write_fleet(drones=[{"system_id": 1, "connection": connection}])
        return drone, ("run", *FIELD, "--backend=mavlink", fleet, "--rate=4")

    return airfield


@both
@pytest.mark.system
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
        np.tile([6.7, 14.4], (300, 1)), abs=1.0
    )
    assert figures(Recording("bag").flight().result) == figures(flown)


def test_without_arm_it_only_checks(airfield):
    drone, command = airfield("ardupilot")
    report = ag_comm(*command).stderr
    assert "Once armed it climbs 6 m" in report
    assert "Add --arm" in report
    assert drone.stdout.splitlines()[1:] == []


@pytest.mark.system
def test_one_drone_far_from_the_origin_keeps_all_on_the_ground(airfield):
    drone, command = airfield("px4", latitude=48)
    failure = ag_comm(*command, "--arm", code=1).stderr
    assert "check the fleet file's origin" in failure
    assert ": arm" not in failure
    assert drone.stdout.splitlines()[1:] == []


@both
@pytest.mark.system
def test_a_dead_policy_brings_the_drones_home(airfield, start, probe, autopilot):
    drone, command = airfield(autopilot)
    run = start(*command, "--arm")
    probe.await_state(RunStatus.PLAYING)
    run.child("policies").send_signal(signal.SIGKILL)
    assert "policies was killed" in run.finish(1).stderr
    assert drone.stdout.splitlines()[1:5] == ["mode external", "armed", "mode land", "disarmed"]


@both
@pytest.mark.system
def test_the_stop_service_holds_and_ctrl_c_comes_home(airfield, start, probe, autopilot):
    drone, command = airfield(autopilot)
    run = start(*command, "--arm")
    probe.await_state(RunStatus.PLAYING)
    assert probe.call("/world/stop").success
    wait_until(lambda: run.stderr.count("until a pilot takes it") == 2)
    run.interrupt()
    assert run.finish(130).stderr.count(": landed") == 2
    assert drone.stdout.splitlines()[1:5] == ["mode external", "armed", "mode land", "disarmed"]


@pytest.mark.system
def test_a_second_ctrl_c_leaves_them_to_their_autopilots(airfield, start, probe):
    drone, command = airfield("px4")
    run = start(*command, "--arm", *sets("uavs.speed_mps=2", "uavs.start_radius_m=15"))
    probe.await_state(RunStatus.PLAYING)
    run.interrupt()
    wait_until(lambda: "Ctrl-C again" in run.stderr)
    time.sleep(1.2)
    run.interrupt()
    run.finish(130)
    assert drone.stdout.splitlines()[3] == "mode return"
    assert "failsafe: we left it to its autopilot" in Path("out/uav_0.fault.txt").read_text()


@pytest.mark.system
def test_a_failsafe_on_the_way_home_fails_the_run_and_is_in_its_summary(airfield, start):
    drone, command = airfield("px4")
    run = start(*command, "--arm", "--json", *sets("time.duration_s=1", "uavs.start_radius_m=15"))
    wait_until(lambda: "uav_0.vehicle]: return" in run.stderr)
    drone.kill_all()
    result = json.loads(run.finish(1).stdout)
    assert (result["status"], result["slots"]) == ("failed", 5)
    assert result["reason"].startswith("uav_0: failsafe: its telemetry was lost")
    assert "error: uav_0 ended in a failsafe" in run.stderr
    log = mavutil.mavlink_connection("out/uav_0.tlog")
    assert {each.get_srcSystem() for each in iter(log.recv_msg, None)} == {1, 255}


@pytest.mark.system
def test_a_stock_drone_is_refused_once_and_passes_with_its_file(airfield):
    _, command = airfield("px4", "--stock")
    assert ag_comm(*command, code=1).stderr.count("set RTL_CONE_ANG to 0") == 1
    Path("out").rename("refused")
    _, command = airfield("px4", "--stock", "--parameters=refused/uav_0.params")
    assert "Add --arm" in ag_comm(*command).stderr


@pytest.mark.system
def test_real_drones_have_a_ceiling():
    high = ("run", "--stand-in=px4", *sets("uavs.altitude_m=150", "time.duration_s=1"), "--rate=20")
    assert "above the ceiling of 120 m" in ag_comm(*high, code=2).stderr
    assert "Add --arm" in ag_comm(*high, *sets("airspace.ceiling_m=200")).stderr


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


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ("ab" * 32, bytes([0xAB]) * 32),
        (
            "\ufeffabc\r\n",
            bytes.fromhex(
                "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"  # FIPS 180's example
            ),
        ),
    ],
)
def test_a_signing_key_lies_beside_the_fleet_file_and_stays_out_of_it(content, key):
    Path("site").mkdir()
    Path("site/key.txt").write_text(content)
    drone = {"system_id": 1, "connection": "udpin:127.0.0.1:14540", "signing_key_file": "key.txt"}
    Path("site/fleet.yaml").write_text(yaml.safe_dump({"origin": ORIGIN, "drones": [drone]}))
    fleet = load_fleet("site/fleet.yaml", Scenario())
    assert fleet.drones[0].signing_key() == key
    assert key.hex() not in fleet.model_dump_json()


def test_the_example_fleet_loads_and_an_origin_needs_its_height():
    assert [
        drone.uav
        for drone in load_fleet(str(ROOT / "config/fleet.example.yaml"), Scenario()).drones
    ] == [0, 1]
    with pytest.raises(InputError, match="altitude_m is missing"):
        load_fleet("{origin: {latitude_deg: 1, longitude_deg: 2}}", Scenario())


@pytest.mark.system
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
