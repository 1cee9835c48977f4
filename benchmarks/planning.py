"""The planner against k-means and an exhaustive search, and its time and memory.

PLAN_SCENARIO names a scenario to time in place of `flood-relief`. It needs a base and a battery.
"""

import itertools
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.cluster.vq import kmeans2

import ag_comm
from ag_comm_agents.planning.candidates import Candidates
from ag_comm_agents.planning.estimate import Estimator
from ag_comm_agents.planning.judge import Judge, Verdict
from ag_comm_agents.planning.moves import Moves
from ag_comm_agents.planning.search import Search
from ag_comm_agents.planning.stations import Stations
from ag_comm_agents.planning.task import Task, make_task
from ag_comm_sim.site.towns import STYLES
from benchmarks.measure import measure, show

CASES = 30
SMALL_CASES = 12
MOST_CLUSTERS = 16


def random_task(seed: int, people: tuple[int, int], size_m: tuple[int, int]) -> Task:
    """A made-up town, with most people in a few groups and the rest anywhere."""
    generator = np.random.default_rng(seed)
    count = int(generator.integers(*people))
    field_m = 100 * round(generator.uniform(*size_m) / 100)
    groups = generator.uniform(-0.4, 0.4, (generator.integers(2, 7), 2)) * field_m
    group = generator.choice(len(groups), count, p=generator.dirichlet([2] * len(groups)))
    spread_m = generator.uniform(20, 120, len(groups))[group, None]
    xy = groups[group] + spread_m * generator.normal(size=(count, 2))
    alone = generator.random(count) < generator.uniform(0, 0.2)
    xy[alone] = generator.uniform(-0.5, 0.5, (alone.sum(), 2)) * field_m
    bandwidth_hz = 10e6
    scenario = {
        "site": {"style": list(STYLES)[seed % len(STYLES)], "seed": seed},
        "area": {"size_m": field_m},
        "users": {
            "positions": xy.clip(-0.49 * field_m, 0.49 * field_m).round(1).tolist(),
            "required_rate_bps": round(generator.uniform(0.5, 2.0) * bandwidth_hz / count),
        },
        "radio": {
            "bandwidth_hz": bandwidth_hz,
            "tx_power_dbm": int(generator.integers(17, 31)),
            "noise_figure_db": 9,
        },
    }
    loaded = ag_comm.load_scenario(json.dumps(scenario), check_start=False)
    return make_task(loaded, share=0.95, margin_db=5.0, hours=None, seed=0)


def judged(estimator: Estimator, judge: Judge, places: np.ndarray) -> Verdict:
    """With the offsets that the planner would give those places."""
    trial = estimator.best(places[:, None], np.zeros(len(places), bool))
    return judge.tuned_verdict(estimator.stations(trial))


def k_means_places(candidates: Candidates, size: int, seed: int) -> np.ndarray:
    """Over each centre, or as near as the airspace allows, at the height best for its cluster."""
    centres, cluster = kmeans2(candidates.sample_xy.T, size, minit="++", rng=seed)
    places = []
    for index, centre in enumerate(centres):
        heights_m = np.arange(30.0, 121.0, 15.0)
        column = candidates.hovering(np.tile(centre[:, None], len(heights_m)), heights_m)
        if not column.size:
            listed = candidates.xyz[:, : candidates.listed]
            distance_m = np.hypot(*(listed[:2] - centre[:, None]))
            column = listed[:, distance_m == distance_m.min()]
        numbers = candidates.add(column)
        places.append(numbers[candidates.level_db[numbers][:, cluster == index].sum(1).argmax()])
    return np.array(places)


def k_means_needs(search: Search, with_offsets: bool) -> float:
    """People join the strongest signal, unless it borrows the planner's offsets."""
    for size, seed in itertools.product(range(1, MOST_CLUSTERS + 1), range(3)):
        places = k_means_places(search.candidates, size, seed)
        plain = Stations(search.candidates.xyz[:, places], np.zeros(size, bool), np.zeros(size))
        if search.judge.verdict(plain).meets_goal:
            return size
        if with_offsets and judged(search.estimator, search.judge, places).meets_goal:
            return size
    return np.inf


def against_k_means(first_seed: int) -> None:
    needs = []
    for seed in range(first_seed, first_seed + CASES):
        task = random_task(seed, people=(40, 161), size_m=(1_200, 2_400))
        search = Search(Candidates(task))
        verdict = search.fewest()
        ours = len(verdict.stations) if verdict.meets_goal else np.inf
        needs.append((ours, k_means_needs(search, False), k_means_needs(search, True)))
        scenario = task.scenario
        about = f"{scenario.site.style}, {scenario.area.size_m:g} m, {scenario.users.count} people"
        show(about, "{:g} drones; k-means {:g}, or {:g} with offsets".format(*needs[-1]))
    ours, *baselines = np.array(needs).T
    for name, theirs in zip(("k-means", "k-means with our offsets"), baselines, strict=True):
        show(f"cases with more drones than {name}", f"{(ours > theirs).sum()} of {CASES}", "none")
        counted = (theirs >= 3) & np.isfinite(theirs)
        saved = np.mean(1 - ours[counted] / theirs[counted])
        totals = f"{ours[counted].sum():g} drones for {theirs[counted].sum():g}"
        show(
            f"  saved in the {counted.sum()} where it needs 3 or more",
            f"{saved:.1%}; {totals}",
            "25%",
        )
        only_ours = (np.isinf(theirs) & np.isfinite(ours)).sum()
        show(f"  met by the planner, and not by {MOST_CLUSTERS} clusters", f"{only_ours} more")


