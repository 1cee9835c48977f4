"""The graph description: which nodes a run has. `ag-comm run` and the launch files both use it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ag_comm_agents.catalogue import find_policy
from ag_comm_bringup.run.plan import RunPlan
from ag_comm_sim.nodes.network import most_processes
from ag_comm_sim.support.errors import InputError

# The executables of `ros2 run`, and the classes behind them.
EXECUTABLES = {
    "world": "ag_comm_sim.nodes.world:WorldNode",
    "channel": "ag_comm_sim.nodes.channel:ChannelNode",
    "terminal": "ag_comm_sim.nodes.terminal:TerminalNode",
    "fix_terminal": "ag_comm_sim.nodes.real_users:FixTerminalNode",
    "kinematic_vehicle": "ag_comm_sim.vehicles.kinematic:KinematicVehicle",
    "gazebo": "ag_comm_sim.vehicles.gazebo.simulator:SimulatorNode",
    "gazebo_vehicle": "ag_comm_sim.vehicles.gazebo.vehicle:GazeboVehicle",
    "mavlink_vehicle": "ag_comm_sim.vehicles.mavlink.vehicle:MavlinkVehicle",
    "uav_policy": "ag_comm_agents.nodes.uav_policy:UavPolicyNode",
    "user_policy": "ag_comm_agents.nodes.user_policy:UserPolicyNode",
    "sensing_policy": "ag_comm_agents.nodes.sensing_policy:SensingPolicyNode",
    "coordinator": "ag_comm_agents.nodes.coordinator:CoordinatorNode",
    "results": "ag_comm_bringup.nodes.results:ResultsNode",
    "recorder": "ag_comm_bringup.nodes.recorder:RecorderNode",
    "markers": "ag_comm_bringup.nodes.markers:MarkersNode",
    "console": "ag_comm_bringup.nodes.console:ConsoleNode",
}
_FINISHING = ("world", "gazebo", "mavlink_vehicle", "results", "recorder", "console")
_MOST_UNGROUPED = 30  # processes
_USUAL_USERS_PER_PROCESS = 100
_POLICIES = ("uav_policy", "user_policy", "sensing_policy", "coordinator")


@dataclass(frozen=True)
class NodeSpec:
    executable: str
    label: str  # the node's name, relative to the run's namespace
    namespace: str
    parameters: dict[str, object]
    process: str  # nodes with the same value share one

    @property
    def package(self) -> str:
        return EXECUTABLES[self.executable].partition(".")[0]

    @property
    def finishes(self) -> bool:
        """Whether it exits by itself when the episode ends. The others are told to."""
        return self.executable in _FINISHING

    @property
    def is_dispensable(self) -> bool:
        """Whether a flight goes on without it, once it has started."""
        return self.executable == "console"

    @property
    def flies(self) -> bool:
        """Whether it must be given all the time that it needs to make its drone safe."""
        return self.executable == "mavlink_vehicle"


def describe(plan: RunPlan) -> list[NodeSpec]:
    """The nodes that this computer runs, the world first."""
    nodes = [*_air(plan), *_ground(plan), *_witnesses(plan)]
    world = _node(
        plan,
        "world",
        "world",
        **_pace(plan),
        scenario_name=plan.scenario_name,
        policy=plan.policy,
        caveats=find_policy(plan.policy).caveats(plan.scenario),
        backend=plan.backend,
        nodes=[node.label for node in nodes],
        dispensable=[node.label for node in nodes if node.is_dispensable],
        paused=plan.paused,
        arm=plan.arm,
        start_timeout_s=plan.start_timeout_s,
    )
    scenario = plan.scenario.model_dump_json()  # once, since with thousands of people it is long
    for node in (world, *nodes):
        node.parameters["scenario"] = scenario
    if plan.aboard:
        return [node for node in nodes if node.label.partition("/")[0] == plan.aboard]
    here = [world, *(node for node in nodes if node.label.partition("/")[0] not in plan.onboard)]
    # Each process costs 100 MB and a place in discovery, so a large graph shares some.
    for sharing in (_users_together, _policies_together, _vehicles_together):
        if len(by_process(here)) > _MOST_UNGROUPED and not plan.users_per_process:
            here = [replace(node, process=sharing(node)) for node in here]
    _require_discoverable(here)
    return here


def _users_together(node: NodeSpec) -> str:
    has_its_own = node.label.startswith("user_") and node.label == node.process
    return _group_of(node.label, _USUAL_USERS_PER_PROCESS) if has_its_own else node.process


def _group_of(label: str, users_per_process: int) -> str:
    return f"users_{int(label.partition('/')[0].removeprefix('user_')) // users_per_process}"


def _policies_together(node: NodeSpec) -> str:
    return "policies" if node.executable == "uav_policy" else node.process


def _vehicles_together(node: NodeSpec) -> str:
    is_simulated = node.label.endswith("/vehicle") and not node.flies
    return "vehicles" if is_simulated else node.process


def _require_discoverable(nodes: list[NodeSpec]) -> None:
    if (count := len(by_process(nodes))) > (most := most_processes()):
        raise InputError(
            f"this graph has {count} processes, and DDS finds only {most} on one host; "
            "raise --users-per-process or leave it out, or use fewer drones"
        )


def by_process(nodes: list[NodeSpec]) -> dict[str, list[NodeSpec]]:
    processes: dict[str, list[NodeSpec]] = {}
    for node in nodes:
        processes.setdefault(node.process, []).append(node)
    return processes


def _air(plan: RunPlan) -> Iterator[NodeSpec]:
    policy = find_policy(plan.policy)
    if simulator := plan.flown_by.simulator:
        film = plan.film and str(plan.film.absolute())
        yield _node(plan, simulator, simulator, gui=plan.gui, film=film)
    for index in range(plan.scenario.airframes):
        own: dict[str, object] = {}
        if simulator:
            own = {"safety": plan.safety.model_dump_json()}
        if plan.flown_by.has_autopilots:  # a UAV that the fleet does not list is simulated
            real = plan.fleet and plan.fleet.drone(index)
            stand_in = plan.stand_in or (None if real else "px4")
            own = {"fleet": _fleet(plan), "arm": plan.arm, "stand_in": stand_in, "rate": plan.rate}
            if not plan.aboard:
                own |= {"out": str(plan.out.absolute()), "supervised": True}
        yield _node(plan, plan.flown_by.vehicle, f"uav_{index}/vehicle", **own)
        is_post = index < plan.scenario.uavs.count
        if is_post and policy.decentralised and f"uav_{index}" not in plan.without:
            yield _node(
                plan,
                "uav_policy" if plan.scenario.direction.uavs_see_users else "sensing_policy",
                f"uav_{index}/policy",
                policy=policy.name,
            )
    if not policy.decentralised:
        yield _node(
            plan, "coordinator", "coordinator", policy=policy.name, without=list(plan.without)
        )


def _ground(plan: RunPlan) -> Iterator[NodeSpec]:
    policy = find_policy(plan.policy)
    located = {user.user for user in plan.fleet.users if user.fix_topic} if plan.fleet else set()
    yield _node(plan, "channel", "channel", **_pace(plan), fleet=_fleet(plan))
    for index in range(plan.scenario.users.count):
        if index in located:
            yield _node(plan, "fix_terminal", f"user_{index}/terminal", fleet=_fleet(plan))
        else:
            yield _node(plan, "terminal", f"user_{index}/terminal")
        if (
            policy.decentralised
            and index in plan.scenario.choosing_users
            and f"user_{index}" not in plan.without
        ):
            yield _node(plan, "user_policy", f"user_{index}/policy", policy=policy.name)


def _witnesses(plan: RunPlan) -> Iterator[NodeSpec]:
    yield _node(plan, "results", "results", out=str(plan.out.absolute()))
    if plan.record:
        yield _node(plan, "recorder", "recorder", bag=str(plan.record.absolute()))
    yield _node(plan, "markers", "markers")
    if plan.console:
        yield _node(plan, "console", "console", port=plan.console_port)


def _pace(plan: RunPlan) -> dict[str, object]:
    return {
        "rate": plan.rate,
        "deadline_s": plan.deadline_s,
        "lockstep": not plan.flown_by.has_autopilots,
    }


def _fleet(plan: RunPlan) -> str | None:
    return plan.fleet.model_dump_json() if plan.fleet else None


def _node(plan: RunPlan, executable: str, label: str, **own: object) -> NodeSpec:
    namespace = f"{plan.namespace}/{label}".rpartition("/")[0] or "/"
    parameters: dict[str, object] = {"seed": plan.seed}
    parameters |= {name: value for name, value in own.items() if value not in (None, [])}
    return NodeSpec(executable, label, namespace, parameters, _process(plan, executable, label))


def _process(plan: RunPlan, executable: str, label: str) -> str:
    if plan.users_per_process and label.startswith("user_"):
        return _group_of(label, plan.users_per_process)
    if plan.processes or executable in ("mavlink_vehicle", "console"):
        return label
    # With real drones, a slow or broken policy must hold up neither the setpoints nor the world.
    return "policies" if plan.flown_by.has_autopilots and executable in _POLICIES else "ground"
