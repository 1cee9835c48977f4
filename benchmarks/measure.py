"""Timing the real command, and the machine."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import psutil

COMMAND = (sys.executable, "-m", "ag_comm_bringup")
REFERENCE_SLOTS_PER_S = 60_000  # of the plain loop, on the machine that the targets are for


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float  # proportional set size, over all its processes
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def size(uavs: int, users: int) -> tuple[str, str]:
    return f"--set=uavs.count={uavs}", f"--set=users.count={users}"


def memory_mb(process: psutil.Process) -> float:
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            total += each.memory_full_info().pss
    return total / 1e6


def measure(*arguments: object) -> Measured:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began, peak = time.perf_counter(), 0.0
        child = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=output, stderr=errors)
        process, sample_at = psutil.Process(child.pid), began + 0.3
        while child.poll() is None:
            time.sleep(0.005)
            if (now := time.perf_counter()) > sample_at:
                peak = max(peak, memory_mb(process))
                # Keeps its own cost at 2%.
                sample_at = now + max(0.3, 50 * (time.perf_counter() - now))
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            sys.exit(errors.read())
        return Measured(seconds, peak, output.read())


def plain_loop(uavs: int, users: int, slots: int = 10_000) -> float:
    """Slots per second of a research script: rates and a random walk, with no rules or observations."""
    generator = np.random.default_rng(0)
    above, crowd = generator.uniform(-500, 500, (uavs, 2)), generator.uniform(-1e3, 1e3, (users, 2))
    choice, everyone, score = generator.integers(uavs, size=users), np.arange(users), 0.0
    began = time.perf_counter()
    for _ in range(slots):
        snr = 2e7 / (1e4 + np.square(crowd[:, None] - above).sum(axis=2))
        rate = np.log2(1 + snr[everyone, choice]) / np.bincount(choice, minlength=uavs)[choice]
        score += rate.sum() ** 3 / np.square(rate).sum()
        heading = generator.uniform(0, 2 * np.pi, users)
        crowd = (crowd + 0.6 * np.stack([np.cos(heading), np.sin(heading)], axis=1)).clip(-1e3, 1e3)
    return slots / (time.perf_counter() - began)


@cache
def machine_speed() -> float:
    """As a share of the reference machine's. Targets for times and speeds are scaled by it."""
    speed = max(plain_loop(2, 10) for _ in range(5)) / REFERENCE_SLOTS_PER_S
    show("this machine", f"{speed:.2f} of the reference's speed")
    return speed


def show(what: str, value: str, target: str = "") -> None:
    print(f"  {what:<58} {value:<44} {target and f'target: {target}'}", flush=True)
