"""What passes over the link to one autopilot."""

import math
import os
import pty
import socket

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.scenario.fleet import Drone
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.stand_in.airframe import displaced
from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn
from ag_comm_sim.vehicles.mavlink.traffic import Duty
from airfield.rig import FLEET, HOMES, METRES_PER_MILLIDEGREE, ORIGIN, as_station


def test_both_frame_conversions_against_literal_coordinates():
    place = (47.398742, 8.546594)
    assert ORIGIN.to_field(*place) == pytest.approx(METRES_PER_MILLIDEGREE, abs=0.01)
    assert ORIGIN.to_earth(*METRES_PER_MILLIDEGREE) == pytest.approx(place, abs=1e-7)
    assert displaced((47.397742, 8.545594, 488), *METRES_PER_MILLIDEGREE[::-1]) == pytest.approx(
        place, abs=1e-7
    )
    assert math.hypot(*ORIGIN.to_field(-47.397742, 8.545594 - 180)) > 1e6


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
