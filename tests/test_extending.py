"""Every option through every path; the PettingZoo environment; users' own models."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.storage.policy_file import read_policy
from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import Limit, TrainingSpec, read_record
from ag_comm_bringup.bags.recording import Recording
from ag_comm_sim.parallel_env import AgCommEnv
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario, shipped_scenarios
from ag_comm_sim.support.errors import InputError
from support import DATA, ROOT, ag_comm, figures, result_of, sets

SHORT = ("time.duration_s=6", "users.count=4", "uavs.count=3")
OPTIONS = {
    "crowds": (
        "users.mobility.model=hotspots",
        "radio.band=shared",
        "radio.channel={model: urban, shadowing_db: 4}",
        "users.required_rate_bps=1e5",
    ),
    "events": (
        "users.mobility.model=gauss_markov",
        "radio.band=by_load",
        "uavs.battery_wh=0.2",
        "events=[{at_s: 1, uavs: [1], users: [0]}, {at_s: 2, action: join, users: [0, 3]}]",
    ),
    "tracks": (f"users.mobility.file={ROOT / 'examples/walkers.csv'}", "users.count=3"),
    "plug-ins": (
        "radio.channel={model: forest, options: {canopy_m: 5}}",
        "users.mobility.model=tide",
    ),
}


@pytest.fixture
def plugins(monkeypatch):
    shutil.copy(ROOT / "examples/own_models.py", ".")
    monkeypatch.setenv("AG_COMM_PLUGINS", "own_models")


@pytest.mark.usefixtures("plugins")
@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.system
def test_an_option_works_in_training_eval_the_graph_bags_and_reports(name):
    scenario = load_scenario("paper", [*SHORT, *OPTIONS[name]])
    for algo in ("apg", "pmaddpg"):
        job = TrainingSpec(
            scenario=scenario,
            algo=algo,
            settings={"episodes": 4},
            limit=Limit(updates=6),
            start_from="pmaddpg",
        )
        Training(job, Path(algo)).run()
    flown = result_of(
        "run",
        *sets(*SHORT, *OPTIONS[name]),
        "--policy=./pmaddpg",
        "--rate=max",
        "--record=bag",
        "--out=out",
    )
    evaluated = evaluate(scenario, find_policy("./pmaddpg").make, 1)
    assert {key: flown[key] for key in evaluated} == pytest.approx(
        {key: each[0] for key, each in evaluated.items()}
    )
    assert figures(Recording("bag").flight().result) == figures(flown)
    assert '"name": "planner"' in Path("out/report.html").read_text()


def test_an_unknown_model_says_how_to_add_one():
    with pytest.raises(InputError, match=r"did you mean 'urban'.*AG_COMM_PLUGINS"):
        load_scenario("paper", ["radio.channel.model=urbn"])


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.system] if name == "flood-relief" else [])
        for name in shipped_scenarios()
    ],
)
def test_each_shipped_scenario_flies_its_own_policy(name):
    scenario = load_scenario(name, ["time.slot_s=2"])
    ours, idle = (
        evaluate(scenario, find_policy(policy).make, 3)[scenario.headline].mean()
        for policy in (
            scenario.policy,
            "hover" if scenario.kind == "uplink" else "circle-strongest",
        )
    )
    assert ours > idle


@pytest.mark.system
def test_fine_tuning_starts_from_the_given_actors():
    ag_comm("train", "--from=pmaddpg", "--updates=3", "--out=out")
    tuned, shipped = (read_policy(find_policy(name).file)[0] for name in ("out", "pmaddpg"))
    assert all(np.allclose(tuned[name], shipped[name], atol=0.02) for name in shipped)
    assert read_record(Path("out")).spec.start_from == "pmaddpg"


def test_a_policy_far_from_its_training_says_so():
    unusual = ("uavs.count=20", "users.count=2", "radio.band=shared", "time.duration_s=1")
    assert find_policy("pmaddpg").caveats(Scenario().changed(*unusual)) == []
    near = Scenario().changed("uavs.count=7", "users.count=150")
    assert find_policy("pmaddpg-structured").caveats(near) == []
    far = (*sets(*unusual), "--policy=pmaddpg-structured")
    for command in (("eval", "--episodes=1"), ("run", "--rate=max", "--no-report")):
        assert (
            "uavs.count 1 to 8, not 20; radio.band split, not shared"
            in result_of(*command, *far)["caveats"][0]
        )


@pytest.mark.system
def test_a_study_finds_the_fewest_uavs():
    Path("study.yaml").write_text(
        "scenarios: [{set: {time.slot_s: 5}, vary: {uavs.count: [1, 2, 3, 4]}}]\npolicies: [centroid]\nepisodes: 50\n"
        "fewest_uavs: {figure: fair_mbit, at_least: 1350}"
    )
    assert (
        "needs 3 UAVs under centroid"
        in ag_comm("sweep", "study.yaml", "--out=out", "--workers=1").stdout
    )
    with Path("out/fewest_uavs.csv").open() as file:
        assert [row["fewest_uavs"] for row in csv.DictReader(file)] == ["3"]


@pytest.mark.parametrize("name", ["paper", "uplink", "disaster"])
def test_pettingzoos_own_tests(name):
    parallel_api_test(AgCommEnv(name, ["time.slot_s=10"]), num_cycles=50)
    parallel_seed_test(lambda: AgCommEnv(name, ["time.slot_s=10"]))


def test_the_environment_pays_the_papers_rewards():
    env = AgCommEnv(
        "paper",
        [
            "users.positions=[[1000, 0], [-1000, 0]]",
            "uavs.start_radius_m=1000",
            "time.duration_s=0.2",
        ],
    )
    observations, _ = env.reset(seed=0)
    assert all(env.observation_space(agent).contains(observations[agent]) for agent in env.agents)
    _, rewards, terminated, truncated, infos = env.step(
        {"uav_0": [1, 0], "uav_1": [1, 0], "user_0": 0, "user_1": 1}
    )
    assert list(rewards.values()) == pytest.approx(
        [2.1933 - 50, 2.1933, 1.09665, 1.09665], abs=1e-4
    )
    assert (any(terminated.values()), all(truncated.values()), env.agents) == (False, True, [])
    assert infos["uav_0"]["violations"] == 1


def test_files_of_format_1_still_open():
    """These are never regenerated: they stand for what users have stored."""
    stored = DATA / "format-1"
    assert Recording(stored / "bag").flight().result["fair_mbit"] == pytest.approx(
        4.463140033698295, rel=1e-9
    )
    shutil.copytree(stored / "training", "training")
    job = read_record(Path("training")).spec
    assert evaluate(job.scenario, find_policy("training").make, 1)["fair_mbit"][0] == pytest.approx(
        3.5931890942851217, rel=1e-4
    )
    resumed = Training(job.model_copy(update={"limit": Limit(updates=12)}), Path("training"))
    assert resumed.updates == 10
    resumed.run()
    assert read_record(Path("training")).updates == 12
