"""Batched simulation against a loop over the slots of one episode."""

import multiprocessing
import os
import time
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier

import numpy as np
import torch

from ag_comm_agents.learners.parts import TorchNoise
from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.scenario import Scenario
from benchmarks.measure import show

CORES, PAIRS, SLOTS = 2, 163_840, 1_000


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


def one_batch(
    uavs: int, users: int, compiled: bool, together: Barrier, timings: "Queue[float]"
) -> None:
    keep_freed_memory()
    torch.set_num_threads(1)
    generator, count = torch.Generator().manual_seed(os.getpid()), PAIRS // (uavs * users)
    scenario = Scenario().changed(f"uavs.count={uavs}", f"users.count={users}")
    episodes = Episodes(scenario, TorchNoise(generator, users, count))
    velocity = 10 * torch.randn(2, uavs, count, generator=generator)
    access = torch.randint(uavs, (users, count), generator=generator)
    step = torch.compile(episodes.step, dynamic=False) if compiled else episodes.step
    for _ in range(300):  # long enough to meet, and compile, the branch for a conflict
        step(velocity, access)
    together.wait()
    began = time.perf_counter()
    for _ in range(SLOTS):
        step(velocity, access)
    timings.put(time.perf_counter() - began)


def batched(uavs: int, users: int, compiled: bool) -> float:
    """A batch on each core, each in its own process, for a whole episode."""
    context = multiprocessing.get_context("fork")
    arguments = (uavs, users, compiled, context.Barrier(CORES), timings := context.Queue())
    for _ in range(CORES):
        context.Process(target=one_batch, args=arguments).start()
    return (
        CORES
        * (PAIRS // (uavs * users))
        * SLOTS
        / max(timings.get(timeout=600) for _ in range(CORES))
    )


def main() -> None:
    for uavs, users, compiled, target in (
        (2, 10, False, "100"),
        (2, 10, True, "300"),
        (5, 37, False, ""),
        (8, 200, False, ""),
    ):
        rate, plain = batched(uavs, users, compiled), max(plain_loop(uavs, users) for _ in range(3))
        label = f"{uavs}×{users}, {'torch.compile' if compiled else 'eager'}"
        show(label, f"{rate / 1e6:.2f} M slots/s, {rate / plain:.0f} times the plain loop", target)
