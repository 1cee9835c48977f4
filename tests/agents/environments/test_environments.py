"""The environments, under their libraries' own checks and against `eval`."""

import cloudpickle
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pettingzoo.test.state_test import test_parallel_env as check_state

from ag_comm_agents.environments.adapter import OutsidePolicy, OutsideUplinkPolicy
from ag_comm_agents.environments.uav_env import UavEnv
from ag_comm_agents.evaluation import evaluate
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.episodes.views import OwnView
from ag_comm_sim.parallel_env import AgCommEnv
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario, shipped_scenarios
from ag_comm_sim.support.errors import InputError

THREE_SLOTS = {"time": {"duration_s": 6, "slot_s": 2}}
VARIED = [
    "time={duration_s: 16, slot_s: 2}",
    "users.count=4",
    "uavs={count: 3, climb_mps: 2}",
    "sensing={range_m: 900, noise_m: 20}",
    "radio.channel.shadowing_db=4",
    "objective=max_min",
    "events=[{at_s: 4, uavs: [1], users: [0]}]",
]
EVERY_SCENARIO = [
    pytest.param(name, marks=() if name == "paper" else pytest.mark.system)
    for name in shipped_scenarios()
]


@pytest.mark.parametrize("name", EVERY_SCENARIO)
@pytest.mark.parametrize("view", ["paper", "own"])
@pytest.mark.parametrize("form", [AgCommEnv, UavEnv])
def test_pettingzoos_checks(form, view, name):
    env = form(name, THREE_SLOTS, view)
    parallel_api_test(env)
    parallel_seed_test(lambda: form(name, THREE_SLOTS, view))
    check_state(env)
    observations, _ = env.reset()
    assert all(env.observation_space(agent).contains(observations[agent]) for agent in env.agents)


@pytest.mark.system
@pytest.mark.parametrize("name", shipped_scenarios())
@pytest.mark.parametrize("view", ["paper", "own"])
@pytest.mark.parametrize("users", [None, "pmaddpg"])
def test_torchrls_checks(users, view, name):
    from torchrl.envs import check_env_specs

    from ag_comm_agents.environments.torchrl_env import BatchedEnv

    env = BatchedEnv(name, THREE_SLOTS, episodes=2, view=view, users=users, state=True)
    check_env_specs(env)
    played = env.rollout(10)
    assert played["next", "truncated"][0, :, 0].tolist() == [False, False, True]
    assert env.render().shape == (512, 512, 3)


def wander(agent, observations):
    """Any action that depends on all of an observation [E, ...]."""
    flat = observations.reshape(len(observations), -1).astype(float)
    mixed = np.sin(flat @ np.cos(np.arange(flat.shape[1] * 3)).reshape(-1, 3))
    return mixed if agent.startswith("uav") else mixed.argmax(axis=1)


def outside(view, users):
    return type(
        "Wander", (OutsidePolicy,), {"view": view, "users": users, "actions": staticmethod(wander)}
    )


def play(env, act, episode):
    observations, _ = env.reset(seed=5, options={"eval_episode": episode})
    while env.agents:
        actions = {agent: act(agent, observations[agent][None])[0] for agent in env.agents}
        observations, _, _, _, infos = env.step(actions)
    return infos["uav_0"]


@pytest.mark.parametrize("view", ["paper", "own"])
@pytest.mark.parametrize(("form", "users"), [(AgCommEnv, None), (UavEnv, "pmaddpg")])
def test_an_environment_plays_evals_episodes_as_the_adapter_does(form, users, view):
    scenario = load_scenario("paper", VARIED)
    expected = evaluate(scenario, outside(view, users), episodes=3, seed=5)
    found = play(form(scenario, view=view), wander, episode=2)
    assert {name: found[name] for name in expected} == pytest.approx(
        {name: values[2] for name, values in expected.items()}
    )


def test_an_uplinks_outside_policy_sees_what_its_environment_gives():
    class Wander(OutsideUplinkPolicy):
        def actions(self, agent, observations):
            return np.cos(1 + wander(agent, observations)[:, :2])

    scenario = load_scenario("uplink", ["time.duration_s=20", "uplink.measurement_noise_db=1"])
    expected = evaluate(scenario, Wander, episodes=2, seed=5)["sum_rate"][1]
    assert play(UavEnv(scenario), Wander(scenario).actions, 1)["sum_rate"] == pytest.approx(
        expected
    )


