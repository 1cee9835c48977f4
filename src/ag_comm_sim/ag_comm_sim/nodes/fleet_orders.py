"""The world's side of the drones' own topics: their orders out, and their reports in."""

from functools import partial

from ag_comm_msgs.msg import Order, VehicleReport
from std_msgs.msg import Header

from ag_comm_sim.flight.drone import Report
from ag_comm_sim.flight.duty import Duty
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode


class FleetOrders:
    def __init__(self, node: GraphNode, listening: bool) -> None:
        self.reports: dict[int, Report] = {}
        drones = range(node.scenario.airframes)
        self._publishers = [node.advertise(topics.ORDER, uav, topics.LATCHED) for uav in drones]
        self._sent: dict[int, tuple[object, ...]] = {}
        for uav in drones if listening else ():
            node.listen(topics.REPORT, partial(self._on_report, uav), uav)

    def publish(self, duty: Duty, head: Header) -> None:
        """Those that have changed."""
        for drone, publisher in zip(duty.drones, self._publishers, strict=True):
            content = (drone.phase, drone.held, drone.post, drone.swaps, *drone.goal.tolist())
            if content != self._sent.get(drone.uav):
                self._sent[drone.uav] = content
                order = Order(header=head, phase=int(drone.phase), hold=drone.held)
                order.post = drone.post
                order.swaps = drone.swaps
                messages.write_xyz(order.goal, drone.goal)
                publisher.publish(order)

    def forget(self, head: Header) -> None:
        """A new episode without a base starts with each drone serving, whatever it was last told."""
        for uav in self._sent:
            self._publishers[uav].publish(Order(header=head, phase=Order.SERVING, post=uav))
        self._sent = {}

    def _on_report(self, uav: int, report: VehicleReport) -> None:
        self.reports[uav] = Report(
            finished=report.finished,
            swaps=report.swaps,
            ready=report.ready,
            simulated=report.stand_in,
            battery=_within(report.battery, 1.0),
            drain=_within(report.drain, 1.0),
            way_home_s=_within(report.way_home, 1e6),
            low_battery=report.low_battery,
        )


def _within(value: float, most: float) -> float:
    return value if 0 <= value <= most else float("nan")
