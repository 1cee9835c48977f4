"""Between messages and the arrays of one episode. A reader returns None for an invalid message."""

import array
import math
import struct
from collections.abc import Iterable, Sequence
from typing import Protocol, SupportsFloat

import numpy as np
from ag_comm_msgs import msg
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseStamped, TwistStamped, Vector3
from numpy.typing import ArrayLike
from rclpy.publisher import Publisher
from std_msgs.msg import Header, UInt8MultiArray

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Positions, Reception, Strengths
from ag_comm_sim.radio.flows import Flows
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import site_of

FRAME = "map"
_CDR_HEADER = 4  # bytes, before a serialised message's fields
_LARGEST = 1e9  # past any real position or speed, and far from overflowing a square

# A nested message is slow to build, so these are filled in again and again.
_POSE, _TWIST, _REQUEST = PoseStamped(), TwistStamped(), msg.AccessRequest()

Xyz = tuple[float, float, float]


class Stamped(Protocol):
    header: Header


class SlotMessage(Stamped, Protocol):
    """A message that opens a slot for those who hear it."""

    episode: int
    slot: int


def slot_ns(scenario: Scenario) -> int:
    return round(scenario.time.slot_s * 1e9)


def header(stamp_ns: int) -> Header:
    sec, nanosec = divmod(stamp_ns, 1_000_000_000)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=FRAME)


def stamp_of(message: Stamped) -> int:
    stamp = message.header.stamp
    return int(stamp.sec * 1_000_000_000 + stamp.nanosec)


def read_xyz(vector: Point | Vector3) -> Xyz | None:
    return _if_sane(vector.x, vector.y, vector.z)


def read_pose(data: bytes) -> tuple[int, Xyz | None]:
    """The stamp and the position in a serialised PoseStamped.

    The world reads one from every user in every slot, and building the message's six objects would
    take a tenth of the graph's time.
    """
    order = "<" if data[1] & 1 else ">"
    sec, nanosec, frame_bytes = struct.unpack_from(f"{order}iII", data, _CDR_HEADER)
    position_at = _CDR_HEADER + math.ceil((12 + frame_bytes) / 8) * 8
    position = struct.unpack_from(f"{order}3d", data, position_at)
    return sec * 1_000_000_000 + nanosec, _if_sane(*position)


def _if_sane(x: float, y: float, z: float) -> Xyz | None:
    return (x, y, z) if abs(x) + abs(y) + abs(z) < _LARGEST else None


def write_xyz(vector: Point | Vector3, values: Iterable[SupportsFloat]) -> None:
    for axis, value in zip("xyz", values, strict=False):
        setattr(vector, axis, float(value))


def publish_pose(publisher: Publisher, head: Header, position: Iterable[SupportsFloat]) -> None:
    _POSE.header = head
    write_xyz(_POSE.pose.position, (*position, 0.0))
    publisher.publish(_POSE)


def publish_twist(publisher: Publisher, head: Header, velocity: Iterable[SupportsFloat]) -> None:
    _TWIST.header = head
    write_xyz(_TWIST.twist.linear, (*velocity, 0.0))
    publisher.publish(_TWIST)


def publish_request(publisher: Publisher, head: Header, uav: float) -> None:
    _REQUEST.header = head
    _REQUEST.uav = int(uav)
    publisher.publish(_REQUEST)


def indices(flags: ArrayLike) -> list[int]:
    return [int(index) for index in np.flatnonzero(flags)]


def site_message(scenario: Scenario) -> UInt8MultiArray:
    return UInt8MultiArray(data=array.array("B", site_of(scenario)))


def positions_message(tick: msg.Tick, positions: Positions, ground_z: np.ndarray) -> msg.Positions:
    """`ground_z` [K] is the height of the ground under each user."""
    uavs = positions.uav_xyz[..., 0].T.tolist()
    users = np.vstack([positions.user_xy[..., 0], ground_z]).T.tolist()
    absent_uavs, absent_users = (
        [] if mask is None else indices(mask < 1)
        for mask in (positions.uav_active, positions.user_active)
    )
    return msg.Positions(
        header=tick.header,
        episode=tick.episode,
        slot=tick.slot,
        uavs=[Point(x=x, y=y, z=z) for x, y, z in uavs],
        users=[Point(x=x, y=y, z=z) for x, y, z in users],
        absent_uavs=absent_uavs,
        absent_users=absent_users,
    )


def read_positions(message: msg.Positions, scenario: Scenario) -> Positions | None:
    uavs, users = scenario.uavs.count, scenario.users.count
    if len(message.uavs) != uavs or len(message.users) != users:
        return None
    if max(message.absent_uavs, default=0) >= uavs or max(message.absent_users, default=0) >= users:
        return None
    xyz = np.array([(point.x, point.y, point.z) for point in (*message.uavs, *message.users)])
    if not np.abs(xyz).max() < _LARGEST:
        return None
    xyz = xyz.T[:, :, None].copy()
    return Positions(
        xyz[:, :uavs],
        xyz[:2, uavs:],
        presence(message.absent_uavs, uavs),
        presence(message.absent_users, users),
    )


def presence(absent: Sequence[int], count: int) -> Array | None:
    if not absent:
        return None
    mask = np.ones((count, 1))
    mask[list(absent)] = 0
    return mask


def write_reception(
    to_users: Sequence[msg.ReceivedPower], opening: msg.Positions, reception: Reception
) -> None:
    """Fill in each user's message."""
    last_load = reception.last_load[:, 0].tolist()
    backhaul = [] if reception.backhaul_bps is None else reception.backhaul_bps[:, 0].tolist()
    choice = reception.last_choice[..., 0]
    rows = zip(
        to_users,
        reception.power[..., 0].tolist(),
        reception.last_power[..., 0].tolist(),
        np.where(choice.any(axis=1), choice.argmax(axis=1), -1).tolist(),
        reception.last_bits[:, 0].tolist(),
        strict=True,
    )
    for message, power, last_power, last_uav, last_bits in rows:
        message.header = opening.header
        message.episode = opening.episode
        message.slot = opening.slot
        message.power = power
        message.last_power = last_power
        message.last_uav = last_uav
        message.last_load = last_load
        message.last_bits = last_bits
        message.backhaul_rate = backhaul


def strengths_message(opening: msg.Positions, heard: Strengths) -> msg.Strengths:
    return msg.Strengths(
        header=opening.header,
        episode=opening.episode,
        slot=opening.slot,
        strength_dbm=heard.strength_dbm[:, 0].tolist(),
    )


def read_reception(message: msg.ReceivedPower, scenario: Scenario, user: int) -> Reception | None:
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
    return Reception(power, last_power, last_choice, last_load[0], last_bits, user, backhaul_bps)


def backhaul_links(flows: Flows | None) -> list[msg.BackhaulLink]:
    columns = (flows.parent, flows.flow_bps, flows.capacity_bps) if flows else ()
    return [
        msg.BackhaulLink(parent=parent, rate=rate, capacity=capacity)
        for parent, rate, capacity in zip(*(each[:, 0].tolist() for each in columns), strict=True)
    ]
