"""Training killed again and again, and an hour of simulated time in the graph."""

import random
import subprocess
import time
from pathlib import Path

import psutil

from benchmarks.measure import COMMAND, measure, memory_mb, show

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def kills() -> None:
    """Half of the kills come while a checkpoint is being written."""
    options, generator, kills = ("train", "--updates=3000", "--resume"), random.Random(0), 0
    for attempt in range(20):
        child = subprocess.Popen([*COMMAND, *options, "--out=killed"], **QUIET)
        draft, deadline = (
            Path("killed/.checkpoint.safetensors.part"),
            time.monotonic() + generator.uniform(0, 5),
        )
        stale = draft.exists() and draft.stat().st_mtime_ns
        if attempt == 6:  # give the later kills a full buffer to lose
            time.sleep(6)
            child.terminate()
            child.wait()
            child = subprocess.Popen([*COMMAND, *options, "--out=killed"], **QUIET)
        while child.poll() is None and (time.monotonic() < deadline or attempt % 2):
            if attempt % 2 and any(
                each.stat().st_mtime_ns != stale for each in draft.parent.glob(draft.name)
            ):
                break
            time.sleep(0.001)
        child.kill()
        kills += child.wait() == -9
    scores = []
    for folder in ("killed", "whole"):
        measure(*options, f"--out={folder}")
        scores.append(
            measure("eval", f"--policy={folder}", "--episodes=5", "--json").json["fair_mbit"]
        )
    show(
        f"training killed {kills} times",
        f"resumes to {'the same' if scores[0] == scores[1] else 'ANOTHER'} policy",
    )


def an_hour() -> None:
    child = subprocess.Popen(
        [
            *COMMAND,
            "run",
            "--set=time.duration_s=3600",
            "--rate=max",
            "--no-report",
            "--record=bag",
        ],
        **QUIET,
    )
    process, samples = psutil.Process(child.pid), []
    while child.poll() is None:
        samples.append(memory_mb(process))
        time.sleep(1)
    tenth = len(samples) // 10
    show(
        "an hour at 2×10, recorded: memory after 6 and 54 minutes",
        f"{samples[tenth]:.0f} MB, {samples[-tenth]:.0f} MB",
        "flat",
    )


def main() -> None:
    kills()
    an_hour()
