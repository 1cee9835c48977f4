"""Child processes that do not outlive us."""

import ctypes
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

# Ends a node's process that has done all its work without fault, and then could not exit.
STUCK_AFTER_FINISHING = signal.SIGALRM
_PR_SET_PDEATHSIG = 1
_libc = ctypes.CDLL(None)


def die_with_parent(by: int = signal.SIGKILL) -> None:
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_PDEATHSIG, by)


def start_child(
    command: Sequence[str], if_orphaned: int = signal.SIGKILL, **options: Any
) -> subprocess.Popen[Any]:
    """The child has its own session, so Ctrl-C reaches only us, and we choose the order of stopping."""
    return subprocess.Popen(
        command, start_new_session=True, preexec_fn=partial(die_with_parent, if_orphaned), **options
    )


def stop_children(children: Iterable[subprocess.Popen[Any]], grace_s: float) -> None:
    """Ask each to stop, and kill those that have not within `grace_s`."""
    running = [child for child in children if child.poll() is None]
    for child in running:
        child.terminate()
    deadline = time.monotonic() + grace_s
    for child in running:
        try:
            child.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


def describe_exit(code: int) -> str:
    return f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
