import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ag_comm_agents import game
from ag_comm_sim.support.errors import InputError
from support import result_of, sets


@pytest.mark.parametrize(
    ("l21", "l22", "step", "least"),
    [(0.25, 0.51, 0.02, 0.5820), (0.51, 0.25, 0.02, 0.5820), (0.5, 0.5, 0.01, 0.5807)],
)
def test_the_least_price_of_anarchy_is_the_papers(l21, l22, step, least):
    assert game.anarchy_map(l21, l22, step)[1].min() == pytest.approx(least, abs=5e-5)


def test_equal_links_have_two_pure_equilibria_and_a_mixed_one():
    link = np.ones((2, 2))
    assert game.pure_equilibria(link).T.tolist() == [[0, 1], [1, 0]]
    assert game.mixed_equilibrium(link) == (0.5, 0.5)
    assert game.price_of_anarchy(link) == 0.75


@given(arrays(int, (4, 3), elements=st.integers(1, 12)))
def test_enumeration_agrees_with_a_plain_loop(link):
    def payoff(choice, user):
        return link[user, choice[user]] / choice.count(choice[user])

    def stable(choice):
        return all(
            payoff((*choice[:k], m, *choice[k + 1 :]), k) <= payoff(choice, k)
            for k in range(4)
            for m in range(3)
        )

    choices = list(itertools.product(range(3), repeat=4))
    assert list(map(tuple, game.pure_equilibria(link * 1.0).T)) == list(filter(stable, choices))
    best = max(sum(payoff(choice, user) for user in range(4)) for choice in choices)
    assert game.optimum(link[:, :, None] * 1.0)[0] == pytest.approx(best)


def test_a_game_too_large_to_enumerate_is_refused():
    with pytest.raises(InputError, match="too many"):
        game.pure_equilibria(np.ones((40, 5)))


def test_eval_reports_the_distance_from_equilibrium_and_optimum():
    # Both users stand under UAV 0, which barely moves: the strongest signal shares it, for a loss.
    scene = sets(
        "users.positions=[[50, 0], [50, 0]]",
        "users.mobility.model=still",
        "uavs.start_radius_m=50",
        "uavs.speed_mps=1e-6",
        "time.duration_s=10",
    )
    crowded, settled = result_of(
        "eval", *scene, "--game", "--policy=circle-strongest", "--policy=circle", "--episodes=1"
    )
    near, far = np.log2(2001), np.log2(1001)
    assert (
        settled["regret"],
        settled["equilibrium_share"],
        settled["optimum_share"],
    ) == pytest.approx((0, 1, 1))
    assert crowded["equilibrium_share"] == 0
    assert crowded["regret"] == pytest.approx(1 - near / 2 / far)
    assert crowded["optimum_share"] == pytest.approx(near / (near + far))
