"""How a graph is spread over processes, before any starts."""

from pathlib import Path

import pytest

from ag_comm_bringup.run.graph import by_process, describe
from ag_comm_bringup.run.handover import handed_over, processes_in
from ag_comm_bringup.run.plan import make_plan
from ag_comm_sim.nodes.network import OPEN_VARIABLE, confine_discovery
from ag_comm_sim.scenario_files import load_scenario, shipped_scenarios
from ag_comm_sim.support.errors import InputError


def processes(scenario, **options):
    return by_process(describe(make_plan(scenario=scenario, processes=True, out="out", **options)))


@pytest.mark.parametrize("name", shipped_scenarios())
def test_every_shipped_scenario_fits_the_smallest_discovery(name, monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    scenario = load_scenario(name, check_start=False)
    assert len(processes(scenario, record="bag", console=True)) <= 30


def test_a_small_graph_keeps_a_process_for_each_node_and_a_huge_one_shares():
    assert all(len(nodes) == 1 for nodes in processes(load_scenario()).values())
    huge = load_scenario(overrides=["uavs.count=40", "users.count=500"])
    assert len(processes(huge)) < 15


def test_a_graph_that_could_not_be_discovered_is_refused():
    with pytest.raises(InputError, match="DDS finds only 98"):
        processes(load_scenario(overrides=["users.count=100"]), users_per_process=1)


def test_zenoh_is_refused_unless_the_network_is_opened(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    monkeypatch.delenv(OPEN_VARIABLE, raising=False)
    with pytest.raises(InputError, match="listens on every interface"):
        confine_discovery()


def test_two_thousand_named_people_reach_their_processes_in_a_file():
    """The kernel allows an argument 128 KB."""
    rows = (
        f"A person with a rather long name {n},{n % 50 * 9}.5,{n // 50 * 9}.5" for n in range(2_000)
    )
    Path("people.csv").write_text("\n".join(["name,x,y", *rows]))
    scenario = load_scenario(overrides=["users.file=people.csv"])
    with handed_over(make_plan(scenario=scenario, processes=True, out="out")) as folder:
        groups = processes_in(folder)
    text = groups["users_19"][-1].parameters["scenario"]
    assert len(groups) <= 30
    assert len(text) > 100_000
    assert load_scenario(text) == scenario
