"""The model against values from an independent implementation, and its invariants."""

import json
from dataclasses import astuple
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ag_comm_agents.learners.parts import TorchNoise
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.mobility import make_crowd, reflect
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from support import DATA

SLOTS = json.loads((DATA / "slots.json").read_text())


def fleet(*xy):
    return Positions(np.array([(x, y, 100.0) for x, y in xy]).T[:, :, None], None)


def velocities(*each):
    return np.array(each, dtype=float).T[:, :, None]


@pytest.mark.parametrize("library", [np.asarray, torch.as_tensor], ids=["numpy", "torch"])
@pytest.mark.parametrize("case", SLOTS, ids=[case["name"] for case in SLOTS])
def test_a_slot_matches_the_reference(case, library):
    given = case["radio"]
    scenario = Scenario().changed(
        *(
            f"radio.{key}={given[key]}"
            for key in ("bandwidth_hz", "tx_power_dbm", "noise_dbm_per_hz")
        ),
        f"radio.channel.reference_gain_db={given['reference_gain_db']}",
        f"time.slot_s={given['slot_s']}",
    )
    uavs = np.array([[*xy, given["altitude_m"]] for xy in case["uav_xy"]], dtype=float)
    positions = Positions(
        library(uavs.T[:, :, None]), library(np.array(case["user_xy"]).T[:, :, None])
    )
    engine = Engine(scenario)
    _, service = engine.serve(engine.open(positions), library(np.array(case["access"])[:, None]))
    for found, name in (
        (service.power, "received_power_w"),
        (service.bits, "bits"),
        (service.jain, "jain"),
        (service.fair_bits, "fair_bits"),
    ):
        np.testing.assert_allclose(np.asarray(found)[..., 0], case[name], rtol=1e-9)


def test_users_observe_the_last_slot_and_nothing_in_the_first():
    scenario = Scenario().changed("users={positions: [[500, 0], [400, 0], [-500, 0]]}")
    episodes = Episodes(scenario, NamedNoise(0, [0], range(3)))
    first = episodes.reception
    assert np.array_equal(first.last_power, first.power)
    assert not any(each.any() for each in (first.last_choice, first.last_load, first.last_bits))

    slot = episodes.step(velocities((10, 0), (0, 0)), np.array([[0], [0], [1]]))
    # Rates precede the move.
    assert slot.service.bits[2, 0] * 1000 == pytest.approx(1.0967e9, rel=1e-4)
    second = episodes.reception
    assert second.power[0, 0, 0] == pytest.approx(1e-7 / (2**2 + 100**2))
    assert np.array_equal(second.last_power, first.power)
    assert second.last_load[:, 0].tolist() == [2, 1]
    assert second.last_choice[..., 0].tolist() == [[1, 0], [1, 0], [0, 1]]


def test_absent_agents_count_as_not_there():
    generator, engine = np.random.default_rng(0), Engine(Scenario())
    uavs, users = generator.uniform(50, 900, (3, 3, 1)), generator.uniform(-900, 900, (2, 4, 1))
    masked = Positions(
        uavs, users, np.array([[1.0], [1.0], [0.0]]), np.array([[1.0], [1.0], [1.0], [0.0]])
    )
    smaller, access = Positions(uavs[:, :2], users[:, :3]), np.array([[0], [1], [1], [0]])
    _, with_masks = engine.serve(engine.open(masked), access)
    _, without = engine.serve(engine.open(smaller), access[:3])
    assert with_masks.bits[:, 0] == pytest.approx([*without.bits[:, 0], 0])
    assert with_masks.jain == pytest.approx(without.jain)


@pytest.mark.parametrize(
    ("places", "wishes", "slot_s", "cancelled"),
    [
        pytest.param([(999, 0), (0, 0)], [(10, 0), (10, 0)], 0.2, [1, 0], id="edge"),
        pytest.param([(0, 0), (8, 0)], [(10, 0), (-10, 0)], 0.2, [1, 1], id="both parties"),
        pytest.param([(0, 0), (50, 0)], [(10, 0), (-10, 0)], 5, [1, 1], id="no jumping through"),
        pytest.param([(987, 0), (993, 0), (999, 0)], [(10, 0)] * 3, 0.2, [1, 1, 1], id="a chain"),
        pytest.param([(0, 0), (6, 0)], [(10, 0), (10, 0)], 0.2, [0, 0], id="in convoy"),
        pytest.param(
            [(1003, 0), (0, 0), (2, 0)], [(-5, 0), (-5, 0), (5, 0)], 0.2, [0] * 3, id="mending"
        ),
    ],
)
def test_which_moves_are_cancelled(places, wishes, slot_s, cancelled):
    moves = Engine(Scenario().changed(f"time.slot_s={slot_s}")).judge(
        fleet(*places), velocities(*wishes)
    )
    assert moves.cancelled[:, 0].tolist() == cancelled
    assert np.array_equal(
        moves.velocity[:2], velocities(*wishes) * (1 - np.array(cancelled))[:, None]
    )


