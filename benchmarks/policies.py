"""The shipped policies against the baselines, on unseen episodes."""

import time

import numpy as np

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from benchmarks.measure import show

SIZES = ((2, 2, 500), (2, 10, 500), (4, 12, 40), (8, 24, 20), (8, 200, 2))  # with their episodes
SCENARIOS = ("flood", "stadium", "city", "disaster", "test-field")


def figures(scenario: Scenario, policy: str, episodes: int) -> dict[str, Array]:
    return evaluate(scenario, find_policy(policy).make, episodes)


def sized(uavs: int, users: int, *more: str) -> Scenario:
    return Scenario().changed(f"uavs.count={uavs}", f"users.count={users}", *more)


def compare(name: str, scenario: Scenario, episodes: int) -> None:
    planner = figures(scenario, "planner", episodes)["objective"].mean()
    words = [
        f"{policy} {figures(scenario, policy, episodes)['objective'].mean() / planner:.2%}"
        for policy in ("pmaddpg", "apg", "probe")
    ]
    show(f"{name}, {episodes} episodes", ", ".join(words))


def decision_ms(scenario: Scenario) -> np.ndarray:
    """The processor time of each of one UAV's decisions."""
    episodes = Episodes(scenario, NamedNoise(0, range(1), range(scenario.users.count)))
    policy, seconds = find_policy("pmaddpg").make(scenario), []
    for _ in range(scenario.time.slots):
        began = time.process_time()
        velocity = policy.steer(episodes.positions)
        seconds.append(time.process_time() - began)
        episodes.step(velocity, np.zeros((scenario.users.count, 1), dtype=int))
    return 1e3 * np.array(seconds)


def main() -> None:
    for uavs, users, episodes in SIZES:
        compare(f"{uavs}×{users}", sized(uavs, users), episodes)
    for name in SCENARIOS:
        compare(name, load_scenario(name), 6)
    town = ("site={style: suburb}", "area.size_m=1000", "uavs.start_radius_m=250")
    for name, changes in (("a flat field", ()), ("a town", (*town, "uavs.climb_mps=3"))):
        first, *later = decision_ms(sized(8, 200, *changes))
        found = f"mean {np.mean(later):.1f}, p99 {np.percentile(later, 99):.1f}, first {first:.0f}"
        show(f"a UAV's decision at 8×200 over {name}, ms", found, "5")
