"""Faults in flight, judged by the simulator's true positions.

Each case flies on the stand-in. Given their programs, it flies on PX4 and ArduCopter too: see
docs/firmware.md.
"""

import hashlib
import math
import os
from pathlib import Path

import numpy as np
import pytest
from pymavlink import mavutil

from ag_comm_sim.nodes.network import OPEN_VARIABLE
from support import result_of, sets

# The drones start to serve at (50, 0) and (-50, 0).
HEAD_ON = [(-60, 0, 0), (60, 0, 0)]  # their ways home meet
ONE_BEYOND = [(-70, 0, 0), (-25, 0, 0)]  # the lower one's way home passes over the other's home
NEAR = [(50, 25, 0), (-50, -25, 0)]
AROUND_THE_PAPER = [(450, 0, 0), (0, 450, 0), (-450, 0, 0), (0, -450, 0)]
IN_A_ROW = [(east, -70, 0) for east in (45, 15, -45, -15)]


def cut_in_layers(field):
    """Two returns may miss each other by luck, so their heights are judged too."""
    lower, upper = field.drones
    field.cut_links()
    field.wait(8)
    assert upper.xyz[2] - lower.xyz[2] >= 5


def logged(field, uav, kind):
    log = mavutil.mavlink_connection(str(field.out / f"uav_{uav}.tlog"))
    return list(iter(lambda: log.recv_match(type=kind), None))


# Whole missions


@pytest.mark.parametrize(
    ("name", "weather"),
    [
        ("paper", "calm"),
        ("paper", "wind"),
        ("paper", "narrow link"),
        ("test-field", "wind"),
        ("test-field", "late link"),
    ],
)
def test_four_drones_fly_from_stock_parameters_after_one_round(field, name, weather):
    duration = (
        f"time.duration_s={ ({'paper': 200, 'test-field': 120}[name] if field.rate else 20) }"
    )
    # ArduCopter's simulator lets the wind die away below this height.
    at_boot = dict.fromkeys(range(4), field.pick({}, {"SIM_WIND_T_ALT": 9}))
    homes = AROUND_THE_PAPER if name == "paper" else IN_A_ROW
    drones = field.start(homes, duration, name=name, at_boot=at_boot)
    for drone in drones:
        drone.set(**field.pick({}, {"BATT_CAPACITY": 11_000}))  # its simulator's lasts 7 minutes
        if weather == "wind":
            drone.set(**field.pick({"SIH_WIND_E": 8}, {"SIM_WIND_SPD": 8}))
        elif weather == "narrow link":
            drone.link.bytes_per_s = 2_880
            drone.ask_for_all_streams()
        elif weather == "late link":
            drone.link.delay_s = 0.5
    field.set_up()
    field.serve()
    began = field.now
    outcome = field.finish()
    field.judge()
    assert (outcome.code, outcome.summary, outcome.served_whole) == (0, "", True), outcome.log
    heights = field.positions(began, began + field.scenario.time.duration_s)[..., 2]
    swing_m = np.ptp(heights, axis=0).max() / 2
    print(f"heights within ±{swing_m:.2f} m")
    assert swing_m < 1
    assert field.least_gap_m(axes=2) >= field.scenario.uavs.safe_distance_m
    if flight := outcome.flight:
        level = result_of("eval", name, *sets(*field.overrides), "--episodes=1")
        layered = flight.flown_by(field.scenario.policy).result
        shares = [flight.result["fair_mbit"] / each["fair_mbit"] for each in (level, layered)]
        print("{:.2%} of the kinematic throughput, {:.2%} in the same layers".format(*shares))
        if name == "test-field":  # at 20 m, the layers alone move an episode by a few percent
            assert shares[1] >= 0.98
        elif weather != "wind":  # neither simulator's airframe makes 10 m/s against it
            assert shares[0] >= 0.98


def test_a_second_flight_needs_no_restart(field):
    field.start(NEAR, "time.duration_s=2", "uavs.altitude_m=12")
    field.set_up()
    for _ in range(2):
        field.serve()
        assert field.finish().code == 0
        field.wait(8)  # ArduPilot's link failsafe acts on the ground meanwhile
    field.judge()


def test_the_layers_stay_under_the_ceiling(field):
    field.start(NEAR, "uavs.altitude_m=120", "time.duration_s=5")
    field.set_up()
    field.serve()
    assert field.finish().code == 0
    field.judge()
    assert field.positions()[..., 2].max() > 110


def test_signed_links_fly_and_only_with_the_key(field):
    drones = field.start(NEAR, "time.duration_s=5")
    field.set_up()
    for drone in drones:
        drone.require_signing(hashlib.sha256(b"over the hills").digest())
    assert "give its signing_key_file" in field.refusal()
    field.list_drones(signing_key_file="key.txt")
    Path("key.txt").write_text("far away\n")
    assert "not signed with the key" in field.refusal()
    Path("key.txt").write_text("over the hills\n")
    field.serve()
    assert field.finish().code == 0
    field.judge()


