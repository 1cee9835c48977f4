"""The uplink's policies, as shares of the gap in sum rate from `hover` to `informed`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ag_comm_agents.catalogue import SHIPPED, find_policy
from ag_comm_agents.evaluation import estimate, evaluate
from ag_comm_agents.policy import Policy
from ag_comm_agents.storage.policy_file import read_policy
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from benchmarks.measure import show

SEED = 2027  # nothing was tuned on it
NOISE = "uplink.measurement_noise_db="
SHADOWING = "radio.channel.shadowing_db=7"
TARGETS = {f"{NOISE}0": "90%", f"{NOISE}1": "85%", f"{NOISE}4": "75%", SHADOWING: "climb's"}
COMINGS_AND_GOINGS = (
    "events=[{at_s: 0, users: [0]}, {at_s: 60, users: [0], action: join}, "
    "{at_s: 100, users: [1, 2]}]"
)
# Each has 1 dB of noise, unless it says otherwise.
OTHERS = {
    "2 dB of noise": (f"{NOISE}2",),
    "7 dB of shadowing and 4 dB of noise": (SHADOWING, f"{NOISE}4"),
    "1 user": ("users.count=1",),
    "20 users": ("users.count=20",),
    "exponent 3": ("radio.channel.exponent=3",),
    "urban channel": ("radio.channel.model=urban",),
    "400 m field": ("area.size_m=400",),
    "8 km field": ("area.size_m=8000",),
    "0.5 s slots": ("time.slot_s=0.5",),
    "10 s slots": ("time.slot_s=10",),
    "users who walk": ("users.mobility.model=waypoint",),
    "users who walk, no noise": ("users.mobility.model=waypoint", f"{NOISE}0"),
    "one user joins and two leave": (COMINGS_AND_GOINGS,),
}

Maker = Callable[[Scenario], Policy]


def shuffled(seed: int) -> Maker:
    """The shipped `dpg`, with the numbers of each of its layers in a random order."""
    weights, info = read_policy(SHIPPED / "dpg.safetensors")
    generator = np.random.default_rng(seed)
    mixed = {name: generator.permuted(weights[name]) for name in sorted(weights)}
    return partial(info.policy, weights=mixed)


def share_of_gap(scenario: Scenario, episodes: int) -> Callable[[Maker], tuple[float, float]]:
    """Scores a policy: its share, and half the width of the 95% interval."""

    def sum_rates(make: Maker) -> np.ndarray:
        return evaluate(scenario, make, episodes, SEED)["sum_rate"]

    hover = sum_rates(find_policy("hover").make)
    gap = sum_rates(find_policy("informed").make) - hover

    def score(make: Maker) -> tuple[float, float]:
        gain = sum_rates(make) - hover
        share = gain.mean() / gap.mean()
        return share, (estimate(gain - share * gap).ci95 or 0) / gap.mean()

    return score


def compare(label: str, scenario: Scenario, episodes: int, target: str = "") -> None:
    score = share_of_gap(scenario, episodes)
    found = {name: score(find_policy(name).make) for name in ("dpg", "climb")}
    words = [f"{name} {share:.1%} ±{error:.1%}" for name, (share, error) in found.items()]
    show(f"{label}, {episodes} episodes", ", ".join(words), target)


def main() -> None:
    for change, target in TARGETS.items():
        scenario = load_scenario("uplink", [change])
        compare(change, scenario, 2000, target)
        score = share_of_gap(scenario, 50)
        shares = [score(shuffled(seed))[0] for seed in range(10)]
        show(
            "  with its weights shuffled, 10 times 50 episodes",
            f"mean {np.mean(shares):.0%}, best {max(shares):.0%}",
        )
    for label, changes in OTHERS.items():
        compare(label, load_scenario("uplink", [f"{NOISE}1", *changes]), 200)
