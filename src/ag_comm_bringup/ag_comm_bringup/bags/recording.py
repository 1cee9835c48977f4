"""A recorded run: its scenario, its messages, and its figures worked out again."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from ag_comm_msgs.msg import Positions, Rulings, RunStatus
from rclpy.serialization import deserialize_message
from std_msgs.msg import UInt8MultiArray

from ag_comm_bringup.bags.cdr import from_format_1
from ag_comm_bringup.bags.storage import Storage
from ag_comm_bringup.results.episode_rebuilder import EpisodeRebuilder
from ag_comm_bringup.results.flight import Flight
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.messages import stamp_of
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import on_stored_site
from ag_comm_sim.settings import parse_yaml, validate
from ag_comm_sim.support.errors import InputError

_NEEDED = (topics.STATUS, topics.POSITIONS, topics.RULINGS)
_GROWN_SINCE_FORMAT_1 = (
    topics.STATUS,
    topics.RULINGS,
    topics.LINKS,
    topics.LINK,
    topics.RECEIVED_POWER,
)

Message = TypeVar("Message")


class Recording:
    """It finds the run under whatever namespace it was recorded in."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path)
        self._storage = Storage(self._path)
        ending = f"/{topics.STATUS.name()}"
        found = next((each for each in self._storage.messages() if each[0].endswith(ending)), None)
        if found is None:
            raise self._lacks(topics.STATUS)
        self._prefix = found[0].removesuffix(topics.STATUS.name())
        status = self._decode(from_format_1(found[1]), RunStatus)
        if status.format_version > topics.FORMAT_VERSION:
            raise InputError(f"{path}: recorded by a newer ag-comm; upgrade to open it")
        source = f"{path}: the recorded scenario"
        self.scenario = validate(Scenario, parse_yaml(status.scenario, source), source)
        self._seed = status.seed
        self._outdated = _GROWN_SINCE_FORMAT_1 if status.format_version < 2 else ()
        self.topics = topics.all_topics(self.scenario)
        if self.scenario.site:
            self.scenario = self._on_recorded_site()

    def _on_recorded_site(self) -> Scenario:
        for _, topic, data in self.messages():
            if topic is topics.SITE:
                content = self._decode(data, UInt8MultiArray).data.tobytes()
                return on_stored_site(self.scenario, content, self._path)
        try:  # another recorder may have left the topic out
            self.scenario.surface  # noqa: B018
        except InputError as error:
            raise InputError(
                f"{self._path}: has no message on {topics.SITE.name()}, so it needs {error}"
            ) from None
        return self.scenario

    def messages(self) -> Iterator[tuple[str, topics.Topic, bytes]]:
        """The run's own messages, with names relative to its namespace."""
        for full_name, data in self._storage.messages():
            name = full_name.removeprefix(self._prefix)
            if topic := self.topics.get(name):
                yield name, topic, from_format_1(data) if topic in self._outdated else data
            elif full_name.endswith(f"/{topics.STATUS.name()}"):
                raise InputError(
                    f"{self._path}: holds several runs; keep one namespace with `ros2 bag convert`"
                )

    def flight(self) -> Flight:
        """The last episode, through the radio model again. The channel's topics are not read."""
        rebuilder = EpisodeRebuilder(self.scenario, self._seed)
        heard = set()
        latest = -1
        for _, topic, data in self.messages():
            heard.add(topic)
            if topic is topics.STATUS:
                rebuilder.on_status(self._decode(data, RunStatus))
            elif topic is topics.POSITIONS:
                rebuilder.on_positions(self._decode(data, Positions))
            elif topic is topics.RULINGS:
                rulings = self._decode(data, Rulings)
                if stamp_of(rulings) < latest:
                    raise InputError(
                        f"{self._path}: holds several runs, one after the other; record each apart"
                    )
                latest = stamp_of(rulings)
                rebuilder.on_rulings(rulings)
        for topic in _NEEDED:
            if topic not in heard:
                raise self._lacks(topic)
        if rebuilder.invalid or not rebuilder.slots:
            raise InputError(f"{self._path}: damaged; its slots do not fit its scenario")
        return rebuilder.flight()

    def _decode(self, data: bytes, kind: type[Message]) -> Message:
        try:
            return deserialize_message(data, kind)
        except (RuntimeError, ValueError, TypeError, MemoryError):
            raise InputError(
                f"{self._path}: damaged; a {kind.__name__} message cannot be decoded"
            ) from None

    def _lacks(self, topic: topics.Topic) -> InputError:
        needed = ", ".join(each.name() for each in _NEEDED)
        return InputError(
            f"{self._path}: has no messages on {topic.name()}; a replay needs {needed}"
        )
