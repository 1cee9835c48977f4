"""The uplink's policies, as shares of the gap in sum rate from `hover` to `informed`."""

import time
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from ag_comm_agents.actors.cues import Cues
from ag_comm_agents.actors.searching import SearchingActor
from ag_comm_agents.catalogue import SHIPPED, find_policy
from ag_comm_agents.evaluation import estimate, evaluate, play
from ag_comm_agents.policy import Policy
from ag_comm_agents.storage.policy_file import read_policy
from ag_comm_sim.arrays import Array, with_norm
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.noise import NamedNoise, Noise, normal
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from benchmarks.measure import show

FILE = SHIPPED / "dpg.safetensors"
SEED = 2027  # nothing was tuned on it
NOISE = "uplink.measurement_noise_db="
SHADOWING = "radio.channel.shadowing_db=7"
TARGETS = {
    f"{NOISE}0": ("90%", 300),
    f"{NOISE}1": ("85%", 1000),
    f"{NOISE}4": ("75%", 2000),
    SHADOWING: ("climb's", 1000),
}
COMINGS_AND_GOINGS = (
    "events=[{at_s: 0, users: [0]}, {at_s: 60, users: [0], action: join}, "
    "{at_s: 100, users: [1, 2]}]"
)
# Each has 1 dB of noise, unless it says otherwise.
OTHERS = {
    "7 dB of noise": (f"{NOISE}7",),
    "7 dB of shadowing and 4 dB of noise": (SHADOWING, f"{NOISE}4"),
    "1 user": ("users.count=1",),
    "20 users": ("users.count=20",),
    "exponent 3": ("radio.channel.exponent=3",),
    "urban channel": ("radio.channel.model=urban",),
    "400 m field": ("area.size_m=400",),
    "8 km field": ("area.size_m=8000",),
    "0.5 s slots": ("time.slot_s=0.5",),
    "users who walk": ("users.mobility.model=waypoint",),
    "users who walk, no noise": ("users.mobility.model=waypoint", f"{NOISE}0"),
    "one user joins and two leave": (COMINGS_AND_GOINGS,),
}

Maker = Callable[[Scenario], Policy]


class UnequalPowers(SearchingActor):
    """`dpg`, with each user stronger or weaker by a fixed amount that it is not told."""

    def __init__(self, scenario: Scenario, deviation_db: float) -> None:
        super().__init__(scenario, read_policy(FILE)[0])
        self._deviation_db = deviation_db
        self._shifts_db: Array | None = None

    def steer(self, own_xyz: Array, strength_dbm: Array, noise: Noise) -> Array:
        if self._shifts_db is None:
            self._shifts_db = self._deviation_db * normal(noise, "power")
        return super().steer(own_xyz, strength_dbm + self._shifts_db, noise)


class Unlearned(SearchingActor):
    """The belief of `dpg` with no network: it flies up the slope of the expected gain."""

    def decide(self, cues: Cues) -> np.ndarray:
        return with_norm(cues.ways[0].astype(float), 1.0)


def shuffled(seed: int) -> Maker:
    """`dpg`, with the numbers of each of its layers in a random order."""
    weights, generator = read_policy(FILE)[0], np.random.default_rng(seed)
    mixed = {name: generator.permuted(weights[name]) for name in sorted(weights)}
    return partial(SearchingActor, weights=mixed)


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
    words = [f"{name} {_in_words(score(find_policy(name).make))}" for name in ("dpg", "climb")]
    show(f"{label}, {episodes} episodes", ", ".join(words), target)


def _in_words(share_and_error: tuple[float, float]) -> str:
    return "{:.1%} ±{:.1%}".format(*share_and_error)


def targets() -> None:
    for change, (target, episodes) in TARGETS.items():
        compare(change, load_scenario("uplink", [change]), episodes, target)


def without_learning(changes: Iterable[str] = TARGETS) -> None:
    for change in changes:
        scenario = load_scenario("uplink", [change])
        unlearned = share_of_gap(scenario, 300)(partial(Unlearned, weights={}))
        score = share_of_gap(scenario, 30)
        shares = [score(shuffled(seed))[0] for seed in range(10)]
        show(f"{change}, no network, 300 episodes", _in_words(unlearned))
        show(
            f"{change}, shuffled, 10 times 30 episodes",
            f"mean {np.mean(shares):.0%}, best {max(shares):.0%}",
        )


def unequal_powers() -> None:
    score = share_of_gap(load_scenario("uplink", [f"{NOISE}4"]), 300)
    for deviation_db in (0, 3, 10):
        share = score(partial(UnequalPowers, deviation_db=deviation_db))
        show(f"{NOISE}4, powers ±{deviation_db} dB, 300 episodes", _in_words(share))


def other_scenarios() -> None:
    for label, changes in OTHERS.items():
        compare(label, load_scenario("uplink", [f"{NOISE}1", *changes]), 100)


def decision_time() -> None:
    for users in (5, 200):
        scenario = load_scenario("uplink", [f"users.count={users}"])
        policy, slots = find_policy("dpg").make(scenario), scenario.time.slots
        episodes = Episodes(scenario, NamedNoise(SEED, range(1), range(users)))
        began = time.process_time()
        for _ in play(episodes, policy):
            pass
        milliseconds = 1e3 * (time.process_time() - began) / slots
        show(f"a decision and its slot, {users} users", f"{milliseconds:.1f} ms", "5 ms")


def main() -> None:
    targets()
    without_learning()
    unequal_powers()
    other_scenarios()
    decision_time()
