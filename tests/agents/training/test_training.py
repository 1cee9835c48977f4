import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.learners import LEARNERS
from ag_comm_agents.storage.policy_file import POLICY_NAME, read_policy
from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import CHECKPOINT_NAME, Limit, TrainingSpec, read_record
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError, RunError
from support import SMALL, ag_comm, result_of, sets, wait_until

TINY = Scenario().changed("users.count=3", "time.duration_s=4")
DOWNLINK_LEARNERS = [
    name for name in LEARNERS if not {"dpg", "mappo", "ippo"} & set(name.split("-"))
]


def tiny_job(algo, updates=24, **more):
    settings = (
        {"buffer": 100}
        if algo == "pmaddpg-paper"
        else {"episodes": 4, "updates_per_collection": 5, "buffer": 100}
    )
    settings |= {"users_head_start": 3} if algo == "pmaddpg-structured" else {}
    return TrainingSpec(
        scenario=TINY, algo=algo, settings=settings | more, limit=Limit(updates=updates)
    )


def same_weights(one, other):
    first, second = (read_policy(Path(folder) / POLICY_NAME)[0] for folder in (one, other))
    return all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("algo", DOWNLINK_LEARNERS)
@pytest.mark.system
def test_a_resumed_run_ends_with_the_same_weights(algo):
    job = tiny_job(algo)
    Training(job, Path("whole")).run()
    Training(job, Path("parts")).run(stop=lambda training: training.updates == 13)
    assert not same_weights("whole", "parts")
    Training(job, Path("parts")).run()
    assert same_weights("whole", "parts")
    assert evaluate(TINY, find_policy("parts").make, 2)["fair_mbit"].min() > 0


@pytest.mark.system
def test_another_seed_gives_other_weights():
    for seed in (0, 1):
        Training(tiny_job("pmaddpg").model_copy(update={"seed": seed}), Path(str(seed))).run()
    assert not same_weights("0", "1")


@pytest.mark.parametrize(
    ("algo", "updates", "baseline", "share"),
    [
        ("pmaddpg", 500, "centroid", 1.0),
        ("pmaddpg-structured", 900, "centroid", 1.0),
        ("ac-pmaddpg", 500, "circle", 0.97),
        ("dqn-common", 500, "circle", 0.97),
        ("dqn-distributed", 500, "circle", 0.97),
    ],
)
@pytest.mark.system
def test_it_learns(algo, updates, baseline, share):
    Training(TrainingSpec(algo=algo, limit=Limit(updates=updates)), Path("out")).run()
    ours, theirs = (
        evaluate(Scenario(), find_policy(name).make, 30)["fair_mbit"].mean()
        for name in ("out", baseline)
    )
    assert ours > share * theirs


@pytest.mark.system
def test_the_command_survives_ctrl_c_and_a_kill(start):
    options = (*SMALL, *sets("algo.episodes=8"), "--updates", 900)
    whole = start("train", *options, "--out", "whole")

    def stop_it(number, *arguments):
        checkpoint = Path("parts") / CHECKPOINT_NAME
        before = checkpoint.exists() and checkpoint.stat().st_mtime_ns
        training = start("train", *arguments, "--out", "parts")
        wait_until(lambda: checkpoint.exists() and checkpoint.stat().st_mtime_ns != before)
        time.sleep(0.5)
        training.process.send_signal(number)
        return training.finish(130 if number == signal.SIGINT else -number, timeout=5)

    assert "--resume" in stop_it(signal.SIGINT, *options).stderr
    assert 0 < read_record(Path("parts")).updates < 900
    stop_it(signal.SIGKILL, "--resume")
    assert result_of("train", "--out", "parts", "--resume")["updates"] == 900
    whole.finish()
    assert same_weights("whole", "parts")
    assert "fair_mbit/2x3" in EventAccumulator("whole/tensorboard").Reload().Tags()["scalars"]

    shutil.copytree("whole", "copy")
    assert "--resume" in ag_comm("train", "--out", "whole", code=2).stderr
    assert same_weights("whole", "copy")


def test_a_budget_ends_training():
    training = Training(
        tiny_job("pmaddpg").model_copy(update={"limit": Limit(budget=10)}), Path("out")
    )
    ticks = iter(range(100))
    training.run(clock=lambda: next(ticks))
    assert training.updates == 10


def test_resuming_with_other_settings_is_refused():
    Training(tiny_job("pmaddpg"), Path("out")).run()
    with pytest.raises(InputError, match="other settings"):
        Training(tiny_job("pmaddpg", gamma=0.1), Path("out"))


def test_a_diverged_run_stops_and_keeps_a_usable_policy():
    with pytest.raises(RunError, match="diverged"):
        Training(tiny_job("pmaddpg", 200, critic_rate=1e30), Path("out")).run()
    assert np.isfinite(evaluate(TINY, find_policy("out").make, 1)["fair_mbit"]).all()


@pytest.mark.parametrize("algo", ["pmaddpg-paper", "dqn-distributed"])
def test_networks_for_each_agent_refuse_another_fleet_size(algo):
    Training(tiny_job(algo, 2), Path("out")).run()
    with pytest.raises(InputError, match=r"users\.count=3"):
        find_policy("out").make(Scenario())


@pytest.mark.parametrize("algo", DOWNLINK_LEARNERS[1:])
def test_every_learned_policy_flies_on_the_graph_as_in_eval(algo):
    Training(tiny_job(algo), Path("out")).run()
    tiny = sets("users.count=3", "time.duration_s=4")
    flown = result_of("run", *tiny, "--policy", "out", "--rate", "max", "--no-report")
    assert flown["fair_mbit"] == pytest.approx(
        evaluate(TINY, find_policy("out").make, 1)["fair_mbit"][0], rel=1e-6
    )
