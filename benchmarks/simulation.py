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
from benchmarks.measure import show

CORES, PAIRS, SLOTS, REPEATS = 2, 160_000, 1_000, 5
SIZES = ((2, 10), (3, 14), (5, 37), (8, 200))


def plain_loop(uavs: int, users: int, slots: int = 10_000) -> float:
    """Slots per second of a research script: rates and a random walk, with no rules or observations."""
    generator = np.random.default_rng(0)
    above, crowd = generator.uniform(-500, 500, (uavs, 2)), generator.uniform(-1e3, 1e3, (users, 2))
    choice, everyone, score = generator.integers(uavs, size=users), np.arange(users), 0.0
    began = time.perf_counter()
    for _ in range(slots):
        snr = 2e7 / (1e4 + np.square(crowd[:, None] - above).sum(axis=2))
        rate = np.log2(1 + snr[everyone, choice]) / np.bincount(choice, minlength=uavs)[choice]
        score += rate.sum() ** 3 / np.square(rate).sum()
        heading = generator.uniform(0, 2 * np.pi, users)
        crowd = (crowd + 0.6 * np.stack([np.cos(heading), np.sin(heading)], axis=1)).clip(-1e3, 1e3)
    return slots / (time.perf_counter() - began)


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
