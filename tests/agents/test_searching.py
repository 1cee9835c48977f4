"""The uplink's `dpg`: its belief, its actor and its learner, and the `dpg` that came before it."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ag_comm
from ag_comm_agents.actors.belief import Belief
from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.storage.policy_file import read_policy
from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import Limit, TrainingSpec
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError
from support import DATA

UPLINK = load_scenario("uplink")
USERS = np.array([[620.0, 700, 540, -800, 650], [-310, -380, -420, 750, -250]])
RELEASED = DATA / "format-1" / "uplink"


def sum_rates(policy, scenario, episodes):
    return evaluate(scenario, find_policy(policy).make, episodes)["sum_rate"]


def share_of_gap(policy, scenario, episodes):
    ours, hover, informed = (
        sum_rates(name, scenario, episodes).mean() for name in (policy, "hover", "informed")
    )
    return (ours - hover) / (informed - hover)


def strengths(xy, users=USERS):
    return -40 - 10 * np.log10(((users - xy[:, None]) ** 2).sum(axis=0) + 100**2)


def fly(scenario, hear, start=(-300, 200), slots=None):
    """The path of `dpg`, which hears `hear(xy, slot)`."""
    policy, path = find_policy("dpg").make(scenario), [np.array(start, float)]
    for slot in range(slots or scenario.time.slots):
        xy = path[-1]
        velocity = policy.steer(np.array([*xy, 100])[:, None], hear(xy, slot)[:, None], None)
        path.append(xy + velocity[:, 0] * scenario.time.slot_s)
    return np.array(path)


def miss_m(path, place):
    return np.linalg.norm(path[-10:].mean(axis=0) - place)


@pytest.mark.parametrize("noise_db", [0.5, 3])
def test_the_belief_finds_a_user_and_the_noise_without_being_told_either(noise_db):
    belief, user = Belief(UPLINK.changed("users.count=1"), 1), np.array([[250.0], [-180]])
    errors = np.random.default_rng(0).normal(17, noise_db, 300)
    for angle, error in zip(np.linspace(0, 19, 300), errors, strict=True):
        xy = 400 * np.array([np.cos(angle), np.sin(1.5 * angle)])
        belief.hear(xy[:, None], (strengths(xy, user) + error)[:, None])
    places = np.mgrid[-1000:1000:20, -1000:1000:20].reshape(2, -1, 1)
    assert places[:, belief.expected_gain_db(places).argmax()] == pytest.approx(user, abs=60)
    assert belief.scatter[0] ** 0.5 == pytest.approx(noise_db, rel=0.25)


@pytest.mark.parametrize(
    ("change", "least"),
    [
        ("uplink.measurement_noise_db=0", 0.9),
        ("uplink.measurement_noise_db=1", 0.8),
        ("uplink.measurement_noise_db=4", 0.6),
        ("radio.channel.shadowing_db=7", 1.0),
    ],
)
def test_one_set_of_weights_serves_every_noise(change, least):
    assert share_of_gap("dpg", UPLINK.changed(change), 64) > least


@settings(max_examples=5)
@given(st.floats(-120, 120))
def test_it_flies_the_same_whatever_the_power(shift_db):
    errors = np.random.default_rng(0).normal(0, 2, (20, 5))
    plain, shifted = (
        fly(UPLINK, lambda xy, slot, by=by: strengths(xy) + errors[slot] + by, slots=20)
        for by in (0, shift_db)
    )
    np.testing.assert_allclose(shifted, plain, atol=0.1)


@settings(max_examples=5)
@given(st.lists(st.floats(-30, 30), min_size=4, max_size=4))
def test_it_finds_a_crowd_whose_powers_differ(shifts_db):
    crowd, errors = USERS[:, [0, 1, 2, 4]], np.random.default_rng(0).normal(0, 1, (100, 4))
    path = fly(
        UPLINK.changed("users.count=4"),
        lambda xy, slot: strengths(xy, crowd) + errors[slot] + shifts_db,
    )
    assert miss_m(path, (630, -340)) < 150


def test_the_belief_puts_the_strongest_user_nearest_before_it_has_moved():
    belief = Belief(UPLINK, 1)
    belief.hear(np.zeros((2, 1)), np.array([[-80.0], [-98], [-99], [-97], [-100]]))
    alike = Belief(UPLINK, 1)
    alike.hear(np.zeros((2, 1)), np.full((5, 1), -98.0))
    here = np.zeros((2, 1, 1))
    assert belief.expected_gain_db(here) > alike.expected_gain_db(here) + 0.5


def test_it_reads_neither_the_power_nor_the_noise_from_the_scenario():
    other = UPLINK.changed(
        "radio={tx_power_dbm: 33, noise_dbm_per_hz: -150}",
        "radio.channel={reference_gain_db: -20, shadowing_db: 9}",
        "uplink.measurement_noise_db=6",
    )
    paths = (fly(each, lambda xy, _: strengths(xy), slots=30) for each in (UPLINK, other))
    np.testing.assert_array_equal(*paths)


@pytest.mark.parametrize(("slot_s", "start"), [(2, (0, 0)), (0.25, (-300, 200)), (5, (990, 990))])
def test_it_ends_over_the_crowd(slot_s, start):
    path = fly(UPLINK.changed(f"time.slot_s={slot_s}"), lambda xy, _: strengths(xy), start)
    assert miss_m(path, (630, -340)) < 100


def test_it_leaves_users_who_fall_silent_for_one_who_joins():
    def hear(xy, slot):
        present = np.array([1, 1, 1, 0, 1]) == (slot < 20)
        return np.where(present & (slot > 2), strengths(xy), -270)

    assert miss_m(fly(UPLINK, hear, slots=130), USERS[:, 3]) < 100


def test_it_goes_around_a_no_fly_zone():
    scenario = UPLINK.changed("airspace.no_fly=[{centre: [100, -30], radius_m: 250}]")
    path = fly(scenario, lambda xy, _: strengths(xy), slots=130)
    assert 250 <= np.linalg.norm(path - (100, -30), axis=1).min() < 280
    assert miss_m(path, (630, -340)) < 100


def test_its_node_needs_no_torch():
    check = (
        "import sys, ag_comm, ag_comm_agents.nodes.sensing_policy;"
        "ag_comm.evaluate('uplink', ['dpg'], episodes=1, overrides=['time.duration_s=6']);"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.system
def test_a_short_training_run_learns_to_search_under_noise():
    noisy = UPLINK.changed("uplink.measurement_noise_db=4")
    Training(TrainingSpec(scenario=UPLINK, algo="dpg", limit=Limit(updates=560)), Path("out")).run()
    assert share_of_gap("out", noisy, 100) > 0.5


def test_a_bad_variation_is_refused_before_training():
    with pytest.raises(InputError, match="measurement_noise_db"):
        ag_comm.train(
            "uplink", out="out", overrides=["algo.variations=[[uplink.measurement_noise=1]]"]
        )
    assert not Path("out").exists()


def test_the_released_dpg_flies_as_it_did():
    assert sum_rates(str(RELEASED / "dpg.safetensors"), UPLINK, 3) == pytest.approx(
        [39.9017, 33.0725, 37.8593], rel=1e-3
    )


@pytest.mark.parametrize("algo", [None, "dpg"])
def test_a_released_checkpoint_resumes_as_it_did(algo):
    Path("run").mkdir()
    shutil.copy(RELEASED / "checkpoint.safetensors", "run")
    trained = ag_comm.train(out="run", algo=algo, resume=True, updates=14)
    assert sum_rates("run", trained.scenario, 1) == pytest.approx([10.574889], rel=1e-5)


def test_the_released_weights_are_fine_tuned_by_their_own_learner():
    trained = ag_comm.train(
        UPLINK.changed("time.duration_s=20"),
        out="run",
        start_from=RELEASED / "dpg.safetensors",
        updates=2,
    )
    assert read_policy(trained.policy)[1].training["algo"] == "dpg-recent"
