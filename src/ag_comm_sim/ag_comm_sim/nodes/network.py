"""Keeping a graph on this host, and keeping two runs off the same names."""

import hashlib
import math
import os
import socket
from importlib.metadata import version
from pathlib import Path

from ag_comm_sim.support.errors import InputError

OPEN_VARIABLE = "AG_COMM_OPEN_NETWORK"
_PROFILE_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
_JAZZY_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"  # later ROS falls back on it
_FOUND_BY_FAST_DDS = 100  # maxInitialPeersRange, in our profiles
_FOUND_BY_OTHERS = 32  # Cyclone DDS, in ROS's LOCALHOST range
_FOR_TOOLS = 2  # such as RViz, or ros2's daemon
_NAMING_PEERS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
)


def confine_discovery() -> None:
    """Restrict DDS to loopback, unless the user has opened it.

    ROS_AUTOMATIC_DISCOVERY_RANGE cannot be that opt-in: sourcing ROS sets it to SUBNET.
    """
    jazzy = int(version("rclpy").partition(".")[0]) < 9
    if os.environ.get(OPEN_VARIABLE) == "1":
        if not jazzy and _JAZZY_PROFILE_VARIABLE not in os.environ:
            os.environ.setdefault(_PROFILE_VARIABLE, _profile("open"))
        return
    for name in _NAMING_PEERS:
        os.environ.pop(name, None)
    if "zenoh" in _middleware():
        raise InputError(
            "Zenoh's router listens on every interface, so other hosts could command this run; "
            f"set RMW_IMPLEMENTATION=rmw_fastrtps_cpp, or accept that with {OPEN_VARIABLE}=1"
        )
    if "fastrtps" not in _middleware():
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        return
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
    os.environ["SKIP_DEFAULT_XML_FILE"] = "1"  # a profile in the working folder would replace ours
    if jazzy:
        os.environ[_JAZZY_PROFILE_VARIABLE] = _profile("loopback_jazzy")
    else:
        os.environ[_PROFILE_VARIABLE] = _profile("loopback")


def _middleware() -> str:
    return os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"


def most_processes() -> float:
    """How many processes of one run are sure to find each other. Any more would fail in silence."""
    if os.environ.get(OPEN_VARIABLE) == "1":
        return math.inf  # that is up to the user's own settings
    return (_FOUND_BY_FAST_DDS if "fastrtps" in _middleware() else _FOUND_BY_OTHERS) - _FOR_TOOLS


def _profile(name: str) -> str:
    return str(Path(__file__).with_name(f"{name}.xml"))


def domain_id() -> int:
    text = os.environ.get("ROS_DOMAIN_ID") or "0"
    # UDP's ports end within domain 232, short of the hundred processes that our profile looks for.
    last = 232 if os.environ.get(OPEN_VARIABLE) == "1" else 231
    if not (text.strip().isdecimal() and int(text) <= last):
        raise InputError(f"ROS_DOMAIN_ID is '{text}', but should be from 0 to {last}")
    return int(text)


def claim(node_name: str) -> socket.socket:
    """Hold a node's full name on this host until the returned socket closes, or its process dies."""
    name = f"{domain_id()}{node_name}"
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0ag-comm-{hashlib.sha256(name.encode()).hexdigest()}")
    except OSError:
        lock.close()
        raise InputError(
            f"{node_name} is already running; end that run, or give this one its own namespace "
            "or ROS_DOMAIN_ID"
        ) from None
    return lock