def test_a_drone_flies_on_board_and_may_be_switched_off_once_down(field, start, monkeypatch):
    if not field.rate:
        pytest.skip("needs the real command")
    _, aboard = field.start(NEAR, "time.duration_s=80")
    field.set_up()
    monkeypatch.setenv(OPEN_VARIABLE, "1")
    assert os.environ.get("AG_COMM_ISOLATED"), "run this under scripts/isolated"
    common = ("--ros-args", "-r", "__ns:=/uav_1", "-p", "scenario:=field.yaml")
    Path("field.yaml").write_text(field.scenario.model_dump_json())
    own = ("-p", f"fleet:={field.fleet_file}", "-p", "arm:=true", "-p", f"rate:={field.rate}")
    vehicle = start("node", "mavlink_vehicle", *common, *own)
    policy = start("node", "uav_policy", *common, "-p", f"policy:={field.scenario.policy}")
    ground = field.run(options=["--onboard=uav_1"])
    field.until(lambda: ": serve\n" in vehicle.stderr and ": serve\n" in ground.log)
    field.wait(10)
    assert math.dist(aboard.xyz[:2], (-50, 0)) > 10  # its own policy flies it
    aboard.switch("land")
    field.until(lambda: ": landed" in vehicle.stderr)
    field.wait(1)
    for node in (vehicle, policy):
        node.kill_all()
    outcome = field.finish()
    field.judge(astray=[1])
    assert (outcome.code, outcome.served_whole) == (0, True), outcome.log
    assert len(list(Path("runs").glob("*/uav_1.tlog"))) == 1


# The autopilots' own returns


@pytest.mark.parametrize("homes", [HEAD_ON, ONE_BEYOND], ids=["head-on", "one beyond"])
def test_returns_stay_apart_when_every_link_is_cut(field, homes):
    field.start(homes)
    field.set_up()
    field.serve()
    cut_in_layers(field)
    outcome = field.finish()
    field.judge()
    assert outcome.code == 1
    assert outcome.log.count("its telemetry was lost") >= 2


def test_the_layers_hold_when_one_drone_reads_high_on_the_ground(field):
    # PX4's simulator cannot give a wrong height, so there the drone does stand higher.
    homes = [HEAD_ON[0], (60, 0, field.pick(4, 0))]
    field.start(homes, at_boot={1: field.pick({}, {"SIM_GPS_ALT_OFS": 4, "SIM_GPS1_ALT_OFS": 4})})
    field.set_up()
    field.serve()
    cut_in_layers(field)
    field.finish()
    field.judge()


def test_settings_that_spoil_a_return_are_refused_and_the_file_mends_them(field):
    spoilt = field.pick(
        [
            {"RTL_CONE_ANG": 45, "RTL_LAND_DELAY": -1, "COM_LOW_BAT_ACT": 4, "RTL_TYPE": 2},
            {"COM_DISARM_LAND": -1, "COM_OBL_RC_ACT": 4, "RTL_DESCEND_ALT": 10, "NAV_RCL_ACT": 3},
        ],
        [
            {"RTL_CLIMB_MIN": 700, "FS_GCS_ENABLE": 7, "BATT_FS_LOW_ACT": 7, "FS_OPTIONS": 16},
            {"RTL_ALT_FINAL": 500, "FS_GCS_ENABLE": 5, "FS_GCS_TIMEOUT": 60, "BATT_LOW_MAH": 0},
        ],
    )
    drones = field.start(HEAD_ON)
    field.set_up()
    for drone, values in zip(drones, spoilt, strict=True):
        drone.set(**values)
    refusal = field.refusal()
    for values, changes in zip(spoilt, field.load_files(), strict=True):
        assert changes.keys() == values.keys()
        assert all(f"set {name} to" in refusal for name in values)
    field.serve()
    cut_in_layers(field)
    field.finish()
    field.judge()


def test_one_lost_link_sends_the_other_home_under_the_safety_stage(field):
    lower, upper = field.start(ONE_BEYOND)
    field.set_up()
    field.serve()
    lower.link.loss = 1.0
    outcome = field.finish()
    field.judge()
    assert (lower.modes, upper.modes) == (["ours", "return"], ["ours", "land"])
    assert outcome.code == 1
    assert "uav_0: failsafe: its telemetry was lost" in outcome.summary
    assert "uav_1: it lost track of uav_0" in outcome.summary


def test_a_short_cut_is_ridden_out_and_a_longer_one_ends_in_a_return(field):
    drone, _ = field.start(NEAR, "time.duration_s=60")
    field.set_up()
    ground = field.serve()
    # Each cut falls differently among PX4's heartbeats, so some show its brief return and some not.
    for seconds in (2, 2, 2, 2):
        drone.link.loss = 1.0
        field.wait(seconds)
        drone.link.loss = 0.0
        field.wait(4.3)
        assert (drone.mode, "lost" in ground.log) == ("ours", False)
    drone.link.loss = 1.0
    field.wait(4)
    drone.link.loss = 0.0
    field.wait(5)
    assert drone.mode == "return"
    assert field.finish().code == 1
    field.judge()


