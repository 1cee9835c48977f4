"""Publishing to the nodes of one's own process directly, and over DDS only to those elsewhere."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.subscription import Subscription

from ag_comm_sim.ros.plain import PLAIN_FORMS
from ag_comm_sim.ros.topics import Topic
from ag_comm_sim.scenario import Scenario

_PLAIN = frozenset(PLAIN_FORMS.values())


@dataclass(slots=True)
class Inlet:
    """Where a node takes in a direct topic."""

    node: Node
    name: str
    deliver: Callable[[Any], None]  # takes what an outlet of the same process publishes
    subscription: Subscription | None = None
    # Makes its subscription, if it has none and this process has no such outlet.
    subscribe: Callable[[], Subscription] | None = None
    at_once: bool = False  # whether it is served within `publish`, so that it can note the time


Deliveries: TypeAlias = deque[tuple[list[Inlet], object]]


def as_message(content: Any, kind: type) -> object:
    """For a callback that wants the ROS message, whatever form was published."""
    return deserialize_message(content.encode(), kind) if type(content) in _PLAIN else content


class Outlet:
    """A publisher. Until an executor joins it to its process, all that it is given goes over DDS."""

    def __init__(self, node: Node, publisher: Publisher, topic: Topic, scenario: Scenario) -> None:
        self.topic = topic
        self.name = publisher.topic_name
        self.get_subscription_count: Callable[[], int] = publisher.handle.get_subscription_count
        self._node = node
        self._publisher = publisher
        self._scenario = scenario
        self._plain = PLAIN_FORMS.get(topic.message)
        self._inlets: list[Inlet] = []
        self._taps: list[Inlet] = []
        self._own_subscriptions = 0
        self._deliveries: Deliveries | None = None
        self._unsent: deque[object] = deque(maxlen=publisher.qos_profile.depth)

    def join(self, inlets: list[Inlet], deliveries: Deliveries) -> None:
        self._inlets = [inlet for inlet in inlets if not inlet.at_once]
        self._taps = [inlet for inlet in inlets if inlet.at_once]
        self._own_subscriptions = sum(inlet.subscription is not None for inlet in inlets)
        self._deliveries = deliveries

    def publish(self, content: Any) -> None:
        """A ROS message, its bytes or its plain form. On a direct topic, it must not change later."""
        if self._deliveries is None:
            self._send(content)
            return
        if self._plain and type(content) is not self._plain:
            data = content if isinstance(content, bytes) else serialize_message(content)
            content = self._plain.decode(data, self._scenario)
        for tap in self._taps:
            tap.deliver(content)
        if self._inlets:
            self._deliveries.append((self._inlets, content))
        if self.topic.latched or self.get_subscription_count() > self._own_subscriptions:
            self.catch_up()
            self._send(content)
        else:
            self._unsent.append(content)

    def catch_up(self) -> None:
        """Give a subscriber that came late the history that DDS would have kept for it."""
        if self._unsent and self.get_subscription_count() > self._own_subscriptions:
            subscribers = self._node.get_subscriptions_info_by_topic(self.name)
            durabilities = [each.qos_profile.durability for each in subscribers]
            for content in self._unsent if DurabilityPolicy.TRANSIENT_LOCAL in durabilities else ():
                self._send(content)
            self._unsent.clear()

    def has_arrived(self) -> bool:
        """Whether every reliable subscriber has acknowledged all that was sent."""
        return self._publisher.wait_for_all_acked(Duration())

    def _send(self, content: Any) -> None:
        self._publisher.publish(content.encode() if type(content) in _PLAIN else content)
