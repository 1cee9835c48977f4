"""What every ag-comm node is built on."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar, cast

from pydantic import Field
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription
from std_srvs.srv import Trigger

from ag_comm_sim.ros import topics
from ag_comm_sim.ros.messages import SlotMessage, Stamped
from ag_comm_sim.ros.outlet import Inlet, Outlet, as_message
from ag_comm_sim.ros.plain import PLAIN_FORMS, Plain, nanoseconds
from ag_comm_sim.ros.topics import Topic
from ag_comm_sim.run_options import shared
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.settings import Settings, validate
from ag_comm_sim.site.library import read_site_from
from ag_comm_sim.support.errors import InputError

_load_once = cache(load_scenario)
# ROS announces a whole process anew for each subscription, which takes minutes with a thousand users.
# So past this many, a node subscribes only to what comes from another process.
_MOST_USERS_SHOWN = 100


@cache
def _decoder(kind: type, scenario: str, overrides: tuple[str, ...]) -> Callable[[bytes], Plain]:
    """Nodes that hear the same bytes are given one object."""

    @lru_cache(maxsize=2)
    def decode(data: bytes) -> Plain:
        return PLAIN_FORMS[kind].decode(data, _load_once(scenario, overrides))

    return decode


class NodeParameters(Settings):
    scenario: str = Field(
        "paper", description="A shipped name, a YAML file, or inline YAML in braces"
    )
    overrides: tuple[str, ...] = Field((), description="Scenario keys to change, as key=value")
    seed: int = shared("seed")
    site_copy: str = Field(
        "", description="A copy of a resolved scenario's site, to read in its place"
    )


class GraphNode(Node):
    """A node with typed parameters, whose topics lie under the run's namespace.

    An agent's node takes its number from its own namespace, as in `/run/uav_3`.
    """

    node_name: ClassVar[str]
    agent: ClassVar[str | None] = None  # "uav" or "user"
    parameters_model: ClassVar[type[NodeParameters]] = NodeParameters
    finishes: ClassVar[bool] = False  # whether its process waits for `done`, and then exits

    def __init__(
        self, namespace: str | None = None, values: Mapping[str, object] | None = None
    ) -> None:
        """Without arguments it starts alone, from the command line's ROS arguments."""
        self.on_entities_changed: Callable[[], None] = lambda: None  # the executor sets it
        alone = self._is_alone = values is None
        given = {"start_type_description_service": False, **values} if values is not None else {}
        super().__init__(
            self.node_name,
            namespace=namespace or (f"{self.agent}_0" if self.agent else None),
            use_global_arguments=alone,
            enable_rosout=alone,
            start_parameter_services=alone,
            parameter_overrides=[Parameter(name, value=value) for name, value in given.items()],
        )
        self.parameters = self._read_parameters(declare=alone)
        self.scenario = _load_once(self.parameters.scenario, self.parameters.overrides)
        site = self.scenario.site
        if site and self.parameters.site_copy:
            read_site_from(Path(self.parameters.site_copy), site, self.scenario.area.size_m)
        self._slots = self.scenario.time.slots
        self.site_identity = site.identity if site else ""
        self.root, self.index = self._locate()
        self.label = self.get_fully_qualified_name().removeprefix(f"{self.root}/")
        self.alarm = math.inf  # the monotonic time at which on_alarm is due
        self.done = False
        self.fault = ""
        self.rejected = 0
        self.polled: set[Subscription] = set()  # read by the node itself, in batches
        self.outlets: list[Outlet] = []
        self.inlets: list[Inlet] = []  # those of direct topics
        self._last_stamp = -1
        self.configure()

    def _read_parameters(self, declare: bool) -> NodeParameters:
        values = {name: each.value for name, each in self._parameter_overrides.items()}
        # Only a node that starts alone has the services through which they could be seen.
        for name, field in self.parameters_model.model_fields.items() if declare else ():
            described = ParameterDescriptor(
                description=field.description or "", read_only=True, dynamic_typing=True
            )
            default = None if field.is_required() or field.default == () else field.default
            self.declare_parameter(name, default, described)
        ours = self.parameters_model.model_fields
        values = {
            name: value
            for name, value in values.items()
            if name in ours or not self.has_parameter(name)
        }
        return validate(
            self.parameters_model, values, f"parameters of {self.get_fully_qualified_name()}"
        )

    def _locate(self) -> tuple[str, int]:
        namespace = self.get_namespace().rstrip("/")
        if self.agent is None:
            return namespace, 0
        count = self.scenario.airframes if self.agent == "uav" else self.scenario.users.count
        found = re.fullmatch(rf"(.*)/{self.agent}_(0|[1-9]\d*)", namespace)
        if not found or int(found[2]) >= count:
            raise InputError(
                f"the namespace '{namespace}' should end in {self.agent}_0 to {self.agent}_{count - 1}; "
                f"set it with --ros-args -r __ns:=/{self.agent}_0"
            )
        return found[1], int(found[2])

    def create_publisher(self, msg_type: type, topic: str, *args: Any, **kwargs: Any) -> Any:
        """rclpy gives each node one for changes of its parameters, of which a hosted node has none."""
        if topic == "/parameter_events" and not self._is_alone:
            return SimpleNamespace(publish=lambda event: None)
        return super().create_publisher(msg_type, topic, *args, **kwargs)

    def _wake_executor(self) -> None:
        """rclpy calls this whenever a subscription, timer, client or the like comes or goes."""
        self.on_entities_changed()

    # For subclasses to fill in

    def configure(self) -> None:
        """Create publishers and subscriptions."""

    @classmethod
    def share_work(cls, nodes: Sequence["GraphNode"]) -> None:
        """These agents' nodes are in one process, have the same parameters, and are numbered in a row."""

    def on_alarm(self) -> None:
        """Called once `alarm` has passed."""

    def waiting_for(self) -> list[str]:
        """The topics that it needs to hear before an episode can start."""
        return []

    def interrupt(self, reason: str) -> None:
        """Wind up, for each Ctrl-C or a failure in this process. The process waits for `done`."""
        self.done = True

    def close(self) -> None:
        """Release files and child processes."""

    # For subclasses to call

    def topic_name(self, topic: Topic, index: int | None = None) -> str:
        name = topic.name(self.index if index is None else index)
        return name if name.startswith("/") else f"{self.root}/{name}"

    def advertise(
        self, topic: Topic, index: int | None = None, qos: QoSProfile = topics.KEPT
    ) -> Outlet:
        silent = PublisherEventCallbacks(use_default_callbacks=False)
        publisher = self.create_publisher(
            topic.message, self.topic_name(topic, index), qos, event_callbacks=silent
        )
        self.outlets.append(Outlet(self, publisher, topic, self.scenario))
        return self.outlets[-1]

    def listen(
        self,
        topic: Topic,
        callback: Callable[[Any], None],
        index: int | None = None,
        qos: QoSProfile = topics.FRESH,
        raw: bool = False,
    ) -> Subscription:
        subscription = self._subscribe(topic, callback, index, qos, raw)
        if topic.direct and not raw:

            def deliver(content: object) -> None:
                callback(as_message(content, topic.message))

            self.inlets.append(Inlet(self, self.topic_name(topic, index), deliver, subscription))
        return subscription

    def follow(
        self,
        topic: Topic,
        callback: Callable[[Any], None],
        index: int | None = None,
        qos: QoSProfile = topics.FRESH,
    ) -> None:
        """Listen to a direct topic, in its plain form if it has one."""
        subscribe = partial(self._subscribe, topic, callback, index, qos)
        if topic.message in PLAIN_FORMS:
            decode = _decoder(topic.message, self.parameters.scenario, self.parameters.overrides)
            subscribe = partial(
                self._subscribe, topic, lambda data: callback(decode(data)), index, qos, raw=True
            )
        inlet = Inlet(self, self.topic_name(topic, index), callback, subscribe=subscribe)
        if self._is_alone or self.scenario.users.count <= _MOST_USERS_SHOWN:
            inlet.subscription = subscribe()
        self.inlets.append(inlet)

    def _subscribe(
        self,
        topic: Topic,
        callback: Callable[[Any], None],
        index: int | None,
        qos: QoSProfile,
        raw: bool = False,
    ) -> Subscription:
        return self.create_subscription(
            topic.message,
            self.topic_name(topic, index),
            callback,
            topics.LATCHED if topic.latched else qos,
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            raw=raw,
        )

    def take_raw(self, subscription: Subscription) -> tuple[bytes, Mapping[str, int]] | None:
        """The next message of a polled subscription, still serialised, and its times and numbers."""
        return subscription.handle.take_message(subscription.msg_type, True)

    def offer_service(self, name: str, action: Callable[[], str | None]) -> None:
        """A Trigger service under the run's namespace. `action` returns a reason to refuse, if any."""
        self.serve(topics.Service(name, Trigger), lambda request, response: action())

    def serve(self, service: topics.Service, action: Callable[..., str | None]) -> None:
        """`action` is given the request and the response, and returns a reason to refuse, if any."""

        def respond(request: object, response: Trigger.Response) -> Trigger.Response:
            refusal = action(request, response)
            response.success = refusal is None
            response.message = refusal or ""
            return response

        self.create_service(service.kind, f"{self.root}/{service.name}", respond)

    def accepts(self, message: SlotMessage, valid: bool = True, stamp: int | None = None) -> bool:
        """Whether a message that opens a slot is valid and new. Counts those that are not.

        A plain form has no header, so its `stamp` is given.
        """
        stamp = nanoseconds(cast(Stamped, message).header) if stamp is None else stamp
        slot = message.slot
        if valid and (slot == 0 or stamp > self._last_stamp) and slot < self._slots:
            self._last_stamp = stamp
            return True
        self.rejected += 1
        return False
