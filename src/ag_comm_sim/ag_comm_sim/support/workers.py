"""Spreading work over this machine's cores."""

import os
import signal
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from multiprocessing import resource_tracker
from typing import TypeVar

from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.support.children import die_with_parent

ATTEMPTS = 3  # for an item whose worker dies

# Loky restarts a worker that grows by 300 MB, with a warning. Importing torch is enough for that.
_WORKER_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _prepare_worker() -> None:
    die_with_parent()
    keep_freed_memory()


class _Worker:
    """A pool of one process. A death breaks a whole pool, and should cost only one item an attempt."""

    def __init__(self) -> None:
        from loky import ProcessPoolExecutor

        self._pool = ProcessPoolExecutor(1, initializer=_prepare_worker, env=_WORKER_ENVIRONMENT)

    def submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        resource_tracker.ensure_running()  # starting it later would unblock the signal
        # The process starts here and inherits a blocked Ctrl-C, so that only we hear that.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return self._pool.submit(work, item)
        except BrokenExecutor as error:  # it died while it had nothing to do
            failed = Future[Result]()
            failed.set_exception(error)
            return failed
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def kill(self) -> None:
        self._pool.shutdown(kill_workers=True)


def on_cores(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Generator[tuple[Item, Result | None], None, None]:
    """Each item with its result, as it ends; None if its worker died at every attempt.

    What `work` raises is raised here. Closing the generator ends the workers at once.
    """
    waiting = deque(range(len(items)))
    deaths = Counter[int]()
    started: list[_Worker] = []
    idle: list[_Worker] = []
    busy: dict[Future[Result], tuple[_Worker, int]] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                if not idle:
                    started.append(_Worker())
                    idle.append(started[-1])
                worker = idle.pop()
                index = waiting.popleft()
                busy[worker.submit(work, items[index])] = worker, index
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                worker, index = busy.pop(future)
                if not isinstance(future.exception(), BrokenExecutor):
                    idle.append(worker)
                    yield items[index], future.result()
                    continue
                deaths[index] += 1
                if deaths[index] < ATTEMPTS:
                    waiting.appendleft(index)
                else:
                    yield items[index], None
    finally:
        for worker in started:
            worker.kill()