def exhaustive_needs(candidates: Candidates, most: int) -> int | None:
    """Every choice of places is put to the judge, but for those with stations too near each other."""
    estimator, judge = Estimator(candidates), Judge(candidates.task)
    moves = Moves(estimator)
    for size in range(1, most + 1):
        for chosen in map(np.array, itertools.combinations(range(candidates.listed), size)):
            is_apart = all(
                moves.is_clear(candidates.xyz[:, [place]], chosen[:index]).item()
                for index, place in enumerate(chosen)
            )
            if is_apart and judged(estimator, judge, chosen).meets_goal:
                return size
    return None


def small_candidates(task: Task) -> Candidates:
    """A grid of 4 × 4 places at the ceiling."""
    steps_m = (np.arange(4) - 1.5) * task.scenario.area.size_m / 4
    xy = np.stack(np.meshgrid(steps_m, steps_m)).reshape(2, -1)
    return Candidates(task, Candidates(task).hovering(xy, np.full(16, 120.0)))


def against_exhaustive(first_seed: int) -> None:
    found = []
    for seed in range(first_seed, first_seed + SMALL_CASES):
        candidates = small_candidates(random_task(seed, people=(15, 31), size_m=(500, 900)))
        verdict = Search(candidates).fewest(most=3)
        ours = len(verdict.stations) if verdict.meets_goal else None
        found.append((ours, exhaustive_needs(candidates, most=3)))
    same = sum(ours == best for ours, best in found)
    sizes = " ".join(str(best or "-") for _, best in found)
    show("small cases that equal an exhaustive search", f"{same} of {SMALL_CASES} ({sizes})", "all")


def timed(what: str, target: str, *arguments: object) -> dict[str, float]:
    before = os.times()
    done = measure("plan", *arguments, "--json")
    after = os.times()
    processor_s = sum(after[2:4]) - sum(before[2:4])
    cost = f"{done.seconds:.1f} s ({processor_s:.1f} s of processor), {done.peak_mb:.0f} MB"
    show(f"{what}: {done.json['uavs']} drones", cost, target)
    return done.json


def with_more_people(source: str, folder: Path, count: int) -> list[str]:
    """Overrides that put a crowd around the scenario's people, who share the same total rate."""
    scenario, generator = ag_comm.load_scenario(source), np.random.default_rng(0)
    xy = generator.choice(scenario.user_start_xy, count) + generator.normal(0, 40, (count, 2))
    path = folder / "crowd.csv"
    xy = xy.clip(-scenario.edge_m, scenario.edge_m)
    np.savetxt(path, xy, "%.1f", delimiter=",", header="x,y", comments="")
    rate_bps = scenario.users.required_rate_bps * scenario.users.count / count
    return [f"--set=users.file={path}", f"--set=users.required_rate_bps={rate_bps}"]


def promise_kept(folder: Path, promised: dict[str, float]) -> None:
    (flown,) = ag_comm.evaluate(folder, episodes=1)
    figures = {name: values.item() for name, values in flown.figures.items()}
    share = f"{figures['served_share']:.1%}, of {promised['served_share']:.1%} promised"
    show("served over 4 h in eval", share, "within 2 points")
    reserve = flown.scenario.base.reserve
    show("lowest battery", f"{figures['lowest_battery']:.1%}", f"{reserve:.0%}")
    show(
        f"longest gap, in {figures['reliefs']:g} reliefs", f"{figures['longest_gap_s']:g} s", "5 s"
    )
    show("breaches of the airspace", f"{figures['airspace_breaches']:g}", "none")
    # Without the base the drones start on station, so that one slot tells all.
    hovering = ["base=null", f"time.duration_s={flown.scenario.time.slot_s}"]
    (shadowed,) = ag_comm.evaluate(
        folder, episodes=100, overrides=[*hovering, "radio.channel.shadowing_db=5"]
    )
    holds = np.mean(shadowed.figures["served_share"] >= promised["share"] - 1e-9)
    show("episodes that meet the goal with 5 dB of shadowing", f"{holds:.1%} of 100", "90%")


def time_and_promise() -> None:
    source = os.environ.get("PLAN_SCENARIO", "flood-relief")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        promised = timed("4 hours", "30 s", source, "--hours=4", f"--out={folder / 'plan'}")
        crowd = with_more_people(source, folder, 2_000)
        out = f"--out={folder / 'crowd'}"
        timed("4 hours for 2,000 people", "3 minutes, 2 GB", source, "--hours=4", *crowd, out)
        promise_kept(folder / "plan", promised)


def main() -> None:
    first_seed = int(os.environ.get("PLAN_SEED", 1_000))
    began = time.process_time()
    against_k_means(first_seed)
    against_exhaustive(first_seed)
    show("both comparisons took", f"{time.process_time() - began:.0f} s of processor")
    time_and_promise()
