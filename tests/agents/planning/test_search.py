"""The planner's answers, against geometry, an exhaustive search, and `eval`."""

import itertools
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.planning.candidates import Candidates
from ag_comm_agents.planning.capacity import CellCapacity
from ag_comm_agents.planning.deployment import make_deployment
from ag_comm_agents.planning.plan_file import StoredPlan
from ag_comm_agents.planning.policy import StationKeeper
from ag_comm_agents.planning.search import Search
from ag_comm_sim.flight.rota import reach
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError
from valleys import flat, groups, task_for, two_valleys

CENTRES = [(-1000, 0), (1000, 0), (0, 1000)]
THREE_GROUPS = groups(*CENTRES)


def flown(plan, *overrides, episodes=1):
    stored = StoredPlan(stations=plan.stations, scenario=plan.scenario)
    policy = partial(StationKeeper, plan=stored)
    return evaluate(plan.scenario.changed(*overrides), policy, episodes)["served_share"]


def test_far_groups_get_a_drone_each():
    plan = make_deployment(task_for(flat(THREE_GROUPS)))
    xy = np.array([(station.x, station.y) for station in plan.stations])
    distance_m = np.linalg.norm(xy[:, None] - CENTRES, axis=2)
    assert sorted(distance_m.argmin(axis=1)) == [0, 1, 2]
    assert distance_m.min(axis=1).max() < 150
    assert plan.verdict.meets_goal
    assert plan.shares_without == pytest.approx([2 / 3] * 3)


def test_a_lower_share_needs_fewer_drones_and_names_who_is_left_out():
    plan = make_deployment(
        task_for(flat(THREE_GROUPS + groups(CENTRES[0], CENTRES[1])), share=0.75)
    )
    assert len(plan.stations) == 2
    assert list(plan.left_out) == list(range(16, 24))
    assert {reason.limit for reason in plan.left_out.values()} == {"range"}
    assert plan.one_more.served_share == 1


def test_a_cell_carries_what_lte_allows():
    capacity = CellCapacity(task_for(flat([[0, 0]], rate_bps=100e3)), cells=2)
    assert capacity.most_users == pytest.approx(5e6 * 4.4 / 100e3, rel=1e-4)
    # 30 users need 0.6 bit/s/Hz, which is an SNR of 0 dB in half of the band.
    assert capacity.needed_db(30) == pytest.approx(10 * np.log10(0.5), abs=0.02)


@settings(max_examples=5)
@given(
    seed=st.integers(0, 1_000),
    band=st.sampled_from(["split", "by_load", "shared"]),
    uavs=st.integers(1, 3),
    has_backhaul=st.booleans(),
)
def test_eval_serves_exactly_those_whom_a_plan_promises(seed, band, uavs, has_backhaul):
    positions = np.random.default_rng(seed).uniform(-600, 600, (12, 2)).round(1).tolist()
    gateway = ["backhaul={gateways: [{at: [-700, 0]}], tx_power_dbm: 10}"] * has_backhaul
    task = task_for(flat(positions, f"radio.band={band}", *gateway), share=0.05)
    plan = make_deployment(task, uavs)
    assert len(plan.stations) == uavs
    assert flown(plan) == pytest.approx(plan.verdict.served_share)
    assert len(plan.left_out) == round(12 * (1 - plan.verdict.served_share))


@pytest.mark.system
def test_the_margin_holds_against_shadowing_that_the_planner_never_saw():
    scenario = flat(np.random.default_rng(1).uniform(-450, 450, (40, 2)).round(1).tolist())
    bare, careful = (make_deployment(task_for(scenario, margin_db=each)) for each in (0, 5))
    held = [
        np.mean(flown(plan, "radio.channel.shadowing_db=5", episodes=50) >= 0.95)
        for plan in (bare, careful)
    ]
    assert len(bare.stations) < len(careful.stations)
    assert held[0] < 0.9 <= held[1]


