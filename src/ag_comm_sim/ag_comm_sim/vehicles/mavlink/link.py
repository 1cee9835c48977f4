"""One autopilot over MAVLink: its latest telemetry in the field's frame, and what we send it."""

import math
from collections import deque
from pathlib import Path

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.flight.safety import Body
from ag_comm_sim.scenario.fleet import Drone, Fleet
from ag_comm_sim.vehicles.mavlink.autopilot_messages import AutopilotMessages
from ag_comm_sim.vehicles.mavlink.port import Message, Port
from ag_comm_sim.vehicles.mavlink.px4_events import EVENT_ID
from ag_comm_sim.vehicles.mavlink.streams import StreamKeeper

_NO_FIX_ERROR_M = 100.0
_STALE_POSITION_S = 2.0  # while other telemetry flows; PX4 stops sending one that it distrusts
_METRES_PER_DOP = 2.5  # for a receiver that does not state its accuracy
_BEAT_S = 0.5
_DELAY_SAMPLES = 6
_CONGESTED_S = 0.4  # of round trip
_VELOCITY_ONLY = 3527
_REPLIES = ("MISSION_COUNT", "MISSION_ITEM_INT", "MISSION_ACK", "FILE_TRANSFER_PROTOCOL")


class Link:
    """It hears only its own drone's autopilot. All times are those passed to `poll`."""

    def __init__(self, drone: Drone, fleet: Fleet, tlog: Path | None = None) -> None:
        self.drone = drone
        self._fleet = fleet
        self.port = Port(drone, fleet.our_system_id, tlog)
        self.target = (drone.system_id, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self.messages = AutopilotMessages()
        self.now = 0.0
        self.forget()

    def forget(self) -> None:
        """Start afresh, since the autopilot may have restarted."""
        self.origin = self._fleet.origin
        self.streams = StreamKeeper()
        self.latest: dict[str, Message] = {}  # by message type
        self.heard_at: dict[str, float] = {}
        self.acks: dict[int, int] = {}
        self.parameters: dict[str, Message] = {}
        self.replies: deque[Message] = deque(maxlen=100)  # to the download under way
        self.strangers: set[int] = set()  # other autopilots
        self.stations: set[int] = set()  # ground stations
        self.has_armed = self.has_flown = False
        # What our heartbeat says we are. Without one, ArduPilot's link failsafe acts.
        self.heartbeat_type: int | None = mavlink.MAV_TYPE_ONBOARD_CONTROLLER
        self._last_heard = self._beat_at = -math.inf
        self._without_position_s = 0.0
        self._pings: deque[int] = deque(maxlen=40)
        self._round_trips: deque[float] = deque(maxlen=_DELAY_SAMPLES)

    def close(self) -> None:
        self.port.close()

    def poll(self, now: float) -> None:
        self.now = now
        self.messages.advance(now)
        for message in self.port.receive():
            self._hear(message)
        if now >= self._beat_at + _BEAT_S:
            self._beat_at = now
            self._beat()

    def _beat(self) -> None:
        sender = self.port.sender
        if self.heartbeat_type is not None:
            sender.heartbeat_send(
                self.heartbeat_type, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE
            )
        if self.silent_s < _BEAT_S + 1:
            self._pings.append(round(self.now * 1e9))
            sender.timesync_send(0, self._pings[-1])
            # A station that shares the link keeps its streams, as long as there is room for them.
            prune = not self.stations or not 0 < self.delay_s < _CONGESTED_S
            for stream, interval_us in self.streams.requests(self.now, prune):
                self.send_command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, stream, interval_us)

    def _hear(self, message: Message) -> None:
        kind = message.get_type()
        system = message.get_srcSystem()
        if (system, message.get_srcComponent()) != self.target:
            if kind == "HEARTBEAT" and message.autopilot != mavlink.MAV_AUTOPILOT_INVALID:
                self.strangers.add(system)
            elif kind == "HEARTBEAT" and message.type == mavlink.MAV_TYPE_GCS:
                self.stations.add(system)
            return
        # A gap in the link is no sign that the position has stopped.
        self._without_position_s += min(self.silent_s, _BEAT_S)
        self._last_heard = self.now
        if kind == "TIMESYNC" and message.tc1:
            if message.ts1 in self._pings:
                self._round_trips.append(self.now - message.ts1 / 1e9)
            return
        self.streams.count(message.get_msgId())
        for_us = getattr(message, "target_system", 0) in (0, self.port.sender.srcSystem)
        if kind == "COMMAND_ACK" and for_us:
            self.acks[message.command] = message.result
        elif kind in _REPLIES and for_us:
            self.replies.append(message)
        elif kind == "PARAM_VALUE":
            self.parameters[message.param_id] = message
        elif kind == "STATUSTEXT":
            self.messages.hear_text(message)
        elif message.get_msgId() == EVENT_ID:
            self.messages.hear_event(message, self.armed)
        elif kind != "GLOBAL_POSITION_INT" or self._is_newer(message):
            self.latest[kind] = message
            self.heard_at[kind] = self.now
            if kind == "GLOBAL_POSITION_INT":
                self._without_position_s = 0.0
            self.has_armed |= self.armed
            self.has_flown |= self.armed and not self.on_ground

    def _is_newer(self, position: Message) -> bool:
        last = self.latest.get("GLOBAL_POSITION_INT")
        may_have_restarted = not self.armed
        return (position.lat, position.lon) != (0, 0) and (
            last is None or position.time_boot_ms > last.time_boot_ms or may_have_restarted
        )

    # What it says

    def age(self, kind: str) -> float:
        return self.now - self.heard_at.get(kind, -math.inf)

    @property
    def silent_s(self) -> float:
        return self.now - self._last_heard

    @property
    def delay_s(self) -> float:
        """The longest recent round trip; zero until one has been measured."""
        return max(self._round_trips, default=0.0)

    @property
    def mode(self) -> int:
        return int(self.latest["HEARTBEAT"].custom_mode)

    @property
    def armed(self) -> bool:
        beat = self.latest.get("HEARTBEAT")
        return bool(beat and beat.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)

    @property
    def in_failsafe(self) -> bool:
        status = self.latest["HEARTBEAT"].system_status
        return status in (mavlink.MAV_STATE_CRITICAL, mavlink.MAV_STATE_EMERGENCY) or bool(
            self.unhealthy_sensors & mavlink.MAV_SYS_STATUS_GEOFENCE
        )

    @property
    def on_ground(self) -> bool:
        state = self.latest.get("EXTENDED_SYS_STATE")
        return bool(state and state.landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND)

    @property
    def unhealthy_sensors(self) -> int:
        """As MAV_SYS_STATUS_SENSOR bits."""
        status = self.latest["SYS_STATUS"]
        return int(status.onboard_control_sensors_enabled & ~status.onboard_control_sensors_health)

    @property
    def ready_to_arm(self) -> bool:
        health = self.latest["SYS_STATUS"].onboard_control_sensors_health
        return bool(health & mavlink.MAV_SYS_STATUS_PREARM_CHECK)

    @property
    def battery_percent(self) -> int:
        """Negative if the autopilot does not know."""
        return int(self.latest["SYS_STATUS"].battery_remaining)

    @property
    def battery_volts(self) -> float:
        """Zero if the autopilot does not know, or the pack is past this field's 65 V."""
        return float(self.latest["SYS_STATUS"].voltage_battery % 0xFFFF / 1e3)

    @property
    def has_fix(self) -> bool:
        return (
            self.latest["GPS_RAW_INT"].fix_type >= mavlink.GPS_FIX_TYPE_3D_FIX
            and self._without_position_s < _STALE_POSITION_S
        )

    @property
    def height_error_m(self) -> float:
        gps = self.latest["GPS_RAW_INT"]
        dilution = 2 * gps.eph if gps.epv == 0xFFFF else gps.epv
        return float(gps.v_acc / 1e3 or dilution / 100 * _METRES_PER_DOP)

    @property
    def body(self) -> Body | None:
        """Its age includes the round trip: that is how late a command based on it takes effect."""
        position = self.latest.get("GLOBAL_POSITION_INT")
        gps = self.latest.get("GPS_RAW_INT")
        if position is None or gps is None:
            return None
        xyz = self.to_field(position.lat, position.lon, position.alt)
        velocity = np.array([position.vy, position.vx, -position.vz]) / 100
        # ArduPilot keeps stating its last accuracy after the fix has gone.
        stated_m = gps.h_acc / 1e3 or gps.eph / 100 * _METRES_PER_DOP
        error_m = stated_m if self.has_fix else _NO_FIX_ERROR_M
        return Body(xyz, velocity, error_m, self.age("GLOBAL_POSITION_INT") + self.delay_s)

    @property
    def known_body(self) -> Body:
        """For code that runs only once a position has come."""
        body = self.body
        assert body is not None
        return body

    def to_field(self, latitude_e7: int, longitude_e7: int, altitude_mm: int = 0) -> np.ndarray:
        east, north = self.origin.to_field(latitude_e7 / 1e7, longitude_e7 / 1e7)
        return np.array([east, north, altitude_mm / 1e3 - self.origin.altitude_m])

    def call_height(self, z: float) -> None:
        """Read its present height as `z` from now on. A reading wanders, and jumps at a restart."""
        altitude_m = self.origin.altitude_m + float(self.known_body.xyz[2]) - z
        self.origin = self.origin.model_copy(update={"altitude_m": altitude_m})

    # What we say

    def send_command(self, command: int, *arguments: float, attempt: int = 0) -> None:
        padded = (*arguments, *[0.0] * (7 - len(arguments)))
        self.port.sender.command_long_send(*self.target, command, min(attempt, 255), *padded)

    def send_setpoint(self, east_north_up: np.ndarray, local_up_m: float | None = None) -> None:
        """A velocity and, if given, a height to hold in the autopilot's local frame."""
        east, north, up = map(float, east_north_up)
        ignored = _VELOCITY_ONLY
        if local_up_m is not None:
            ignored &= ~mavlink.POSITION_TARGET_TYPEMASK_Z_IGNORE
        self.port.sender.set_position_target_local_ned_send(
            int(self.now * 1e3) % 2**32,
            *(*self.target, mavlink.MAV_FRAME_LOCAL_NED, ignored),
            *(0.0, 0.0, -(local_up_m or 0.0)),
            *(north, east, -up),
            *[0.0] * 5,
        )
