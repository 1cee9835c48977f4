"""Missions against both stand-ins, over loopback sockets, on a clock that the test turns."""

import math
import os
import pty
import socket
from dataclasses import replace

import numpy as np
import pytest

from ag_comm_sim.scenario.fleet import Drone, Fleet
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.manoeuvres import STEP_S
from ag_comm_sim.vehicles.mavlink.mission import Duty, Mission
from ag_comm_sim.vehicles.mavlink.stand_in.airframe import displaced
from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn

ORIGIN = Origin(latitude_deg=47.397742, longitude_deg=8.545594, altitude_m=488)
FLEET, FIELD = Fleet(origin=ORIGIN), load_scenario("test-field")
# Each home lies across the field from its start point, so the transit legs meet head-on.
HOMES = [(47.397742, 8.544594, 488.0), (47.397742, 8.546594, 495.0)]
# East and north there, from the series for a degree's length.
METRES_PER_MILLIDEGREE = (
    75.494,
    111.187,
)


class Rig:
    def __init__(self, autopilot, count=1, homes=HOMES):
        self.now, self.events, self.least_gap = 0.0, [], math.inf
        self.drones = [
            StandIn(autopilot, homes[uav], uav + 1, report=self.events.append)
            for uav in range(count)
        ]
        links = [
            Link(Drone(uav=uav, system_id=uav + 1, connection=each.connection), FLEET)
            for uav, each in enumerate(self.drones)
        ]
        self.missions = [
            Mission(
                link, FIELD, FLEET, np.array(FIELD.uavs.start_xy[link.drone.uav]), lambda text: None
            )
            for link in links
        ]
        self.drone, self.mission = self.drones[0], self.missions[0]

    def until(self, done, seconds=400):
        deadline = self.now + seconds
        while not done():
            assert self.now < deadline, [(each.phase, each.fault) for each in self.missions]
            self.now += STEP_S
            for drone, mission in zip(self.drones, self.missions, strict=True):
                drone.advance(self.now)
                others = [
                    each.link.body for each in self.missions if each is not mission and each.flying
                ]
                mission.orders.peers = others
                mission.step(self.now)
                assert drone.logic.armed or not drone.airframe.airborne
            if len(self.drones) == 2:
                self.least_gap = min(self.least_gap, math.dist(self.true_xy(0), self.true_xy(1)))

    def wait(self, seconds):
        end = self.now + seconds
        self.until(lambda: self.now >= end)

    def true_xy(self, uav=0):
        north, east, _ = self.drones[uav].airframe.position
        return east + (2 * uav - 1) * METRES_PER_MILLIDEGREE[0], north

    def order(self, **orders):
        for mission in self.missions:
            mission.orders = replace(mission.orders, **orders)

    def reach(self, duty):
        self.until(lambda: all(mission.duty >= duty for mission in self.missions))

    def serve(self):
        """Up, and under way to the north."""
        self.order(cleared=True)
        self.reach(Duty.SERVING)
        self.order(velocity=np.array([0.0, 4.0]), velocity_age_s=0.0)
        self.wait(6)
        assert [mission.phase for mission in self.missions] == ["serve"] * len(self.missions)

    def assert_comes_home(self):
        self.until(lambda: not any(drone.logic.armed for drone in self.drones))
        assert all(math.hypot(*drone.airframe.position) < 4 for drone in self.drones)
        assert "refused to disarm in the air" not in self.events


@pytest.fixture(params=["px4", "ardupilot"])
def rig_of(request):
    rigs = []

    def make(*arguments):
        rigs.append(Rig(request.param, *arguments))
        return rigs[-1]

    yield make
    for rig in rigs:
        for each in (*rig.drones, *(mission.link for mission in rig.missions)):
            each.close()


def test_both_frame_conversions_against_literal_coordinates():
    place = (47.398742, 8.546594)
    assert ORIGIN.to_field(*place) == pytest.approx(METRES_PER_MILLIDEGREE, abs=0.01)
    assert ORIGIN.to_earth(*METRES_PER_MILLIDEGREE) == pytest.approx(place, abs=1e-7)
    assert displaced((47.397742, 8.545594, 488), *METRES_PER_MILLIDEGREE[::-1]) == pytest.approx(
        place, abs=1e-7
    )
    assert math.hypot(*ORIGIN.to_field(-47.397742, 8.545594 - 180)) > 1e6


