"""Users on standby, beside users who have places."""

import pytest

from ag_comm_sim.scenario_files import load_scenario


@pytest.mark.parametrize("count", ["", "count: 5, "])
def test_standby_users_come_after_listed_positions(count):
    scenario = load_scenario(f"{{users: {{{count}positions: [[10, 0], [0, 20]], standby: 3}}}}")
    assert (scenario.users.count, scenario.users.from_the_start) == (5, 2)


@pytest.mark.parametrize("count", ["", "count: 4, "])
def test_standby_users_come_after_the_people_of_a_file(tmp_path, count):
    (tmp_path / "people.csv").write_text("name,x,y\nAne,10,0\nJon,0,20\n")
    (tmp_path / "field.yaml").write_text(f"users: {{{count}file: people.csv, standby: 2}}")
    users = load_scenario(tmp_path / "field.yaml").users
    assert (users.all_names, users.from_the_start) == (("Ane", "Jon", "user_2", "user_3"), 2)
