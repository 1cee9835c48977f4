"""Keeping a graph on this host, and keeping two runs off the same names."""

import hashlib
import os
import socket
from importlib.metadata import version
from pathlib import Path

from ag_comm_sim.errors import InputError

OPEN_VARIABLE = "AG_COMM_OPEN_NETWORK"


def confine_discovery() -> None:
    """Restrict DDS to loopback, unless the user has opened it.

    ROS_AUTOMATIC_DISCOVERY_RANGE cannot be that opt-in: sourcing ROS sets it to SUBNET.
    """
    if os.environ.get(OPEN_VARIABLE) == "1":
        return
    os.environ.pop("ROS_STATIC_PEERS", None)
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    if "fastrtps" in (os.environ.get("RMW_IMPLEMENTATION") or "fastrtps"):
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
        if int(version("rclpy").partition(".")[0]) >= 9:  # Kilted, with Fast DDS 3
            os.environ["FASTDDS_DEFAULT_PROFILES_FILE"] = str(
                Path(__file__).with_name("loopback.xml")
            )
        else:
            os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(
                Path(__file__).with_name("loopback_jazzy.xml")
            )
    else:
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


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
