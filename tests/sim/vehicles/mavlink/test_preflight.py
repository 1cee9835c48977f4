"""What keeps a drone on the ground."""

import pytest

from ag_comm_sim.vehicles.mavlink.stand_in.airframe import displaced
from ag_comm_sim.vehicles.mavlink.traffic import Duty
from airfield.rig import HOMES, spoil_settings


def test_nothing_is_commanded_until_it_is_cleared(rig_of):
    rig = rig_of()
    rig.wait(60)
    assert (rig.mission.phase, rig.events) == ("ready", [])


def run_on_another_clock(rig):
    advance = rig.drone.advance
    rig.drone.advance = lambda now: advance(now / 2)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (spoil_settings(SIM_GPS_USED=3, SIM_GPS_DISABLE=1), "GPS"),
        (lambda rig: setattr(rig.drone.quality, "delay_s", 1.0), "there and back"),
        (lambda rig: setattr(rig.drone.airframe, "gps_noise_m", 4), "only good to 10.0 m"),
        (lambda rig: setattr(rig.drone.airframe, "battery_percent", 40), "battery is at 40%"),
        (lambda rig: setattr(rig.drone, "system_id", 9), "only from [9]"),
        (lambda rig: setattr(rig.channel, "_answer_parameter", id), "does not report"),
        (spoil_settings(RTL_RETURN_ALT=60.0, RTL_ALT=6000), "climb out of its layer"),
        (spoil_settings(GF_MAX_HOR_DIST=150.0, FENCE_ENABLE=1), "fence cuts through"),
        (
            spoil_settings(GF_MAX_VER_DIST=15.0, FENCE_ENABLE=1, FENCE_TYPE=1, FENCE_ALT_MAX=15.0),
            "fence cuts through",
        ),
        (spoil_settings(COM_OBL_RC_ACT=0, FS_GCS_ENABLE=0), "would not come home"),
        (spoil_settings(COM_OF_LOSS_T=5.0, GUID_TIMEOUT=3.0), "when the link has failed"),
        (spoil_settings(COM_LOW_BAT_ACT=0, BATT_FS_LOW_ACT=0), "battery failsafe"),
        (spoil_settings(BAT_CRIT_THR=0.01, BATT_LOW_VOLT=6.0), "would act too late"),
        (spoil_settings(BAT1_N_CELLS=3, SIM_BATT_VOLTAGE=25.2), "BAT"),
        (run_on_another_clock, "needs rate 1"),
    ],
)
def test_preflight_refuses(rig_of, spoil, words):
    rig = rig_of()
    spoil(rig)
    rig.order(cleared=True)
    rig.reach(Duty.DONE)
    assert words in rig.mission.fault
    assert rig.events == []


@pytest.mark.parametrize(
    ("home", "words"),
    [
        ((47.42, 8.545594, 488.0), "outside the field"),
        ((47.397742, 8.545594, 536.0), "536 m above sea level, but origin.altitude_m is 488"),
    ],
)
def test_a_wrong_origin_is_refused(rig_of, home, words):
    rig = rig_of(1, [home])
    rig.reach(Duty.DONE)
    assert words in rig.mission.fault


@pytest.mark.parametrize("rig_of", ["px4"], indirect=True)
def test_px4_without_its_event_dictionary_gives_its_reason_as_text(rig_of):
    rig = rig_of()
    rig.drone.storage.files.clear()
    spoil_settings(COM_ARM_MIS_REQ=1)(rig)
    rig.reach(Duty.DONE)
    assert rig.mission.fault.endswith("will not arm (No valid mission available)")


@pytest.mark.parametrize(
    ("phase", "words"),
    [("ready", "stands 12 m from its pad"), ("arm", "home is 12 m from where it stood")],
)
def test_a_drone_moved_after_preflight_does_not_take_off(rig_of, phase, words):
    rig = rig_of()
    rig.reach(Duty.READY)
    rig.order(cleared=phase == "arm")
    rig.until(lambda: rig.mission.phase == phase)
    rig.drone.airframe.home = (*displaced(HOMES[0], 12, 0), 488.0)
    rig.wait(1)
    rig.order(cleared=True)
    rig.reach(Duty.DONE)
    assert words in rig.mission.fault
    assert (rig.mission.link.has_flown, rig.drone.logic.armed) == (False, False)


@pytest.mark.parametrize("rig_of", ["ardupilot"], indirect=True)
def test_a_refusal_as_it_arms_is_reported_and_keeps_the_other_on_the_ground(rig_of):
    rig = rig_of(2)
    rig.drone.logic.arming_fault = "Throttle too high"
    rig.order(cleared=True)
    rig.reach(Duty.DONE)
    assert rig.mission.fault == "the autopilot refused to arm (Throttle too high)"
    assert rig.events.count("armed") == rig.events.count("disarmed") == 1
    assert not rig.missions[1].link.has_flown
