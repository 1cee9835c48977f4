"""Spreading runs over local cores or a Ray cluster. Both yield each run as it ends."""

import logging
import multiprocessing
import os
import signal
from collections import Counter, deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from ag_comm_bringup.sweep.study import Run
from ag_comm_bringup.sweep.work import Outcome, execute
from ag_comm_sim.children import die_with_parent
from ag_comm_sim.errors import InputError

_ATTEMPTS = 3  # for a run whose worker dies

Finished = Generator[tuple[Run, Outcome], None, None]


def _serve(pipe: Connection) -> None:
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError):
        while True:
            pipe.send(execute(pipe.recv()))


def on_cores(runs: Sequence[Run], workers: int) -> Finished:
    """Workers last for many runs, since importing torch takes seconds."""
    context = multiprocessing.get_context("spawn")
    waiting, attempts = deque(runs), Counter[str]()
    processes: dict[Any, Any] = {}
    busy: dict[Any, Run] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                pipe = next((each for each in processes if each not in busy), None)
                if pipe is None:
                    pipe, theirs = context.Pipe()
                    processes[pipe] = context.Process(target=_serve, args=(theirs,))
                    processes[pipe].start()
                    theirs.close()
                busy[pipe] = waiting.popleft()
                with suppress(OSError):  # a dead worker shows when we listen
                    pipe.send(busy[pipe])
            ready: list[Any] = wait(list(busy))
            for pipe in ready:
                run = busy.pop(pipe)
                try:
                    outcome = pipe.recv()
                except (EOFError, OSError):
                    processes.pop(pipe).join()
                    attempts[run.key] += 1
                    if attempts[run.key] < _ATTEMPTS:
                        waiting.appendleft(run)
                        continue
                    outcome = Outcome(error=f"its worker died {_ATTEMPTS} times")
                yield run, outcome
    finally:
        for process in processes.values():
            process.kill()
            process.join()


def on_ray(runs: Sequence[Run], address: str) -> Finished:
    """Runs go out and results come back as Ray objects, so no disk is shared."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    if address == "local":
        raise InputError("--ray joins a cluster that is running; leave it out to use local cores")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"--ray {address}: cannot join a Ray cluster there ({error})") from None
    try:
        task = ray.remote(num_cpus=1, max_retries=_ATTEMPTS - 1)(execute)
        pending = {task.remote(run): run for run in runs}
        while pending:
            for finished in ray.wait(list(pending), timeout=0.5)[0]:
                try:
                    outcome = ray.get(finished)
                except ray.exceptions.RayError as error:
                    outcome = Outcome(error=str(error).strip().splitlines()[-1])
                yield pending.pop(finished), outcome
    finally:
        ray.shutdown()
