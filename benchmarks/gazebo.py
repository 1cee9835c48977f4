"""Gazebo's speed, headless."""

from benchmarks.graph import run
from benchmarks.measure import show, size


def main() -> None:
    for uavs, seconds, target in ((2, 200, "8"), (8, 60, "3")):
        _, factor = run("--backend=gazebo", *size(uavs, 10), f"--set=time.duration_s={seconds}")
        show(f"{uavs}×10, {seconds} s", f"{factor:.1f} × real time", target)
