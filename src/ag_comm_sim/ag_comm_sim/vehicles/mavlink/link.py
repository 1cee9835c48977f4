"""One autopilot over MAVLink: its latest telemetry in the field's frame, and what we send it."""

import math
import sys
from contextlib import redirect_stdout, suppress
from typing import Any

import numpy as np
from pymavlink import mavutil
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.arrays import Array
from ag_comm_sim.flight.safety import Body
from ag_comm_sim.scenario.fleet import Drone, Fleet
from ag_comm_sim.support.errors import InputError

_VELOCITY_ONLY = 3527
_METRES_PER_HDOP = 2.5  # for a receiver that does not state its accuracy
_MOST_READS = 200  # in one poll, so that a flood cannot starve the setpoints


def _open(drone: Drone) -> Any:
    drone.require_port(f"uav_{drone.uav}")
    try:
        with redirect_stdout(sys.stderr):
            port = mavutil.mavlink_connection(drone.connection, baud=drone.baud, retries=0)
    except OSError as error:
        raise InputError(f"uav_{drone.uav}: cannot open {drone.connection} ({error})") from None
    # They print; silence is judged by the clock.
    port.handle_eof = port.handle_disconnect = lambda: None
    return port


class Link:
    """It hears only its own drone's autopilot. All times are those passed to `poll`."""

    def __init__(self, drone: Drone, fleet: Fleet) -> None:
        self.drone, self._origin = drone, fleet.origin
        self._port = _open(drone)
        self._mav = mavlink.MAVLink(self, fleet.our_system_id, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._mav.robust_parsing = True
        self._our_id = fleet.our_system_id
        self.now = 0.0
        self.latest: dict[str, Any] = {}  # by message type
        self.heard_at: dict[str, float] = {}
        self.acks: dict[int, int] = {}
        self.parameters: dict[str, Any] = {}
        self.strangers: set[int] = set()

    def close(self) -> None:
        self._port.close()

    def write(self, data: bytes) -> None:
        with suppress(OSError):  # an unplugged radio shows as silence
            self._port.write(data)

    def poll(self, now: float) -> None:
        self.now = now
        with suppress(OSError):
            for _ in range(_MOST_READS):
                if not (data := self._port.recv(4096)):
                    break
                for message in self._mav.parse_buffer(data) or ():
                    self._hear(message)

    def _hear(self, message: Any) -> None:
        kind = message.get_type()
        if (message.get_srcSystem(), message.get_srcComponent()) != (
            self.drone.system_id,
            mavlink.MAV_COMP_ID_AUTOPILOT1,
        ):
            if kind == "HEARTBEAT" and message.autopilot != mavlink.MAV_AUTOPILOT_INVALID:
                self.strangers.add(message.get_srcSystem())
        elif kind == "COMMAND_ACK":
            if message.target_system in (0, self._our_id):
                self.acks[message.command] = message.result
        elif kind == "PARAM_VALUE":
            self.parameters[message.param_id] = message
        elif kind != "GLOBAL_POSITION_INT" or self._is_newer(message):
            self.latest[kind], self.heard_at[kind] = message, self.now

    def _is_newer(self, position: Any) -> bool:
        last = self.latest.get("GLOBAL_POSITION_INT")
        return (position.lat, position.lon) != (0, 0) and (
            last is None or position.time_boot_ms > last.time_boot_ms
        )

    # What it says

    def age(self, kind: str) -> float:
        return self.now - self.heard_at.get(kind, -math.inf)

    @property
    def mode(self) -> int:
        return int(self.latest["HEARTBEAT"].custom_mode)

    @property
    def armed(self) -> bool:
        beat = self.latest.get("HEARTBEAT")
        return bool(beat and beat.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)

    @property
    def on_ground(self) -> bool:
        state = self.latest.get("EXTENDED_SYS_STATE")
        return bool(state and state.landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND)

    @property
    def battery_percent(self) -> int:
        """Negative if the autopilot does not know."""
        return int(self.latest["SYS_STATUS"].battery_remaining)

    @property
    def last_text(self) -> str:
        return f" ({self.latest['STATUSTEXT'].text})" if self.age("STATUSTEXT") < 10 else ""

    @property
    def body(self) -> Body | None:
        position, gps = self.latest.get("GLOBAL_POSITION_INT"), self.latest.get("GPS_RAW_INT")
        if position is None or gps is None:
            return None
        east, north = self._origin.to_field(position.lat / 1e7, position.lon / 1e7)
        xyz = np.array([east, north, position.alt / 1e3 - self._origin.altitude_m])
        velocity = np.array([position.vy, position.vx, -position.vz]) / 100
        error_m = gps.h_acc / 1e3 or gps.eph / 100 * _METRES_PER_HDOP
        return Body(xyz, velocity, error_m, self.age("GLOBAL_POSITION_INT"))

    # What we say

    def send_heartbeat(self) -> None:
        self._mav.heartbeat_send(
            mavlink.MAV_TYPE_ONBOARD_CONTROLLER,
            mavlink.MAV_AUTOPILOT_INVALID,
            0,
            0,
            mavlink.MAV_STATE_ACTIVE,
        )

    def send_command(self, command: int, *arguments: float, attempt: int = 0) -> None:
        padded = (*arguments, *[0.0] * (7 - len(arguments)))
        self._mav.command_long_send(self.drone.system_id, 1, command, min(attempt, 255), *padded)

    def request_parameter(self, name: str) -> None:
        self._mav.param_request_read_send(self.drone.system_id, 1, name.encode(), -1)

    def send_velocity(self, east_north_up: Array) -> None:
        east, north, up = map(float, east_north_up)
        here = self.latest["GLOBAL_POSITION_INT"]  # masked out, but valid in case it is checked
        self._mav.set_position_target_global_int_send(
            int(self.now * 1e3) % 2**32,
            *(self.drone.system_id, 1, mavlink.MAV_FRAME_GLOBAL_INT, _VELOCITY_ONLY),
            *(here.lat, here.lon, here.alt / 1e3),
            *(north, east, -up),
            *[0.0] * 5,
        )
