"""A small simulated multirotor that speaks MAVLink on loopback, for rehearsals without hardware.

It is written from the autopilots' documentation and shares no code with the rest of ag-comm, so
that a mistake in a frame or a mode number there cannot be cancelled by the same mistake here.
"""

import random
import socket
import struct
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.stand_in.airframe import Airframe
from ag_comm_sim.vehicles.mavlink.stand_in.autopilots import ArduPilotLogic, Px4Logic

_STEP_S = 0.02
_RESULTS = {True: mavlink.MAV_RESULT_ACCEPTED, False: mavlink.MAV_RESULT_FAILED}


class StandIn:
    """It answers whoever writes to its UDP port. Its time is whatever `advance` is told."""

    def __init__(
        self,
        autopilot: str,
        home: tuple[float, float, float],  # latitude, longitude, metres above sea level
        system_id: int = 1,
        port: int = 0,
        report: Callable[[str], object] = lambda event: None,
    ) -> None:
        self._random = random.Random(system_id)
        self.airframe = Airframe(home, self._random)
        self.logic = (Px4Logic if autopilot == "px4" else ArduPilotLogic)(self.airframe, report)
        self.loss, self.delay_s = 0.0, 0.0  # of the link, in each direction
        self.time_s = 0.0
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", port))
        self._socket.setblocking(False)
        self.connection = f"udpout:127.0.0.1:{self._socket.getsockname()[1]}"
        self._mav = mavlink.MAVLink(self, system_id, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self._mav.robust_parsing = True
        self._stations: set[Any] = set()
        self._inbox: deque[tuple[float, bytes]] = deque()
        self._outbox: deque[tuple[float, bytes]] = deque()
        self._streams: dict[int, Callable[[], None]] = {
            mavlink.MAVLINK_MSG_ID_HEARTBEAT: self._send_heartbeat,
            mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: self._send_position,
            mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: self._send_gps,
            mavlink.MAVLINK_MSG_ID_SYS_STATUS: self._send_status,
            mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: self._send_landed_state,
        }
        unasked = (
            self._streams if self.logic.streams_unasked else [mavlink.MAVLINK_MSG_ID_HEARTBEAT]
        )
        self._interval_s = dict.fromkeys(unasked, 1.0)
        self._due = dict.fromkeys(self._streams, 0.0)

    def close(self) -> None:
        self._socket.close()

    def advance(self, until_s: float) -> None:
        with suppress(OSError):
            while True:
                data, station = self._socket.recvfrom(4096)
                self._stations.add(station)
                self._carry(self._inbox, data)
        while self.time_s + _STEP_S <= until_s:
            while self._inbox and self._inbox[0][0] <= self.time_s:
                for message in self._mav.parse_buffer(self._inbox.popleft()[1]) or ():
                    self._hear(message)
            self.time_s += _STEP_S
            self.logic.fly(self.time_s, _STEP_S)
            for stream, interval in self._interval_s.items():
                if self.time_s >= self._due[stream]:
                    self._due[stream] = self.time_s + interval - _STEP_S / 2
                    self._streams[stream]()
        while self._outbox and self._outbox[0][0] <= self.time_s:
            data = self._outbox.popleft()[1]
            for station in self._stations:
                with suppress(OSError):
                    self._socket.sendto(data, station)

    def write(self, data: bytes) -> None:
        self._carry(self._outbox, data)

    def _carry(self, queue: deque[tuple[float, bytes]], data: bytes) -> None:
        if self._random.random() >= self.loss:
            queue.append((self.time_s + self.delay_s, data))

    def _hear(self, message: Any) -> None:
        kind = message.get_type()
        if getattr(message, "target_system", 0) not in (0, self._mav.srcSystem):
            return
        if kind == "HEARTBEAT":
            self.logic.on_heartbeat(message.get_srcSystem())
        elif kind == "SET_POSITION_TARGET_GLOBAL_INT":
            velocity_only = message.type_mask & 0b111111111 == 0b111000111
            if velocity_only and message.coordinate_frame in (0, 3, 5, 6):
                self.logic.on_velocity((message.vx, message.vy, message.vz))
        elif kind == "PARAM_REQUEST_READ" and message.param_id in self.logic.parameters:
            self._send_parameter(message.param_id)
        elif kind == "COMMAND_LONG":
            sender = (message.get_srcSystem(), message.get_srcComponent())
            self._mav.command_ack_send(message.command, self._obey(message), 0, 0, *sender)

    def _obey(self, order: Any) -> int:
        logic = self.logic
        if order.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            if known := int(order.param1) in self._streams:
                self._interval_s[int(order.param1)] = (
                    order.param2 / 1e6 if order.param2 > 0 else 1.0
                )
            return _RESULTS[known]
        if order.command == mavlink.MAV_CMD_DO_SET_MODE:
            refusal = (
                logic.request_mode(int(order.param2), int(order.param3))
                if int(order.param1) & 1
                else "not a custom mode"
            )
        elif order.command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
            refusal = logic.request_arm() if order.param1 else logic.request_disarm()
        elif order.command == mavlink.MAV_CMD_NAV_TAKEOFF:
            refusal = logic.request_take_off(order.param7)
        else:
            return int(mavlink.MAV_RESULT_UNSUPPORTED)
        if refusal:
            self._mav.statustext_send(mavlink.MAV_SEVERITY_CRITICAL, refusal.encode()[:50])
        return _RESULTS[not refusal]

    def _send_heartbeat(self) -> None:
        logic = self.logic
        flags = (
            mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
            | logic.armed * mavlink.MAV_MODE_FLAG_SAFETY_ARMED
        )
        state = mavlink.MAV_STATE_ACTIVE if logic.armed else mavlink.MAV_STATE_STANDBY
        self._mav.heartbeat_send(
            mavlink.MAV_TYPE_QUADROTOR, logic.vendor, flags, logic.custom_modes[logic.mode], state
        )

    def _send_position(self) -> None:
        latitude, longitude, altitude = self.airframe.fix()
        velocity = (round(100 * each) for each in self.airframe.velocity)
        place = (
            round(latitude * 1e7),
            round(longitude * 1e7),
            round(altitude * 1e3),
            round(self.airframe.height * 1e3),
        )
        self._mav.global_position_int_send(round(self.time_s * 1e3), *place, *velocity, 0)

    def _send_gps(self) -> None:
        latitude, longitude, altitude = self.airframe.fix()
        place, satellites = (
            (round(latitude * 1e7), round(longitude * 1e7), round(altitude * 1e3)),
            self.airframe.satellites,
        )
        accuracy_mm = round(1e3 * max(2.5 * self.airframe.gps_noise_m, 0.02))
        self._mav.gps_raw_int_send(
            round(self.time_s * 1e6),
            3 if satellites >= 4 else 1,
            *place,
            80,
            120,
            0,
            0,
            satellites,
            h_acc=accuracy_mm,
        )

    def _send_status(self) -> None:
        self._mav.sys_status_send(
            0, 0, 0, 0, 16_000, -1, max(round(self.airframe.battery_percent), 0), *[0] * 6
        )

    def _send_landed_state(self) -> None:
        state = (
            mavlink.MAV_LANDED_STATE_IN_AIR
            if self.airframe.airborne
            else mavlink.MAV_LANDED_STATE_ON_GROUND
        )
        self._mav.extended_sys_state_send(0, state)

    def _send_parameter(self, name: str) -> None:
        value, names = self.logic.parameters[name], list(self.logic.parameters)
        kind = (
            mavlink.MAV_PARAM_TYPE_INT32
            if isinstance(value, int)
            else mavlink.MAV_PARAM_TYPE_REAL32
        )
        if isinstance(value, int) and self.logic.integers_as_bytes:
            (value,) = struct.unpack("<f", struct.pack("<i", value))
        self._mav.param_value_send(name.encode(), value, kind, len(names), names.index(name))
