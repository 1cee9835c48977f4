"""The default policy over real places, which SITE_FILES lists with colons between."""

import os
from pathlib import Path

import numpy as np

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.family import draw_scenario
from ag_comm_agents.policy import Policy
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from benchmarks.family import UNSEEN_SEEDS, describe, mean_figures, spread
from benchmarks.measure import show

SCENARIOS, EPISODES = 8, 3


def without_a_map(scenario: Scenario) -> Policy:
    """It expects Al-Hourani's town. It still knows the airspace, or it could not fly."""
    return find_policy("pmaddpg").make(scenario.changed("radio.channel.model=urban"))


def main() -> None:
    for index, file in enumerate(os.environ["SITE_FILES"].split(":")):
        place = load_scenario("paper", [f"site={file}"])
        rows = []
        for seed in UNSEEN_SEEDS[index * SCENARIOS :][:SCENARIOS]:
            scenario = draw_scenario(seed, place=place).changed("time.slot_s=1")
            planner, ours, probe, blind = (
                mean_figures(scenario, policy, EPISODES)
                for policy in ("planner", "pmaddpg", "probe", without_a_map)
            )
            shares = [each["objective"] / planner["objective"] for each in (ours, probe, blind)]
            rows.append([*shares, ours["p5_rate_kbps"], blind["p5_rate_kbps"]])
            words = "pmaddpg {:.1%}, probe {:.1%}, no map {:.1%}; p5 {:.0f} and {:.0f} kbit/s"
            handovers = f"; {ours['handovers_per_user']:.1f} handovers"
            show(f"seed {seed}: {describe(scenario)}", words.format(*rows[-1]) + handovers)
        *shares, with_map, no_map = np.array(rows).T
        for policy, column in zip(("pmaddpg", "probe", "no map"), shares, strict=True):
            show(f"{Path(file).stem}: {policy}", spread(column, 0.96))
        gain = np.median(with_map / no_map.clip(min=1e-3)) - 1
        show(f"{Path(file).stem}: the worst 5% gain from the map", f"median {gain:+.0%}", "+20%")
