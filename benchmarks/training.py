"""Training from scratch, as a share of the planner on 500 unseen episodes.

The budgets are 30 and 10 s on the reference machine.
"""

from concurrent.futures import ThreadPoolExecutor

from ag_comm_sim.support.workers import usable_cores
from benchmarks.measure import machine_speed, measure, show


def score(policy: str) -> float:
    return measure("eval", f"--policy={policy}", "--episodes=500", "--json").json["fair_mbit"]


def main() -> None:
    machine_speed()  # while the machine is quiet
    planner = score("planner")

    def train(case: tuple[int, int]) -> None:
        seconds, seed = case
        budget = round(seconds / machine_speed())
        done = measure(
            "train", f"--out={budget}-{seed}", f"--budget={budget}", f"--seed={seed}", "--json"
        )
        found = f"{score(f'{budget}-{seed}') / planner:.2%}; {done.json['updates']:,} updates; {done.peak_mb:.0f} MB"
        show(f"2×10, {budget} s, seed {seed}", found, "99.3%")

    with ThreadPoolExecutor(usable_cores()) as pool:  # a training run uses one core
        list(pool.map(train, [(30, 0), (30, 1), (10, 0), (10, 1)]))
