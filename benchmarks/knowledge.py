"""What the default policy loses without its learned weights, and with limited sensing."""

from functools import partial

import numpy as np

from ag_comm_agents.actors.handset import handset_shapes
from ag_comm_agents.actors.pilot import pilot_shapes
from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.policy import Policy
from ag_comm_agents.storage.policy_file import read_policy
from ag_comm_sim.scenario import Scenario
from benchmarks.family import flat_cases, mean_figures, spread
from benchmarks.measure import show

SLOTS = "time.slot_s=1"
SENSING = "sensing={range_m: 600, noise_m: 20, delay_s: 2}"
ACTORS = {"UAVs'": pilot_shapes(1), "users'": handset_shapes(1)}


def randomised(names: list[str], seed: int, scenario: Scenario) -> Policy:
    """The shipped policy, with those weights drawn afresh at their own scale."""
    weights, info = read_policy(find_policy("pmaddpg").file)
    draws = np.random.default_rng(seed)
    for name in names:
        scale = np.sqrt(np.mean(weights[name] ** 2))
        weights[name] = draws.normal(0, scale, weights[name].shape).astype(np.float32)
    return info.policy(scenario, weights)


def scores(cases: list[Scenario], policy: str) -> np.ndarray:
    return np.array([mean_figures(each, policy)["objective"] for each in cases])


def main() -> None:
    cases = [each.changed(SLOTS) for each in flat_cases().values()]
    full = scores(cases, "pmaddpg")
    cases = [
        each for each, score in zip(cases, full, strict=True) if score
    ]  # none has a share of 0
    full = full[full > 0]
    for actor, shapes in ACTORS.items():
        found = [
            mean_figures(each, partial(randomised, list(shapes), seed))
            for seed, each in enumerate(cases)
        ]
        shares = np.array([each["objective"] for each in found]) / full
        show(f"the {actor} weights randomised, against its own score", spread(shares, 0.98))

    sensed = [each.changed(SENSING) for each in cases]
    ours, probe = scores(sensed, "pmaddpg") / full, scores(sensed, "probe") / full
    sizes = np.array([each.area.size_m for each in cases])
    for fields, chosen in (("all fields", sizes > 0), ("fields up to 2 km", sizes <= 2000)):
        show(f"with sensing, {fields}: pmaddpg", spread(ours[chosen], 0.95), "95%")
        show(f"with sensing, {fields}: probe", spread(probe[chosen], 0.95))
    paper = Scenario().changed(SLOTS)
    full_score = mean_figures(paper, "pmaddpg", 100)["objective"]
    for policy in ("pmaddpg", "probe"):
        share = mean_figures(paper.changed(SENSING), policy, 100)["objective"] / full_score
        show(f"with sensing, on paper: {policy}", f"{share:.1%}")
