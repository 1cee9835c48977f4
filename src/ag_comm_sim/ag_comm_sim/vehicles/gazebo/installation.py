"""Finding a Gazebo, and a Python that has its bindings."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ag_comm_sim.support.errors import InputError

HELPER = Path(__file__).with_name("helper.py")
REMEDY = (
    "In the checkout, `make setup-gazebo` installs it. Or put your own `gz` (Harmonic or newer, "
    "with its Python bindings) on PATH."
)
_BINDINGS = (
    "With Jazzy's own Gazebo, upgrade ros-jazzy-gz-transport-vendor to 0.0.9 and "
    "ros-jazzy-gz-msgs-vendor to 0.0.8, or newer. With Harmonic from gazebosim.org, install "
    "python3-gz-transport13 and python3-gz-msgs10."
)


@dataclass(frozen=True)
class Installation:
    gz: str
    python: str
    environment: dict[str, str]


def managed_prefix() -> Path:
    """Where `make setup-gazebo` installs."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return Path(os.environ.get("AG_COMM_GAZEBO") or data / "ag-comm/gazebo")


@cache
def find_gazebo() -> Installation:
    prefix = managed_prefix()
    if (prefix / "bin/gz").exists():
        # A sourced ROS names its own libraries and its own Gazebo, which must not mix with these.
        foreign = ("LD_LIBRARY_PATH", "PYTHONPATH", "GZ_CONFIG_PATH", "GZ_SIM_SYSTEM_PLUGIN_PATH")
        environment = {name: value for name, value in os.environ.items() if name not in foreign} | {
            "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}",
            "CONDA_PREFIX": str(prefix),
            "OGRE2_RESOURCE_PATH": str(prefix / "lib/OGRE-Next"),
        }
        return Installation(str(prefix / "bin/gz"), str(prefix / "bin/python3"), environment)
    if gz := shutil.which("gz"):
        for python in (str(Path(gz).with_name("python3")), sys.executable, "/usr/bin/python3"):
            if (
                Path(python).exists()
                and not subprocess.run([python, HELPER, "check"], capture_output=True).returncode
            ):
                return Installation(gz, python, dict(os.environ))
        raise InputError(f"{gz} has no Python bindings. {_BINDINGS} {REMEDY}")
    raise InputError(f"Gazebo was not found. {REMEDY}")
