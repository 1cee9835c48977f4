"""Playing the graph as separate processes, where `ros2 launch` is not installed."""

import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from typing import Any

from ag_comm_bringup.graph import RunPlan, by_process, describe
from ag_comm_sim.children import describe_exit, start_child, stop_children
from ag_comm_sim.errors import RunError
from ag_comm_sim.interrupts import deferred_interrupts

_WIND_UP_S = 1.2


def play_as_processes(plan: RunPlan) -> None:
    groups = by_process(describe(plan))
    command = [sys.executable, "-m", "ag_comm_bringup.compose", plan.model_dump_json()]
    children: dict[str, subprocess.Popen[Any]] = {}
    finishing = [name for name, nodes in groups.items() if any(node.finishes for node in nodes)]
    with deferred_interrupts() as interrupted:
        try:
            for name in groups:
                children[name] = start_child([*command, name], signal.SIGTERM, stdout=sys.stderr)
            while not interrupted() and not (failure := _failure(children, finishing)):
                if all(children[name].poll() is not None for name in finishing):
                    return
                time.sleep(0.05)
        finally:
            # The others leave first: those that write files need the cores, and the world's last word.
            for name in children.keys() - finishing:
                children[name].kill()
            stop_children(children.values(), _WIND_UP_S)
    raise KeyboardInterrupt if interrupted() else RunError(failure)


def _failure(children: Mapping[str, subprocess.Popen[Any]], finishing: list[str]) -> str:
    for name, child in reversed(children.items()):  # the world fails last, when another has
        code = child.poll()
        if code or (code == 0 and name not in finishing):
            return f"{name} {describe_exit(code)}"
    return ""
