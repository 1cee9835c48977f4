"""The shipped policies against the baselines, on unseen episodes."""

import numpy as np

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.trace import Trace
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from benchmarks.measure import show

SHIPPED = ("pmaddpg", "apg")
# Each fleet size from 2 to 8, with three users for each UAV and with more.
SIZES = (
    (2, 6),
    (2, 20),
    (3, 9),
    (3, 17),
    (4, 12),
    (4, 31),
    (5, 15),
    (5, 23),
    (6, 18),
    (6, 45),
    (7, 21),
    (7, 37),
    (8, 24),
    (8, 64),
)


def figures(scenario: Scenario, policy: str, episodes: int) -> dict[str, Array]:
    return evaluate(scenario, find_policy(policy).make, episodes)


def sized(uavs: int, users: int, *more: str) -> Scenario:
    return Scenario().changed(f"uavs.count={uavs}", f"users.count={users}", *more)


def shares(uavs: int, users: int, episodes: int) -> list[float]:
    planner = figures(sized(uavs, users), "planner", episodes)["fair_mbit"].mean()
    found = [figures(sized(uavs, users), name, episodes) for name in SHIPPED]
    words = [
        f"{name} {each['fair_mbit'].mean() / planner:.2%} ({each['handovers_per_user'].mean():.1f} handovers)"
        for name, each in zip(SHIPPED, found, strict=True)
    ]
    show(f"{uavs}×{users}, {episodes} episodes", ", ".join(words))
    return [each["fair_mbit"].mean() / planner for each in found]


def late_fair_rate(scenario: Scenario, policy: str) -> float:
    """In the slot 90 s after the failure."""
    trace = Trace(scenario, 100)
    evaluate(scenario, find_policy(policy).make, 100, trace=trace)
    bits = trace.arrays["bits"][:, round(190 / scenario.time.slot_s)]
    return float((bits.sum(axis=1) ** 3 / (bits**2).sum(axis=1)).mean())


def main() -> None:
    for users in (2, 10):
        shares(2, users, 500)
    table = np.array([shares(uavs, users, 60 if users < 40 else 20) for uavs, users in SIZES])
    for name, column, target in zip(SHIPPED, table.T, ("98.5%; 97.5%", "99%"), strict=True):
        show(
            f"{name} over those {len(SIZES)} sizes",
            f"mean {column.mean():.2%}, least {column.min():.2%}",
            target,
        )
    shares(8, 200, 3)

    recovered = late_fair_rate(sized(4, 16, "events=[{at_s: 100, uavs: [1]}]"), "pmaddpg")
    show(
        "90 s after one of four fails, against a 3-UAV planner",
        f"{recovered / late_fair_rate(sized(3, 16), 'planner'):.1%}",
        "95%",
    )
    field = [
        figures(load_scenario("test-field"), name, 200)["fair_mbit"].mean()
        for name in ("pmaddpg-field", "planner")
    ]
    show("pmaddpg-field on test-field", f"{field[0] / field[1]:.2%}")
