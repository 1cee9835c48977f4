"""`ag-comm eval`, and start-up."""

from benchmarks.measure import machine_speed, measure, show, size


def main() -> None:
    show("--help", f"{min(measure('--help').seconds for _ in range(5)):.2f} s", "0.3 s")
    cases = (
        ("pmaddpg", 2, 10, 1000, f"{3.9 / machine_speed():.1f} s"),
        ("planner", 2, 10, 1000, ""),
        ("pmaddpg", 5, 37, 50, ""),
        ("planner", 5, 37, 50, ""),
        ("pmaddpg", 8, 200, 6, ""),
        ("planner", 8, 200, 1, ""),
    )
    for policy, uavs, users, episodes, target in cases:
        done = measure("eval", *size(uavs, users), f"--policy={policy}", f"--episodes={episodes}")
        show(
            f"{policy}, {uavs}×{users}, {episodes} episodes",
            f"{done.seconds:.1f} s, {done.peak_mb:.0f} MB",
            target,
        )
