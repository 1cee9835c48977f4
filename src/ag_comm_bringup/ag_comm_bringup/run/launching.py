"""What the launch files share: the graph description as launch actions."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage, FindPackageShare

from ag_comm_bringup.results.flight import RESULT_NAME
from ag_comm_bringup.run.exit_tracker import ExitTracker
from ag_comm_bringup.run.graph import NodeSpec, by_process, describe
from ag_comm_bringup.run.plan import RunPlan, make_plan
from ag_comm_sim.nodes.network import confine_discovery
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.children import describe_exit
from ag_comm_sim.support.errors import RunError

Arguments = Mapping[str, tuple[str, str]]  # name: (default, description)

SCENARIO_ARGUMENTS: Arguments = {
    "scenario": ("paper", "A shipped name or a YAML file"),
    "uavs": ("", "Number of UAVs; empty keeps the scenario's"),
    "users": ("", "Number of users; empty keeps the scenario's"),
    "set": ("", "Other keys to change, as 'time.duration_s=60 uavs.speed_mps=15'"),
    "seed": ("0", "Seeds the users' places, paths and choices"),
}
VIEW_ARGUMENTS: Arguments = {
    "rate": ("1", "Simulated seconds per second, or max"),
    "namespace": ("", "The ROS namespace, so that runs can share a network"),
    "rviz": ("false", "Open RViz on the run's markers"),
}
RUN_ARGUMENTS: Arguments = {
    **SCENARIO_ARGUMENTS,
    **VIEW_ARGUMENTS,
    "policy": (
        "",
        "A shipped name, a baseline, a file, a training folder or module:Class; empty suits the scenario",
    ),
    "record": ("", "A new folder to record every topic to; empty records nothing"),
    "out": ("", "The results' folder; empty makes a new one in runs/"),
    "users_per_process": ("0", "Group this many users in each process; 0 gives each node its own"),
    "without": ("", "Agents whose policy nodes you run yourself, as 'uav_1 user_3'"),
    "paused": ("false", "Pause after the first slot"),
    "deadline_s": ("2", "How long to wait for a silent agent"),
    "start_timeout_s": ("30", "How long to wait for a node to appear"),
}
HARDWARE_ARGUMENTS: Arguments = {
    "fleet": ("", "The fleet file"),
    "arm": ("false", "Let drones arm and fly; without it they are only checked"),
    "stand_in": ("", "px4 or ardupilot: rehearse against simulated autopilots"),
}


def description(
    arguments: Arguments, build: Callable[[dict[str, str]], list[Any]]
) -> LaunchDescription:
    """Declare `arguments`, and give `build` those that are not empty."""

    def with_values(context: LaunchContext) -> list[Any]:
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


def choices_from(values: Mapping[str, str]) -> dict[str, Any]:
    choices: dict[str, Any] = {
        name: value for name, value in values.items() if name in RunPlan.model_fields
    }
    lists = {
        name: values.get(name, "").replace(",", " ").split() for name in ("without", "onboard")
    }
    return choices | lists | {"scenario": scenario_from(values)}


def plan_from(values: Mapping[str, str], **fixed: Any) -> RunPlan:
    return make_plan(**choices_from(values) | fixed)


def command(*arguments: str) -> ExecuteProcess:
    """`ag-comm ARGUMENTS`. The launch ends when it does, and fails if it does."""

    def on_exit(event: Any, context: LaunchContext) -> list[Any]:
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
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=values.get("namespace"),
            arguments=["-d", layout],
        )
    ]


def graph(plan: RunPlan) -> list[Node]:
    """A process for each group of nodes. One that dies fails the launch; the episode's end ends it."""
    processes = by_process(describe(plan))
    exits = ExitTracker(processes)

    def on_exit(name: str, event: Any, context: LaunchContext) -> list[Any]:
        already_over = context.is_shutdown or exits.decided
        exits.note_exit(name, event.returncode)
        if already_over or not exits.decided:
            return []
        if exits.failure:
            return _fail(exits.failure)
        return (
            [command("report", str(plan.out))]
            if (plan.out / RESULT_NAME).exists()
            else [Shutdown()]
        )

    return [
        _process(plan, name, nodes, partial(on_exit, name)) for name, nodes in processes.items()
    ]


def _process(plan: RunPlan, name: str, nodes: Sequence[NodeSpec], on_exit: Any) -> Node:
    options = {
        "output": "screen",
        "on_exit": on_exit,
        "additional_env": {"OPENBLAS_NUM_THREADS": "1"},
    }
    if nodes[0].flies:
        options |= {"sigterm_timeout": "60", "sigkill_timeout": "60"}
    if len(nodes) > 1:
        return Node(
            package="ag_comm_bringup",
            executable="group",
            arguments=[plan.model_dump_json(), name],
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


def _literal(value: Any) -> Any:
    """Keeps launch from reading text as YAML."""
    return (
        ParameterValue(TextSubstitution(text=value), value_type=str)
        if isinstance(value, str)
        else value
    )


def _fail(reason: str) -> list[Any]:
    """An exception is the one way to give `ros2 launch` a failing exit code; it also shuts it down."""

    def fail(_: LaunchContext) -> None:
        raise RunError(reason)

    return [OpaqueFunction(function=fail)]
