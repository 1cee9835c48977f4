"""Missions against both stand-ins, over loopback sockets, on a clock that the test turns."""

import math

import numpy as np
import pytest

from ag_comm_sim.vehicles.mavlink.traffic import Duty
from airfield.rig import HOMES, as_station, spoil_settings


@pytest.mark.parametrize(("loss", "delay_s"), [(0, 0), (0.2, 0.2)], ids=["clean", "lossy"])
def test_a_whole_mission_with_crossing_transits(rig_of, loss, delay_s):
    rig = rig_of(2)
    for drone in rig.drones:
        drone.quality.loss, drone.quality.delay_s = loss, delay_s
    rig.serve()
    assert [rig.true_xy(uav)[0] for uav in range(2)] == pytest.approx([50, -50], abs=3)
    assert rig.true_xy()[1] > 15
    assert [
        home[2] - 488 + drone.airframe.height for home, drone in zip(HOMES, rig.drones, strict=True)
    ] == pytest.approx([13, 27], abs=0.5)  # 7 m apart, plus the 7 m by which the homes differ
    rig.order(go_home=True)
    rig.reach(Duty.DONE)
    rig.assert_comes_home()
    assert [(mission.phase, mission.fault) for mission in rig.missions] == [("landed", "")] * 2
    assert rig.least_gap >= 10


def test_setpoints_keep_streaming_and_hold_when_commands_go_stale(rig_of):
    rig, arrivals = rig_of(), []
    rig.serve()
    follow = rig.drone.logic.on_setpoint
    rig.drone.logic.on_setpoint = lambda *setpoint: (arrivals.append(rig.now), follow(*setpoint))
    rig.order(velocity_age_s=5.0)
    rig.wait(5)
    assert np.diff(arrivals).max() <= 0.1 + 1e-9
    assert math.hypot(*rig.drone.airframe.velocity) < 0.3


def test_a_pilot_keeps_the_drone_whatever_happens_next(rig_of):
    rig = rig_of()
    rig.serve()
    rig.drone.logic.switch("pilot")
    rig.wait(1.5)
    heard = []
    rig.drone.logic.on_setpoint = lambda *setpoint: heard.append(setpoint)
    rig.drone.logic.switch("external")  # even if the switch passes through our mode again
    rig.wait(1.5)
    rig.drone.logic.switch("pilot")
    rig.drone.airframe.battery_percent = 28
    rig.order(go_home=True, abort=True)
    rig.wait(30)
    assert (rig.drone.logic.mode, rig.mission.phase, heard) == ("pilot", "released", [])


def test_a_second_ctrl_c_just_after_a_pilots_switch_does_not_overrule_it(rig_of):
    rig = rig_of()
    rig.serve()
    rig.until(lambda: rig.mission.link.age("HEARTBEAT") == 0)
    rig.drone.logic.switch("pilot")
    rig.order(abort=True)
    rig.wait(5)
    assert rig.drone.logic.mode == "pilot"


@pytest.mark.parametrize("silent_s", [4, 1000])
def test_lost_telemetry_ends_in_the_autopilots_return(rig_of, silent_s):
    rig = rig_of()
    rig.serve()
    outbound = rig.channel.outbound
    send, outbound.send = outbound.send, lambda packet, now: None
    rig.wait(2.9)
    assert math.hypot(*rig.drone.airframe.velocity) < 0.6  # it is stopped before it is given up
    rig.wait(min(silent_s, 12) - 2.9)
    if silent_s < 12:
        outbound.send = send
    rig.until(lambda: rig.drone.logic.mode == "return", seconds=5)
    assert rig.mission.fault.startswith("failsafe: its telemetry was lost")
    rig.assert_comes_home()


