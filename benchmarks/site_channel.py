"""The site channel: its line of sight, its speed and its memory.

SIONNA_PYTHON names a Python that has Sionna RT, for the comparison with its maps. SITE_FILE names
a real site on which to check the line of sight too. Both must be whole paths.
"""

import multiprocessing
import os
import resource
import subprocess
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.policy import Policy
from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.arrays import Array
from ag_comm_sim.channels.links import Links
from ag_comm_sim.channels.site import SiteChannel
from ag_comm_sim.channels.site.diffraction import worst_edge
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.site_file import load_site, save_site
from ag_comm_sim.site.surface import HANDSET_M, Site
from benchmarks.measure import show

TRACE = Path(__file__).parents[1] / "tools/site_channel/trace.py"
LINKS, PAIRS, SLOTS = 10_000, 160_000, 10
SIZES = ((2, 10), (8, 200))
UAV_XYZ = np.array([50.0, -30.0, 100.0])


def on_site(site: object, size_m: float = 1000, **sections: object) -> Scenario:
    return Scenario.model_validate({"site": site, "area": {"size_m": size_m}, **sections})


def saved(site: Site, name: str) -> Scenario:
    save_site(Path(name), site)
    return on_site(name, site.size_m)


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def line_of_sight(what: str, scenario: Scenario, height_m: float) -> None:
    """From people anywhere on open ground to UAVs anywhere above the roofs."""
    site = scenario.surface
    users, uavs = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 2, LINKS)) * site.size_m
    roof_m = site.buildings_m[site.ground.cell_of(uavs[1]), site.ground.cell_of(uavs[0])]
    possible = ~site.indoors.at(users) & (roof_m < height_m - 5)
    users, uavs = users[:, possible], uavs[:, possible]
    user_z, uav_z = site.ground.at(users) + HANDSET_M, site.ground.at(uavs) + height_m
    exact = worst_edge(site, np.vstack([users, user_z]), np.vstack([uavs, uav_z]), 2e9) < 0
    links = Links.between(users[:, None], uavs[:, None], uav_z[None])
    agreed = np.mean(SiteChannel(scenario).line_of_sight(links)[0, 0] == exact)
    show(f"line of sight, {what}", f"{agreed:.1%} agree; {exact.mean():.0%} are clear", "98%")


def coverage_map() -> None:
    scenario, traced_s = on_site({"style": "old_town"}), None
    if python := os.environ.get("SIONNA_PYTHON"):
        subprocess.run([python, TRACE, "munich", ".", "--heights", "100"], check=True)
        trace = np.load(next(Path().glob("munich*.npz")))
        nothing, traced_s = np.zeros_like(trace["buildings_m"]), float(trace["seconds"])
        scenario = saved(Site(1000.0, nothing, trace["buildings_m"], nothing), "munich.site")
    channel = SiteChannel(scenario)
    first_s, *later = (seconds(lambda: channel.gain_map(UAV_XYZ)) for _ in range(12))
    map_s = float(np.median(later))
    show("a map of 1 km²", f"{map_s * 1e3:.1f} ms, after {first_s:.1f} s for the first")
    if traced_s:
        show("against Sionna RT's", f"{traced_s / map_s:,.0f} times as fast", "2,000")
        show("the preparation, in Sionna RT's maps", f"{first_s / traced_s:.2f}", "under 2")


def simulation(style: str, uavs: int, users: int) -> None:
    """The three take turns, so that a busy machine slows them alike."""
    import torch

    from ag_comm_agents.learners.parts import TorchNoise

    torch.set_num_threads(1)
    generator, count = torch.Generator().manual_seed(0), PAIRS // (uavs * users)
    velocity = 10 * torch.randn(2, uavs, count, generator=generator)
    access = torch.randint(uavs, (users, count), generator=generator)
    fleet = {"uavs": {"count": uavs}, "users": {"count": users}}
    urban = {"radio": {"channel": {"model": "urban"}}}
    site = on_site({"style": style}, **fleet)
    scenarios = (site, on_site({"style": style}, **fleet, **urban), on_site(None, **fleet, **urban))
    # A long run soon has surveyed every cell, so that is done first.
    everywhere = np.stack(np.meshgrid(*[site.surface.ground.centres_m] * 2))
    SiteChannel(site).gain(Links.between(everywhere, np.zeros((2, 1, 1)), np.full((1, 1), 100.0)))

    def slots(episodes: Episodes) -> float:
        return seconds(lambda: [episodes.step(velocity, access) for _ in range(SLOTS)])

    batches = [Episodes(each, TorchNoise(generator, users, count)) for each in scenarios]
    ours, on_same_site, bare = np.min([list(map(slots, batches)) for _ in range(5)], axis=0)
    speeds = f"{on_same_site / ours:.2f} of urban there, {bare / ours:.2f} with no site"
    show(f"batched slots, {uavs}×{users}, {style}", speeds, "0.5")


class Hovering(Policy):
    """It costs next to nothing, so that the simulation alone is timed."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        return 0 * positions.uav_xyz, reception.power.argmax(axis=1)


def evaluation(style: str, uavs: int, users: int) -> None:
    """As `eval` plays a batch: in NumPy, with named noise and figures."""
    fleet = {"uavs": {"count": uavs}, "users": {"count": users}, "time": {"duration_s": 20}}
    urban = {"radio": {"channel": {"model": "urban"}}}
    site = on_site({"style": style}, **fleet)
    scenarios = (site, on_site({"style": style}, **fleet, **urban), on_site(None, **fleet, **urban))

    def episodes(scenario: Scenario) -> float:
        return seconds(lambda: evaluate(scenario, Hovering, max(8, 5_000 // (uavs * users))))

    ours, on_same_site, bare = np.min([list(map(episodes, scenarios)) for _ in range(2)], axis=0)
    speeds = f"{on_same_site / ours:.2f} of urban there, {bare / ours:.2f} with no site"
    show(f"evaluation, {uavs}×{users}, {style}", speeds, "0.5")


def large_site() -> None:
    channel = SiteChannel(on_site({"style": "hills"}, 5000))
    map_s = seconds(lambda: channel.gain_map(UAV_XYZ))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    show("a map of all of a 5 km site", f"{peak_gb:.2f} GB, {map_s:.0f} s", "under 2 GB")


def sight() -> None:
    line_of_sight("high_rise, at 40 m", on_site({"style": "high_rise"}), 40)
    line_of_sight("hills, at 100 m", on_site({"style": "hills"}, 2000), 100)
    if path := os.environ.get("SITE_FILE"):
        site = load_site(path)
        bare = replace(site, buildings_m=np.zeros_like(site.buildings_m))
        line_of_sight("your site's ground, at 100 m", saved(bare, "bare.site"), 100)
        line_of_sight("your site, at 100 m", on_site(path, site.size_m), 100)


def main() -> None:
    keep_freed_memory()
    # In a new process, so that the peak is its own.
    alone = multiprocessing.get_context("spawn").Process(target=large_site)
    alone.start()
    alone.join()
    sight()
    coverage_map()
    for style in ("old_town", "hills"):
        for uavs, users in SIZES:
            simulation(style, uavs, users)
            evaluation(style, uavs, users)
