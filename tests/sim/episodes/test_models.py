"""Channels, bands, mobility and events, against published check values and plain formulas."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.learners.parts import TorchNoise
from ag_comm_sim.channels.links import Links
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.episodes.trace import Trace
from ag_comm_sim.mobility import make_crowd
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario

MOVING = ["random_walk", "straight", "waypoint", "gauss_markov", "hotspots"]


def flown(scenario, policy, episodes=1):
    trace = Trace(scenario, episodes)
    return evaluate(scenario, find_policy(policy).make, episodes, trace=trace), trace.arrays


def walk(scenario, slots, episodes=50):
    crowd, path = (
        make_crowd(scenario, NamedNoise(0, range(episodes), range(scenario.users.count))),
        [],
    )
    for _ in range(slots):
        path.append(crowd.xy)
        crowd.advance()
    return np.array(path)


@pytest.mark.parametrize(
    ("environment", "degrees"),
    [("suburban", 20.34), ("urban", 42.44), ("dense_urban", 54.62), ("high_rise", 75.52)],
)
def test_coverage_is_widest_at_al_houranis_angle(environment, degrees):
    angles = np.radians(np.arange(1, 89, 0.005))
    radio = RadioModel(Scenario().changed(f"radio.channel.model={environment}"))
    uav_xy = np.array([[1e3 * np.cos(angles)], [0 * angles]])
    power = radio.mean_power(Links.between(np.zeros((2, 1, 1)), uav_xy, 1e3 * np.sin(angles)))
    assert np.degrees(angles[np.argmax(np.sqrt(power) * np.cos(angles))]) == pytest.approx(
        degrees, abs=0.02
    )


def test_shadowing_has_its_deviation_and_its_distance():
    scenario = Scenario().changed("radio.channel.shadowing_db=6")
    shadowed = Engine(scenario, NamedNoise(0, range(1000), range(10)))
    positions = Positions(
        np.array([[300.0, 350], [0, 0], [100, 100]])[..., None], np.zeros((2, 10, 1))
    )
    fading = 10 * np.log10(
        shadowed.received_power(positions) / Engine(scenario).received_power(positions)
    )
    assert (fading.mean(), fading.std()) == pytest.approx((0, 6), abs=0.15)
    assert np.corrcoef(fading[:, 0].ravel(), fading[:, 1].ravel())[0, 1] == pytest.approx(
        np.exp(-1), abs=0.03
    )


@pytest.mark.parametrize(
    ("band", "expected"),
    [
        (
            "shared",
            [
                2e5 / 2 * np.log2(1 + 8e-12 / (1e-12 + 1e-14)),
                2e5 * np.log2(1 + 4e-12 / (2e-12 + 1e-14)),
            ],
        ),
        (
            "by_load",
            [
                2e5 / 3 * np.log2(1 + 8e-12 / (1e-14 * 2 / 3)),
                2e5 / 3 * np.log2(1 + 4e-12 / (1e-14 / 3)),
            ],
        ),
    ],
)
def test_other_ways_to_share_the_band(band, expected):
    power = np.array([[8e-12, 1e-12], [2e-12, 4e-12], [1e-12, 1e-12]])[..., None]
    radio = RadioModel(Scenario().changed(f"radio.band={band}", "users.count=3"))
    assert radio.serve(power, np.array([[0], [1], [0]])).bits[:2, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "change", ["radio.band=shared", "radio.band=by_load", "radio.channel.model=urban"]
)
def test_the_planner_stays_the_strongest_baseline(change):
    scenario = Scenario().changed(change, "uavs.count=3", "time.slot_s=2")
    planner, centroid = (
        flown(scenario, name, 10)[0]["fair_mbit"].mean() for name in ("planner", "centroid")
    )
    assert planner > centroid


@pytest.mark.parametrize("model", MOVING)
@given(seed=st.integers(0, 99), user=st.integers(0, 3))
def test_users_stay_in_the_field_and_walk_alike_alone(model, seed, user):
    scenario = Scenario().changed(
        f"users.mobility.model={model}", "area.size_m=100", "uavs.start_radius_m=9", "time.slot_s=5"
    )
    batch = make_crowd(scenario, NamedNoise(seed, range(2), range(4)))
    alone = make_crowd(scenario, NamedNoise(seed, [1], [user]), slice(user, user + 1))
    for _ in range(15):
        batch.advance()
        alone.advance()
        assert np.abs(batch.xy).max() <= 50
    np.testing.assert_allclose(alone.xy[:, 0, 0], batch.xy[:, user, 1], atol=1e-9)


@pytest.mark.parametrize("model", MOVING)
def test_each_model_also_runs_in_torch(model):
    scenario = Scenario().changed(f"users.mobility.model={model}", "radio.channel.shadowing_db=3")
    episodes = Episodes(scenario, TorchNoise(torch.Generator().manual_seed(0), 10, 4))
    slot = episodes.step(torch.ones(2, 2, 4), torch.zeros(10, 4, dtype=torch.long))
    assert episodes.positions.user_xy.dtype == torch.float32
    assert 0 < (episodes.positions.user_xy - slot.positions.user_xy).abs().max() < 3


@pytest.mark.parametrize("model", ["straight", "waypoint"])
def test_walkers_keep_their_speed_and_course(model):
    path = walk(Scenario().changed(f"users.mobility={{model: {model}, speed_mps: 2}}"), 51)
    assert np.median(np.hypot(*(path[50] - path[0]))) == pytest.approx(20)


def test_gauss_markov_speed_has_its_mean_and_memory_and_users_leave_the_edges():
    scenario = Scenario().changed(
        "users.mobility={model: gauss_markov, speed_mps: 4, memory_s: 10}", "time.slot_s=2"
    )
    path = walk(scenario, 1000)
    speed = np.hypot(*np.diff(path, axis=0).swapaxes(0, 1)) / 2
    assert speed.mean() == pytest.approx(4, abs=0.05)
    assert np.corrcoef(speed[50:-5].ravel(), speed[55:].ravel())[0, 1] == pytest.approx(
        np.exp(-1), abs=0.05
    )
    assert (np.abs(path[-1]) > 900).mean() == pytest.approx(0.1, abs=0.04)


def test_a_hotspot_holds_its_crowd_as_it_drifts():
    scenario = Scenario().changed(
        "users={count: 100, mobility: {model: hotspots, hotspots: 1, spread_m: 20, drift_mps: 3}}"
    )
    path = walk(scenario, 101, episodes=5)
    assert path[-1].std(axis=1) == pytest.approx(np.full((2, 5), 21), abs=5)
    assert np.hypot(*(path[-1] - path[0]).mean(axis=1)) == pytest.approx([60] * 5, abs=3)


def test_events_change_who_shares_the_band():
    scenario = Scenario().changed(
        "users={positions: [[500, 0], [-500, 0]], required_rate_bps: 5e6}",
        "time={duration_s: 3, slot_s: 1}",
        "uavs.speed_mps=1e-9",
        "events=[{at_s: 1, action: join, users: [1]}, {at_s: 2, uavs: [1]}]",
    )
    figures, trace = flown(scenario, "circle-strongest")
    assert trace["access"][0].tolist() == [[0, -1], [0, 1], [0, 0]]
    half, whole, far = 5e5 * np.log2(2001), 1e6 * np.log2(1001), 1e6 * np.log2(1 + 1e7 / 1.01e6)
    assert trace["bits"][0] == pytest.approx(
        np.array([[half, 0], [half, half], [whole / 2, far / 2]])
    )
    assert figures["jain"][0] == pytest.approx(
        (2 + (whole + far) ** 2 / 2 / (whole**2 + far**2)) / 3
    )
    assert figures["outage"][0] == 2 / 5
    assert figures["handovers_per_user"][0] == 0.5
    assert figures["energy_kj"][0] == pytest.approx(5 * 0.16849)
    assert figures["bits_per_joule"][0] == pytest.approx(trace["bits"].sum() / (5 * 168.49))
    low, high = (half + far / 2) / 2, (2 * half + whole / 2) / 3
    assert figures["p5_rate_kbps"][0] == pytest.approx((low + 0.05 * (high - low)) / 1e3)


def test_the_others_cover_for_a_failed_uav_within_90_s():
    def late_fair_rate(policy, *changes):
        _, trace = flown(
            Scenario().changed("users.count=16", "time.slot_s=1", *changes), policy, 20
        )
        bits = trace["bits"][:, 185:190]
        return (bits.sum(2) ** 3 / (bits**2).sum(2)).mean()

    assert late_fair_rate(
        "pmaddpg", "uavs.count=4", "events=[{at_s: 100, uavs: [1]}]"
    ) > 0.95 * late_fair_rate("planner", "uavs.count=3")
