"""Play one episode with a process for each node. `--show-args` lists the arguments."""

from launch import LaunchDescription

from ag_comm_bringup.run import launching

ARGUMENTS = {
    **launching.RUN_ARGUMENTS,
    **launching.run_arguments("backend", "fleet", "gui", "film"),
}


def build(values: dict[str, str]) -> list[object]:
    return [*launching.graph(launching.plan_from(values)), *launching.viewer(values)]


def generate_launch_description() -> LaunchDescription:
    return launching.description(ARGUMENTS, build)
