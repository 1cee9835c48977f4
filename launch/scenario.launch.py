"""Play one episode with a process for each node. `--show-args` lists the arguments."""

from launch import LaunchDescription

from ag_comm_bringup.run import launching

ARGUMENTS = {
    **launching.RUN_ARGUMENTS,
    "backend": ("kinematic", "What flies the UAVs: kinematic or gazebo"),
    "fleet": ("", "A fleet file that lists real users"),
    "gui": ("false", "Open Gazebo's window"),
    "film": ("", "A GIF file to render Gazebo's cameras into"),
}


def build(values: dict[str, str]) -> list[object]:
    return [*launching.graph(launching.plan_from(values)), *launching.viewer(values)]


def generate_launch_description() -> LaunchDescription:
    return launching.description(ARGUMENTS, build)
