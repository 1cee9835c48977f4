"""Between messages and the arrays of one episode. A reader returns None for an invalid message."""

import array
from collections.abc import Iterable
from typing import Protocol, SupportsFloat

import numpy as np
from ag_comm_msgs import msg
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import Header, UInt8MultiArray

from ag_comm_sim.episodes.state import Strengths
from ag_comm_sim.radio.flows import Flows
from ag_comm_sim.ros.outlet import Outlet
from ag_comm_sim.ros.plain import FRAME, Opening, Place, Velocity, Xyz, header, if_sane, nanoseconds
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import site_of

__all__ = ["FRAME", "header"]


class Stamped(Protocol):
    header: Header


class SlotMessage(Protocol):
    """A message that opens a slot for those who hear it, or its plain form."""

    episode: int
    slot: int


def slot_ns(scenario: Scenario) -> int:
    return round(scenario.time.slot_s * 1e9)


def stamp_of(message: Stamped) -> int:
    return nanoseconds(message.header)


def read_xyz(vector: Point | Vector3) -> Xyz | None:
    return if_sane(vector.x, vector.y, vector.z)


def write_xyz(vector: Point | Vector3, values: Iterable[SupportsFloat]) -> None:
    for axis, value in zip("xyz", values, strict=False):
        setattr(vector, axis, float(value))


def as_xyz(values: Iterable[SupportsFloat]) -> Xyz:
    """Two values mean a z of zero."""
    x, y, z, *_ = (*map(float, values), 0.0)
    return x, y, z


def publish_pose(outlet: Outlet, head: Header, position: Iterable[SupportsFloat]) -> None:
    outlet.publish(Place(nanoseconds(head), as_xyz(position)))


def publish_twist(outlet: Outlet, head: Header, velocity: Iterable[SupportsFloat]) -> None:
    outlet.publish(Velocity(nanoseconds(head), as_xyz(velocity)))


def indices(flags: ArrayLike) -> list[int]:
    return [int(index) for index in np.flatnonzero(flags)]


def site_message(scenario: Scenario) -> UInt8MultiArray:
    return UInt8MultiArray(data=array.array("B", site_of(scenario)))


def strengths_message(opening: Opening, heard: Strengths) -> msg.Strengths:
    return msg.Strengths(
        header=header(opening.stamp),
        episode=opening.episode,
        slot=opening.slot,
        strength_dbm=heard.strength_dbm[:, 0].tolist(),
    )


def backhaul_links(flows: Flows | None) -> list[msg.BackhaulLink]:
    columns = (flows.parent, flows.flow_bps, flows.capacity_bps) if flows else ()
    return [
        msg.BackhaulLink(parent=parent, rate=rate, capacity=capacity)
        for parent, rate, capacity in zip(*(each[:, 0].tolist() for each in columns), strict=True)
    ]
