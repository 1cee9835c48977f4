"""Message definitions as a bag stores them."""

from functools import cache
from pathlib import Path

import ag_comm_msgs
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore


def type_name(message: type) -> str:
    return f"{message.__module__.partition('.')[0]}/msg/{message.__name__}"


def definition(message: type) -> str:
    """The message's fields, followed by those of each type that it uses."""
    return _typestore().generate_msgdef(type_name(message), ros_version=2)[0]


def type_hash(message: type) -> str:
    return _typestore().hash_rihs01(type_name(message))


@cache
def _typestore() -> Typestore:
    """ROS 2's standard types, of which ours use none that changed after Jazzy, and our own."""
    store = get_typestore(Stores.ROS2_JAZZY)
    prefixes = Path(ag_comm_msgs.__path__[0]).parents
    folders = (prefix / "share/ag_comm_msgs/msg" for prefix in prefixes)
    own_types = {}
    for file in next(filter(Path.is_dir, folders)).glob("*.msg"):
        own_types.update(get_types_from_msg(file.read_text(), f"ag_comm_msgs/msg/{file.stem}"))
    store.register(own_types)
    return store
