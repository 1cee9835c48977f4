"""Train a policy. Training is batched and needs no graph, so this starts one process."""

from launch import LaunchDescription

from ag_comm_bringup.run import launching

OPTIONS = {
    "out": ("", "The folder for the policy, checkpoint and logs (required)"),
    "algo": ("", "A learner or module:Class; empty is pmaddpg"),
    "seed": ("", "Seeds weights and experience; empty is 0"),
    "budget": ("", "Stop after this many seconds; with no limit given, 120"),
    "updates": ("", "Stop after this many updates"),
    "env_steps": ("", "Stop after this many simulated steps"),
    "device": ("cpu", "cpu, cuda or cuda:N"),
}
ARGUMENTS = {
    **launching.SCENARIO_ARGUMENTS,
    **OPTIONS,
    "scenario": ("", "A shipped name or a YAML file; empty is paper"),
    "resume": ("false", "Go on from the folder's checkpoint"),
}


def build(values: dict[str, str]) -> list[object]:
    words = [f"--{name.replace('_', '-')}={values[name]}" for name in OPTIONS if name in values]
    words += [f"--set={assignment}" for assignment in launching.overrides_from(values)]
    words += ["--resume"] if launching.is_true(values.get("resume")) else []
    words += [values["scenario"]] if "scenario" in values else []
    return [launching.command("train", *words)]


def generate_launch_description() -> LaunchDescription:
    return launching.description(ARGUMENTS, build)
