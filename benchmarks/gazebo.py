"""Gazebo's speed, headless."""

from benchmarks.graph import run
from benchmarks.measure import machine_speed, show, size

_SITE = ("--set=site={style: old_town}", "--set=area.size_m=1000", "--set=uavs.start_radius_m=300")


def main() -> None:
    cases = (
        ("2×10, 200 s", 2, 200, (), 8),
        ("8×10, 60 s", 8, 60, (), 3),
        ("8×10 over a town, 60 s", 8, 60, _SITE, 10),
    )
    for label, uavs, seconds, place, target in cases:
        duration = f"--set=time.duration_s={seconds}"
        _, factor = run("--backend=gazebo", *size(uavs, 10), *place, duration)
        show(label, f"{factor:.1f} × real time", f"{target * machine_speed():.1f}")