@given(
    uavs=st.integers(2, 8),
    slot_s=st.sampled_from([0.2, 1, 5]),
    wishes=arrays(float, (6, 2, 8, 1), elements=st.floats(-1e4, 1e4)),
    pull=st.floats(0, 5),
)
def test_no_uav_leaves_the_field_speeds_or_comes_too_close(uavs, slot_s, wishes, pull):
    scenario = Scenario().changed(
        "area.size_m=40", "uavs.start_radius_m=15", f"uavs.count={uavs}", f"time.slot_s={slot_s}"
    )
    episodes = Episodes(scenario, NamedNoise(0, [0], range(10)))
    for wish in np.repeat(wishes[:, :, :uavs], 6, axis=0):
        before = episodes.positions.uav_xyz[:2]
        episodes.move(wish - pull * before)
        after = episodes.positions.uav_xyz[:2]
        assert np.abs(after).max() <= 20
        assert np.hypot(*(after - before)).max() <= 10 * slot_s * (1 + 1e-12)
        for share in np.linspace(0, 1, 9):
            between = before + share * (after - before)
            gaps = np.hypot(*(between[:, :, None] - between[:, None]))[np.triu_indices(uavs, 1)]
            assert gaps.min() >= 5 - 1e-9


@pytest.mark.parametrize(
    "backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.system)]
)
def test_a_compiled_slot_is_one_graph_that_plays_the_same_episodes(backend):
    scenario = Scenario().changed(
        "uavs.count=4", "uavs.start_radius_m=8", "users.mobility.model=gauss_markov"
    )

    def play(wrap):
        generator = torch.Generator().manual_seed(0)
        episodes = Episodes(scenario, TorchNoise(generator, 10, 32))
        step, slots = wrap(episodes.step), []
        for _ in range(12):
            inward = torch.randn(2, 4, 32, generator=generator) - episodes.positions.uav_xyz[:2]
            slots.append(step(inward, torch.randint(4, (10, 32), generator=generator)))
        return slots

    plain = play(lambda step: step)
    compiled = play(partial(torch.compile, backend=backend, fullgraph=True))
    assert plain[-1].cancelled.any()
    for one, other in zip(plain, compiled, strict=True):
        torch.testing.assert_close(astuple(one), astuple(other), rtol=1e-4, atol=1e-3)


def test_users_reflect_at_the_edge():
    assert reflect(np.array([1003.0, -1001.0, 5.0]), 1000).tolist() == [997, -999, 5]


def test_each_user_keeps_one_speed_between_one_and_five():
    crowd = make_crowd(Scenario().changed("area.size_m=1e6"), NamedNoise(0, range(200), range(10)))
    strides = []
    for _ in range(3):
        before = crowd.xy
        crowd.advance()
        strides.append(np.hypot(*(crowd.xy - before)) / 0.2)
    np.testing.assert_allclose(strides[0], strides[2], rtol=1e-6)
    assert np.quantile(strides[0], [0, 0.5, 1]) == pytest.approx([1, 3, 5], abs=0.1)


@given(seed=st.integers(0, 2**63 - 1), episode=st.integers(0, 3), user=st.integers(0, 4))
def test_a_user_walks_the_same_path_alone_as_in_a_batch(seed, episode, user):
    batch = make_crowd(Scenario(), NamedNoise(seed, range(4), range(5)))
    alone = make_crowd(Scenario(), NamedNoise(seed, [episode], [user]))
    for _ in range(140):
        batch.advance()
        alone.advance()
    np.testing.assert_allclose(alone.xy[:, 0, 0], batch.xy[:, user, episode], rtol=1e-12)
