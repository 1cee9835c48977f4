"""The wire to one autopilot: MAVLink frames in and out, signed if there is a key, and logged."""

import struct
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any, TypeAlias

from pymavlink import mavutil
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.scenario.fleet import Drone
from ag_comm_sim.support.errors import InputError

Message: TypeAlias = Any  # pymavlink generates a class for each

_MOST_READS = 200  # in one poll, so that a flood cannot starve the setpoints
_SIGNING_EPOCH_S = 1_420_070_400  # signatures count 10 µs from the start of 2015


class Port:
    """Send with the methods of `sender`. With a key, only frames that it signed are received."""

    def __init__(self, drone: Drone, our_system_id: int, tlog: Path | None = None) -> None:
        self.sender = mavlink.MAVLink(self, our_system_id, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        # The receiver keeps its own signing clock: an autopilot's can be far behind ours.
        self._receiver = mavlink.MAVLink(None)
        self._receiver.robust_parsing = True
        if key := drone.signing_key():
            self.sender.signing.secret_key = self._receiver.signing.secret_key = key
            self.sender.signing.sign_outgoing = True
            # pymavlink counts the frames that it rejects only if it has this to ask.
            self._receiver.signing.allow_unsigned_callback = lambda *_: False
        self._drone = drone
        self._connection = _connect(drone)
        self._tlog = tlog.open("xb", buffering=0) if tlog else None

    @property
    def signing_problem(self) -> str:
        """Why signing may be keeping the two ends from hearing each other."""
        signing = self._receiver.signing
        if signing.secret_key is None and signing.sig_count:
            return "it signs its messages; give its signing_key_file"
        if signing.reject_count and not signing.goodsig_count:
            return "what arrives is not signed with the key in signing_key_file"
        return ""

    def reconnect(self) -> None:
        """A cable or a TCP connection does not outlive an autopilot's restart, as UDP does."""
        if not self._drone.connection.startswith("udp"):
            self._connection.close()
            with suppress(InputError):  # that shows as silence
                self._connection = _connect(self._drone)

    def close(self) -> None:
        self._connection.close()
        if self._tlog:
            self._tlog.close()

    def write(self, frame: bytes) -> None:
        self._log(frame)
        with suppress(OSError):  # an unplugged radio shows as silence
            self._connection.write(frame)

    def receive(self) -> Iterator[Message]:
        ours = self.sender.signing
        theirs = self._receiver.signing
        wall_clock = round((time.time() - _SIGNING_EPOCH_S) * 1e5)
        ours.timestamp = max(ours.timestamp, theirs.timestamp, wall_clock)
        with suppress(OSError):
            for _ in range(_MOST_READS):
                if not (data := self._connection.recv(4096)):
                    break
                for message in self._receiver.parse_buffer(data) or ():
                    if self._is_sound(message):
                        self._log(message.get_msgbuf())
                        yield message

    def _is_sound(self, message: Message) -> bool:
        if not isinstance(message, mavlink.MAVLink_unknown):
            return not isinstance(message, mavlink.MAVLink_bad_data)
        # pymavlink neither reads the header of a type that it lacks, nor checks its signature.
        frame = message.get_msgbuf()
        if frame[0] != mavlink.PROTOCOL_MARKER_V2:
            return False
        header = message.get_header()
        header.srcSystem = frame[5]
        header.srcComponent = frame[6]
        header.msgId = int.from_bytes(frame[7:10], "little")
        return self._receiver.signing.secret_key is None or (
            bool(frame[2] & mavlink.MAVLINK_IFLAG_SIGNED)
            and self._receiver.check_signature(frame, frame[5], frame[6])
        )

    def _log(self, frame: bytes) -> None:
        if self._tlog:
            with suppress(OSError):  # a full disk must not end a flight
                self._tlog.write(struct.pack(">Q", time.time_ns() // 1000 & ~3) + frame)


def _connect(drone: Drone) -> mavutil.mavfile:
    drone.require_port(f"uav_{drone.uav}")
    try:
        with redirect_stdout(sys.stderr):
            connection = mavutil.mavlink_connection(drone.connection, baud=drone.baud, retries=0)
    except OSError as error:
        raise InputError(f"uav_{drone.uav}: cannot open {drone.connection} ({error})") from None
    # They print; silence is judged by the clock.
    connection.handle_eof = connection.handle_disconnect = lambda: None
    return connection
