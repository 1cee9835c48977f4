"""The default policy on random scenarios that it never trained on, as shares of the planner."""

from collections.abc import Callable

import numpy as np

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.family import draw_scenario
from ag_comm_agents.policy import Policy
from ag_comm_sim.scenario import Scenario
from benchmarks.measure import show

UNSEEN_SEEDS = range(7_000_000, 7_000_040)  # never used in training or tuning
EPISODES = 4
_TRACE = 1e-12  # two policies that both score nothing are level

_CORNER = [[800 + 20 * (index % 4), 800 + 25 * (index // 4)] for index in range(10)]
HARD_CASES = {
    "a crowd in the corner": (f"users.positions={_CORNER}",),
    "one crowd": ("users.mobility={model: hotspots, hotspots: 1}",),
    "three shelters": (
        "uavs={count: 4, start_radius_m: 30}",
        "users.count=150",
        "users.mobility={model: hotspots, hotspots: 3, spread_m: 10, speed_mps: 0, drift_mps: 0}",
    ),
    "a small battery": ("uavs.battery_wh=4",),
}

Figures = dict[str, float]


def flat_cases() -> dict[str, Scenario]:
    drawn = {f"seed {seed}": draw_scenario(seed) for seed in UNSEEN_SEEDS}
    return drawn | {name: Scenario().changed(*changes) for name, changes in HARD_CASES.items()}


def mean_figures(
    scenario: Scenario, policy: str | Callable[[Scenario], Policy], episodes: int = EPISODES
) -> Figures:
    make = find_policy(policy).make if isinstance(policy, str) else policy
    return {name: each.mean() for name, each in evaluate(scenario, make, episodes).items()}


def describe(scenario: Scenario) -> str:
    radio = scenario.radio
    return f"{scenario.size} {scenario.objective} {radio.band} {radio.rate_name}"


def spread(shares: np.ndarray, bar: float) -> str:
    return (
        f"mean {shares.mean():.2%}, median {np.median(shares):.2%}, least {shares.min():.1%}, "
        f"most {shares.max():.1%}; {(shares < bar).sum()} of {len(shares)} under {bar:.0%}"
    )


def main() -> None:
    policies = ("planner", "pmaddpg", "apg", "probe", "centroid")
    cases = flat_cases()
    found: dict[str, list[Figures]] = {policy: [] for policy in policies}
    for name, scenario in cases.items():
        for policy in policies:
            found[policy].append(mean_figures(scenario, policy))
        best = found["planner"][-1]["objective"]
        words = [f"{each} {found[each][-1]['objective'] / best:.1%}" for each in policies[1:]]
        handovers = found["pmaddpg"][-1]["handovers_per_user"]
        show(f"{name}: {describe(scenario)}", f"{', '.join(words)}; {handovers:.1f} handovers")

    def column(policy: str, figure: str = "objective") -> np.ndarray:
        return np.array([each[figure] for each in found[policy]])

    for policy in policies[1:]:
        show(policy, spread(column(policy) / column("planner"), 0.98))
    lead = (column("pmaddpg") + _TRACE) / (column("centroid") + _TRACE)
    show("pmaddpg against centroid", f"least {lead.min():.1%}; {(lead < 0.99).sum()} under 99%")
    handovers = column("pmaddpg", "handovers_per_user")
    over = f"median {np.median(handovers):.1f}, most {handovers.max():.1f}"
    show("handovers for each user", f"{over}; {(handovers > 5).sum()} over 5", "5")
    moves = [each.uavs.count * each.time.slots for each in cases.values()]
    show("moves cancelled, at most", f"{(column('pmaddpg', 'violations') / moves).max():.2%}", "1%")
    energy = column("pmaddpg", "energy_kj") / column("planner", "energy_kj")
    show("energy over the planner's", f"mean {energy.mean():.3f}, most {energy.max():.3f}", "1.1")
