"""Missions against both stand-ins, over loopback sockets, on a clock that the test turns."""

import math
import os
import pty
import socket
from pathlib import Path

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.scenario.fleet import Drone, Fleet
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.mission import STEP_S, Mission
from ag_comm_sim.vehicles.mavlink.stand_in.airframe import displaced
from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn
from ag_comm_sim.vehicles.mavlink.traffic import Duty
from airfield.grounds import share_states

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
        scenario, self.said = FIELD.changed(f"uavs.count={count}"), []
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
                *(link, scenario, FLEET, np.array(FIELD.uavs.start_xy[link.drone.uav])),
                *(self.said.append, lambda changes, text, suffix: Path("changes")),
            )
            for link in links
        ]
        self.drone, self.mission = self.drones[0], self.missions[0]

    def until(self, done, seconds=400):
        deadline = self.now + seconds
        while not done():
            assert self.now < deadline, [(each.phase, each.fault) for each in self.missions]
            self.now += STEP_S
            share_states(self.missions)
            for drone, mission in zip(self.drones, self.missions, strict=True):
                drone.advance(self.now)
                mission.step(self.now)
                assert drone.logic.armed or not drone.airframe.airborne
            if len(self.drones) == 2:
                self.least_gap = min(self.least_gap, math.dist(self.true_xy(0), self.true_xy(1)))

    @property
    def channel(self):
        """The first drone's port to its mission."""
        self.until(lambda: self.drone._channels)
        return next(iter(self.drone._channels.values()))

    def wait(self, seconds):
        end = self.now + seconds
        self.until(lambda: self.now >= end)

    def true_xy(self, uav=0):
        north, east, _ = self.drones[uav].airframe.position
        return east + (2 * uav - 1) * METRES_PER_MILLIDEGREE[0], north

    def order(self, **orders):
        for mission in self.missions:
            vars(mission.orders).update(orders)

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


def test_a_heartbeat_that_ends_a_gap_is_not_taken_for_a_lost_position(rig_of):
    rig = rig_of()
    rig.serve()
    rig.drone.quality.loss = 1.0
    rig.wait(2.5)
    rig.drone.quality.loss = 0.0
    rig.channel._send(mavlink.MAVLINK_MSG_ID_HEARTBEAT)
    rig.drone.advance(rig.now)
    rig.mission.link.poll(rig.now)
    assert (rig.mission.link.silent_s, rig.mission.link.has_fix) == (0, True)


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


def as_station(rig, system_id):
    """A ground station that shares our link through a router."""
    mavlink.MAVLink(rig.channel, system_id, 190).heartbeat_send(mavlink.MAV_TYPE_GCS, 8, 0, 0, 4)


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


def test_unused_streams_are_turned_off_unless_a_station_shares_the_link(rig_of):
    def bytes_per_s(station):
        rig, sizes = rig_of(), []
        rig.mission.link.port.sender.request_data_stream_send(1, 1, 0, 10, 1)
        if station:
            as_station(rig, 254)
        rig.reach(Duty.READY)
        send = rig.channel.outbound.send
        rig.channel.outbound.send = lambda data, now: (sizes.append(len(data)), send(data, now))
        rig.wait(10)
        return sum(sizes) / 10

    assert bytes_per_s(station=False) < 1_000
    assert bytes_per_s(station=True) > 2_880


@pytest.mark.parametrize("rig_of", ["px4"], indirect=True)
def test_px4_without_its_event_dictionary_gives_its_reason_as_text(rig_of):
    rig = rig_of()
    rig.drone.storage.files.clear()
    spoil_settings(COM_ARM_MIS_REQ=1)(rig)
    rig.reach(Duty.DONE)
    assert rig.mission.fault.endswith("will not arm (No valid mission available)")


def test_a_drone_moved_after_preflight_does_not_take_off(rig_of):
    rig = rig_of()
    rig.reach(Duty.READY)
    rig.drone.airframe.home = (*displaced(HOMES[0], 12, 0), 488.0)
    rig.order(cleared=True)
    rig.reach(Duty.DONE)
    assert "home is 12 m from where it stood" in rig.mission.fault
    assert (rig.mission.link.has_flown, rig.drone.logic.armed) == (False, False)


def test_mode_names_and_the_autopilots_messages_are_told(rig_of):
    rig = rig_of()
    rig.serve()
    rig.channel._mav.statustext_send(4, b"Vibration is high, and this text takes two chunks:", 7, 0)
    rig.channel._mav.statustext_send(4, b" \x1b[2J42", 7, 1)
    rig.drone.logic.switch("pilot")
    rig.wait(2)
    assert "autopilot: Vibration is high, and this text takes two chunks: [2J42" in rig.said
    modes = [text.removeprefix("mode ") for text in rig.said if text.startswith("mode ")]
    assert modes in (["Hold", "Offboard", "Position"], ["LOITER", "GUIDED", "LOITER"])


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


@pytest.mark.parametrize("rig_of", ["ardupilot"], indirect=True)
def test_a_refusal_as_it_arms_is_reported_and_keeps_the_other_on_the_ground(rig_of):
    rig = rig_of(2)
    rig.drone.logic.arming_fault = "Throttle too high"
    rig.order(cleared=True)
    rig.reach(Duty.DONE)
    assert rig.mission.fault == "the autopilot refused to arm (Throttle too high)"
    assert rig.events.count("armed") == rig.events.count("disarmed") == 1
    assert not rig.missions[1].link.has_flown


def test_a_foreign_system_on_the_link_is_neither_heard_nor_commanded(rig_of):
    rig, events = rig_of(), []
    stranger = StandIn("px4", (47.5, 8.6, 900.0), system_id=7, report=events.append)
    ours, theirs = rig.channel, stranger._channel(("127.0.0.1", 9))  # as through a router
    theirs.outbound.send = ours.outbound.send
    send, advance = ours.inbound.send, rig.drone.advance
    ours.inbound.send = lambda *packet: (send(*packet), theirs.inbound.send(*packet))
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
        (spoil_settings(SIM_GPS_USED=3, SIM_GPS_DISABLE=1), "GPS"),
        (lambda rig: setattr(rig.drone.quality, "delay_s", 1.0), "there and back"),
        (lambda rig: setattr(rig.drone.airframe, "gps_noise_m", 4), "only good to 10.0 m"),
        (lambda rig: setattr(rig.drone.airframe, "battery_percent", 40), "battery is at 40%"),
        (lambda rig: setattr(rig.drone, "_system_id", 9), "only from [9]"),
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
            drone._channel(address)
        else:
            drone._channel(address).write = (
                ours.accept()[0].sendall if medium == "tcp" else lambda data: os.write(master, data)
            )
        for step in range(5000):
            drone.advance(min(step * 0.02, 3))
            link.poll(0)
    assert link.body.xyz == pytest.approx([-METRES_PER_MILLIDEGREE[0], 0, 0], abs=1)
    for each in (link, drone):
        each.close()
