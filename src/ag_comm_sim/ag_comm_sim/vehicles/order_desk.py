"""A vehicle's side of its two topics with the world: its orders in, and its reports out."""

import math
from collections.abc import Callable

import numpy as np
from ag_comm_msgs import msg

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode
from ag_comm_sim.vehicles.legs import Order

_REPORT_EVERY_S = 0.5
_UNKNOWN = dict.fromkeys(("battery", "voltage", "drain", "way_home"), math.nan)


class OrderDesk:
    """`changed` is called after each new order."""

    def __init__(self, node: GraphNode, changed: Callable[[], None] = lambda: None) -> None:
        self._node = node
        self._changed = changed
        self.order = Order(post=node.index)
        self._publisher = node.advertise(topics.REPORT, qos=topics.LATCHED)
        self._news: dict[str, object] = {}
        self._reported_at = -math.inf
        node.listen(topics.ORDER, self._on_order)

    def report(
        self,
        stamp: int,
        finished: Phase | None,
        news: dict[str, object],
        readings: Callable[[], dict[str, object]],
    ) -> None:
        """`news` are the fields that the world acts on, whose change is reported at once.

        `stamp` is the vehicle's own time in nanoseconds.
        """
        news = news | {"finished": msg.VehicleReport.NONE if finished is None else int(finished)}
        now = stamp / 1e9
        if news != self._news or now >= self._reported_at + _REPORT_EVERY_S:
            self._news = news
            self._reported_at = now
            fields = _UNKNOWN | readings() | news
            self._publisher.publish(msg.VehicleReport(header=messages.header(stamp), **fields))

    def _on_order(self, order: msg.Order) -> None:
        goal = messages.read_xyz(order.goal)
        if goal and order.phase <= max(Phase) and order.post < self._node.scenario.uavs.count:
            self.order = Order(
                Phase(order.phase), order.hold, max(order.post, -1), np.array(goal), order.swaps
            )
            self._changed()
        else:
            self._node.rejected += 1
