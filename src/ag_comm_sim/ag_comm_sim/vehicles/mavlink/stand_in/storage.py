"""What the stand-in stores besides parameters: fence and rally points, a file, and a signing key."""

import struct
from collections import defaultdict
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.stand_in.telemetry import EVENT_DICTIONARY

_FTP_HEADER = struct.Struct("<HBBBBxxI")
_OPEN = 4
_READ = 5
_ACK = 128
_NAK = 129


class Storage:
    """It keeps fences and rally points, but does not act on them."""

    def __init__(self) -> None:
        self.signing_key = b""
        self.files = {b"etc/extras/all_events.json.xz": EVENT_DICTIONARY}
        self._points: defaultdict[int, list[Any]] = defaultdict(list)  # by MAV_MISSION_TYPE
        self._coming = 0
        self._open_file = b""

    def answer(self, message: Any, mav: mavlink.MAVLink, serves_files: bool) -> None:
        kind = message.get_type()
        client = (message.get_srcSystem(), message.get_srcComponent())
        if kind == "SETUP_SIGNING":
            self.signing_key = bytes(message.secret_key)
        elif kind == "FILE_TRANSFER_PROTOCOL" and serves_files:
            reply = self._transfer(bytes(message.payload))
            mav.file_transfer_protocol_send(0, *client, reply.ljust(251, b"\0"))
        elif kind in ("MISSION_COUNT", "MISSION_ITEM_INT"):
            self._upload(message, mav, client)
        elif kind == "MISSION_REQUEST_LIST":
            count = len(self._points[message.mission_type])
            mav.mission_count_send(*client, count, message.mission_type)
        elif kind == "MISSION_REQUEST_INT":
            for item in self._points[message.mission_type][message.seq : message.seq + 1]:
                item.target_system, item.target_component = client
                mav.send(item)

    def _upload(self, message: Any, mav: mavlink.MAVLink, client: tuple[int, int]) -> None:
        points = self._points[message.mission_type]
        if message.get_type() == "MISSION_COUNT":
            points.clear()
            self._coming = message.count
        elif message.seq == len(points):
            points.append(message)
        if len(points) < self._coming:
            mav.mission_request_int_send(*client, len(points), message.mission_type)
        else:
            mav.mission_ack_send(*client, mavlink.MAV_MISSION_ACCEPTED, message.mission_type)

    def _transfer(self, request: bytes) -> bytes:
        sequence, _, opcode, size, _, offset = _FTP_HEADER.unpack_from(request)
        result = _ACK
        data = b""
        if opcode == _OPEN:
            self._open_file = self.files.get(request[_FTP_HEADER.size :][:size], b"")
            result = _ACK if self._open_file else _NAK
            data = struct.pack("<I", len(self._open_file))
        elif opcode == _READ:
            data = self._open_file[offset : offset + min(size, 239)]
        return _FTP_HEADER.pack((sequence + 1) % 2**16, 0, result, len(data), opcode, offset) + data
