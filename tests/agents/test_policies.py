"""The shipped policy, the structure of its actors, and policy files."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from ag_comm_agents.actors.structured import uav_pull
from ag_comm_agents.catalogue import SHIPPED, find_policy
from ag_comm_agents.evaluation import estimate, evaluate
from ag_comm_agents.storage.policy_file import read_policy, save_policy
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support import tensor_files
from ag_comm_sim.support.errors import InputError

FILE = SHIPPED / "pmaddpg-structured.safetensors"
WEIGHTS, INFO = read_policy(FILE)


def sized(uavs, users, *more):
    return Scenario().changed(f"uavs.count={uavs}", f"users.count={users}", *more)


def pull(uav_xy, user_xy, *masks, library=np.asarray):
    uav_xyz = np.vstack([uav_xy, np.full(uav_xy.shape[1], 100.0)])
    arrays = (library(each[..., None].astype(np.float32)) for each in (uav_xyz, user_xy, *masks))
    weights = {name: library(each) for name, each in WEIGHTS.items()}
    return np.asarray(uav_pull(weights, Scenario(), RadioModel(Scenario()), Positions(*arrays)))[
        ..., 0
    ]


@pytest.mark.parametrize("users", [2, 10])
def test_the_shipped_policy_nearly_matches_the_planner(users):
    scenario = sized(2, users, "time.slot_s=1")
    ours, planner = (
        evaluate(scenario, find_policy(name).make, 100) for name in ("pmaddpg", "planner")
    )
    assert ours["fair_mbit"].mean() >= 0.985 * planner["fair_mbit"].mean()
    assert ours["handovers_per_user"].mean() <= 3


@pytest.mark.parametrize(("uavs", "users"), [(1, 1), (1, 7), (5, 2), (8, 60)])
@pytest.mark.system
def test_it_beats_the_circle_at_other_sizes(uavs, users):
    scenario = sized(uavs, users, "time.slot_s=1")
    ours, circle = (evaluate(scenario, find_policy(name).make, 6) for name in ("pmaddpg", "circle"))
    assert ours["fair_mbit"].mean() > circle["fair_mbit"].mean()


@given(seed=st.integers(0, 1000), angle=st.floats(0, 6.3))
def test_the_uav_actor_ignores_rotation_order_absentees_and_library(seed, angle):
    generator = np.random.default_rng(seed)
    uavs, users = generator.uniform(-900, 900, (2, 3)), generator.uniform(-900, 900, (2, 6))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    plain = pytest.approx(pull(uavs, users), abs=1e-3)
    assert turn.T @ pull(turn @ uavs, turn @ users) == plain
    assert pull(uavs[:, ::-1], users[:, ::-1])[:, ::-1] == plain
    assert pull(uavs, users, library=torch.as_tensor) == plain
    more = [np.hstack([each, [[5.0], [9.0]]]) for each in (uavs, users)]
    assert pull(*more, np.array([1, 1, 1, 0]), np.array([1] * 6 + [0]))[:, :3] == plain


def test_an_episode_does_not_depend_on_its_batch():
    scenario, make = sized(3, 40, "time.duration_s=4"), find_policy("centroid").make
    many, few = evaluate(scenario, make, 100), evaluate(scenario, make, 45)
    np.testing.assert_allclose(many["fair_mbit"][:45], few["fair_mbit"], rtol=1e-12)
    assert len(set(many["fair_mbit"])) == 100


def test_the_interval_is_students():
    found = estimate(np.array([1.0, 2, 3, 4, 5]))
    assert (found.mean, found.ci95) == pytest.approx((3, 1.9632), abs=1e-4)


def write_newer(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tensor_files, "FORMAT_VERSION", 99)
        save_policy(path, WEIGHTS, INFO)


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda path, _: path.write_bytes(FILE.read_bytes()[:-100]), "truncated"),
        (lambda path, _: path.write_bytes(FILE.read_bytes()[:-4] + b"\0\0\0\1"), "checksum"),
        (lambda path, _: path.write_bytes(pickle.dumps({"weights": 1})), "not an ag-comm policy"),
        (lambda path, _: save_file({"w": np.zeros(3)}, path), "not an ag-comm policy"),
        (lambda path, _: save_policy(path, dict(list(WEIGHTS.items())[1:]), INFO), "do not fit"),
        (
            lambda path, _: save_policy(path, {k: v * np.nan for k, v in WEIGHTS.items()}, INFO),
            "finite",
        ),
        (write_newer, "newer"),
    ],
)
def test_a_bad_policy_file_is_named_and_explained(write, words, monkeypatch):
    write(Path("bad.safetensors"), monkeypatch)
    with pytest.raises(InputError, match=f"bad.safetensors: .*{words}"):
        find_policy("bad.safetensors")


@given(at=st.integers(0, 3500), byte=st.integers(0, 255))
def test_a_changed_byte_never_gives_other_weights(at, byte):
    content = bytearray(FILE.read_bytes())
    content[at] = byte
    Path("changed").write_bytes(content)
    try:
        weights, _ = read_policy(Path("changed"))
    except InputError:
        return
    assert all(np.array_equal(weights[name], WEIGHTS[name]) for name in WEIGHTS)
