"""Reliefs, pack swaps and an operator's commands, judged by true positions."""

import math

import numpy as np
import pytest

RELIEF = (
    *("site={style: high_rise}", "area.size_m=400", "users.count=1", "time.slot_s=1"),
    "airspace.no_fly=[{centre: [-65, 15], radius_m: 25}]",
    *("uavs.count=1", "uavs.start=[[-140, 10]]", "uavs.altitude_m=60", "uavs.speed_mps=8"),
    *("uavs.climb_mps=2.5", "uavs.endurance_min=8", "time.duration_s=900"),
    "base={at: [5, 0], spare_uavs: 1}",
)
FLAT = (
    *("uavs.count=1", "uavs.start=[[0, 0]]", "uavs.altitude_m=12", "users.count=1"),
    *("uavs.endurance_min=25", "time.duration_s=900", "base={at: [60, 0], spare_uavs: 0}"),
)


def times(field, uav, step):
    return field.ground.log.count(f"[uav_{uav}.vehicle]: {step}\n")


def reach(field, uav, step, count=1):
    field.until(lambda: times(field, uav, step) >= count or field.ground.outcome())
    assert not field.ground.outcome(), field.ground.log


def test_a_relief_arrives_first_and_the_tired_drone_flies_again_on_a_confirmed_pack(field):
    field.only_on("ardupilot")
    first, second = field.start([(5, 20, 0), (5, -15, 0)], *RELIEF)
    for drone in field.drones:  # eight minutes of hover
        drone.set(**field.pick({"SIM_BAT_DRAIN": 480}, {"BATT_CAPACITY": 3_600}))
    field.set_up()
    ground = field.run(options=("--policy=hostile:Rampage",))
    reach(field, 0, "serve")
    assert not second.has_armed
    began = field.now
    reach(field, 0, "return")
    served = field.positions(began)[:, 0]
    assert times(field, 1, "serve") == 1
    assert math.dist(first.xyz[:2], second.xyz[:2]) < 30

    field.until(lambda: first.height < 1)
    landed_with = first.battery_percent
    field.until(lambda: "call fleet/confirm_swap" in ground.log)
    first.swap_pack()
    field.wait(20)
    assert not first.has_armed
    assert ground.command("confirm_swap", 0) is None
    reach(field, 0, "serve", count=2)
    assert ground.log.count("passed preflight") == 3

    ground.interrupt()
    outcome = field.finish()
    field.judge()
    print(f"served at z {served[:, 2].min():.0f} to {served[:, 2].max():.0f} m")
    print(f"landed with {landed_with}%", outcome.events)
    assert outcome.code == 130
    assert not list(field.out.glob("*.fault.txt"))
    assert "failsafe" not in outcome.summary
    assert landed_with >= 25
    assert np.ptp(served[:, 2]) > 10
    assert max(field.trespass_m().values()) <= 0
    at_s = {(kind, uav): at_s for at_s, kind, uav in reversed(outcome.events)}
    assert at_s["relieved", 0] == at_s["took_post", 1]


def test_hold_resume_return_and_land(field):
    first, second = field.start([(70, 20, 0), (-70, -20, 0)], "time.duration_s=600")
    field.set_up()
    ground = field.serve(("--policy=hostile:Orbit",))
    field.wait(5)

    assert ground.command("hold", 0) is None
    field.wait(8)
    assert (first.speed_mps < 0.4, second.speed_mps > 1) == (True, True)
    assert ground.command("resume", 0) is None
    field.wait(6)
    assert first.speed_mps > 1

    assert ground.command("return", 0) is None
    reach(field, 0, "return")
    assert ground.command("resume", 0) is None
    reach(field, 0, "serve", count=3)
    assert ground.command("return", 0) is None

    assert ground.command("land", 1) is None
    told_at = second.xyz
    outcome = field.finish()
    field.judge(astray=[1])
    assert math.dist(second.xyz[:2], told_at[:2]) < 15 < math.dist(second.xyz, second.home)
    assert outcome.code == 0, outcome.log
    assert [drone.modes[:2] for drone in field.drones] == [["ours", "land"]] * 2


