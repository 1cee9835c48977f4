"""What would fail only after the training is refused before it."""

import pytest

from ag_comm_bringup.sweep.grid import load_study
from ag_comm_sim.support.errors import InputError


def test_a_goal_of_served_share_needs_a_required_rate_in_every_scenario():
    study = {"policies": ["circle"], "fewest_uavs": {"figure": "served_share", "at_least": 0.9}}
    assert load_study(study | {"scenarios": ["city"]})[1]
    with pytest.raises(InputError, match="required_rate_bps, which 'paper' lacks"):
        load_study(study | {"scenarios": ["city", "paper"]})


@pytest.mark.parametrize("algo", ["pmaddpg", "dqn-common"])
def test_a_misspelt_way_to_move_is_refused(algo):
    with pytest.raises(InputError, match="did you mean 'waypoint'"):
        load_study({"algorithms": [{"algo": algo, "set": {"mobility": ["still", "waypiont"]}}]})
