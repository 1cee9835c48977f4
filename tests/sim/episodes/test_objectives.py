"""Objectives and sensing."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.objectives import OBJECTIVES, make_objective
from ag_comm_sim.episodes.trace import Trace
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.parallel_env import AgCommEnv
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError
from support import result_of, sets

REQUIRED = "users.required_rate_bps=1e6"
BY_HAND = {
    "fair_throughput": lambda r: r.sum() ** 3 / (len(r) * (r**2).sum()) / 1e6,
    "proportional_fair": lambda r: (np.exp(np.log(r + 1e3).mean()) - 1e3) / 1e6,
    "max_min": lambda r: r.min() / 1e6,
    "coverage": lambda r: (r >= 1e6).mean(),
    "root": lambda r: np.sqrt(r + 4).mean(),
}
OBJECTIVES.register("root")(lambda rate: (rate + 4) ** 0.5)
OBJECTIVES.register("bare_log")(np.log)
SENSING = "sensing={range_m: 600, noise_m: 20, delay_s: 2}"


@pytest.mark.parametrize("name", BY_HAND)
@given(rates=arrays(float, 5, elements=st.floats(1, 5e6)))
def test_a_score_is_its_formula_over_those_present_in_both_libraries(name, rates):
    objective = make_objective(Scenario().changed(f"objective={name}", REQUIRED))
    with_absent, present = np.append(rates, 0)[:, None], np.append(np.ones(5), 0)[:, None]
    for library in (np.asarray, torch.as_tensor):
        found = objective.score(library(with_absent), library(present)).item()
        assert found == pytest.approx(BY_HAND[name](rates), rel=1e-6)


def test_the_planner_is_best_by_the_objective_that_it_was_given():
    base = ("users.count=7", "time.slot_s=5", REQUIRED, "radio.tx_power_dbm=5")
    names, scores = ["fair_throughput", "max_min", "coverage"], []
    for name in names:
        scenario = Scenario().changed(*base, f"objective={name}")
        trace = Trace(scenario, 6)
        figures = evaluate(scenario, find_policy("planner").make, 6, trace=trace)
        rates = trace.arrays["bits"].reshape(-1, 7) / 5
        scores.append([np.mean([BY_HAND[judge](each) for each in rates]) for judge in names])
        seconds = 200 if name == "fair_throughput" else 1
        assert figures["objective"].mean() == pytest.approx(scores[-1][names.index(name)] * seconds)
    assert np.argmax(scores, axis=0).tolist() == [0, 1, 2]


def test_pettingzoo_rewards_the_chosen_objective():
    env = AgCommEnv("paper", ["objective=max_min", "users.count=3", SENSING])
    observations, _ = env.reset(seed=0)
    assert all(env.observation_space(agent).contains(observations[agent]) for agent in env.agents)
    assert not np.array_equal(observations["uav_0"], observations["uav_1"])
    rewards = env.step({agent: np.zeros(2) if "uav" in agent else 0 for agent in env.agents})[1]
    assert rewards["uav_0"] == pytest.approx(min(rewards[f"user_{k}"] for k in range(3)) / 0.2)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("paper", "objective=maxmin", "did you mean 'max_min'"),
        ("paper", "objective=coverage", "needs users.required_rate_bps"),
        ("paper", "objective=bare_log", "make it finite"),
        ("uplink", "objective=max_min", "leave sensing and objective out"),
    ],
)
def test_an_objective_that_cannot_be_used_is_refused(name, change, words):
    with pytest.raises(InputError, match=words):
        load_scenario(name, [change])


def test_each_uav_knows_near_users_late_and_with_its_own_error():
    scenario = Scenario().changed(SENSING, "users.mobility={model: straight, speed_mps: 20}")
    episodes, truths = Episodes(scenario, NamedNoise(0, range(200), range(10))), []
    for _ in range(15):
        truths.append(episodes.positions)
        views = episodes.observe().uavs
        episodes.move(np.ones((2, 2, 200)))
    then, errors = truths[-11], []
    for uav, view in enumerate(views):
        near = np.linalg.norm(then.user_xy - then.uav_xyz[:2, uav, None], axis=0) <= 600
        np.testing.assert_array_equal(view.user_active, near)
        assert not view.user_xy[:, ~near].any()
        errors.append(np.where(near, view.user_xy - then.user_xy, np.nan))
        assert np.nanstd(errors[-1]) == pytest.approx(20, rel=0.1)
    assert abs(np.nanmean(errors[0] * errors[1])) < 150


def test_under_sensing_no_uav_shares_its_memory():
    class Remembering(DecentralisedPolicy):
        def __init__(self, scenario):
            super().__init__(scenario)
            self.observers = set()

        def steer(self, positions):
            self.observers.add(positions.observer)
            assert len(self.observers) == 1
            return 0 * positions.uav_xyz

        def choose(self, reception, noise):
            return reception.power.argmax(axis=1)

    assert (
        evaluate(Scenario().changed(SENSING, "time.duration_s=1"), Remembering, 1)["fair_mbit"] > 0
    )


@pytest.mark.parametrize(
    "changes",
    [
        (SENSING, "objective=proportional_fair"),
        ("site={style: hills}", "area.size_m=1200", "uavs.climb_mps=2"),
    ],
)
def test_the_graph_plays_what_eval_does(changes):
    options = sets("users.count=6", "time.duration_s=40", "time.slot_s=0.5", *changes)
    flown = result_of("run", *options, "--rate=max", "--no-report")
    scenario = load_scenario("paper", [each.removeprefix("--set=") for each in options])
    batch = evaluate(scenario, find_policy("pmaddpg").make, 3)
    assert flown["objective"] == pytest.approx(batch["objective"][0], rel=1e-6)
