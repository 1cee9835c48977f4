"""Timing the real command."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

COMMAND = (sys.executable, "-m", "ag_comm_bringup")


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


def show(what: str, value: str, target: str = "") -> None:
    print(f"  {what:<58} {value:<44} {target and f'target: {target}'}", flush=True)
