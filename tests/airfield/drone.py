"""One vehicle as a test handles it: its true position, its parameters, a pilot, and its link."""

import random
import struct
import time

import numpy as np
from pymap3d import geodetic2enu
from pymavlink import mavparm
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.stand_in.radio import LinkQuality, Radio
from airfield.vehicles import Wire

ORIGIN = (47.397742, 8.545594, 488.0)
# custom_mode, from each firmware's source. On PX4, the pilot's is one that needs no sticks.
MODES = {
    "px4": {"ours": 0x60000, "pilot": 0x3040000, "return": 0x5040000, "land": 0x6040000},
    "ardupilot": {"ours": 4, "pilot": 5, "return": 6, "land": 9},
}
_JUDGE_ID = 200


class Drone:
    def __init__(self, field, vehicle, home):
        self._field, self.vehicle, self.home = field, vehicle, np.array(home, dtype=float)
        self._is_px4 = field.autopilot == "px4"
        self._mav = mavlink.MAVLink(vehicle.judge, _JUDGE_ID, 1)
        self._mav.robust_parsing = True
        self._target = (vehicle.system_id, 1)
        self._latest, self._parameters, self._asked_at = {}, {}, -1.0
        self.xyz, self.clock_s, self.has_armed, self.modes = None, 0.0, False, []

        self.link, generator = LinkQuality(), random.Random(vehicle.system_id)
        self._uplink, self._downlink = Radio(self.link, generator), Radio(self.link, generator)
        self._ground = Wire()
        self.connection = f"udpout:127.0.0.1:{self._ground.port}"
        self.station_id = None  # of a ground station on the judge's port

    def close(self):
        self._ground.close()
        self.vehicle.close()

    # What the judge sees

    @property
    def ready(self):
        status = self._latest.get("SYS_STATUS")
        armable = status and status.onboard_control_sensors_health >> 28 & 1
        return self.xyz is not None and armable and self._latest.get("GLOBAL_POSITION_INT")

    @property
    def armed(self):
        return bool(self._latest["HEARTBEAT"].base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)

    @property
    def mode(self):
        number = self._latest["HEARTBEAT"].custom_mode
        return next((k for k, v in MODES[self._field.autopilot].items() if v == number), number)

    @property
    def height(self):
        return self.xyz[2] - self.home[2]

    @property
    def speed_mps(self):
        """Over the ground, in the next second."""
        before, since = self.xyz, self._field.now
        self._field.wait(1)
        return np.hypot(*(self.xyz - before)[:2]) / (self._field.now - since)

    @property
    def battery_percent(self):
        return self._latest["SYS_STATUS"].battery_remaining

    def step(self, now):
        for packet in self._ground.read():
            self._uplink.send(packet, now)
        for packet in self._uplink.arrivals(now):
            self.vehicle.radio.write(packet)
        self.vehicle.advance(now)
        for packet in self.vehicle.radio.read():
            self._downlink.send(packet, now)
        for packet in self._downlink.arrivals(now):
            self._ground.write(packet)
        for packet in self.vehicle.judge.read():
            for message in self._mav.parse_buffer(packet) or ():
                if message.get_srcSystem() == self._target[0]:
                    self._hear(message)
        if now > self._asked_at + 1:
            self._asked_at = now
            self._every_second()

    def _every_second(self):
        if not self.ready and not self.has_armed:
            streams = {
                self.vehicle.truth: 1e5,
                mavlink.MAVLINK_MSG_ID_SYS_STATUS: 1e6,
                mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 1e6,
            }
            for stream, interval_us in streams.items():
                self._command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, stream, interval_us)
        if self.station_id:
            station = mavlink.MAVLink(self.vehicle.judge, self.station_id, 190)
            station.heartbeat_send(mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 4)

    def _hear(self, message):
        kind = message.get_type()
        self._latest[kind] = message
        if kind == "PARAM_VALUE":
            self._parameters[message.param_id] = message
        elif kind == "STATUSTEXT":
            print(f"system {self._target[0]}: {message.text}")
        elif kind == "SIM_STATE":
            self._place(message.lat_int, message.lon_int, message.alt)
        elif kind == "HIL_STATE_QUATERNION":
            self._place(message.lat, message.lon, message.alt / 1e3)
        elif kind == "HEARTBEAT":
            self.has_armed |= self.armed
            if self.armed and self.modes[-1:] != [self.mode]:
                self.modes.append(self.mode)

    def _place(self, latitude_e7, longitude_e7, altitude_m):
        if latitude_e7:
            east, north, _ = geodetic2enu(latitude_e7 / 1e7, longitude_e7 / 1e7, ORIGIN[2], *ORIGIN)
            self.xyz = np.array([east, north, altitude_m - ORIGIN[2]])

    # What a person does

    def _command(self, number, *arguments):
        self._mav.command_long_send(
            *self._target, number, 0, *arguments, *[0] * (7 - len(arguments))
        )

    def _repeat(self, send, done):
        for _ in range(20):
            send()
            if self._field.until(done, seconds=0.5, must=False):
                return True
        return False

    def switch(self, mode):
        """As its pilot does."""
        self.vehicle.centre_sticks()
        self._choose(mode)

    def _choose(self, mode):
        number = MODES[self._field.autopilot][mode]
        custom = (number >> 16 & 255, number >> 24) if self._is_px4 else (number,)
        assert self._repeat(
            lambda: self._command(mavlink.MAV_CMD_DO_SET_MODE, 1, *custom),
            lambda: self.mode == mode,
        )

    def start_mission(self):
        """PX4 arms for it by itself."""
        if not self._is_px4:
            self._choose("ours")
            self._field.wait(2)
            self._field.until(lambda: self.ready)
            assert self._repeat(
                lambda: self._command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1), lambda: self.armed
            )
        assert self._repeat(
            lambda: self._command(mavlink.MAV_CMD_MISSION_START),
            lambda: self.armed and self.mode != "ours",
        )

    def swap_pack(self):
        """Its autopilot is off meanwhile. Returns once that would arm again."""
        self.vehicle.switch_off()
        self._field.wait(15)
        for kind in ("SYS_STATUS", "GLOBAL_POSITION_INT"):
            self._latest.pop(kind, None)
        self.has_armed = False
        self.vehicle.switch_on()
        self._field.until(lambda: self.ready)

    def has(self, name):
        return self._repeat(
            lambda: self._mav.param_request_read_send(*self._target, name.encode(), -1),
            lambda: name in self._parameters,
        )

    def set(self, **values):
        for name, value in values.items():
            self._set(name, value)

    def _set(self, name, value):
        assert self.has(name), name
        kind = self._parameters.pop(name).param_type
        bytewise = self._is_px4 and kind != mavlink.MAV_PARAM_TYPE_REAL32
        (sent,) = struct.unpack(
            "f", struct.pack("i", int(value)) if bytewise else struct.pack("f", value)
        )
        assert self._repeat(
            lambda: self._mav.param_set_send(*self._target, name.encode(), sent, kind),
            lambda: name in self._parameters and self._parameters[name].param_value == sent,
        ), name

    def load(self, file):
        """As its ground station does; returns the values."""
        if self._is_px4:
            rows = [line.split("\t") for line in file.read_text().splitlines() if line[0] != "#"]
            assert {(int(row[0]), int(row[1]), len(row)) for row in rows} == {(*self._target, 5)}
            values = {row[2]: float(row[3]) for row in rows}
        else:
            values = mavparm.MAVParmDict()
            assert values.load(str(file))
        self.set(**values)
        return dict(values)

    def upload(self, kind, items):
        """Each item is a command, its first parameter, a latitude and a longitude."""
        for reply in ("MISSION_ACK", "MISSION_REQUEST", "MISSION_REQUEST_INT"):
            self._latest.pop(reply, None)
        altitude_m = ORIGIN[2] if kind == mavlink.MAV_MISSION_TYPE_RALLY else 0
        self._mav.mission_count_send(*self._target, len(items), kind)

        def serve():
            for reply in ("MISSION_REQUEST", "MISSION_REQUEST_INT"):
                if request := self._latest.pop(reply, None):
                    command, first, latitude, longitude = items[request.seq]
                    place = (round(latitude * 1e7), round(longitude * 1e7), altitude_m)
                    self._mav.mission_item_int_send(
                        *(*self._target, request.seq, mavlink.MAV_FRAME_GLOBAL, command, 0, 0),
                        *(first, 0, 0, 0, *place, kind),
                    )
            return self._latest.get("MISSION_ACK")

        assert self._field.until(serve, seconds=20).type == mavlink.MAV_MISSION_ACCEPTED

    def ask_for_all_streams(self):
        """As a ground station that used the radio earlier did. PX4 sends them unasked."""
        station = mavlink.MAVLink(self.vehicle.radio, _JUDGE_ID + 1, 190)
        station.request_data_stream_send(*self._target, mavlink.MAV_DATA_STREAM_ALL, 10, 1)

    def require_signing(self, key):
        stamp = round((time.time() - 1_420_070_400) * 1e5)
        self._mav.setup_signing_send(*self._target, key, stamp)
        self._field.until(lambda: self._latest["HEARTBEAT"].get_msgbuf()[2] & 1, seconds=10)
