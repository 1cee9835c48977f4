"""Reading from an autopilot over a lossy link: parameters, fence and rally points, and files."""

import itertools
import struct
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.command_retry import RETRY_S, insist, wait
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.port import Message
from ag_comm_sim.vehicles.steps import FlightError, Steps

_PARAMETERS_AT_ONCE = 16  # ArduPilot queues no more than 20 requests
_MOST_TRIES = 10
_FTP_HEADER = struct.Struct("<HBBBBxxI")  # sequence, session, opcode, size, answered opcode, offset
_FTP_PAYLOAD = 251
_FTP_CHUNK = 239
_FTP_RESET = 2
_FTP_OPEN = 4
_FTP_READ = 5
_FTP_ACK = 128
_CHUNKS_AT_ONCE = 5
_LARGEST_FILE = 200_000


def read_parameters(link: Link, wanted: Sequence[Sequence[str]]) -> Steps:
    """Fill `link.parameters` with one name of each entry.

    An autopilot says nothing of a name that it lacks, so each is asked for many times.
    """
    link.parameters.clear()
    tries = {name: 0 for names in wanted for name in names}

    def unread() -> list[str]:
        missing = (names for names in wanted if link.parameters.keys().isdisjoint(names))
        return [name for names in missing for name in names if tries[name] < _MOST_TRIES]

    while batch := sorted(unread(), key=tries.__getitem__)[:_PARAMETERS_AT_ONCE]:
        for name in batch:
            link.port.sender.param_request_read_send(*link.target, name.encode(), -1)
            tries[name] += 1
        answered = link.parameters.keys()
        yield from wait(link, lambda: answered >= set(batch), 0.3 + link.delay_s)  # noqa: B023


def read_points(link: Link, kind: int, what: str) -> Generator[None, None, list[Message]]:
    """The items of one MAV_MISSION_TYPE."""
    sender = link.port.sender
    failure = f"it would not send its {what}"

    def is_count(reply: Message) -> bool:
        unsupported = mavlink.MAV_MISSION_UNSUPPORTED
        return getattr(reply, "mission_type", None) == kind and (
            reply.get_type() == "MISSION_COUNT" or getattr(reply, "type", None) == unsupported
        )

    def item(index: int) -> Generator[None, None, Message]:
        return _exchange(
            link,
            lambda: sender.mission_request_int_send(*link.target, index, kind),
            lambda reply: reply.get_type() == "MISSION_ITEM_INT" and reply.seq == index,
            failure,
        )

    answer = yield from _exchange(
        link, lambda: sender.mission_request_list_send(*link.target, kind), is_count, failure
    )
    items = []
    for index in range(getattr(answer, "count", 0)):
        items.append((yield from item(index)))
    sender.mission_ack_send(*link.target, mavlink.MAV_MISSION_ACCEPTED, kind)
    return items


def read_file(link: Link, path: str) -> Generator[None, None, bytes | None]:
    """By MAVLink FTP. None if the autopilot will not give it."""
    with suppress(FlightError):
        return (yield from _FileTransfer(link).read(path))
    return None


def _exchange(
    link: Link, ask: Callable[[], None], answers: Callable[[Message], bool], failure: str
) -> Generator[None, None, Message]:
    link.replies.clear()
    yield from insist(link, ask, lambda: any(map(answers, link.replies)), failure)
    return next(filter(answers, link.replies))


class _FileTransfer:
    """pymavlink's own client blocks, which would stop our heartbeat."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._sequence = itertools.count(0, 2)
        self._session = 0

    def read(self, path: str) -> Generator[None, None, bytes | None]:
        link = self._link
        yield from self._request(_FTP_RESET)
        opened = yield from self._request(_FTP_OPEN, path.encode())
        _, self._session, opcode, *_ = _FTP_HEADER.unpack_from(opened)
        (size,) = struct.unpack_from("<I", opened, _FTP_HEADER.size)
        if opcode != _FTP_ACK or size > _LARGEST_FILE:
            return None
        offsets = range(0, size, _FTP_CHUNK)
        chunks: dict[int, bytes] = {}
        fruitless = 0
        while batch := [each for each in offsets if each not in chunks][:_CHUNKS_AT_ONCE]:
            link.replies.clear()
            for offset in batch:
                self._send(_FTP_READ, _FTP_CHUNK, offset)
            yield from wait(link, lambda: len(link.replies) >= len(batch), RETRY_S + link.delay_s)
            arrived = self._chunks()
            chunks |= arrived
            fruitless = 0 if arrived.keys() & batch else fruitless + 1
            if fruitless > _MOST_TRIES:
                return None
        self._send(_FTP_RESET)
        return b"".join(chunks[offset] for offset in offsets)

    def _chunks(self) -> dict[int, bytes]:
        chunks = {}
        for payload in filter(None, map(_payload, self._link.replies)):
            _, _, opcode, size, answered, offset = _FTP_HEADER.unpack_from(payload)
            if (opcode, answered) == (_FTP_ACK, _FTP_READ):
                chunks[offset] = payload[_FTP_HEADER.size :][:size]
        return chunks

    def _request(self, opcode: int, data: bytes = b"") -> Generator[None, None, bytes]:
        # A repeat keeps its number, so that the autopilot repeats its answer and not its work.
        sequence = next(self._sequence)
        reply = yield from _exchange(
            self._link,
            lambda: self._send(opcode, len(data), data=data, sequence=sequence),
            lambda each: _payload(each)[5:6] == bytes([opcode]),
            "no answer",
        )
        return _payload(reply)

    def _send(
        self,
        opcode: int,
        size: int = 0,
        offset: int = 0,
        data: bytes = b"",
        sequence: int | None = None,
    ) -> None:
        number = next(self._sequence) if sequence is None else sequence
        payload = _FTP_HEADER.pack(number % 2**16, self._session, opcode, size, 0, offset) + data
        self._link.port.sender.file_transfer_protocol_send(
            0, *self._link.target, payload.ljust(_FTP_PAYLOAD, b"\0")
        )


def _payload(reply: Message) -> bytes:
    return bytes(reply.payload) if reply.get_type() == "FILE_TRANSFER_PROTOCOL" else b""
