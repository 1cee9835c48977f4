"""The default policy, on what the paper's scenario does not show."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ag_comm_agents.actors.handset import Handsets
from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.family import draw_scenario
from ag_comm_agents.navigation import keep_apart
from ag_comm_sim.episodes.state import Reception
from ag_comm_sim.episodes.trace import Trace
from ag_comm_sim.scenario import Scenario

CORNER = [[800 + 20 * (index % 4), 800 + 25 * (index // 4)] for index in range(10)]
HARD_CASES = {
    "corner": (f"users.positions={CORNER}",),
    "one crowd": ("users.mobility={model: hotspots, hotspots: 1}",),
    "shelters": (
        "uavs={count: 4, start_radius_m: 30}",
        "users.count=60",
        "users.mobility={model: hotspots, hotspots: 3, spread_m: 10, speed_mps: 0, drift_mps: 0}",
    ),
    "spare UAVs": ("uavs.count=6", "users.count=3"),
    "shared band": ("uavs.count=3", "users.count=20", "radio.band=shared"),
}


def flown(*changes, policy="pmaddpg", episodes=1):
    scenario = Scenario().changed("time.slot_s=1", *changes)
    trace = Trace(scenario, episodes)
    figures = evaluate(scenario, find_policy(policy).make, episodes, trace=trace)
    return {name: each.mean() for name, each in figures.items()}, trace.arrays


@pytest.mark.parametrize("name", HARD_CASES)
def test_it_keeps_up_with_centroid_without_herding_or_cancelled_moves(name):
    ours, _ = flown(*HARD_CASES[name], episodes=4)
    centroid, _ = flown(*HARD_CASES[name], policy="centroid", episodes=4)
    assert ours["fair_mbit"] > 0.98 * centroid["fair_mbit"]
    assert ours["handovers_per_user"] <= 5
    assert ours["violations"] == 0


def test_crowds_far_larger_than_in_training_do_not_herd():
    figures, _ = flown(*HARD_CASES["shelters"], "users.count=800", "time.duration_s=60")
    assert figures["handovers_per_user"] < 2


@pytest.mark.parametrize("policy", ["pmaddpg", "probe", "planner"])
def test_a_uav_comes_down_over_a_lone_user_and_hovers(policy):
    """In free space the best place is the floor, right overhead."""
    lone = ("uavs={count: 1, climb_mps: 3}", "users.positions=[[100, 200]]", "airspace.floor_m=40")
    _, trace = flown(*lone, policy=policy)
    late_xy = trace["uav_xy"][0, -30:, 0]
    assert late_xy[-1] == pytest.approx([100, 200], abs=4)
    assert np.ptp(late_xy, axis=0).max() < 2
    assert trace["uav_z"][0, -1, 0] == pytest.approx(40, abs=1)


def test_it_flies_for_the_objective_that_is_chosen():
    """Three users stand together and one far off, so the least rate is best near the middle."""
    people = ("uavs.count=1", "users.positions=[[300, 0], [300, 5], [305, 0], [-300, 0]]")
    _, least = flown(*people, "objective=max_min")
    _, geometric = flown(*people, "objective=proportional_fair")
    assert least["uav_xy"][0, -1, 0, 0] == pytest.approx(0, abs=60)
    assert geometric["uav_xy"][0, -1, 0, 0] > 250


def test_a_uav_that_sees_nobody_goes_looking():
    hidden = ("uavs.start=[[-600, 0]]", "users.positions=[[300, 0]]", "sensing.range_m=600")
    _, trace = flown(*hidden, "time.duration_s=400")
    assert trace["uav_xy"][0, -1, 0] == pytest.approx([300, 0], abs=50)


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), user=st.integers(0, 4))
def test_a_users_features_come_from_its_own_row_alone(seed, user):
    draws = np.random.default_rng(seed)
    scenario = Scenario().changed("uavs.count=3", "users.count=5")
    everyone, alone = Handsets(scenario, 0.2), Handsets(scenario, 0.2)
    for _ in range(3):
        power = draws.uniform(1e-14, 1e-11, (5, 3, 1))
        joined = np.eye(3)[draws.integers(3, size=5)][..., None]
        load, bits, row = joined.sum(axis=0), np.ones((5, 1)), slice(user, user + 1)
        whole = everyone.features(Reception(power, power, joined, load, bits))
        own = alone.features(Reception(power[row], power[row], joined[row], load, bits[row], user))
        np.testing.assert_allclose(own, whole[:, row], atol=1e-5)


@given(seed=st.integers(0, 10_000))
def test_steps_that_are_kept_apart_never_break_the_safe_distance(seed):
    draws, scenario = np.random.default_rng(seed), Scenario().changed("time.slot_s=1")
    xy = 7.0 * np.array([[0, 1, 2, 0, 1], [0, 0, 0, 1, 1]]) + draws.uniform(-0.7, 0.7, (2, 5))
    step = keep_apart(scenario, xy[..., None], draws.uniform(-7, 7, (2, 5, 1)), None)[..., 0]
    for share in np.linspace(0, 1, 11):
        places = xy + share * step
        gaps = np.hypot(*(places[:, :, None] - places[:, None]))
        assert gaps[np.triu_indices(5, 1)].min() >= 5


def test_the_family_follows_its_seed_and_spans_the_choices():
    drawn = [draw_scenario(seed) for seed in range(30)]
    assert draw_scenario(7) == drawn[7]
    assert len({each.objective for each in drawn}) == 4
    assert {each.radio.band for each in drawn} == {"split", "by_load", "shared"}
    assert {each.radio.rate_name for each in drawn} == {"shannon", "lte", "nr"}