@pytest.mark.parametrize("seed", range(2))
def test_it_needs_as_few_as_an_exhaustive_search(seed):
    centres = np.random.default_rng(seed).uniform(-500, 500, (3, 2))
    task = task_for(flat(groups(*centres, each=4)))
    xy = np.stack(np.meshgrid([-400, 0, 400], [-400, 0, 400])).reshape(2, -1)
    search = Search(Candidates(task, np.vstack([xy, np.full(9, 110.0)])))

    def meets_goal(places):
        trial = search.estimator.best(np.array(places)[:, None], np.zeros(len(places), bool))
        return search.judge.tuned_verdict(search.estimator.stations(trial)).meets_goal

    found = search.fewest()
    assert found.meets_goal
    assert len(found.stations) > 1
    for size in range(1, len(found.stations)):
        assert not any(map(meets_goal, itertools.combinations(range(9), size)))


def test_people_behind_a_ridge_are_served_through_a_relay(tmp_path):
    plan = make_deployment(task_for(two_valleys(tmp_path)))
    relay, cell = sorted(plan.stations, key=lambda station: station.x)
    assert (relay.role, cell.role) == ("relay", "serve")
    assert abs(relay.x) < 300 < 1_000 < cell.x
    assert flown(plan) == 1
    assert flown(plan, f"events=[{{at_s: 0, uavs: [{plan.stations.index(relay)}]}}]") == 0


@pytest.mark.system
def test_one_drone_cannot_serve_across_the_ridge(tmp_path):
    plan = make_deployment(task_for(two_valleys(tmp_path)), uavs=1)
    assert (plan.verdict.served_share, plan.binds) == (0, "backhaul")
    assert plan.one_more.meets_goal


@pytest.mark.system
def test_a_long_way_gets_a_chain_of_relays():
    gateway = "backhaul={gateways: [{at: [-4500, 0]}], tx_power_dbm: 17}"
    plan = make_deployment(task_for(flat(groups((4500, 0)), gateway, size_m=10_000)))
    # 8 people need 4 Mbit/s, which is 80% of what a hop of 2.5 km carries.
    assert sorted(station.role for station in plan.stations) == ["relay"] * 3 + ["serve"]
    assert flown(plan) == 1


@pytest.mark.system
@pytest.mark.parametrize(
    ("changes", "binds", "reason"),
    [
        (["airspace.no_fly=[{centre: [1000, 0], radius_m: 800}]"], "airspace", "may fly"),
        (["backhaul.gateways=[{at: [0, 0], capacity_bps: 5e6}]"], "backhaul", ""),
        (["users.required_rate_bps=3e6"], "spectrum", "shares its band"),
        (["radio.tx_power_dbm=-35"], "range", "even from right above"),
        (
            ["base.at=[-1300, 0]", "uavs.endurance_min=12", "time.duration_s=3600"],
            "range",
            "battery",
        ),
    ],
)
def test_it_says_what_binds(changes, binds, reason):
    plan = make_deployment(task_for(flat(THREE_GROUPS, *changes)))
    assert not plan.verdict.meets_goal
    assert plan.binds == binds
    assert plan.left_out
    assert all(reason in each.text for each in plan.left_out.values())


@pytest.mark.system
def test_a_station_that_a_detour_puts_out_of_reach_is_not_chosen():
    wall = "airspace.no_fly=[{polygon: [[-50, -1600], [50, -1600], [50, 1200], [-50, 1200]]}]"
    scenario = flat(groups((600, -1000)), wall, "base.at=[-600, -1000]", "uavs.endurance_min=15")
    plan = make_deployment(task_for(scenario, hours=1))
    assert all(reach(plan.scenario, xyz, 3600) > 0 for xyz in plan.verdict.stations.xyz.T)


@pytest.mark.system
@pytest.mark.parametrize(
    "changes",
    [["users.mobility.model=hotspots"], ["radio.channel={shadowing_db: 4, rician_k_db: 3}"]],
)
def test_the_promise_is_a_mean_where_crowd_or_channel_is_random(changes):
    settings = ["users.count=30", "users.required_rate_bps=110e3", "time.duration_s=20", *changes]
    plan = make_deployment(task_for(load_scenario("paper", settings), share=0.05), uavs=2)
    assert 0.2 < plan.verdict.served_share < 0.99
    assert flown(plan, episodes=60).mean() == pytest.approx(plan.verdict.served_share, abs=0.08)


def test_more_stations_than_there_is_room_for_are_refused():
    with pytest.raises(InputError, match="has room for"):
        make_deployment(task_for(flat([[0, 0]], "uavs.start_radius_m=9", size_m=60)), uavs=9)
