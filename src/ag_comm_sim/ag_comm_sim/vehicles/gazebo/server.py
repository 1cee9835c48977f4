"""A Gazebo server of our own, stepped in lockstep."""

import json
import os
import secrets
import select
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ag_comm_sim.support.children import describe_exit, start_child
from ag_comm_sim.support.errors import RunError
from ag_comm_sim.vehicles.gazebo.installation import HELPER, find_gazebo
from ag_comm_sim.vehicles.gazebo.world_file import Timing


class Server:
    """`poses` holds each drone's latest [time, x, y, z, qw, qx, qy, qz]."""

    def __init__(
        self, files: dict[str, bytes], timing: Timing, uavs: int, gui: bool, film: bool
    ) -> None:
        found = find_gazebo()
        self._timing = timing
        self._uavs = uavs
        self._goal_s = 0.0  # Gazebo's time once it has taken every step ordered
        self.stepping = False
        self._scratch = tempfile.TemporaryDirectory(prefix="ag-comm-gazebo-")
        self.folder = Path(self._scratch.name)
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        self._log = self.folder / "log"
        self._unread = b""
        self.poses: dict[int, list[float]] = {}
        partition = os.environ.get("AG_COMM_GZ_PARTITION") or secrets.token_hex(16)
        environment = found.environment | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": partition}
        environment.pop("GZ_RELAY", None)

        def start(*command: Any, **pipes: int) -> subprocess.Popen[bytes]:
            with self._log.open("ab") as log:
                streams: dict[str, Any] = {
                    "stdin": subprocess.DEVNULL,
                    "stdout": log,
                    "stderr": log,
                } | pipes
                return start_child(
                    [*map(str, command)], env=environment, cwd=self.folder, bufsize=0, **streams
                )

        rendering = ["--headless-rendering"] if film and not gui else []
        self._needed = {
            "Gazebo": start(found.gz, "sim", "-s", *rendering, "field.sdf"),
            "Gazebo's commander": start(
                found.python, HELPER, "command", uavs, stdin=subprocess.PIPE
            ),
            "Gazebo's listener": start(
                found.python,
                HELPER,
                "listen",
                uavs,
                self.folder if film else "",
                stdout=subprocess.PIPE,
            ),
        }
        # Closing it does not end the run.
        self._window = (
            [start(found.gz, "sim", "-g", "--gui-config", "window.config")] if gui else []
        )
        self._orders: Any = self._needed["Gazebo's commander"].stdin
        self._news: Any = self._needed["Gazebo's listener"].stdout

    def step(self, **order: Any) -> None:
        """Order one control period; `arrived` tells when it is over."""
        self._goal_s += self._timing.period_s
        self.stepping = True
        order["steps"] = self._timing.steps
        with suppress(BrokenPipeError):  # `read` says who died
            self._orders.write(f"{json.dumps(order)}\n".encode())

    def read(self, timeout_s: float) -> None:
        """Take in the poses that come within the time."""
        if select.select([self._news], [], [], timeout_s)[0] and (data := self._news.read(1 << 16)):
            *lines, self._unread = (self._unread + data).split(b"\n")
            self.poses |= {line[0]: line[1:] for line in map(json.loads, lines)}
            return
        for name, process in self._needed.items():
            if process.poll() is not None:
                last_words = self._log.read_text(errors="replace").strip().splitlines()[-1:]
                raise RunError(
                    " ".join([f"{name} {describe_exit(process.returncode)}.", *last_words])
                )

    def arrived(self, timeout_s: float) -> bool:
        """Whether every drone has reported from the last step ordered, waiting a little for it."""
        deadline, slack_s = time.monotonic() + timeout_s, self._timing.step_s / 2
        while len(self.poses) < self._uavs or min(self._times()) < self._goal_s - slack_s:
            if time.monotonic() > deadline:
                return False
            self.read(timeout_s)
        if max(self._times()) > self._goal_s + slack_s:
            raise RunError("Gazebo ran ahead of the graph; another program played or stepped it")
        # Gazebo rounds its step to nanoseconds, which would add up.
        self._goal_s = self.poses[0][0]
        self.stepping = False
        return True

    def _times(self) -> list[float]:
        return [pose[0] for pose in self.poses.values()]

    def stop(self) -> None:
        """Nothing in it is worth saving, and a polite stop takes seconds."""
        for process in (*self._needed.values(), *self._window):
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self._scratch.cleanup()
