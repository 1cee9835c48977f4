"""Spreading runs over local cores or a Ray cluster. Both yield each run as it ends."""

import logging
import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache

from ag_comm_bringup.sweep.dependencies import Dependencies
from ag_comm_bringup.sweep.run import Run
from ag_comm_bringup.sweep.work import Outcome, execute
from ag_comm_sim.support import workers
from ag_comm_sim.support.errors import InputError

Finished = Generator[tuple[Run, Outcome], None, None]


def on_cores(runs: Sequence[Run], cores: int) -> Finished:
    with closing(workers.on_cores(execute, runs, cores)) as finished:
        for run, outcome in finished:
            yield run, outcome or Outcome(error=f"its worker died {workers.ATTEMPTS} times")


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
        task = ray.remote(num_cpus=1, max_retries=workers.ATTEMPTS - 1)(execute_with_files)
        share = cache(ray.put)  # a site goes out once, however many runs are on it
        pending = {}
        for run in runs:
            files = run.dependencies.files
            bare = replace(run, dependencies=Dependencies(run.dependencies.versions))
            pending[task.remote(bare, list(files), *map(share, files.values()))] = run
        while pending:
            for finished in ray.wait(list(pending), timeout=0.5)[0]:
                try:
                    outcome = ray.get(finished)
                except ray.exceptions.RayError as error:
                    outcome = Outcome(error=str(error).strip().splitlines()[-1])
                yield pending.pop(finished), outcome
    finally:
        ray.shutdown()


def execute_with_files(run: Run, names: list[str], *contents: bytes) -> Outcome:
    files = Dependencies(files=dict(zip(names, contents, strict=True)))
    return execute(replace(run, dependencies=run.dependencies | files))
