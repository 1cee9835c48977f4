"""One of the stand-in's MAVLink ports: what it streams to a client, and how it answers."""

import random
import struct
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.stand_in.logic import Logic
from ag_comm_sim.vehicles.mavlink.stand_in.px4 import Px4Logic
from ag_comm_sim.vehicles.mavlink.stand_in.radio import LinkQuality, Radio
from ag_comm_sim.vehicles.mavlink.stand_in.storage import Storage
from ag_comm_sim.vehicles.mavlink.stand_in.telemetry import FailedCheck, Telemetry

_RESULTS = {True: mavlink.MAV_RESULT_ACCEPTED, False: mavlink.MAV_RESULT_FAILED}
_HEARTBEAT = mavlink.MAVLINK_MSG_ID_HEARTBEAT
_ALL_STREAMS_S = {
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 0.1,
    mavlink.MAVLINK_MSG_ID_HIGHRES_IMU: 0.02,
    mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: 1.0,
    mavlink.MAVLINK_MSG_ID_SYS_STATUS: 1.0,
    mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 1.0,
}


class Channel:
    def __init__(
        self,
        logic: Logic,
        storage: Storage,
        system_id: int,
        quality: LinkQuality,
        generator: random.Random,
    ) -> None:
        self.inbound = Radio(quality, generator)
        self.outbound = Radio(quality, generator)
        self._logic = logic
        self._storage = storage
        self._telemetry = Telemetry(logic)
        self._is_px4 = isinstance(logic, Px4Logic)
        self._mav = mavlink.MAVLink(self, system_id, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self._mav.robust_parsing = True
        # ArduPilot streams nothing until it is asked.
        self._interval_s = {_HEARTBEAT: 1.0} | (_ALL_STREAMS_S if self._is_px4 else {})
        self._due = dict.fromkeys(self._telemetry.streams, 0.0)
        self._has_station = False

    def write(self, packet: bytes) -> None:
        self.outbound.send(packet, self._logic.time_s)

    def listen(self) -> None:
        signing = self._mav.signing
        if self._storage.signing_key and not signing.sign_outgoing:
            signing.secret_key = self._storage.signing_key
            signing.sign_outgoing = True
        for packet in self.inbound.arrivals(self._logic.time_s):
            for message in self._mav.parse_buffer(packet) or ():
                if getattr(message, "target_system", 0) in (0, self._mav.srcSystem):
                    self._hear(message)

    def stream(self, step_s: float) -> None:
        now = self._logic.time_s
        for stream, interval_s in self._interval_s.items():
            if now >= self._due[stream]:
                self._due[stream] = now + interval_s - step_s / 2
                self._send(stream)
        for notice in self._logic.notices:
            self._say(notice)

    def _send(self, stream: int) -> None:
        if message := self._telemetry.streams[stream]():
            self._mav.send(message)

    def _say(self, text: str) -> None:
        if self._has_station or not self._is_px4:  # PX4 has texts only for a ground station
            self._mav.statustext_send(mavlink.MAV_SEVERITY_CRITICAL, text.encode()[:50])

    def _hear(self, message: Any) -> None:
        kind = message.get_type()
        logic = self._logic
        if kind == "HEARTBEAT":
            self._has_station |= message.type == mavlink.MAV_TYPE_GCS
            logic.on_heartbeat(message.get_srcSystem(), message.type == mavlink.MAV_TYPE_GCS)
        elif kind in ("SET_POSITION_TARGET_LOCAL_NED", "SET_POSITION_TARGET_GLOBAL_INT"):
            self._take_setpoint(message)
        elif kind == "TIMESYNC" and not message.tc1:
            self._mav.timesync_send(round(logic.time_s * 1e9) + 1, message.ts1)
        elif kind == "REQUEST_DATA_STREAM" and not self._is_px4:
            self._interval_s |= _ALL_STREAMS_S
        elif kind in ("PARAM_REQUEST_READ", "PARAM_SET") and message.param_id in logic.parameters:
            self._answer_parameter(message)
        elif kind == "COMMAND_LONG":
            self._mav.command_ack_send(
                message.command,
                self._obey(message),
                target_system=message.get_srcSystem(),
                target_component=message.get_srcComponent(),
            )
        else:
            self._storage.answer(message, self._mav, serves_files=self._is_px4)

    def _take_setpoint(self, target: Any) -> None:
        local = target.get_type().endswith("LOCAL_NED")
        velocity = (target.vx, target.vy, target.vz)
        ignored = target.type_mask & 0b111_111_111  # acceleration, velocity, position
        if target.coordinate_frame not in ((1,) if local else (0, 3, 5, 6)):
            return
        if ignored == 0b111_000_111:
            self._logic.on_setpoint(velocity, None)
        elif ignored == 0b111_000_011 and local:
            self._logic.on_setpoint(velocity, Telemetry.down_from_home(target.z))

    def _answer_parameter(self, request: Any) -> None:
        name = request.param_id
        parameters = self._logic.parameters
        whole = isinstance(self._logic.stock[name], int)
        as_bytes = whole and self._is_px4  # PX4 puts an integer's bytes in the float field
        if request.get_type() == "PARAM_SET":
            (bytewise,) = struct.unpack("<i", struct.pack("<f", request.param_value))
            parameters[name] = bytewise if as_bytes else request.param_value
        value = parameters[name]
        if as_bytes:
            (value,) = struct.unpack("<f", struct.pack("<i", int(value)))
        kind = mavlink.MAV_PARAM_TYPE_INT32 if whole else mavlink.MAV_PARAM_TYPE_REAL32
        names = list(parameters)
        self._mav.param_value_send(name.encode(), value, kind, len(names), names.index(name))

    def _obey(self, order: Any) -> int:
        logic = self._logic
        if order.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            return _RESULTS[self._set_interval(int(order.param1), order.param2 / 1e6)]
        if order.command == mavlink.MAV_CMD_REQUEST_MESSAGE:
            if known := int(order.param1) in self._telemetry.streams:
                self._send(int(order.param1))
            return _RESULTS[known]
        if order.command == mavlink.MAV_CMD_RUN_PREARM_CHECKS:
            self._report_objections()
            return _RESULTS[True]
        if order.command == mavlink.MAV_CMD_DO_SET_MODE:
            custom = int(order.param1) & mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED
            main = int(order.param2)
            sub = int(order.param3)
            refusal = logic.request_mode(main, sub) if custom else "Not a custom mode"
        elif order.command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM and order.param1:
            refusal = logic.request_arm()
            self._report_objections()
            refusal = refusal and f"Arm: {refusal}"
        elif order.command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
            refusal = logic.request_disarm()
        elif order.command == mavlink.MAV_CMD_NAV_TAKEOFF:
            refusal = logic.request_take_off(order.param7)
        else:
            return int(mavlink.MAV_RESULT_UNSUPPORTED)
        if refusal:
            self._say(refusal)
        return _RESULTS[not refusal]

    def _set_interval(self, stream: int, interval_s: float) -> bool:
        if stream not in self._telemetry.streams or (stream == _HEARTBEAT and self._is_px4):
            return False
        if interval_s < 0:
            self._interval_s.pop(stream, None)
        else:
            self._interval_s[stream] = interval_s or 1.0
        return True

    def _report_objections(self) -> None:
        for objection in self._logic.objections():
            if self._is_px4:
                self._mav.send(FailedCheck(objection))
            self._say(f"{'Preflight Fail' if self._is_px4 else 'PreArm'}: {objection}")
