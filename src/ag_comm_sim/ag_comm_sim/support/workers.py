"""Spreading work over this machine's cores."""

import multiprocessing
import os
import signal
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.support.children import die_with_parent

ATTEMPTS = 3  # for an item whose worker dies

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _serve(work: Callable[[Any], Any], pipe: Connection) -> None:
    die_with_parent()
    keep_freed_memory()
    with suppress(EOFError):
        while True:
            item = pipe.recv()
            try:
                pipe.send(work(item))
            except Exception as error:
                pipe.send(error)


def _start_worker(work: Callable[[Any], Any]) -> tuple[Any, Any]:
    """It inherits a blocked Ctrl-C, so that even while it starts, only we hear that."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(work, theirs))
    resource_tracker.ensure_running()  # it would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    theirs.close()
    return ours, process


def on_cores(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Generator[tuple[Item, Result | None], None, None]:
    """Each item with its result, as it ends; None if its worker died at every attempt.

    What `work` raises is raised here. Closing the generator ends the workers at once.
    """
    waiting, attempts = deque(range(len(items))), Counter[int]()
    processes: dict[Any, Any] = {}
    busy: dict[Any, int] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                pipe = next((each for each in processes if each not in busy), None)
                if pipe is None:
                    pipe, processes[pipe] = _start_worker(work)
                busy[pipe] = waiting.popleft()
                with suppress(OSError):  # a dead worker shows when we listen
                    pipe.send(items[busy[pipe]])
            ready: list[Any] = wait(list(busy))
            for pipe in ready:
                index = busy.pop(pipe)
                try:
                    result = pipe.recv()
                except (EOFError, OSError):
                    processes.pop(pipe).join()
                    attempts[index] += 1
                    if attempts[index] < ATTEMPTS:
                        waiting.appendleft(index)
                        continue
                    result = None
                if isinstance(result, Exception):
                    raise result
                yield items[index], result
    finally:
        for process in processes.values():
            process.kill()
            process.join()
