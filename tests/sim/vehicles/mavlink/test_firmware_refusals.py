"""Refusals that rest on what a firmware reports. They run wherever test_firmware.py does."""

import pytest
from pymavlink.dialects.v20 import common as mavlink

from airfield.field import on_earth

NEAR = [(50, 25, 0), (-50, -25, 0)]


def only(field, autopilot):
    if field.autopilot != autopilot:
        pytest.skip(f"only {autopilot} does this")


def test_the_autopilots_objection_keeps_all_on_the_ground_and_prints_once(field):
    _, unfit = field.start(NEAR)
    field.set_up()
    unfit.set(**field.pick({"COM_ARM_MIS_REQ": 1}, {"SIM_MAG1_FAIL": 1}))
    field.wait(3)
    refusal = field.refusal()
    assert (
        refusal.count(field.pick("will not arm (No valid mission available)", "not healthy")) == 1
    )


def test_px4_that_wants_a_ground_station_is_mended_by_the_file(field):
    only(field, "px4")
    for drone in field.start(NEAR):
        drone.set(NAV_DLL_ACT=2)
    assert [changes["NAV_DLL_ACT"] for changes in field.set_up()] == [0, 0]
    field.run(arm=False)
    assert field.finish().code == 0


def test_a_station_with_our_id_is_refused(field):
    only(field, "ardupilot")
    drone, _ = field.start(NEAR)
    field.set_up()
    drone.station_id = 255
    assert field.refusal().count("a ground station also uses system id 255") == 1
    drone.station_id = 254
    field.run(arm=False)
    assert field.finish().code == 0


def test_a_used_pack_that_reads_full_is_refused(field):
    only(field, "ardupilot")
    drone, _ = field.start(NEAR)
    field.set_up()
    drone.set(SIM_BATT_VOLTAGE=11.2)
    field.wait(5)
    assert drone.battery_percent > 95
    assert "11.2 V, which for 3 cells" in field.refusal()


def test_homes_too_close_are_refused_once(field):
    field.start([(0, 60, 0), (8, 60, 0)])
    field.set_up()
    assert field.refusal().count("stand too close") == 1


def test_a_fence_must_hold_the_flight_and_bring_it_home(field):
    def square(half_m):
        corners = [(-half_m, -half_m), (half_m, -half_m), (half_m, half_m), (-half_m, half_m)]
        vertex = mavlink.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION
        return [(vertex, 4, *on_earth(*corner)) for corner in corners]

    fenced, rallied = field.start(NEAR, "time.duration_s=10")
    field.set_up()
    fenced.upload(mavlink.MAV_MISSION_TYPE_FENCE, square(80))
    fenced.set(
        **field.pick(
            {"GF_ACTION": 1, "GF_MAX_HOR_DIST": 150, "GF_MAX_VER_DIST": 10},
            {"FENCE_ENABLE": 1, "FENCE_ACTION": 0, "FENCE_ALT_MAX": 10},
        )
    )
    rally = (mavlink.MAV_CMD_NAV_RALLY_POINT, 0, *on_earth(0, 0))
    rallied.upload(mavlink.MAV_MISSION_TYPE_RALLY, [rally])
    refusal = field.refusal()
    assert "its stored fence cuts through the flight" in refusal
    assert "clear its rally points" in refusal
    assert field.load_files()[0].keys() == field.pick(
        {"GF_ACTION", "GF_MAX_HOR_DIST", "GF_MAX_VER_DIST"},
        {"FENCE_ACTION", "FENCE_RADIUS", "FENCE_ALT_MAX"},
    )
    fenced.upload(mavlink.MAV_MISSION_TYPE_FENCE, square(110))
    rallied.upload(mavlink.MAV_MISSION_TYPE_RALLY, [])
    field.serve()
    outcome = field.finish()
    field.judge()
    assert (outcome.code, outcome.summary) == (0, "")
    assert outcome.log.count("has no fence of its own") == 1
