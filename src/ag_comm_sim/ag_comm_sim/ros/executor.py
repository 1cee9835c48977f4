"""A single-threaded executor that gathers its nodes' entities only when they change.

rclpy's own gathers them anew for each wait, and wraps each callback in a task. With hundreds of
nodes in lockstep, that costs more than the nodes' work.
"""

import inspect
import itertools
import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

from rclpy.client import Client
from rclpy.event_handler import EventHandler
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.serialization import deserialize_message
from rclpy.service import Service
from rclpy.subscription import Subscription

from ag_comm_sim.ros.node import GraphNode
from ag_comm_sim.ros.outlet import Deliveries, Inlet
from ag_comm_sim.support.errors import RunError

_LONGEST_WAIT_S = 0.1  # signals are handled between waits
_BUSY_PASSES = 10
_CATCH_UP_EVERY_S = 0.25

_decode_once = lru_cache(maxsize=8)(deserialize_message)


class Executor:
    """Serves subscriptions, services, timers, clients and guard conditions, and the nodes' alarms.

    Nodes that hear the same message are given one object, so a callback must not change it. A direct
    topic that is published in this process reaches its listeners here without DDS. Their
    subscriptions then only show in the graph, and are not read.
    """

    def __init__(self, nodes: Sequence[GraphNode]) -> None:
        self.running = nodes[0]  # whose callback runs, to name it if it raises
        self._nodes = nodes
        self._alarmed = [node for node in nodes if type(node).on_alarm is not GraphNode.on_alarm]
        self._deliveries: Deliveries = deque()
        self._catch_up_at = 0.0
        _share_work(nodes)
        nodes[0].create_guard_condition(lambda: None)  # a wait set may not be empty
        for node in nodes:
            node.on_entities_changed = self._note_change
            self._require_servable(node)
        self._gather()

    def spin_once(self) -> None:
        """Handle messages, then alarms: an answer that has arrived must never count as late."""
        now = time.monotonic()
        timeout = min([_LONGEST_WAIT_S, *(node.alarm - now for node in self._alarmed)])
        if self._handle_ready(max(timeout, 0.0)):
            for _ in range(_BUSY_PASSES):
                now = time.monotonic()
                if all(node.alarm > now for node in self._alarmed) or not self._handle_ready(0.0):
                    break
        else:
            now = time.monotonic()
        for node in self._alarmed:
            if node.alarm <= now:
                self.running = node
                node.alarm = math.inf
                node.on_alarm()
        self._deliver()
        if time.monotonic() >= self._catch_up_at:
            self.catch_up()

    def catch_up(self) -> None:
        """Subscribers elsewhere may come while nothing is being published."""
        self._catch_up_at = time.monotonic() + _CATCH_UP_EVERY_S
        for outlet in self._outlets:
            outlet.catch_up()

    def _deliver(self) -> None:
        """Pass on what this process has published, and then the answers to that."""
        deliveries = self._deliveries
        while deliveries:
            inlets, content = deliveries.popleft()
            for inlet in inlets:
                self.running = inlet.node
                inlet.deliver(content)

    def _note_change(self) -> None:
        self._changed = True

    def _require_servable(self, node: GraphNode) -> None:
        """Refuse what would otherwise never run, and never say so."""
        entities = (*node.subscriptions, *node.services, *node.timers, *node.guards)
        has_coroutine = any(inspect.iscoroutinefunction(each.callback) for each in entities)
        if has_coroutine or not all(isinstance(each, EventHandler) for each in node.waitables):
            self.running = node
            raise RunError(
                f"{node.label} has an action or an async callback, which need rclpy's own executor"
            )

    def _join_outlets(self) -> set[Subscription | None]:
        """Returns the subscriptions that need not be read."""
        self._outlets = [each for node in self._nodes for each in node.outlets if each.topic.direct]
        inlets: dict[str, list[Inlet]] = {outlet.name: [] for outlet in self._outlets}
        for node in self._nodes:
            read = {None, *node.subscriptions} - node.polled
            for inlet in node.inlets:
                if inlet.name in inlets and inlet.subscription in read:
                    inlets[inlet.name].append(inlet)
                elif inlet.subscribe and not inlet.subscription:
                    inlet.subscription = inlet.subscribe()
        for outlet in self._outlets:
            outlet.join(inlets[outlet.name], self._deliveries)
        return {inlet.subscription for joined in inlets.values() for inlet in joined}

    def _gather(self) -> None:
        joined = self._join_outlets()
        self._changed = False
        nodes = self._nodes
        self._subscriptions = {
            each.handle.pointer: (node, each)
            for node in nodes
            for each in node.subscriptions
            if each not in node.polled and each not in joined
        }
        self._timers, self._clients, self._services, self._guards = (
            {each.handle.pointer: (node, each) for node in nodes for each in getattr(node, kind)}
            for kind in ("timers", "clients", "services", "guards")
        )
        listeners = Counter(each.topic_name for _, each in self._subscriptions.values())
        self._shared = {
            pointer
            for pointer, (_, each) in self._subscriptions.items()
            if listeners[each.topic_name] > 1 and not each.raw
        }
        kinds = (self._subscriptions, self._guards, self._timers, self._clients, self._services)
        subscriptions, guards, timers, clients, services = map(len, kinds)
        wait_set = rclpy_implementation.WaitSet(
            subscriptions, guards, timers, clients, services, 0, nodes[0].context.handle
        )
        adders: tuple[Callable[..., int], ...] = (
            wait_set.add_subscription,
            wait_set.add_guard_condition,
            wait_set.add_timer,
            wait_set.add_client,
            wait_set.add_service,
        )
        self._wait_set = wait_set
        self._additions = [
            (add, each.handle)
            for add, entities in zip(adders, kinds, strict=True)
            for _, each in entities.values()
        ]

    def _handle_ready(self, timeout_s: float) -> bool:
        """Wait, and serve all that is ready. Returns whether any message came."""
        if self._changed:
            self._gather()
            for node in self._nodes:
                self._require_servable(node)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        # rcl ends the wait when a timer is due.
        wait_set.wait(0 if self._deliveries else int(timeout_s * 1e9))

        # A callback may destroy an entity that is ready too, so each is checked after a change.
        ready = wait_set.get_ready_entities("subscription")
        for pointer in ready:
            self.running, subscription = self._subscriptions[pointer]
            if self._changed and subscription not in self.running.subscriptions:
                continue
            kind, shared = subscription.msg_type, pointer in self._shared
            if taken := subscription.handle.take_message(kind, shared or subscription.raw):
                subscription.callback(_decode_once(taken[0], kind) if shared else taken[0])
        for pointer in wait_set.get_ready_entities("guard_condition"):
            self.running, guard = self._guards[pointer]
            if guard in self.running.guards:
                guard.callback()
        for pointer in wait_set.get_ready_entities("service"):
            self.running, service = self._services[pointer]
            if service in self.running.services:
                _answer_request(service)
        for pointer in wait_set.get_ready_entities("client") if self._clients else ():
            self.running, client = self._clients[pointer]
            if client in self.running.clients:
                _take_response(client)
        for pointer in wait_set.get_ready_entities("timer") if self._timers else ():
            self.running, timer = self._timers[pointer]
            if timer in self.running.timers and timer.is_ready():
                timer.handle.call_timer()
                timer.callback()
        self._deliver()
        return bool(ready)


def _share_work(nodes: Sequence[GraphNode]) -> None:
    by_kind: dict[object, list[GraphNode]] = defaultdict(list)
    for node in nodes:
        if node.agent:
            by_kind[type(node), node.root, node.parameters].append(node)
    for alike in by_kind.values():
        numbered = enumerate(sorted(alike, key=lambda node: node.index))
        for _, in_a_row in itertools.groupby(numbered, lambda each: each[1].index - each[0]):
            type(alike[0]).share_work([node for _, node in in_a_row])


def _answer_request(service: Service) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if header is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)


def _take_response(client: Client) -> None:
    header, response = client.handle.take_response(client.srv_type.Response)
    future = None
    with suppress(KeyError):  # the request was cancelled
        future = header and client.get_pending_request(header.request_id.sequence_number)
    if future is not None:
        future.set_result(response)
