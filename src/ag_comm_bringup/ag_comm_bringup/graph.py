"""The graph description: which nodes a run has. `ag-comm run` and the launch files both use it."""

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from ag_comm_agents.catalogue import find_policy
from ag_comm_sim.errors import InputError
from ag_comm_sim.files import require_unused
from ag_comm_sim.nodes.network import claim
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Settings, validate
from ag_comm_sim.trace import require_traceable
from ag_comm_sim.vehicles.gazebo.installation import find_gazebo
from ag_comm_sim.vehicles.gazebo.world_file import require_flyable

# The executables of `ros2 run`, and the classes behind them.
EXECUTABLES = {
    "world": "ag_comm_sim.nodes.world:WorldNode",
    "channel": "ag_comm_sim.nodes.channel:ChannelNode",
    "terminal": "ag_comm_sim.nodes.terminal:TerminalNode",
    "kinematic_vehicle": "ag_comm_sim.vehicles.kinematic:KinematicVehicle",
    "gazebo": "ag_comm_sim.vehicles.gazebo.simulator:SimulatorNode",
    "gazebo_vehicle": "ag_comm_sim.vehicles.gazebo.vehicle:GazeboVehicle",
    "uav_policy": "ag_comm_agents.nodes.uav_policy:UavPolicyNode",
    "user_policy": "ag_comm_agents.nodes.user_policy:UserPolicyNode",
    "coordinator": "ag_comm_agents.nodes.coordinator:CoordinatorNode",
    "results": "ag_comm_bringup.nodes.results:ResultsNode",
    "recorder": "ag_comm_bringup.nodes.recorder:RecorderNode",
    "markers": "ag_comm_bringup.nodes.markers:MarkersNode",
}
_FINISHING = ("world", "gazebo", "results", "recorder")


def read_rate(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"[0.]+", value):  # a typed zero may mean a pause
        raise ValueError("should be above zero, or 'max'")
    return 0.0 if value == "max" else value


def read_namespace(value: str) -> str:
    parts = [part for part in value.split("/") if part]
    if (
        not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", part) for part in parts)
        or len(parts) > 3
    ):
        raise ValueError(
            f"'{value}' should be letters, digits and underscores, not starting with a digit"
        )
    return "".join(f"/{part}" for part in parts)


class Playback(Settings):
    """Where and how fast a graph plays."""

    rate: float = Field(1.0, ge=0)  # 0 is as fast as possible
    namespace: str = ""

    _rate = field_validator("rate", mode="before")(read_rate)
    _namespace = field_validator("namespace")(read_namespace)

    def require_free(self) -> None:
        claim(f"{self.namespace}/world").close()


class RunPlan(Playback):
    scenario: Scenario = Scenario()
    policy: str = "pmaddpg"
    seed: int = Field(0, ge=0, lt=2**63)
    backend: Literal["kinematic", "gazebo"] = "kinematic"
    gui: bool = False
    film: Path | None = None
    out: Path
    record: Path | None = None
    without: tuple[str, ...] = ()  # agents whose policy nodes the user runs
    users_per_process: int = Field(0, ge=0)  # 0 gives each node a process
    paused: bool = False
    deadline_s: float = Field(2.0, gt=0)
    start_timeout_s: float = Field(30.0, gt=0)

    @model_validator(mode="after")
    def _fits_together(self) -> "RunPlan":
        if (self.gui or self.film) and self.backend != "gazebo":
            raise ValueError("gui and film show Gazebo; add --backend gazebo")
        uavs, users = self.scenario.uavs.count, self.scenario.users.count
        agents = {f"uav_{index}" for index in range(uavs)} | {
            f"user_{index}" for index in range(users)
        }
        if unknown := sorted(set(self.without) - agents):
            raise ValueError(
                f"without names '{unknown[0]}', but the agents are uav_0 to uav_{uavs - 1} "
                f"and user_0 to user_{users - 1}"
            )
        return self


