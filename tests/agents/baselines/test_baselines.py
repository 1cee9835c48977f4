import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ag_comm_agents.baselines import BASELINES
from ag_comm_agents.baselines.access import best_response, dictate
from ag_comm_agents.baselines.stakes import Stakes
from ag_comm_agents.evaluation import play
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.mobility import RecordedCrowd
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from support import DATA

LAYOUTS = json.loads((DATA / "layouts.json").read_text())
STAKES = Stakes(
    make_objective(Scenario()), np.divide, np.ones(1) * 1e6, np.ones((5, 1)), np.ones((3, 1), bool)
)
links = arrays(float, (5, 3), elements=st.floats(0.1, 12))


@pytest.mark.parametrize("name", LAYOUTS[0]["fair_mbit"])
@pytest.mark.parametrize(
    ("uavs", "users"),
    [
        (2, 2),
        (2, 10),
        pytest.param(4, 10, marks=pytest.mark.system),
        pytest.param(7, 37, marks=pytest.mark.system),
    ],
)
def test_the_mean_matches_the_reference(name, uavs, users):
    layouts = [each for each in LAYOUTS if (each["uavs"], len(each["user_xy"])) == (uavs, users)]
    scenario = Scenario().changed(f"uavs.count={uavs}", f"users.count={users}")
    crowd = RecordedCrowd([np.array([each["user_xy"] for each in layouts], dtype=float).T])
    episodes = Episodes(scenario, NamedNoise(0, range(len(layouts)), range(users)), crowd)
    fair_mbit = (
        sum(slot.service.fair_bits for slot in play(episodes, BASELINES[name](scenario))) / 1e6
    )
    share = fair_mbit.mean() / np.mean([each["fair_mbit"][name] for each in layouts])
    assert 0.998 <= share <= (1.015 if name == "planner" else 1.002)


def rates(link, access):
    return np.array([link[user, uav] / list(access).count(uav) for user, uav in enumerate(access)])


def moves(access):
    for user, uav in itertools.product(range(5), range(3)):
        yield user, [uav if each == user else old for each, old in enumerate(access)]


@given(links)
def test_after_best_response_nobody_gains_alone(link):
    access = best_response(link[:, :, None], np.zeros((5, 1), dtype=int))[:, 0]
    for user, other in moves(access):
        assert rates(link, other)[user] <= rates(link, access)[user] * (1 + 1e-9)


@given(links)
def test_after_dictating_no_move_or_swap_is_fairer(link):
    def fair(access):
        return rates(link, access).sum() ** 3 / (rates(link, access) ** 2).sum()

    access = dictate(link[:, :, None], np.zeros((5, 1), dtype=int), STAKES)[:, 0]
    others = [other for _, other in moves(access)]
    for pair in map(list, itertools.combinations(range(5), 2)):
        others.append(access.copy())
        others[-1][pair] = access[pair[::-1]]
    assert max(map(fair, others)) <= fair(access) * (1 + 1e-9)