@pytest.mark.parametrize(("loss", "delay_s"), [(0, 0), (0.2, 0.2)], ids=["clean", "lossy"])
def test_a_whole_mission_with_crossing_transits(rig_of, loss, delay_s):
    rig = rig_of(2)
    for drone in rig.drones:
        drone.loss, drone.delay_s = loss, delay_s
    rig.serve()
    assert [rig.true_xy(uav)[0] for uav in range(2)] == pytest.approx([50, -50], abs=3)
    assert rig.true_xy()[1] > 15
    assert [
        home[2] - 488 + drone.airframe.height for home, drone in zip(HOMES, rig.drones, strict=True)
    ] == pytest.approx([18, 22], abs=0.5)
    rig.order(go_home=True)
    rig.reach(Duty.DONE)
    rig.assert_comes_home()
    assert [(mission.phase, mission.fault) for mission in rig.missions] == [("landed", "")] * 2
    assert rig.least_gap >= 10


def test_drones_with_different_homes_agree_on_the_field(rig_of):
    rig = rig_of(2)
    for drone in rig.drones:
        drone.airframe.gps_noise_m = 0
    rig.serve()
    rig.order(velocity=np.zeros(2))
    rig.wait(5)
    for uav, mission in enumerate(rig.missions):
        height = HOMES[uav][2] - 488 + rig.drones[uav].airframe.height
        assert mission.link.body.xyz == pytest.approx([*rig.true_xy(uav), height], abs=0.1)


def test_nothing_is_commanded_until_it_is_cleared(rig_of):
    rig = rig_of()
    rig.wait(60)
    assert (rig.mission.phase, rig.events) == ("ready", [])


def test_setpoints_keep_streaming_and_hold_when_commands_go_stale(rig_of):
    rig, arrivals = rig_of(), []
    rig.serve()
    follow = rig.drone.logic.on_velocity
    rig.drone.logic.on_velocity = lambda velocity: (arrivals.append(rig.now), follow(velocity))
    rig.order(velocity_age_s=5.0)
    rig.wait(5)
    assert np.diff(arrivals).max() <= 0.1
    assert math.hypot(*rig.drone.airframe.velocity) < 0.3


def test_a_pilot_keeps_the_drone_whatever_happens_next(rig_of):
    rig = rig_of()
    rig.serve()
    rig.drone.logic.switch("pilot")
    rig.wait(1.5)
    heard = []
    rig.drone.logic.on_velocity = heard.append
    rig.drone.logic.switch("external")  # even if the switch passes through our mode again
    rig.wait(1.5)
    rig.drone.logic.switch("pilot")
    rig.drone.airframe.battery_percent = 20
    rig.order(go_home=True, abort=True)
    rig.wait(30)
    assert (rig.drone.logic.mode, rig.mission.phase, heard) == ("pilot", "released", [])


def test_ctrl_c_just_after_a_pilots_switch_does_not_overrule_it(rig_of):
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
    send, rig.drone.write = rig.drone.write, lambda data: None
    rig.wait(2.9)
    assert math.hypot(*rig.drone.airframe.velocity) < 0.6  # it is stopped before it is given up
    rig.wait(min(silent_s, 12) - 2.9)
    if silent_s < 12:
        rig.drone.write = send
    rig.until(lambda: rig.drone.logic.mode == "return", seconds=5)
    assert rig.mission.fault == "its telemetry was lost"
    rig.assert_comes_home()


def test_the_others_return_on_their_own_layers_when_one_is_lost(rig_of):
    rig = rig_of(2)
    rig.serve()
    rig.drone.loss = 1.0
    rig.wait(15)
    assert [drone.logic.mode for drone in rig.drones] == ["return"] * 2
    assert [drone.airframe.height for drone in rig.drones] == pytest.approx([18, 15], abs=0.5)
    assert rig.missions[1].fault == "it lost track of another drone"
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
    assert rig.drone.logic.mode == "hold"
    assert math.hypot(*rig.drone.airframe.velocity) < 0.3
    rig.order(abort=True)
    rig.reach(Duty.DONE)
    assert rig.drone.logic.mode == "return"


@pytest.mark.parametrize("phase", ["preflight", "arm", "take off", "go to start", "serve"])
def test_ctrl_c_is_done_only_once_the_autopilot_has_a_safe_mode(rig_of, phase):
    rig = rig_of()
    rig.drone.loss, rig.drone.delay_s = 0.2, 0.2
    rig.order(cleared=True)
    rig.until(lambda: rig.mission.phase == phase)
    rig.wait(0.7)
    rig.order(abort=True)
    rig.reach(Duty.DONE)
    assert rig.drone.logic.mode in ("return", "land") or "armed" not in rig.events
    rig.wait(2)
    rig.assert_comes_home()


