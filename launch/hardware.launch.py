"""Fly real drones over MAVLink. Nothing arms unless `arm:=true`. See docs/hardware.md."""

from launch import LaunchDescription

from ag_comm_bringup.run import launching

ARGUMENTS = {
    **launching.RUN_ARGUMENTS,
    **launching.HARDWARE_ARGUMENTS,
    **launching.run_arguments("onboard"),
}


def build(values: dict[str, str]) -> list[object]:
    plan = launching.plan_from(values, backend="mavlink")
    return [*launching.graph(plan), *launching.viewer(values)]


def generate_launch_description() -> LaunchDescription:
    return launching.description(ARGUMENTS, build)
