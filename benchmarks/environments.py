"""Steps a second of each environment on one core, with the actions ready."""

import time
from collections.abc import Callable

import torch

from ag_comm_agents.environments.torchrl_env import BatchedEnv
from ag_comm_agents.environments.uav_env import UavEnv
from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.parallel_env import AgCommEnv
from benchmarks.measure import show

SIZES = ((2, 10), (4, 20))
EPISODES = 4096  # in a batch


def per_second(step: Callable[[], object], steps: int) -> float:
    """The best of three stretches, in processor time. All lie within one episode."""
    times = []
    for _ in range(3):
        began = time.process_time()
        for _ in range(steps):
            step()
        times.append(time.process_time() - began)
    return steps / min(times)


def one_by_one(env: AgCommEnv) -> float:
    env.reset(seed=0)
    actions = {agent: env.action_space(agent).sample() for agent in env.agents}
    return per_second(lambda: env.step(actions), 300)


def batched(env: BatchedEnv) -> float:
    now = env.rand_action(env.reset())
    actions = now.select(*env.action_keys)

    def step() -> None:
        nonlocal now
        _, now = env.step_and_maybe_reset(now.update(actions))

    return len(now) * per_second(step, 30)


def main() -> None:
    torch.set_num_threads(1)
    keep_freed_memory()
    for uavs, users in SIZES:
        size, name = {"uavs.count": uavs, "users.count": users}, f"{uavs}×{users}"
        plain = one_by_one(AgCommEnv("paper", size))
        show(f"{name}, AgCommEnv", f"{plain:,.0f} steps/s")
        show(f"{name}, UavEnv", f"{one_by_one(UavEnv('paper', size)):,.0f} steps/s")
        for view in ("paper", "own"):
            rate = batched(BatchedEnv("paper", size, episodes=EPISODES, view=view))
            found = f"{rate:,.0f} steps/s: {rate / plain:.0f} times"
            show(f"{name}, BatchedEnv of {EPISODES:,}, view {view}", found, "100")
