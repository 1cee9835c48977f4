"""Short training runs against a baseline, as paired differences with 95% intervals."""

from concurrent.futures import ThreadPoolExecutor

from ag_comm_agents.evaluation import estimate
from ag_comm_sim.scenario_files import load_scenario
from benchmarks.measure import measure, show
from benchmarks.policies import figures

TOWN = ("site={style: old_town, seed: 77}", "time.slot_s=1", "uavs.climb_mps=3")
CASES = (
    ("city", TOWN, ("--from=pmaddpg", "--budget=60"), "probe", 10),
    ("uplink", (), ("--algo=dpg-paper", "--budget=30"), "hover", 500),
)


def compare(index: int) -> None:
    name, changes, options, baseline, episodes = CASES[index]
    measure("train", name, *(f"--set={each}" for each in changes), *options, f"--out=case{index}")
    scenario = load_scenario(name, changes)
    ours, theirs = (
        figures(scenario, each, episodes)[scenario.headline] for each in (f"case{index}", baseline)
    )
    margin = estimate(ours - theirs)
    show(
        " ".join([name, *changes, *options]),
        f"{ours.mean():,.2f}; {margin.mean:+,.2f} ±{margin.ci95:,.2f} over {baseline}",
    )


def main() -> None:
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(compare, range(len(CASES))))
