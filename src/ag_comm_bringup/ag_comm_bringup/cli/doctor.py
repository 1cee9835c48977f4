"""ag-comm doctor"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

from ag_comm_bringup.cli import options
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.vehicles.gazebo import installation


class Part(NamedTuple):
    name: str
    modules: tuple[str, ...]
    detect: Callable[[], str | None]  # describes what it found
    remedy: str


def _ask_python(code: str) -> str | None:
    """In a child, so that a broken library cannot take the doctor down with it."""
    answer = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )
    return answer.stdout.strip() or None if answer.returncode == 0 else None


def _ros() -> str | None:
    if not _ask_python("import rclpy.node; print('yes')"):
        return None
    return (
        f"sourced {os.environ['ROS_DISTRO']}" if "ROS_DISTRO" in os.environ else "rclpy from PyPI"
    )


def _examine(part: Part) -> tuple[str | None, str]:
    """What was found, and the remedy, which may be one for just what is wrong."""
    try:
        return part.detect(), part.remedy
    except InputError as error:
        return None, str(error)


_ROS_MODULES = (
    "rclpy",
    "rcl_interfaces",
    "builtin_interfaces",
    "geometry_msgs",
    "diagnostic_msgs",
    "mcap",
    "rosbags",
    "transforms3d",
)

PARTS = (
    Part(
        "ROS 2",
        _ROS_MODULES,
        _ros,
        'Source ROS 2 Jazzy or newer, or in the checkout: pip install ".[ros]"',
    ),
    Part(
        "messages",
        ("ag_comm_msgs",),
        lambda: _ask_python("import ag_comm_msgs.msg; print('ag_comm_msgs')"),
        "In the checkout: make setup, or colcon build",
    ),
    Part(
        "launch",
        ("launch_ros",),
        lambda: "launch_ros" if find_spec("launch_ros") else None,
        "It comes with a ROS 2 installation (docs.ros.org). Without it, use `ag-comm run --processes`.",
    ),
    Part("Gazebo", (), lambda: installation.find_gazebo().gz, installation.REMEDY),
    Part(
        "MAVLink",
        ("pymavlink", "serial"),
        lambda: _ask_python("import pymavlink, serial; print('pymavlink')"),
        'In the checkout: pip install ".[graph]"',
    ),
    Part(
        "maps",
        ("rasterio", "pyogrio"),
        lambda: _ask_python("import pyogrio, rasterio; print('GDAL', rasterio.__gdal_version__)"),
        'Only reading and writing map files needs it. In the checkout: pip install ".[maps]"',
    ),
    Part(
        "torch",
        ("torch", "tensorboard"),
        lambda: _ask_python("import torch; print(torch.__version__)"),
        'Only training needs it. In the checkout: pip install ".[train]"',
    ),
    Part(
        "PettingZoo",
        ("pettingzoo", "gymnasium"),
        lambda: "pettingzoo" if find_spec("pettingzoo") else None,
        'Optional. In the checkout: pip install ".[pettingzoo]"',
    ),
    Part(
        "TorchRL",
        ("torchrl", "tensordict"),
        lambda: "torchrl" if find_spec("torchrl") else None,
        'Only MAPPO, IPPO and the batched environment need it. In the checkout: pip install ".[torchrl]"',
    ),
    Part(
        "Ray",
        ("ray",),
        lambda: _ask_python("from importlib.metadata import version; print(version('ray'))"),
        'Only `sweep --ray` needs it. In the checkout: pip install ".[ray]"',
    ),
    Part(
        "CUDA",
        (),
        lambda: _ask_python("import torch; print(torch.cuda.get_device_name())"),
        "Optional. It needs an NVIDIA GPU and a CUDA build of torch (pytorch.org).",
    ),
)


def remedy_for(module: str) -> str | None:
    return next((part.remedy for part in PARTS if module.partition(".")[0] in part.modules), None)


def doctor(as_json: options.Json = False) -> None:
    """Say which of ROS, launch, Gazebo and CUDA are here, and how to get the rest."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor() as pool:
        found = dict(zip(PARTS, pool.map(_examine, PARTS), strict=True))
    if as_json:
        print(json.dumps({part.name: what for part, (what, _) in found.items()}, indent=2))
        return
    for part, (what, remedy) in found.items():
        print(f"{part.name:<10} {'found' if what else 'missing':<8} {what or remedy}")
