"""One drone's vehicle and policy nodes, on its own computer. The ground runs hardware.launch.py."""

from launch import LaunchDescription

from ag_comm_bringup.run import launching
from ag_comm_bringup.run.plan import make_onboard_plan

ARGUMENTS = {
    "uav": ("0", "This drone's number"),
    **launching.SCENARIO_ARGUMENTS,
    **launching.HARDWARE_ARGUMENTS,
    **launching.run_arguments("policy", "namespace", "rate"),
}


def build(values: dict[str, str]) -> list[object]:
    return launching.graph(
        make_onboard_plan(values.get("uav", "0"), **launching.choices_from(values))
    )


def generate_launch_description() -> LaunchDescription:
    return launching.description(ARGUMENTS, build)
