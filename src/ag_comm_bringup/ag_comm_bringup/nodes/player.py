"""Publishes a bag's messages again, at the pace of their slots."""

import math
import time
from typing import Any

from ag_comm_msgs.msg import RunStatus
from pydantic import Field
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock

from ag_comm_bringup.bags.cdr import stamp_in
from ag_comm_bringup.bags.recording import Recording
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode, NodeParameters

_CONNECT_S = 1.0  # for subscribers that are already running to find us


class PlayerParameters(NodeParameters):
    bag: str = Field(description="The bag's folder")
    rate: float = Field(1.0, ge=0, description="Simulated seconds per second; 0 for no limit")


class PlayerNode(GraphNode):
    """It takes the world's name, so that it can never send old setpoints into a live run."""

    node_name = "world"
    parameters_model = PlayerParameters
    parameters: PlayerParameters
    finishes = True

    def configure(self) -> None:
        recording = Recording(self.parameters.bag)
        self._outlets = {
            name: self.advertise(topics.Topic(name, topic.message))
            for name, topic in recording.topics.items()
        }
        self._messages = recording.messages()
        self._held: list[Any] = []
        self.slots = 0
        self._stamp = -1
        self.alarm = self._due = time.monotonic() + _CONNECT_S
        self._steps_left = math.inf  # slots until it pauses
        self._status: RunStatus | None = None
        for service, action in (
            (topics.PAUSE, self.pause),
            (topics.RESUME, self.resume),
            (topics.STEP, self.step),
            (topics.STOP, self.stop),
        ):
            self.offer_service(service.name, action)

    def pause(self) -> None:
        self._steps_left = 0
        self._announce(RunStatus.PAUSED)

    def resume(self) -> None:
        if self._steps_left < math.inf:
            self._steps_left = math.inf
            self.alarm = self._due = time.monotonic()
            self._announce(RunStatus.PLAYING)

    def step(self) -> str | None:
        if self._steps_left == math.inf:
            return "pause first"
        self._steps_left += 1
        self.alarm = self._due = time.monotonic()
        return None

    def stop(self) -> None:
        self._announce(RunStatus.STOPPED)
        self.done = True

    def _announce(self, state: int) -> None:
        if self._status:
            self._status.state = state
            self._outlets[topics.STATUS.name()].publish(self._status)

    def on_alarm(self) -> None:
        """Publish one slot."""
        if self.done or not self._steps_left:
            return
        self._steps_left -= 1
        if self._held:
            self._outlets[topics.CLOCK.name()].publish(
                Clock(clock=messages.header(self._stamp).stamp)
            )
            self._outlets[self._held[0]].publish(self._held[1])
        for name, topic, data in self._messages:
            if topic in (topics.TICK, topics.POSITIONS) and (stamp := stamp_in(data)) > self._stamp:
                if self._held and self.parameters.rate:
                    # By the stamps, so that a gap in the bag takes its time.
                    waited_s = min((stamp - self._stamp) / 1e9, self.scenario.time.duration_s)
                    self._due += waited_s / self.parameters.rate
                self._held = [name, data]
                self._stamp = stamp
                self.alarm = self._due
                self.slots += 1
                return
            if topic is topics.STATUS:
                self._status = deserialize_message(data, RunStatus)
            if topic not in (topics.CLOCK, topics.DIAGNOSTICS):
                self._outlets[name].publish(data)
        if self._status and self._status.state < RunStatus.FINISHED:  # the bag was cut short
            self._announce(RunStatus.STOPPED)
        self.done = True