def test_a_lost_link_after_the_stop_service_still_brings_them_home(field):
    drones = field.start(NEAR)
    field.set_up()
    ground = field.serve()
    field.wait(3)
    ground.stop()
    field.wait(10)
    held = field.now
    field.wait(15)
    assert np.ptp(field.positions(held), axis=0).max() < 2
    assert all(drone.armed for drone in drones)
    field.cut_links()
    field.wait(12)
    assert [drone.mode for drone in drones] == ["return"] * 2
    field.judge()


# Ctrl-C


def test_ctrl_c_returns_under_the_safety_stage(field):
    drones = field.start(HEAD_ON)
    field.set_up()
    field.serve().interrupt()
    outcome = field.finish()
    assert not any(drone.height > 0.5 for drone in drones)  # the command has waited
    field.judge()
    assert (outcome.code, [drone.modes for drone in drones]) == (130, [["ours", "land"]] * 2)
    assert field.least_gap_m(axes=2) >= 10


def test_a_landing_finishes_after_we_have_left(field):
    drones = field.start(NEAR, "time.duration_s=2")
    field.set_up()
    ground = field.serve()
    field.until(lambda: drones[0].mode == "land" and drones[0].height < 6)
    for _ in range(2):
        ground.interrupt()
        field.wait(1.2 * (field.rate or 1))
    field.finish()
    left = field.now
    assert drones[1].armed
    field.judge()
    heights = field.positions(left)[..., 2]
    assert (heights - np.minimum.accumulate(heights)).max() < 0.5
    assert [drone.modes for drone in drones] == [["ours", "land"]] * 2


# One drone in trouble


@pytest.mark.parametrize("uav", [0, 1], ids=["the lower", "the upper"])
def test_the_other_goes_on_when_one_loses_its_gps(field, uav):
    # They serve one crowd, so they are as close as the safety stage lets them be.
    crowd = ("users.positions=[[0, 3], [0, -3]]", "uavs.start_radius_m=10")
    drones = field.start([(25, 0, 0), (-25, 0, 0)], "time.duration_s=60", *crowd)
    field.set_up()
    blind = drones[uav]
    gps_off = {"SIM_GPS_USED": 0} if field.autopilot == "px4" else {"SIM_GPS_DISABLE": 1}
    if not blind.has(*gps_off):
        gps_off = {"SIM_GPS1_ENABLE": 0}
    field.serve()
    field.wait(4)
    blind.set(**gps_off)
    outcome = field.finish()
    field.judge(astray=[uav])
    assert (outcome.code, outcome.served_whole) == (1, True)
    assert outcome.summary.startswith(f"uav_{uav}: failsafe: it lost its GPS fix")
    assert drones[1 - uav].modes == ["ours", "land"]
    messages = logged(field, uav, ["GPS_RAW_INT", "SET_POSITION_TARGET_LOCAL_NED"])
    lost = next(at for at, each in enumerate(messages) if getattr(each, "fix_type", 3) < 3)
    assert {(each.vx, each.vy) for each in messages[lost:] if hasattr(each, "vx")} == {(0, 0)}


def test_the_other_goes_on_when_a_pilot_lands_one_and_unplugs_it(field):
    landed, other = field.start(NEAR, "time.duration_s=60")
    field.set_up()
    field.serve()
    landed.switch("land")
    field.until(lambda: not landed.armed)
    field.wait(2)
    landed.link.loss = 1.0
    outcome = field.finish()
    field.judge(astray=[0])
    assert (outcome.code, outcome.served_whole, other.modes) == (0, True, ["ours", "land"])
    assert outcome.summary.lower() == "uav_0: it was switched to land"


def test_a_pilot_keeps_the_drone_after_the_run(field):
    taken, _ = field.start(NEAR, "time.duration_s=10")
    field.set_up()
    field.serve()
    taken.switch("pilot")
    assert field.finish().code == 0
    field.wait(15)
    field.judge(with_pilot=[0])
    assert taken.modes == ["ours", "pilot"]


def test_a_small_battery_turns_home_in_time_from_far_away(field):
    tired, _ = field.start([(-150, 0, 0), (-50, 25, 0)], "time.duration_s=100")
    # Three or four minutes of flight, of which the way home takes more than one.
    tired.set(**field.pick({"SIM_BAT_DRAIN": 200}, {"BATT_CAPACITY": 1_900}))
    field.set_up()
    field.serve()
    field.until(lambda: tired.mode != "ours")
    field.until(lambda: tired.height < 0.3)
    left_percent = tired.battery_percent
    outcome = field.finish()
    field.judge()
    print(f"landed with {left_percent}%")
    assert (outcome.summary, tired.modes) == ("uav_0: its battery is low", ["ours", "land"])
    assert left_percent >= 15
