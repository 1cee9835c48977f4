"""What the launch files share: the graph description as launch actions."""

import atexit
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage, FindPackageShare

from ag_comm_bringup.results.flight import RESULT_NAME
from ag_comm_bringup.run.drone_faults import settle_faults
from ag_comm_bringup.run.exit_tracker import ExitTracker
from ag_comm_bringup.run.graph import NodeSpec
from ag_comm_bringup.run.handover import handed_over, processes_in
from ag_comm_bringup.run.plan import RunPlan, make_plan
from ag_comm_sim.nodes.network import confine_discovery
from ag_comm_sim.run_options import RunOptions, default_text
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario, name_of
from ag_comm_sim.support.children import describe_exit
from ag_comm_sim.support.errors import RunError

Arguments = Mapping[str, tuple[str, str]]  # name: (default, description)
OnExit = Callable[[ProcessExited, LaunchContext], list[Action]]


def run_arguments(*names: str) -> Arguments:
    """The launch arguments for some run options. A list is written as words with spaces between."""
    fields = {name: RunOptions.model_fields[name] for name in names}
    return {name: (default_text(field), field.description or "") for name, field in fields.items()}


_LONGEST_WAY_HOME_S = "1800"

SCENARIO_ARGUMENTS: Arguments = {
    "scenario": ("paper", "A shipped name or a YAML file."),
    "uavs": ("", "The number of UAVs; empty keeps the scenario's."),
    "users": ("", "The number of users; empty keeps the scenario's."),
    "set": ("", "Other keys to change, as 'time.duration_s=60 uavs.speed_mps=15'."),
    **run_arguments("seed"),
}
VIEW_ARGUMENTS: Arguments = {
    **run_arguments("rate", "namespace", "console", "console_port"),
    "rviz": ("false", "Open RViz on the run's markers."),
}
RUN_ARGUMENTS: Arguments = {
    **SCENARIO_ARGUMENTS,
    **VIEW_ARGUMENTS,
    **run_arguments("policy", "record", "out", "users_per_process", "without"),
    **run_arguments("paused", "standby_users", "deadline_s", "start_timeout_s"),
}
HARDWARE_ARGUMENTS = run_arguments("fleet", "arm", "stand_in")


def description(
    arguments: Arguments, build: Callable[[dict[str, str]], list[Action]]
) -> LaunchDescription:
    """Declare `arguments`, and give `build` those that are not empty."""

    def with_values(context: LaunchContext) -> list[Action]:
        confine_discovery()  # for RViz too
        return build(
            {name: value for name in arguments if (value := context.launch_configurations[name])}
        )

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=with_values)])


def is_true(value: str | None) -> bool:
    return (value or "").lower() in ("true", "1", "yes")


def overrides_from(values: Mapping[str, str]) -> list[str]:
    counts = [f"{name}.count={values[name]}" for name in ("uavs", "users") if name in values]
    return counts + shlex.split(values.get("set", ""))


def scenario_from(values: Mapping[str, str]) -> Scenario:
    return load_scenario(values.get("scenario", "paper"), overrides_from(values))


def choices_from(values: Mapping[str, str]) -> dict[str, object]:
    choices = {
        name: value.replace(",", " ").split()
        if RunOptions.model_fields[name].default == ()
        else value
        for name, value in values.items()
        if name in RunOptions.model_fields
    }
    named = {"scenario": scenario_from(values), "scenario_name": name_of(values.get("scenario"))}
    return {**choices, **named, "processes": True}


def plan_from(values: Mapping[str, str], **fixed: object) -> RunPlan:
    return make_plan(**choices_from(values) | fixed)


def command(*arguments: str) -> ExecuteProcess:
    """`ag-comm ARGUMENTS`. The launch ends when it does, and fails if it does."""

    def on_exit(event: ProcessExited, context: LaunchContext) -> list[Action]:
        if event.returncode and not context.is_shutdown:
            return _fail(f"ag-comm {arguments[0]} {describe_exit(event.returncode)}")
        return [Shutdown(reason=f"ag-comm {arguments[0]} finished")]

    return ExecuteProcess(
        cmd=[ExecutableInPackage("ag-comm", "ag_comm_bringup"), *arguments],
        output="screen",
        on_exit=on_exit,
    )


def viewer(values: Mapping[str, str]) -> list[Node]:
    if not is_true(values.get("rviz")):
        return []
    layout = [FindPackageShare("ag_comm_bringup"), "/config/ag_comm.rviz"]
    return [
        *_map_frame(),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=values.get("namespace"),
            arguments=["-d", layout],
        ),
    ]


def _map_frame() -> list[Node]:
    """RViz warns that its fixed frame does not exist until some transform names it."""
    try:
        get_package_prefix("tf2_ros")
    except PackageNotFoundError:
        return []
    frames = ["--frame-id", "map", "--child-frame-id", "ag_comm_field"]
    return [Node(package="tf2_ros", executable="static_transform_publisher", arguments=frames)]


def graph(plan: RunPlan) -> list[Node]:
    """A process for each group of nodes. One that dies fails the launch; the episode's end ends it."""
    until_exit = ExitStack()
    atexit.register(until_exit.close)
    folder = until_exit.enter_context(handed_over(plan))
    processes = processes_in(folder)
    exits = ExitTracker(processes)

    def on_exit(name: str, event: ProcessExited, context: LaunchContext) -> list[Action]:
        already_over = context.is_shutdown or exits.decided
        exits.note_exit(name, event.returncode)
        if already_over or not exits.decided:
            return []
        failsafe = settle_faults(plan)
        if failure := exits.failure or failsafe:
            return _fail(failure)
        return (
            [command("report", str(plan.out))]
            if (plan.out / RESULT_NAME).exists()
            else [Shutdown()]
        )

    return [
        _process(folder, name, nodes, partial(on_exit, name)) for name, nodes in processes.items()
    ]


def _process(handover: Path, name: str, nodes: Sequence[NodeSpec], on_exit: OnExit) -> Node:
    options = {
        "output": "screen",
        "on_exit": on_exit,
        "additional_env": {"OPENBLAS_NUM_THREADS": "1"},
    }
    if nodes[0].flies or nodes[0].is_dispensable:  # a console stays until the drones are down
        options |= {"sigterm_timeout": _LONGEST_WAY_HOME_S, "sigkill_timeout": "60"}
    if len(nodes) > 1:
        return Node(
            package="ag_comm_bringup",
            executable="group",
            arguments=[str(handover), name],
            **options,
        )
    node = nodes[0]
    parameters = {key: _literal(value) for key, value in node.parameters.items()}
    return Node(
        package=node.package,
        executable=node.executable,
        namespace=node.namespace,
        parameters=[parameters],
        **options,
    )


def _literal(value: object) -> object:
    """Keeps launch from reading text as YAML."""
    return (
        ParameterValue(TextSubstitution(text=value), value_type=str)
        if isinstance(value, str)
        else value
    )


def _fail(reason: str) -> list[Action]:
    """An exception is the one way to give `ros2 launch` a failing exit code; it also shuts it down."""

    def fail(_: LaunchContext) -> None:
        raise RunError(reason)

    return [OpaqueFunction(function=fail)]
