"""Running some nodes in this process until they finish or are told to stop."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, TypeAlias

import rclpy
from rclpy.duration import Duration
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.signals import SignalHandlerOptions

from ag_comm_sim.ros.executor import Executor
from ag_comm_sim.ros.liveness import Heartbeat
from ag_comm_sim.ros.node import GraphNode
from ag_comm_sim.support.errors import InputError, RunError
from ag_comm_sim.support.interrupts import deferred_interrupts

_DELIVERY_S = 5.0
_HURRIED_DELIVERY_S = 0.5

Maker: TypeAlias = Callable[[], GraphNode]
Watch: TypeAlias = Callable[[GraphNode], None]  # is shown the first node after each spin


def spin_nodes(
    makers: Sequence[Maker],
    arguments: Sequence[str],
    claim: Callable[[str], AbstractContextManager[object]],
    watch: Watch,
    closed: Callable[[bool], None],
) -> None:
    """Start ROS, make the nodes, and spin them. `claim` holds the first one's name meanwhile.

    `closed` is told whether anything failed, once the nodes have closed and before ROS shuts down.
    Call it through `ag_comm_sim.nodes.programs.host`, which first confines the network.
    """
    with deferred_interrupts() as interrupted, ExitStack() as cleanup:
        with _blaming_settings():
            rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
        cleanup.callback(rclpy.shutdown)
        nodes: list[GraphNode] = []
        cleanup.push(lambda error, *_: _await_delivery(nodes, bool(error or interrupted())))
        cleanup.push(lambda error, *_: closed(bool(error) or any(node.fault for node in nodes)))
        for make in makers:
            with _blaming_settings():
                nodes.append(make())
            cleanup.callback(nodes[-1].close)
            if len(nodes) == 1:
                cleanup.enter_context(claim(nodes[0].get_fully_qualified_name()))
            if interrupted():
                raise KeyboardInterrupt
        cleanup.callback(Heartbeat(nodes).stop)
        _spin(nodes, interrupted, watch)
    if faults := [node.fault for node in nodes if node.fault]:
        raise RunError(faults[0])
    if interrupted():
        raise KeyboardInterrupt


def _await_delivery(nodes: Sequence[GraphNode], hurried: bool) -> None:
    """A subscriber drops a publisher's last messages if it hears of its departure before them."""
    hurried = hurried or any(node.fault for node in nodes)
    deadline = time.monotonic() + (_HURRIED_DELIVERY_S if hurried else _DELIVERY_S)
    for node in nodes:
        for publisher in node.publishers:
            publisher.wait_for_all_acked(Duration(seconds=max(0.0, deadline - time.monotonic())))


@contextmanager
def _blaming_settings() -> Iterator[None]:
    """ROS refuses to start over its arguments and environment, such as a missing keystore."""
    ros = rclpy_implementation
    try:
        yield
    except (ros.RCLError, ros.UnknownROSArgsError) as error:
        reason = str(error).partition(", at /")[0].replace("\n", ". ")
        raise InputError(
            f"ROS cannot start ({reason}); check its arguments and the ROS_* variables"
        ) from None


def _spin(
    nodes: Sequence[GraphNode], interrupted: Callable[[], int], watch: Callable[[Any], None]
) -> None:
    executor = Executor(nodes)
    awaited = [node for node in nodes if node.finishes] or nodes[:1]
    passed_on, failure = 0, ""
    while not all(node.done for node in awaited):
        if (interruptions := interrupted() + bool(failure)) > passed_on:
            passed_on = interruptions
            for node in nodes:
                node.interrupt(failure)
            continue
        try:
            executor.spin_once()
        except (
            Exception
        ) as error:  # the other nodes must still close their files and land their drones
            if (
                not isinstance(error, InputError | RunError | OSError)
                and not executor.running.fault
            ):
                traceback.print_exc()
            failure = failure or f"{executor.running.label} failed: {error}"
            executor.running.fault = failure
        watch(nodes[0])
    executor.catch_up()
