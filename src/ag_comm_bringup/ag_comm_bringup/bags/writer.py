"""Writes a rosbag2 folder with MCAP storage."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

import yaml
from mcap.writer import Writer

from ag_comm_bringup.bags.definitions import definition, type_hash, type_name
from ag_comm_sim.ros.topics import Topic
from ag_comm_sim.support.errors import RunError
from ag_comm_sim.support.files import require_unused, write_atomically

METADATA_NAME = "metadata.yaml"
_METADATA_VERSION = 8  # the last in which QoS is one string; Jazzy and later read it


def _offered_qos(topic: Topic) -> str:
    """Reliable, and transient-local where latched, in rosbag2's numbering."""
    never = {"sec": 9223372036, "nsec": 854775807}
    profile = {"history": 1, "depth": 10, "reliability": 1, "durability": 1 if topic.latched else 2}
    profile |= {"liveliness": 1, "avoid_ros_namespace_conventions": False}
    durations = {
        name: dict(never) for name in ("deadline", "lifespan", "liveliness_lease_duration")
    }
    return yaml.safe_dump([profile | durations])


class BagWriter:
    """All that was added before the last `flush` can be read, even if the process is killed."""

    def __init__(self, folder: Path, topics: Mapping[str, Topic]) -> None:
        require_unused(folder, folder=True)
        self._folder = folder
        self._path = folder / f"{folder.name}_0.mcap"
        self._counts: Counter[str] = Counter()
        self._first_ns = 0
        self._last_ns = 0
        kinds = {
            topic: {
                "type": type_name(topic.message),
                "serialization_format": "cdr",
                "offered_qos_profiles": _offered_qos(topic),
                "type_description_hash": type_hash(topic.message),
            }
            for topic in dict.fromkeys(topics.values())
        }
        self._topics = {name: kinds[topic] for name, topic in topics.items()}
        with self._writing():
            folder.mkdir(parents=True, exist_ok=True)
            self._writer = Writer(str(self._path), enable_data_crcs=True)
            self._writer.start(profile="ros2", library="ag-comm")
            schemas = {
                type_name(message): self._writer.register_schema(
                    type_name(message), "ros2msg", definition(message).encode()
                )
                for message in dict.fromkeys(topic.message for topic in kinds)
            }
            self._channels = {
                name: self._writer.register_channel(
                    name,
                    "cdr",
                    schemas[kind["type"]],
                    {
                        "offered_qos_profiles": kind["offered_qos_profiles"],
                        "topic_type_hash": kind["type_description_hash"],
                    },
                )
                for name, kind in self._topics.items()
            }
            self._write_metadata()
        self._pending: list[tuple[str, int, bytes]] = []

    def add(self, topic: str, time_ns: int, data: bytes) -> None:
        self._pending.append((topic, time_ns, data))

    def flush(self) -> None:
        pending = self._pending
        self._pending = []
        if pending:
            self._first_ns = self._first_ns or pending[0][1]
            self._last_ns = pending[-1][1]
            self._counts.update(topic for topic, _, _ in pending)
            with self._writing():
                for topic, time_ns, data in pending:
                    self._writer.add_message(self._channels[topic], time_ns, data, time_ns)
                self._writer.flush()

    def close(self) -> None:
        self.flush()
        with self._writing():
            self._writer.finish()
            self._write_metadata()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"cannot write {self._path}: {error.strerror}") from None

    def _write_metadata(self) -> None:
        span = {
            "starting_time": {"nanoseconds_since_epoch": self._first_ns},
            "duration": {"nanoseconds": self._last_ns - self._first_ns},
            "message_count": self._counts.total(),
        }
        information = {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **span,
            "topics_with_message_count": [
                {"topic_metadata": {"name": name, **kind}, "message_count": self._counts[name]}
                for name, kind in self._topics.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **deepcopy(span)}],
            "custom_data": {},
            "ros_distro": os.environ.get("ROS_DISTRO", "kilted"),
        }
        text = yaml.dump(
            {"rosbag2_bagfile_information": information}, Dumper=yaml.CSafeDumper, sort_keys=False
        )
        with write_atomically(self._folder / METADATA_NAME) as file:
            file.write(text.encode())
