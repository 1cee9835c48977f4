"""The planner on a large crowd, and what a backhaul adds to a slot."""

from functools import partial

from ag_comm_agents.baselines import CircleStrongest, Planner
from ag_comm_agents.evaluation import evaluate
from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.scenario import Scenario
from benchmarks.measure import machine_speed, show
from benchmarks.site_channel import seconds

FULL_GATEWAY = "backhaul.gateways=[{at: [0, 0], capacity_bps: 2e6}]"


def main() -> None:
    keep_freed_memory()
    crowd = Scenario().changed("uavs.count=20", "users.count=1000", "time.slot_s=5")
    planned_s = seconds(partial(evaluate, crowd, Planner, 1))
    show(
        "the planner at 20×1,000, an episode of 5 s slots",
        f"{planned_s:.1f} s",
        f"{20 / machine_speed():.0f} s",
    )
    for scenario, episodes in ((Scenario(), 1), (Scenario(), 250), (crowd, 1)):
        without_s, with_s = (
            seconds(partial(evaluate, each, CircleStrongest, episodes))
            for each in (scenario, scenario.changed(FULL_GATEWAY))
        )
        added_ms = 1e3 * (with_s - without_s) / scenario.time.slots
        show(f"a backhaul at {scenario.size}, a batch of {episodes}", f"{added_ms:.1f} ms a slot")
