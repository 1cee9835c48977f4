"""A single-threaded executor for a set of nodes that does not change.

rclpy's own gathers every node's entities anew for each wait, and wraps each callback in a task.
With hundreds of nodes in lockstep, that costs more than the nodes' work.
"""

import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.serialization import deserialize_message

from ag_comm_sim.ros.node import GraphNode

_LONGEST_WAIT_S = 0.1  # signals are handled between waits
_BUSY_PASSES = 10

_decode_once = lru_cache(maxsize=8)(deserialize_message)


class Executor:
    """Nodes that hear the same message are given one object, so a callback must not change it."""

    def __init__(self, nodes: Sequence[GraphNode]) -> None:
        self.running = nodes[0]  # whose callback runs, to name it if it raises
        self._timed = [node for node in nodes if type(node).on_alarm is not GraphNode.on_alarm]
        self._subscriptions = {
            each.handle.pointer: (node, each)
            for node in nodes
            for each in node.subscriptions
            if each not in node.polled
        }
        listeners = Counter(each.topic_name for _, each in self._subscriptions.values())
        self._shared = {
            pointer
            for pointer, (_, each) in self._subscriptions.items()
            if listeners[each.topic_name] > 1 and not each.raw
        }
        self._services = {each.handle.pointer: each for node in nodes for each in node.services}
        self._subscription_handles = [each.handle for _, each in self._subscriptions.values()]
        self._guard = nodes[0].create_guard_condition(lambda: None)  # a wait set may not be empty
        self._wait_set = rclpy_implementation.WaitSet(
            len(self._subscriptions), 1, 0, 0, len(self._services), 0, nodes[0].context.handle
        )

    def spin_once(self) -> None:
        """Handle messages, then alarms: an answer that has arrived must never count as late."""
        now = time.monotonic()
        timeout = min([_LONGEST_WAIT_S, *(node.alarm - now for node in self._timed)])
        if self._handle_messages(max(timeout, 0.0)):
            for _ in range(_BUSY_PASSES):
                now = time.monotonic()
                if all(node.alarm > now for node in self._timed) or not self._handle_messages(0.0):
                    break
        else:
            now = time.monotonic()
        for node in self._timed:
            if node.alarm <= now:
                self.running, node.alarm = node, float("inf")
                node.on_alarm()

    def _handle_messages(self, timeout_s: float) -> bool:
        wait_set = self._wait_set
        wait_set.clear_entities()
        wait_set.add_guard_condition(self._guard.handle)
        for handle in self._subscription_handles:
            wait_set.add_subscription(handle)
        for service in self._services.values():
            wait_set.add_service(service.handle)
        wait_set.wait(int(timeout_s * 1e9))

        ready = wait_set.get_ready_entities("subscription")
        for pointer in ready:
            self.running, subscription = self._subscriptions[pointer]
            kind, shared = subscription.msg_type, pointer in self._shared
            if taken := subscription.handle.take_message(kind, shared or subscription.raw):
                subscription.callback(_decode_once(taken[0], kind) if shared else taken[0])
        for pointer in wait_set.get_ready_entities("service"):
            service = self._services[pointer]
            request, header = service.handle.service_take_request(service.srv_type.Request)
            if header is not None:
                service.send_response(
                    service.callback(request, service.srv_type.Response()), header
                )
        return bool(ready)
