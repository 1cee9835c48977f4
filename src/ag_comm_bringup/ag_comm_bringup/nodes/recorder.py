"""Records every topic of the run to a rosbag2 folder."""

import math
import time
from functools import partial
from operator import itemgetter
from pathlib import Path

from ag_comm_msgs.msg import RunStatus
from pydantic import Field
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.subscription import Subscription

from ag_comm_bringup.bags.cdr import stamp_in
from ag_comm_bringup.bags.writer import BagWriter
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode, NodeParameters
from ag_comm_sim.ros.outlet import Inlet
from ag_comm_sim.ros.plain import PLAIN_FORMS, Plain
from ag_comm_sim.ros.topics import Topic

_DRAIN_EVERY_S = 0.5
_LAST_WORDS_S = 0.3

# Slot 0's repeats do not pass over these, so hearing them cannot be a condition for starting.
_UNREPEATED = {
    topics.RULINGS: topics.KEPT_FOR_RECORDING,
    topics.STATUS: topics.LATCHED,
    topics.UAV_STATE: topics.BEST_EFFORT,
    topics.UAV_HOME: topics.LATCHED,
    topics.ORDER: topics.LATCHED,
    topics.REPORT: topics.LATCHED,
    topics.DIAGNOSTICS: topics.FOR_RECORDING,
}


class RecorderParameters(NodeParameters):
    bag: str = Field(description="The new bag's folder")


class RecorderNode(GraphNode):
    """It empties its queues twice a second, undecoded, so that it costs the other nodes little.

    It takes the plain forms that its own process publishes without DDS. Other messages need DDS,
    since `serialize_message` can leave stray bytes at their end, which readers refuse.
    """

    node_name = "recorder"
    parameters_model = RecorderParameters
    parameters: RecorderParameters
    finishes = True

    def configure(self) -> None:
        recorded = topics.all_topics(self.scenario)
        self._bag = BagWriter(
            Path(self.parameters.bag),
            {f"{self.root}/{name}": each for name, each in recorded.items()},
        )
        self._time_ns = 0
        # A site is large, so the recorder writes its own copy, and never waits for the world's.
        if recorded.pop(topics.SITE.name(), None):
            site = serialize_message(messages.site_message(self.scenario))
            self._time_ns = 1
            self._bag.add(self.topic_name(topics.SITE), self._time_ns, site)
        self._queues: list[tuple[str, Topic, Subscription]] = []
        self._batch: list[tuple[int, str, Topic, bytes]] = []  # each with its time of arrival
        for name, topic in recorded.items():
            subscribe = partial(self._add_queue, name, topic)
            if topic.direct and topic.message in PLAIN_FORMS:
                keep = partial(self._keep, name, topic)
                inlet = Inlet(self, f"{self.root}/{name}", keep, subscribe=subscribe, at_once=True)
                self.inlets.append(inlet)
            else:
                subscribe()
        self._unheard = {name for name, topic in recorded.items() if topic not in _UNREPEATED}
        self._finish_at = math.inf
        self.alarm = 0.0

    def _add_queue(self, name: str, topic: Topic) -> Subscription:
        qos = _UNREPEATED.get(topic, topics.FOR_RECORDING)
        subscription = self.listen(Topic(name, topic.message), lambda _: None, qos=qos)
        self.polled.add(subscription)
        self._queues.append((name, topic, subscription))
        return subscription

    def _keep(self, name: str, topic: Topic, content: Plain) -> None:
        self._batch.append((time.time_ns(), name, topic, content.encode()))

    def waiting_for(self) -> list[str]:
        return sorted(self._unheard.copy())

    def interrupt(self, reason: str) -> None:
        self._finish_at = min(self._finish_at, time.monotonic() + _LAST_WORDS_S)
        self.alarm = min(self.alarm, self._finish_at)

    def on_alarm(self) -> None:
        now = time.monotonic()
        self.done = now >= self._finish_at
        self.alarm = now + (0.05 if self._unheard else _DRAIN_EVERY_S)
        self._drain()

    def _drain(self) -> None:
        batch = self._batch
        self._batch = []
        for name, topic, queue in self._queues:
            while taken := self.take_raw(queue):
                batch.append((taken[1]["received_timestamp"], name, topic, taken[0]))
        batch.sort(key=itemgetter(0))
        for _, name, topic, data in batch:
            # The bag keeps simulated time, so that players show it at its true pace.
            self._time_ns = max(self._time_ns + 1, stamp_in(data) if topic is topics.CLOCK else 0)
            self._bag.add(f"{self.root}/{name}", self._time_ns, data)
            if (
                topic is topics.STATUS
                and deserialize_message(data, RunStatus).state >= RunStatus.FINISHED
            ):
                self.interrupt("")
        if self._unheard:
            self._unheard -= {each[1] for each in batch}
        self._bag.flush()

    def close(self) -> None:
        if not self.fault:
            self._drain()
            self._bag.close()
