"""Batched simulation against a loop over the slots of one episode."""

import multiprocessing
import os
import time
from itertools import product
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier

import numpy as np
import torch

from ag_comm_agents.learners.parts import TorchNoise
from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.scenario import Scenario
from benchmarks.measure import plain_loop, show

CORES, PAIRS, SLOTS, REPEATS = 2, 160_000, 1_000, 5
SIZES = ((2, 10), (3, 14), (5, 37), (8, 200))


def one_core(
    uavs: int, users: int, compiled: bool, together: Barrier, timings: "Queue[list[float]]"
) -> None:
    keep_freed_memory()
    torch.set_num_threads(1)
    generator, count = torch.Generator().manual_seed(os.getpid()), PAIRS // (uavs * users)
    scenario = Scenario().changed(f"uavs.count={uavs}", f"users.count={users}")
    velocity = 10 * torch.randn(2, uavs, count, generator=generator)
    access = torch.randint(uavs, (users, count), generator=generator)

    def seconds_for(slots: int) -> float:
        together.wait()
        began = time.perf_counter()
        episodes = Episodes(scenario, TorchNoise(generator, users, count))
        step = torch.compile(episodes.step) if compiled else episodes.step
        for _ in range(slots):
            step(velocity, access)
        return time.perf_counter() - began

    seconds_for(2)  # the first slot and the later ones are compiled apart
    timings.put([seconds_for(SLOTS) for _ in range(REPEATS)])


def batched(uavs: int, users: int, compiled: bool) -> float:
    """Slots per second with a batch of whole episodes on each core, each in its own process."""
    context = multiprocessing.get_context("fork")
    arguments = (uavs, users, compiled, context.Barrier(CORES), timings := context.Queue())
    for _ in range(CORES):
        context.Process(target=one_core, args=arguments).start()
    slowest_core = np.max([timings.get(timeout=600) for _ in range(CORES)], axis=0)
    return CORES * (PAIRS // (uavs * users)) * SLOTS / slowest_core.min()


def main() -> None:
    for (uavs, users), compiled in product(SIZES, (False, True)):
        rate = batched(uavs, users, compiled)
        plain = max(plain_loop(uavs, users) for _ in range(REPEATS))
        show(
            f"{uavs}×{users}, {'torch.compile' if compiled else 'eager'}",
            f"{rate / 1e6:.2f} M slots/s, {rate / plain:.0f} times the plain loop",
            ("300" if compiled else "100") if (uavs, users) == SIZES[0] else "",
        )