def make_plan(**choices: Any) -> RunPlan:
    """Refuses what would fail or do harm, before any node starts. `out` defaults to a new folder."""
    plan = validate(RunPlan, choices | {"out": choices.get("out") or "runs"}, "run")
    find_policy(plan.policy).make(plan.scenario)
    require_traceable(plan.scenario, episodes=1)
    plan.require_free()
    if plan.record:
        require_unused(plan.record, folder=True)
    if plan.film:
        require_unused(plan.film)
    if plan.backend == "gazebo":
        require_flyable(plan.scenario)
        find_gazebo()
    if plan.gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError(
            "there is no display for Gazebo's window; leave gui out, or render with --film FILE.gif"
        )
    if not choices.get("out"):
        return plan.model_copy(update={"out": _fresh_folder(Path(plan.policy).stem)})
    require_unused(plan.out, folder=True)
    return plan


@dataclass(frozen=True)
class NodeSpec:
    executable: str
    label: str  # the node's name, relative to the run's namespace
    namespace: str
    parameters: dict[str, Any]
    process: str  # nodes with the same value share one

    @property
    def package(self) -> str:
        return EXECUTABLES[self.executable].partition(".")[0]

    @property
    def finishes(self) -> bool:
        """Whether it exits by itself when the episode ends. The others are told to."""
        return self.executable in _FINISHING


def _fresh_folder(name: str) -> Path:
    """A new, empty folder under runs/."""
    stem = f"runs/{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9-]+', '_', name)[-40:]}"
    folder, count = Path(stem), 1
    while True:
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            folder = Path(f"{stem}-{(count := count + 1)}")
        else:
            return folder


def describe(plan: RunPlan) -> list[NodeSpec]:
    """The run's nodes, the world first."""
    policy = find_policy(plan.policy)
    shared = {"scenario": plan.scenario.model_dump_json(), "seed": plan.seed}
    pace = {"rate": plan.rate, "deadline_s": plan.deadline_s}

    def node(executable: str, label: str, process: str = "", **parameters: Any) -> NodeSpec:
        namespace = f"{plan.namespace}/{label}".rpartition("/")[0] or "/"
        given = {name: value for name, value in parameters.items() if value != []}
        return NodeSpec(executable, label, namespace, shared | given, process or label)

    nodes = [node("channel", "channel", **pace)]
    if plan.backend == "gazebo":
        nodes.append(
            node(
                "gazebo",
                "gazebo",
                gui=plan.gui,
                film=str(plan.film.absolute()) if plan.film else "",
            )
        )
    for uav in (f"uav_{index}" for index in range(plan.scenario.uavs.count)):
        nodes.append(node(f"{plan.backend}_vehicle", f"{uav}/vehicle"))
        if policy.decentralised and uav not in plan.without:
            nodes.append(node("uav_policy", f"{uav}/policy", policy=policy.name))
    for index in range(plan.scenario.users.count):
        user, group = (
            f"user_{index}",
            plan.users_per_process and f"users_{index // plan.users_per_process}",
        )
        nodes.append(node("terminal", f"{user}/terminal", group or ""))
        if policy.decentralised and user not in plan.without:
            nodes.append(node("user_policy", f"{user}/policy", group or "", policy=policy.name))
    if not policy.decentralised:
        nodes.append(
            node("coordinator", "coordinator", policy=policy.name, without=list(plan.without))
        )
    nodes.append(node("results", "results", out=str(plan.out.absolute())))
    if plan.record:
        nodes.append(node("recorder", "recorder", bag=str(plan.record.absolute())))
    nodes.append(node("markers", "markers"))
    world = node(
        "world",
        "world",
        **pace,
        policy=plan.policy,
        backend=plan.backend,
        nodes=[each.label for each in nodes],
        paused=plan.paused,
        start_timeout_s=plan.start_timeout_s,
    )
    return [world, *nodes]


def by_process(nodes: list[NodeSpec]) -> dict[str, list[NodeSpec]]:
    processes: dict[str, list[NodeSpec]] = {}
    for node in nodes:
        processes.setdefault(node.process, []).append(node)
    return processes