def test_a_refused_arming_is_reported_in_the_autopilots_words(rig_of):
    rig = rig_of()
    rig.drone.logic.arming_fault = "Compass not calibrated"
    rig.order(cleared=True)
    rig.reach(Duty.DONE)
    assert rig.mission.fault == "the autopilot refused to arm (Compass not calibrated)"
    assert "armed" not in rig.events


def test_a_foreign_system_on_the_link_is_neither_heard_nor_commanded(rig_of):
    rig, events = rig_of(), []
    stranger = StandIn("px4", (47.5, 8.6, 900.0), system_id=7, report=events.append)
    stranger.write = rig.drone.write  # as through a router
    hear, advance = rig.drone._hear, rig.drone.advance
    rig.drone._hear = lambda message: (hear(message), stranger._hear(message))
    rig.drone.advance = lambda now: (stranger.advance(now), advance(now))
    rig.serve()
    stranger.close()
    assert rig.true_xy()[0] == pytest.approx(50, abs=3)
    assert (rig.mission.link.strangers, events) == ({7}, [])


def spoil_settings(**values):
    def spoil(rig):
        rig.drone.logic.parameters |= {
            name: value for name, value in values.items() if name in rig.drone.logic.parameters
        }

    return spoil


def run_on_another_clock(rig):
    advance = rig.drone.advance
    rig.drone.advance = lambda now: advance(now / 2)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda rig: setattr(rig.drone.airframe, "satellites", 3), "GPS"),
        (lambda rig: setattr(rig.drone.airframe, "gps_noise_m", 4), "only good to 10.0 m"),
        (lambda rig: setattr(rig.drone.airframe, "battery_percent", 40), "battery is at 40%"),
        (lambda rig: setattr(rig.drone._mav, "srcSystem", 9), "only from [9]"),
        (lambda rig: rig.drone.logic.parameters.clear(), "does not report"),
        (spoil_settings(RTL_RETURN_ALT=60.0, RTL_ALT=6000), "climb out of its layer"),
        (spoil_settings(GF_MAX_HOR_DIST=150.0, FENCE_RADIUS=150.0), "fence cuts through"),
        (spoil_settings(GF_MAX_VER_DIST=15.0, FENCE_ALT_MAX=15.0), "fence cuts through"),
        (spoil_settings(COM_OBL_RC_ACT=0, FS_GCS_ENABLE=0), "would not come down"),
        (spoil_settings(COM_OF_LOSS_T=5.0, GUID_TIMEOUT=3.0), "fly on too long"),
        (spoil_settings(COM_LOW_BAT_ACT=0, BATT_FS_LOW_ACT=0), "battery failsafe"),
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
    [((47.42, 8.545594, 488.0), "outside the field"), ((47.397742, 8.545594, 536.0), "sea level")],
)
def test_a_wrong_origin_is_refused(rig_of, home, words):
    rig = rig_of(1, [home])
    rig.reach(Duty.DONE)
    assert words in rig.mission.fault


@pytest.mark.parametrize("medium", ["tcp", "serial", "udpin"])
def test_telemetry_arrives_over_each_kind_of_connection(medium):
    drone = StandIn("px4", HOMES[0])
    with socket.socket(type=socket.SOCK_STREAM if medium == "tcp" else socket.SOCK_DGRAM) as ours:
        ours.bind(("127.0.0.1", 0))
        address, (master, slave) = ours.getsockname(), pty.openpty()
        ours.listen() if medium == "tcp" else ours.close()
        connection = os.ttyname(slave) if medium == "serial" else f"{medium}:127.0.0.1:{address[1]}"
        link = Link(Drone(uav=0, system_id=1, connection=connection), FLEET)
        if medium == "udpin":
            drone._stations.add(address)
        else:
            drone.write = (
                ours.accept()[0].sendall if medium == "tcp" else lambda data: os.write(master, data)
            )
        for step in range(5000):
            drone.advance(min(step * 0.02, 3))
            link.poll(0)
    assert link.body.xyz == pytest.approx([-METRES_PER_MILLIDEGREE[0], 0, 0], abs=1)
    for each in (link, drone):
        each.close()
