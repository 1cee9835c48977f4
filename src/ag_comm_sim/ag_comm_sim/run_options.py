"""What a user can choose about a run of the graph.

Each option is declared here and nowhere else. `ag_comm.run`, the command, the launch files and the
nodes' parameters all take its name, default, limits and description from here.
"""

import re
from copy import copy
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator
from pydantic.fields import FieldInfo

from ag_comm_sim.flight.backends import BACKENDS, BackendName
from ag_comm_sim.scenario.fleet import Autopilot, Fleet
from ag_comm_sim.scenario.users import MAX_USERS
from ag_comm_sim.settings import Settings


def _factor_or_max(value: object) -> object:
    # Zero stands for max. A typed zero is refused, since it may mean a pause.
    if isinstance(value, str) and re.fullmatch(r"[0.]+", value):
        raise ValueError("should be above zero, or 'max'")
    return 0.0 if value == "max" else value


class Playback(Settings):
    """Where and how fast a graph plays. An option's title stands for its value in help texts."""

    rate: Annotated[float, BeforeValidator(_factor_or_max)] = Field(
        1.0,
        ge=0,
        title="FACTOR|max",
        description="Simulated seconds per second, or max for no limit.",
    )
    namespace: str = Field(
        "", title="NAME", description="The ROS namespace, so that runs can share a network."
    )

    console: bool = Field(False, description="Serve a live page, and print its address.")
    console_port: int = Field(
        0, ge=0, le=65_535, title="N", description="The page's port on 127.0.0.1; 0 takes any."
    )

    @field_validator("namespace")
    @classmethod
    def _absolute(cls, value: str) -> str:
        parts = [part for part in value.split("/") if part]
        if len(parts) > 3 or not all(
            re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", part) for part in parts
        ):
            raise ValueError(
                f"'{value}' should be letters, digits and underscores, not starting with a digit"
            )
        return "".join(f"/{part}" for part in parts)


class RunOptions(Playback):
    policy: str = Field(
        "",
        title="P",
        description="A shipped name, baseline, policy file, training folder or module:Class. "
        "The default suits the scenario.",
    )
    seed: int = Field(
        0, ge=0, lt=2**63, title="N", description="Seeds the users' places, paths and choices."
    )
    out: Path | None = Field(
        None, title="DIR", description="The results' folder. The default is a new one in runs/."
    )
    record: Path | None = Field(
        None, title="BAG", description="Record every topic to a new rosbag2 folder."
    )
    without: tuple[str, ...] = Field(
        (), title="AGENT", description="Agents, such as uav_1, whose policy nodes you run yourself."
    )
    paused: bool = Field(False, description="Pause after the first slot.")
    standby_users: int = Field(
        0, ge=0, le=MAX_USERS, title="N", description="More users, absent until a crowd is added."
    )
    deadline_s: float = Field(
        2.0, gt=0, title="SECONDS", description="How long to wait for a silent agent."
    )
    start_timeout_s: float = Field(
        30.0, gt=0, title="SECONDS", description="How long to wait for a node to appear."
    )

    processes: bool = Field(False, description="Give each node its own process.")
    users_per_process: int = Field(
        0,
        ge=0,
        title="N",
        description="Group the users' nodes in processes of this many users. "
        "With 0 they are grouped only in a graph of more than 30 processes.",
    )

    backend: BackendName = Field(
        "kinematic", title="|".join(BACKENDS), description="What flies the UAVs."
    )
    gui: bool = Field(False, description="Open Gazebo's window.")
    film: Path | None = Field(
        None, title="F.gif", description="Render Gazebo's cameras; needs no display."
    )
    fleet: Fleet | None = Field(
        None, title="FILE", description="The fleet file, which lists the real drones and users."
    )
    arm: bool = Field(
        False, description="Let drones arm and fly. Without it they are only checked."
    )
    stand_in: Autopilot | None = Field(
        None, title="px4|ardupilot", description="Rehearse against simulated autopilots."
    )
    onboard: tuple[str, ...] = Field(
        (), title="UAV", description="UAVs, such as uav_1, whose nodes run on their own computers."
    )


def shared(name: str) -> Any:
    """The field of a run option, for a node's parameter of the same meaning."""
    return copy(RunOptions.model_fields[name])


def default_text(field: FieldInfo) -> str:
    """An option's default as a user would type it; empty if it has none."""
    default = field.default
    if default in (None, ()):
        return ""
    return f"{default:g}" if isinstance(default, float) else str(default).lower()
