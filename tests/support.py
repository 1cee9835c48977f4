"""Running the real command, with bounded waits."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
COMMAND = (sys.executable, "-m", "ag_comm_bringup")
FIGURES = ("total_mbit", "fair_mbit", "jain", "min_user_mbit", "handovers_per_user", "violations")
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def sets(*assignments):
    return tuple(f"--set={each}" for each in assignments)


SMALL = sets("users.count=3", "time.duration_s=20")


def ag_comm(*arguments, code=0, timeout=120, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, **options
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def result_of(*arguments, **options):
    return json.loads(ag_comm(*arguments, "--json", **options).stdout)


def figures(result):
    return {name: result[name] for name in FIGURES}


def assert_same_trace(one, other):
    with np.load(one) as first, np.load(other) as second:
        assert set(first) == set(second)
        for name in first:
            np.testing.assert_array_equal(first[name], second[name], err_msg=name)


def without_dds_profiles():
    """Our environment, less the profile settings that a probe leaves in it."""
    settings = (*PROFILE_VARIABLES, "SKIP_DEFAULT_XML_FILE")
    return {name: value for name, value in os.environ.items() if name not in settings}


def need(available, reason):
    """Skip for want of an outside program, except in CI, which installs them all."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def wait_until(condition, timeout=60, pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        pause()
    return value


class Background:
    def __init__(self, *arguments, command=COMMAND, **options):
        self._out, self._err = (tempfile.TemporaryFile("a+") for _ in range(2))  # noqa: SIM115
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)],
            stdout=self._out,
            stderr=self._err,
            start_new_session=True,
            **options,
        )
        self._seen = set()

    @property
    def stdout(self):
        return os.pread(self._out.fileno(), 10**7, 0).decode()

    @property
    def stderr(self):
        return os.pread(self._err.fileno(), 10**7, 0).decode()

    def children(self):
        with suppress(psutil.NoSuchProcess):
            self._seen.update(psutil.Process(self.process.pid).children(recursive=True))
        return [each for each in self._seen if _alive(each)]

    def child(self, text):
        """The descendant one of whose arguments is `text`."""
        return next(each for each in self.children() if text in each.cmdline())

    def interrupt(self):
        """As a terminal sends Ctrl-C: to the whole foreground group."""
        self.children()
        os.killpg(self.process.pid, signal.SIGINT)

    def finish(self, code=0, timeout=60):
        self.children()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout)
        assert self.process.returncode == code, f"{self.stderr}{self.stdout}{self.children()}"
        assert "Traceback" not in self.stderr
        wait_until(lambda: not self.children(), timeout=3)
        return self

    def result(self, timeout=60):
        return json.loads(self.finish(timeout=timeout).stdout)

    def kill_all(self):
        for each in [*self.children(), self.process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        self.process.wait()


def _alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