def stand_in_at_a_base(field):
    """It has flown once, and waits for a pack."""
    if field.rate:
        pytest.skip("reaches inside the stand-in")
    [drone] = field.start([(60, 0, 0)], *FLAT)
    field.set_up()
    ground = field.run()
    reach(field, 0, "go to post")
    ground.command("return", 0)
    field.until(lambda: "call fleet/confirm_swap" in ground.log)
    field.wait(1)
    return drone, ground, drone.vehicle.stand_in.airframe


def test_a_refusal_after_a_swap_lasts_until_it_is_mended_and_confirmed(field):
    field.only_on("px4")
    drone, ground, airframe = stand_in_at_a_base(field)
    drone.swap_pack()
    airframe.battery_percent, airframe.position[1] = 45, 9.0
    assert ground.command("resume", 0) is None
    ground.command("confirm_swap", 0)
    field.until(lambda: "mend that" in ground.log)
    assert "its battery is at 45%" in ground.log
    assert "m from its pad; put it back" in ground.log

    airframe.battery_percent, airframe.position[1] = 100, 0.0
    field.wait(40)
    assert not drone.has_armed
    drone.vehicle.stand_in.logic.arming_fault = "Throttle too high"
    ground.command("confirm_swap", 0)
    field.until(lambda: ground.log.count("mend that") == 2)
    assert "refused to arm" in ground.log

    drone.vehicle.stand_in.logic.arming_fault = ""
    ground.command("confirm_swap", 0)
    reach(field, 0, "serve")


def test_a_restart_that_shifts_its_height_does_not_shift_its_layer(field):
    if field.autopilot == "px4":
        pytest.skip("only ArduPilot's simulator can misread its height")
    drone, ground, _ = stand_in_at_a_base(field)
    drone.set(SIM_GPS_ALT_OFS=6)
    drone.swap_pack()
    ground.command("resume", 0)
    ground.command("confirm_swap", 0)
    reach(field, 0, "serve")
    assert drone.height == pytest.approx(12, abs=0.7)


def test_a_spare_that_is_switched_off_and_on_waits_for_a_confirmation(field):
    field.only_on("px4")
    if field.rate:
        pytest.skip("flown on the stand-in")
    _, spare = field.start([(60, 0, 0), (60, 20, 0)], *FLAT, "base.spare_uavs=1")
    field.set_up()
    ground = field.run()
    reach(field, 0, "take off")
    spare.swap_pack()
    ground.command("land", 0)
    field.wait(40)
    assert "it went silent while it waited" in ground.log
    assert not spare.has_armed
    ground.command("confirm_swap", 1)
    reach(field, 1, "take off")


def test_a_hold_as_it_arms_keeps_it_down_and_a_hold_in_the_climb_keeps_its_height(field):
    if field.rate:
        pytest.skip("needs a command within a tenth of a second")
    [drone] = field.start([(60, 0, 0)], *FLAT, "uavs.altitude_m=40")
    field.set_up()
    ground = field.run()
    field.until(lambda: drone.vehicle.stand_in.logic.armed)
    ground.command("hold", 0)
    field.wait(60)
    assert (drone.armed, field.positions()[..., 2].max() < 0.5) == (False, True)

    ground.command("resume", 0)
    field.until(lambda: drone.height > 10)
    ground.command("hold", 0)
    field.wait(20)
    assert 10 < drone.height < 16
    ground.command("resume", 0)
    reach(field, 0, "serve")
    assert drone.height == pytest.approx(40, abs=1)


def test_a_spare_does_not_climb_across_an_autopilots_own_return(field):
    field.only_on("ardupilot")
    if field.rate:
        pytest.skip("flown on the stand-in")
    first, spare = field.start([(60, 0, 0), (40, 0, 0)], *FLAT, "base.spare_uavs=1")
    field.set_up()
    field.run()
    reach(field, 0, "serve")
    first.switch("return")
    field.until(lambda: spare.has_armed)
    assert first.xyz[0] > 50


def test_posts_that_no_layers_can_share_are_refused_before_arming(field):
    field.start(
        [(60, 0, 0), (60, 20, 0)],
        *(*FLAT, "base.spare_uavs=1", "airspace.floor_m=10", "airspace.ceiling_m=18"),
    )
    assert "the layers need" in field.refusal()
