"""What inertia costs: Gazebo against the kinematic model on the same seeds, with no anti-dither."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.graph import run
from benchmarks.measure import measure, show, size

SEEDS = 3
FLEET = (
    "origin: {latitude_deg: 0, longitude_deg: 0, altitude_m: 0}\nsafety: {steady_dithering: false}"
)


def fly(uavs: int, seed: int) -> tuple[float, float, float]:
    options, name = (*size(uavs, 10), f"--seed={seed}"), f"run_{uavs}_{seed}"
    flown, _ = run(
        "--backend=gazebo", "--fleet=fleet.yaml", *options, f"--out={name}", f"--namespace={name}"
    )
    ideal = measure("eval", *options, "--episodes=1", "--json")
    return (
        flown.json["fair_mbit"],
        ideal.json["fair_mbit"],
        np.abs(np.load(f"{name}/trace.npz")["uav_z"] - 100).max(),
    )


def main() -> None:
    Path("fleet.yaml").write_text(FLEET)
    for uavs in (2, 4):
        with ThreadPoolExecutor(2) as pool:
            flown, ideal, altitude = np.array(list(pool.map(partial(fly, uavs), range(SEEDS)))).T
        shares = f"{flown.sum() / ideal.sum():.2%} (least {min(flown / ideal):.2%})"
        show(
            f"{uavs}×10, {SEEDS} seeds", f"{shares}; altitude ±{altitude.max():.2f} m", "99%; ±2 m"
        )
