"""What ten times the users, slots or episodes costs in time and memory."""

from benchmarks.measure import Measured, measure, show


def compare(label: str, small: Measured, large: Measured) -> None:
    show(
        label,
        f"{large.seconds / small.seconds:.1f} × time, {large.peak_mb / small.peak_mb:.1f} × memory",
        "12",
    )


def main() -> None:
    base = ("--set=time.duration_s=20", "--set=users.count=10")
    growth = {"users": "--set=users.count=100", "slots": "--set=time.duration_s=200"}
    small = measure("eval", *base, "--episodes=500")
    for name, change in (growth | {"episodes": "--episodes=5000"}).items():
        compare(
            f"eval, ten times the {name}", small, measure("eval", *base, "--episodes=500", change)
        )
    for name, changes in {
        "small": (),
        **{name: (change,) for name, change in growth.items()},
    }.items():
        measure("run", *base, *changes, "--rate=max", "--no-report", f"--record={name}")
    for command, *options in (("replay", "--rate=max"), ("report",)):
        small = measure(command, "small", *options)
        for name in growth:
            compare(f"{command}, ten times the {name}", small, measure(command, name, *options))
