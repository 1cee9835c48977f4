"""The messages that the stand-in streams."""

import json
import lzma
import struct
from collections.abc import Callable

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.stand_in import px4
from ag_comm_sim.vehicles.mavlink.stand_in.logic import Logic

_LOCAL_ORIGIN_M = -2.0  # its local frame does not start at its home, as after a drifting start
_CHECKS = {
    px4.NO_POSITION: "check_modes_global_pos",
    px4.NO_STATION: "check_rc_dl_no_dllink",
    px4.NO_MISSION: "check_modes_mission",
    px4.NO_SETPOINTS: "check_modes_offboard_signal_lost",
}
_FIRST_CHECK_ID = 1 << 24 | 100  # PX4 is component 1

EVENT_DICTIONARY = lzma.compress(
    json.dumps(
        {
            "components": {
                "1": {
                    "namespace": "px4",
                    "event_groups": {
                        "arming_check": {
                            "events": {
                                str(_FIRST_CHECK_ID % 2**24 + index): {
                                    "name": name,
                                    "message": text,
                                    "arguments": [{"name": "modes", "type": "uint32_t"}],
                                }
                                for index, (text, name) in enumerate(_CHECKS.items())
                            }
                        }
                    },
                }
            }
        }
    ).encode()
)


class FailedCheck(mavlink.MAVLink_message):
    """PX4's EVENT for one objection, which blocks every mode. pymavlink lacks this message."""

    def __init__(self, objection: str) -> None:
        super().__init__(410, "EVENT")
        self._id = _FIRST_CHECK_ID + list(_CHECKS).index(objection)

    def pack(self, mav: mavlink.MAVLink, force_mavlink1: bool = False) -> bytes:
        levels = mavlink.MAV_SEVERITY_ERROR * 0x11
        payload = struct.pack("<IIHBBBI36x", self._id, 0, 0, 0, 0, levels, 2**32 - 1)
        return self._pack(mav, 160, payload)


class Telemetry:
    """`streams` makes each message, by its id."""

    def __init__(self, logic: Logic) -> None:
        self._logic = logic
        self._airframe = logic.airframe
        self.streams: dict[int, Callable[[], mavlink.MAVLink_message | None]] = {
            mavlink.MAVLINK_MSG_ID_HEARTBEAT: self._heartbeat,
            mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: self._position,
            mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: self._gps,
            mavlink.MAVLINK_MSG_ID_SYS_STATUS: self._status,
            mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: self._landed_state,
            mavlink.MAVLINK_MSG_ID_ALTITUDE: self._altitude,
            mavlink.MAVLINK_MSG_ID_HOME_POSITION: self._home,
            mavlink.MAVLINK_MSG_ID_HIL_STATE_QUATERNION: self._truth,
            mavlink.MAVLINK_MSG_ID_HIGHRES_IMU: self._inertial,
        }

    @staticmethod
    def down_from_home(local_down_m: float) -> float:
        return local_down_m - _LOCAL_ORIGIN_M

    @property
    def _microseconds(self) -> int:
        return round((self._logic.time_s - self._logic.started_at_s) * 1e6)

    def _heartbeat(self) -> mavlink.MAVLink_message:
        logic = self._logic
        armed = logic.armed * mavlink.MAV_MODE_FLAG_SAFETY_ARMED
        state = mavlink.MAV_STATE_ACTIVE if logic.armed else mavlink.MAV_STATE_STANDBY
        return mavlink.MAVLink_heartbeat_message(
            mavlink.MAV_TYPE_QUADROTOR,
            logic.vendor,
            mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | armed,
            logic.custom_modes[logic.mode],
            mavlink.MAV_STATE_CRITICAL if logic.in_failsafe else state,
            3,
        )

    def _position(self) -> mavlink.MAVLink_message | None:
        logic = self._logic
        airframe = self._airframe
        if isinstance(logic, px4.Px4Logic) and not logic.has_position:
            return None
        north, east, down = (round(100 * each) for each in airframe.velocity)
        return mavlink.MAVLink_global_position_int_message(
            self._microseconds // 1000,
            *_whole(airframe.fix()),
            *(round(airframe.height * 1e3), north, east, down, 0),
        )

    def _gps(self) -> mavlink.MAVLink_message:
        logic = self._logic
        airframe = self._airframe
        accuracy_mm = round(1e3 * max(2.5 * airframe.gps_noise_m, 0.02))
        if isinstance(logic, px4.Px4Logic) and not logic.has_fix:  # ArduPilot keeps its last
            accuracy_mm = 100_000
        return mavlink.MAVLink_gps_raw_int_message(
            *(self._microseconds, 3 if logic.has_fix else 1),
            *_whole(airframe.fix()),
            *(80, 120, 0, 0, airframe.satellites),
            h_acc=accuracy_mm,
            v_acc=accuracy_mm,
        )

    def _status(self) -> mavlink.MAVLink_message:
        logic = self._logic
        airframe = self._airframe
        ready = (logic.armed or not logic.objections()) * mavlink.MAV_SYS_STATUS_PREARM_CHECK
        compass = mavlink.MAV_SYS_STATUS_SENSOR_3D_MAG
        health = ready | (0 if logic.parameters.get("SIM_MAG1_FAIL") else compass)
        millivolts = round(airframe.battery_volts * 1e3)
        percent = round(airframe.battery_percent)
        return mavlink.MAVLink_sys_status_message(
            compass, compass, health, 0, millivolts, -1, max(percent, 0), 0, 0, 0, 0, 0, 0
        )

    def _landed_state(self) -> mavlink.MAVLink_message:
        states = (mavlink.MAV_LANDED_STATE_ON_GROUND, mavlink.MAV_LANDED_STATE_IN_AIR)
        return mavlink.MAVLink_extended_sys_state_message(0, states[self._airframe.airborne])

    def _altitude(self) -> mavlink.MAVLink_message:
        height = self._airframe.height
        above_sea = self._airframe.fix()[2]
        return mavlink.MAVLink_altitude_message(
            self._microseconds, above_sea, above_sea, height - _LOCAL_ORIGIN_M, height, 0, 0
        )

    def _home(self) -> mavlink.MAVLink_message:
        latitude, longitude, altitude = self._airframe.home
        place = _whole((latitude, longitude, altitude + self._airframe.height_offset_m))
        return mavlink.MAVLink_home_position_message(*place, 0, 0, 0, [1, 0, 0, 0], 0, 0, 0)

    def _truth(self) -> mavlink.MAVLink_message:
        place = _whole(self._airframe.true_place())
        return mavlink.MAVLink_hil_state_quaternion_message(
            self._microseconds, [1, 0, 0, 0], 0, 0, 0, *place, 0, 0, 0, 0, 0, 0, 0, 0
        )

    def _inertial(self) -> mavlink.MAVLink_message:
        """Nobody needs it. It stands for all that a firmware streams until it is told not to."""
        return mavlink.MAVLink_highres_imu_message(
            self._microseconds, 0, 0, -9.81, 0, 0, 0, 0, 0, 0, 955, 0, 488, 15, 0x1FFF
        )


def _whole(place: tuple[float, float, float]) -> tuple[int, int, int]:
    return round(place[0] * 1e7), round(place[1] * 1e7), round(place[2] * 1e3)
