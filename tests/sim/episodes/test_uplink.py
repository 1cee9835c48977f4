from pathlib import Path

import numpy as np
import pytest
from ag_comm_msgs.msg import RunStatus

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import estimate, evaluate
from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import Limit, TrainingSpec
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.trace import Trace
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario_files import load_scenario
from support import ag_comm, result_of, sets

UPLINK = load_scenario("uplink")


def sum_rates(policy, scenario=UPLINK, episodes=500):
    return evaluate(scenario, find_policy(policy).make, episodes)["sum_rate"]


def test_the_sum_rate_is_the_slides_formula():
    scenario = UPLINK.changed("radio.channel.exponent=2.5", "users.count=3")
    trace = Trace(scenario, 1)
    found = evaluate(scenario, find_policy("climb").make, 1, trace=trace)["sum_rate"][0]
    distance = np.hypot(
        np.linalg.norm(trace.arrays["user_xy"] - trace.arrays["uav_xy"], axis=-1), 100
    )
    assert found == pytest.approx(
        np.log2(1 + 1e-7 / (1e-14 / 3 * distance**2.5)).sum(axis=2).mean()
    )


def test_a_move_over_the_edge_is_clipped_and_noise_is_only_in_the_measurement():
    noisy = UPLINK.changed("uplink.measurement_noise_db=2")
    episodes = Episodes(
        noisy,
        NamedNoise(0, range(500), range(5)),
        uav_xyz=np.tile([[[995.0]], [[0]], [[100]]], 500),
    )
    heard = episodes.reception.power
    slot = episodes.step(np.tile([[[8.0]], [[6.0]]], 500), np.zeros((5, 500), dtype=int))
    assert episodes.positions.uav_xyz[:, 0, 0] == pytest.approx([1000, 12, 100])
    assert (10 * np.log10(heard / slot.service.power)).std() == pytest.approx(2, abs=0.1)


def test_the_baselines():
    hover, climb, informed = (sum_rates(name) for name in ("hover", "climb", "informed"))
    for rates, published in ((hover, 29.7), (informed, 36.2)):
        assert rates.mean() == pytest.approx(published, abs=1.5 * estimate(rates).ci95)
    assert (climb - hover).mean() / (informed - hover).mean() == pytest.approx(0.84, abs=0.03)


@pytest.mark.parametrize("algo", ["dpg", "dpg-recent", "dpg-paper"])
def test_a_resumed_run_ends_the_same(algo):
    job = TrainingSpec(
        scenario=UPLINK.changed("time.duration_s=20"), algo=algo, limit=Limit(updates=30)
    )
    Training(job, Path("whole")).run()
    Training(job, Path("parts")).run(stop=lambda training: training.updates == 13)
    Training(job, Path("parts")).run()
    assert np.array_equal(sum_rates("whole", job.scenario, 3), sum_rates("parts", job.scenario, 3))


@pytest.mark.parametrize("policy", ["dpg", "informed"])
@pytest.mark.system
def test_the_graph_the_bag_and_the_report_agree_with_eval(policy):
    options = (
        "uplink",
        f"--policy={policy}",
        "--seed=4",
        *sets("uplink.measurement_noise_db=0.01"),
    )
    flown = result_of("run", *options, "--rate=max", "--record=bag", "--out=out")
    assert flown["sum_rate"] == pytest.approx(
        result_of("eval", *options, "--episodes=1")["sum_rate"], rel=1e-6
    )
    assert result_of("replay", "bag", "--no-publish")["sum_rate"] == flown["sum_rate"]
    assert '"name": "climb"' in Path("out/report.html").read_text()


@pytest.mark.system
def test_the_policy_node_reads_only_its_pose_and_strengths(start, probe):
    start("run", "uplink")
    probe.await_state(RunStatus.PLAYING)
    probe.until(lambda: ("policy", "/uav_0") in probe.node.get_node_names_and_namespaces())
    heard = probe.node.get_subscriber_names_and_types_by_node("policy", "/uav_0")
    assert sorted(name for name, _ in heard) == ["/uav_0/pose", "/uav_0/strengths"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("eval", "uplink", "--policy=pmaddpg"),
        ("run", "uplink", "--policy=planner"),
        ("run", "--policy=dpg"),
        ("train", "--algo=dpg", "--out=out"),
    ],
    ids=" ".join,
)
def test_the_wrong_kind_is_refused(arguments):
    refusal = ag_comm(*arguments, code=2).stderr
    assert "uplink" in refusal
    assert "downlink" in refusal


@pytest.mark.system
@pytest.mark.parametrize(
    "backend", [("--backend=gazebo",), ("--stand-in=px4", "--arm")], ids=["gazebo", "stand-in"]
)
def test_it_finds_its_users_with_inertia(backend):
    options = ("uplink", "--seed=1", *sets("time.duration_s=120"))
    flown = result_of("run", *options, *backend, "--rate=15", "--no-report")["sum_rate"]
    hover, ideal = (
        each["sum_rate"]
        for each in result_of("eval", *options, "--policy=hover", "--policy=dpg", "--episodes=1")
    )
    assert flown - hover > 0.7 * (ideal - hover) > 1