def test_a_low_battery_brings_one_drone_home_and_leaves_the_other(rig_of):
    rig = rig_of(2)
    rig.serve()
    rig.order(velocity=np.zeros(2))
    rig.drone.airframe.battery_percent = 29
    rig.until(lambda: rig.mission.duty == Duty.DONE)
    assert [(each.phase, each.fault) for each in rig.missions] == [
        ("landed", "its battery is low"),
        ("serve", ""),
    ]
    assert rig.least_gap >= 10


def test_stop_holds_until_ctrl_c(rig_of):
    rig = rig_of()
    rig.serve()
    rig.mission.stage.stopped = True
    rig.order(go_home=True)
    rig.wait(30)
    assert (rig.drone.logic.mode, rig.mission.phase) == ("external", "hold")
    assert math.hypot(*rig.drone.airframe.velocity) < 0.3
    rig.order(interrupted=True)
    rig.assert_comes_home()
    assert "mode return" not in rig.events


def test_stop_halts_a_landing_where_it_is(rig_of):
    rig = rig_of()
    rig.serve()
    rig.order(go_home=True)
    rig.until(lambda: rig.drone.logic.mode == "land" and rig.drone.airframe.height < 14)
    rig.mission.stage.stopped = True
    rig.wait(30)
    assert 10 < rig.drone.airframe.height < 16
    rig.order(interrupted=True)
    rig.assert_comes_home()


def test_a_fix_that_comes_back_ends_in_a_return_under_the_safety_stage(rig_of):
    rig = rig_of()
    rig.serve()
    working = dict(rig.drone.logic.parameters)
    spoil_settings(SIM_GPS_USED=0, SIM_GPS_DISABLE=1)(rig)
    rig.wait(4)
    assert math.hypot(*rig.drone.airframe.velocity) < 0.5
    rig.drone.logic.parameters = working
    rig.assert_comes_home()
    assert (rig.mission.fault, "mode return" in rig.events) == ("it lost its GPS fix", False)


@pytest.mark.parametrize(
    ("rig_of", "spoil", "words"),
    [
        ("px4", lambda rig: setattr(rig.drone.airframe, "gps_noise_m", 3), "only good to 8 m"),
        ("px4", lambda rig: setattr(rig.drone.quality, "delay_s", 1.7), "s there and back"),
        ("ardupilot", lambda rig: rig.drone.logic.parameters.update(SIM_MAG1_FAIL=1), "compass"),
        ("ardupilot", lambda rig: as_station(rig, 255), "a ground station with our system id"),
    ],
    indirect=["rig_of"],
)
def test_poor_health_in_flight_turns_it_home(rig_of, spoil, words):
    rig = rig_of()
    rig.serve()
    spoil(rig)
    rig.until(lambda: rig.mission.phase == "return", seconds=15)
    assert words in rig.mission.fault


def test_a_used_pack_turns_home_by_what_it_really_holds(rig_of):
    rig = rig_of()
    spoil_settings(SIM_BATT_VOLTAGE=3 * 3.95)(rig)  # 70%, which ArduPilot counts as 100
    rig.serve()
    rig.order(velocity=np.zeros(2))
    rig.wait(300)
    rig.drone.airframe.battery_percent = 59
    rig.wait(2)
    counts_from_boot = "SIM_BATT_VOLTAGE" in rig.drone.logic.parameters
    assert rig.mission.phase == ("return" if counts_from_boot else "serve")


@pytest.mark.parametrize("phase", ["preflight", "arm", "take off", "go to start", "serve"])
def test_a_second_ctrl_c_is_done_only_once_the_autopilot_has_a_safe_mode(rig_of, phase):
    rig = rig_of()
    rig.drone.quality.loss, rig.drone.quality.delay_s = 0.2, 0.2
    rig.order(cleared=True)
    rig.until(lambda: rig.mission.phase == phase)
    rig.wait(0.7)
    rig.order(abort=True)
    rig.reach(Duty.DONE)
    assert rig.drone.logic.mode in ("return", "land") or not rig.drone.logic.armed
    rig.wait(2)
    rig.assert_comes_home()
