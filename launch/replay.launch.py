"""Publish a recorded run again, with /clock and markers, and print its figures."""

from launch import LaunchDescription

from ag_comm_bringup.run import launching

ARGUMENTS = {
    "bag": ("", "A rosbag2 folder, with MCAP or SQLite storage (required)"),
    "policy": ("", "Also fly this policy against the recorded users"),
    **launching.VIEW_ARGUMENTS,
}


def build(values: dict[str, str]) -> list[object]:
    words = [
        f"--{name}={values[name]}" for name in ("policy", "rate", "namespace") if name in values
    ]
    if launching.is_true(values.get("console")):
        words += ["--console", f"--console-port={values.get('console_port', 0)}"]
    words += [values["bag"]] if "bag" in values else []
    return [launching.command("replay", *words), *launching.viewer(values)]


def generate_launch_description() -> LaunchDescription:
    return launching.description(ARGUMENTS, build)