@pytest.mark.system
@pytest.mark.parametrize("users", [None, "pmaddpg"])
def test_the_batched_environment_plays_evals_episodes(users):
    from ag_comm_agents.environments.torchrl_env import BatchedEnv

    def policy(tensordict):
        for group in env.group_sizes:
            seen = tensordict[group, "observation"].numpy().swapaxes(0, 1)
            tensordict[group, "action"] = torch.tensor(
                np.stack([wander(group, each) for each in seen], 1)
            )
        return tensordict

    scenario = load_scenario("paper", VARIED)
    env = BatchedEnv(scenario, episodes=3, users=users, eval_seed=5)
    found = env.rollout(100, policy)["next", "objective"].mean(1)[:, 0]
    expected = evaluate(scenario, outside("own", users), episodes=3, seed=5)["objective"]
    assert found.tolist() == pytest.approx(expected, rel=1e-4)


@pytest.mark.system
def test_torchrls_collector_gets_fresh_episodes_that_a_seed_repeats():
    from torchrl.collectors import Collector

    from ag_comm_agents.environments.torchrl_env import BatchedEnv

    def first_states():
        env = BatchedEnv("paper", THREE_SLOTS, episodes=4, state=True)
        env.set_seed(1)
        (batch,) = Collector(env, None, frames_per_batch=24, total_frames=24)
        return batch["state"][:, ::3].flatten(0, 1)

    states = first_states()
    assert len(states.unique(dim=0)) == 8
    assert torch.equal(states, first_states())


def test_the_tables_are_as_documented():
    placed = {"users.positions": [[500, 300], [-900, 0]], "uavs.start": [[500, -100], [-500, 0]]}
    env = AgCommEnv("paper", placed, view="own")
    seen, _ = env.reset(seed=0)
    # own, uav, user, east, north, up, distance, nearest
    assert seen["uav_1"] == pytest.approx(
        np.array(
            [
                [1, 0, 0, -0.5, 0, 1, 0, 0],
                [0, 1, 0, 1, -0.1, 0, 1.01**0.5, 0],
                [0, 0, 1, 1, 0.3, -1, 1.09**0.5, 0],
                [0, 0, 1, -0.4, 0, -1, 0.4, 1],
            ]
        ),
        abs=1e-6,
    )
    seen, *_ = env.step({"uav_0": [0, 0], "uav_1": [0, 0], "user_0": 0, "user_1": 0})
    overhead_snr = 0.01 * 1e-5 / 100**2 / (1e-20 * 0.5e6)
    far, near = np.log1p(overhead_snr * 100**2 / (np.array([1400**2 + 100**2, 400**2]) + 100**2))
    far, near = np.array([far, near]) / np.log1p(overhead_snr)
    # heard, joined, efficiency, others, rate, backhaul; two users share one UAV's half of the band
    expected = [[1, 1, far, 1, far / 2, 1], [1, 0, near, 0, 0, 1]]
    assert seen["user_1"] == pytest.approx(np.array(expected), abs=1e-6)


@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 5))
def test_renumbering_the_uavs_only_renumbers_their_tables(seed, uavs, users):
    draws = np.random.default_rng(seed)
    view = OwnView(Scenario().changed(f"uavs.count={uavs}", f"users.count={users}"))
    xyz, xy = draws.uniform(-1000, 1000, (3, uavs, 2)), draws.uniform(-1000, 1000, (2, users, 2))
    flying, present = (draws.integers(2, size=(count, 2)).astype(float) for count in (uavs, users))
    tables = view.of_uavs(Positions(xyz, xy, flying, present), range(uavs))
    turned = Positions(np.roll(xyz, 1, axis=1), xy, np.roll(flying, 1, axis=0), present)
    assert np.array_equal(view.of_uavs(turned, range(uavs)), np.roll(tables, 1, axis=0))
    assert not (tables[:, uavs:] * (1 - present[:, None])).any()


def test_copies_of_an_environment_play_different_episodes():
    """SuperSuit makes its vector of environments by pickling one."""
    pickled = cloudpickle.dumps(UavEnv())
    one, other = (cloudpickle.loads(pickled).reset()[0]["uav_0"] for _ in range(2))
    assert not np.array_equal(one, other)


def test_a_picture_has_north_up():
    env = AgCommEnv("paper", {"uavs.start": [[0, 500]], "users.count": 1}, render_mode="rgb_array")
    env.reset(seed=0)
    assert env.render()[128, 256].tolist() == [0x00, 0x72, 0xB2]
    assert env.render()[384, 256].tolist() == [255, 255, 255]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="planner decides for everyone"):
        UavEnv(users="planner")
    with pytest.raises(InputError, match="choose from paper, own"):
        AgCommEnv(view="mine")
    env = UavEnv()
    env.reset()
    with pytest.raises(InputError, match=r"uav_1's action \[1\.\] is outside"):
        env.step({"uav_0": [0, 0], "uav_1": [1]})
    with pytest.raises(InputError, match=r"shape \[4, 2\] for .* \[4, 12, 8\], but gave \[4, 3\]"):
        evaluate(Scenario(), outside("own", "probe"), episodes=4)
