"""Light forms of the messages that every agent sends or hears in every slot.

Building, serialising and reading a ROS message takes longer than most nodes' own work. So nodes of
one process pass these among themselves, and a message is made only for a subscriber elsewhere.
"""

import math
import struct
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from ag_comm_msgs import msg
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.scenario import Scenario

FRAME = "map"
LARGEST = 1e9  # past any real position or speed, and far from overflowing a square

Xyz = tuple[float, float, float]

_CDR_HEADER = 4  # bytes, before a serialised message's fields


def header(stamp_ns: int) -> Header:
    sec, nanosec = divmod(stamp_ns, 1_000_000_000)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=FRAME)


def nanoseconds(head: Header) -> int:
    stamp = head.stamp
    return int(stamp.sec * 1_000_000_000 + stamp.nanosec)


def if_sane(x: float, y: float, z: float) -> Xyz | None:
    return (x, y, z) if abs(x) + abs(y) + abs(z) < LARGEST else None


def _start(stamp: int) -> bytes:
    """A serialised message up to the end of its header, after which any field is aligned."""
    return b"\0\1\0\0" + struct.pack("<iII4s", *divmod(stamp, 1_000_000_000), 4, FRAME.encode())


def _with_doubles(data: bytes, values: Array, per_item: int = 1) -> bytes:
    """`data`, and then a list that is not empty: its length, padding to 8 bytes, and its numbers."""
    numbers = np.asarray(values, dtype="<f8")
    data += struct.pack("<I", numbers.size // per_item)
    return data + bytes((_CDR_HEADER - len(data)) % 8) + numbers.tobytes()


def _first_vector(data: bytes) -> tuple[int, Xyz]:
    """The stamp of a serialised message, and the three numbers that follow its header."""
    order = "<" if data[1] & 1 else ">"
    sec, nanosec, frame_bytes = struct.unpack_from(f"{order}iII", data, _CDR_HEADER)
    vector_at = _CDR_HEADER + math.ceil((12 + frame_bytes) / 8) * 8
    return sec * 1_000_000_000 + nanosec, struct.unpack_from(f"{order}3d", data, vector_at)


class Plain(Protocol):
    """Nobody changes one once it is published."""

    stamp: int

    def encode(self) -> bytes: ...

    @classmethod
    def decode(cls, data: bytes, scenario: Scenario) -> "Plain": ...


@dataclass(slots=True)
class Place:
    """A PoseStamped."""

    stamp: int
    xyz: Xyz

    def encode(self) -> bytes:
        return _start(self.stamp) + struct.pack("<7d", *self.xyz, 0, 0, 0, 1)

    @classmethod
    def decode(cls, data: bytes, scenario: Scenario) -> "Place":
        return cls(*_first_vector(data))


@dataclass(slots=True)
class Velocity:
    """A TwistStamped."""

    stamp: int
    xyz: Xyz

    def encode(self) -> bytes:
        return _start(self.stamp) + struct.pack("<6d", *self.xyz, 0, 0, 0)

    @classmethod
    def decode(cls, data: bytes, scenario: Scenario) -> "Velocity":
        return cls(*_first_vector(data))


@dataclass(slots=True)
class Choice:
    """An AccessRequest."""

    stamp: int
    uav: int

    def encode(self) -> bytes:
        return _start(self.stamp) + struct.pack("<i", self.uav)

    @classmethod
    def decode(cls, data: bytes, scenario: Scenario) -> "Choice":
        request = deserialize_message(data, msg.AccessRequest)
        return cls(nanoseconds(request.header), request.uav)


@dataclass(slots=True)
class Opening:
    """A Positions message."""

    stamp: int
    episode: int
    slot: int
    positions: Positions | None  # None if it is invalid
    ground_z: np.ndarray  # [K], m, under each user

    def repeats(self, last: "Opening | None") -> bool:
        """Slot 0 comes again and again, until everyone has answered it."""
        return last is not None and (self.slot, last.slot, self.stamp) == (0, 0, last.stamp)

    def encode(self) -> bytes:
        positions = self.positions
        assert positions
        data = _start(self.stamp) + struct.pack("<II", self.episode, self.slot)
        users = np.vstack([positions.user_xy[..., 0], self.ground_z])
        data = _with_doubles(data, positions.uav_xyz[..., 0].T, per_item=3)
        data = _with_doubles(data, users.T, per_item=3)
        for mask in (positions.uav_active, positions.user_active):
            absent = np.flatnonzero([] if mask is None else mask < 1)
            data += struct.pack("<I", len(absent)) + absent.astype("<u4").tobytes()
        return data

    @classmethod
    def decode(cls, data: bytes, scenario: Scenario) -> "Opening":
        return cls.of(deserialize_message(data, msg.Positions), scenario)

    @classmethod
    def of(cls, message: msg.Positions, scenario: Scenario) -> "Opening":
        uavs, users = scenario.uavs.count, scenario.users.count
        points = [(point.x, point.y, point.z) for point in (*message.uavs, *message.users)]
        xyz = np.array(points).reshape(-1, 3).T[:, :, None].copy()
        positions = None
        if (
            (len(message.uavs), len(message.users)) == (uavs, users)
            and max(message.absent_uavs, default=0) < uavs
            and max(message.absent_users, default=0) < users
            and np.abs(xyz).max() < LARGEST
        ):
            masks = _mask(message.absent_uavs, uavs), _mask(message.absent_users, users)
            positions = Positions(xyz[:, :uavs], xyz[:2, uavs:], *masks)
        stamp = nanoseconds(message.header)
        return cls(stamp, message.episode, message.slot, positions, xyz[2, uavs:, 0])


def _mask(absent: list[int], count: int) -> np.ndarray | None:
    if not absent:
        return None
    mask = np.ones((count, 1))
    mask[list(absent)] = 0
    return mask


@dataclass(slots=True)
class Heard:
    """A ReceivedPower. It is one row of `reception`, which may hold other users' too."""

    stamp: int
    episode: int
    slot: int
    reception: Reception | None  # None if it is invalid
    row: int = 0

    def encode(self) -> bytes:
        data = _start(self.stamp) + struct.pack("<II", self.episode, self.slot)
        if (heard := self.reception) is None:
            return data + bytes(28)  # with empty lists, so that it stays invalid
        choice = heard.last_choice[self.row, :, 0].tolist()
        data = _with_doubles(data, heard.power[self.row, :, 0])
        data = _with_doubles(data, heard.last_power[self.row, :, 0])
        data += struct.pack("<i", choice.index(1) if 1 in choice else -1)
        data = _with_doubles(data, heard.last_load[:, 0])
        data += struct.pack("<d", heard.last_bits[self.row, 0].item())
        if heard.backhaul_bps is None:
            return data + bytes(4)
        return _with_doubles(data, heard.backhaul_bps[:, 0])

    @classmethod
    def decode(cls, data: bytes, scenario: Scenario) -> "Heard":
        message = deserialize_message(data, msg.ReceivedPower)
        stamp = nanoseconds(message.header)
        return cls(stamp, message.episode, message.slot, _reception(message, scenario))


def _reception(message: msg.ReceivedPower, scenario: Scenario) -> Reception | None:
    uavs = scenario.uavs.count
    rows = [message.power, message.last_power, message.last_load]
    rows += [message.backhaul_rate] if scenario.backhaul else []
    if any(len(row) != uavs for row in rows) or not -1 <= message.last_uav < uavs:
        return None
    if not (math.isfinite(sum(map(sum, rows), message.last_bits)) and min(map(min, rows)) >= 0):
        return None
    choice = [index == message.last_uav for index in range(uavs)]
    last_choice, power, last_power, last_load, *others = np.array([choice, *rows])[:, None, :, None]
    last_bits = np.array([[message.last_bits]])
    backhaul_bps = others[0][0] if others else None
    return Reception(power, last_power, last_choice, last_load[0], last_bits, 0, backhaul_bps)


PLAIN_FORMS: dict[type, type[Plain]] = {
    PoseStamped: Place,
    TwistStamped: Velocity,
    msg.AccessRequest: Choice,
    msg.Positions: Opening,
    msg.ReceivedPower: Heard,
}
