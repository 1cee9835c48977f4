import json
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support import FIGURES, ROOT, SMALL, ag_comm, result_of, wait_until

OWN_POLICY = """
import numpy as np
from ag_comm_agents.policy import DecentralisedPolicy

class North(DecentralisedPolicy):
    def steer(self, positions):
        return np.zeros_like(positions.uav_xyz[:2]) + np.array([0.0, 3.0])[:, None, None]

    def choose(self, reception, noise):
        return reception.power.argmax(axis=1)
"""


def test_eval_compares_policies_on_the_same_episodes():
    results = result_of(
        "eval", *SMALL, "--policy=pmaddpg", "--policy=circle", "--episodes=4", "--trace=t.npz"
    )
    assert [result["policy"] for result in results] == ["pmaddpg", "circle"]
    assert all(name in results[0] and f"{name}_ci95" in results[0] for name in FIGURES)
    ours, circle = np.load("t-0-pmaddpg.npz"), np.load("t-1-circle.npz")
    assert {name: ours[name].shape for name in ours} == {
        "uav_xy": (4, 100, 2, 2),
        "uav_z": (4, 100, 2),
        "user_xy": (4, 100, 3, 2),
        "user_z": (4, 100, 3),
        "slot_s": (),
        "user_names": (3,),
        "access": (4, 100, 3),
        "bits": (4, 100, 3),
        "user_present": (4, 100, 3),
        "uav_present": (4, 100, 2),
        "airframe_xyz": (4, 100, 2, 3),
        **{f"airframe_{name}": (4, 100, 2) for name in ("phase", "post", "battery", "held")},
        "events": (0,),
    }
    assert np.array_equal(ours["user_xy"], circle["user_xy"])

    bits = ours["bits"] / 1e6
    jain = bits.sum(2) ** 2 / (3 * (bits**2).sum(2))
    expected = {
        "total_mbit": bits.sum((1, 2)).mean(),
        "fair_mbit": (jain * bits.sum(2)).sum(1).mean(),
        "jain": jain.mean(),
        "min_user_mbit": bits.sum(1).min(1).mean(),
        "handovers_per_user": (np.diff(ours["access"], axis=1) != 0).sum(1).mean(),
    }
    assert {name: results[0][name] for name in expected} == pytest.approx(expected)


def test_eval_prints_a_table_with_intervals():
    assert re.search(r"circle +[\d.]+ ±[\d.]+", ag_comm("eval", *SMALL, "--policy=circle").stdout)


@pytest.mark.system
def test_a_users_own_policy_class_runs_in_eval_and_on_the_graph():
    Path("mine.py").write_text(OWN_POLICY)
    for command in (("eval", "--episodes=1"), ("run", "--rate=max", "--no-report")):
        ag_comm(*command, *SMALL, "--policy=mine:North", "--trace=t.npz", "--force")
        assert np.load("t.npz")["uav_xy"][0, -1, 0] == pytest.approx([500, 99 * 0.6])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("run", "--set=uavs.cuont=3"), "did you mean 'count'"),
        (("run", "--rate=0"), "above zero"),
        (("run", "--namespace=a b"), "letters"),
        (("run", "--without=uav_9"), "uav_0 to uav_1"),
        (("run", "--out=taken"), "already exists"),
        (("run", "--record=taken"), "already exists"),
        (("eval", "--policy=planer"), "did you mean 'planner'"),
        (("eval", "--trace=taken/mine"), "--force"),
        (("eval", "--trace=t.npz", "--episodes=1000000"), "limit"),
        (("train", "--out=new", "--budget=5", "--updates=5"), "only one"),
        (("train", "--out=new", "--set=algo.gama=0.5"), "did you mean 'gamma'"),
        (("train", "--out=new", "--set=algo.mobility=[walk]"), "did you mean 'random_walk'"),
        (("stand-in", "px4", "--home", "999", "0", "0"), "latitude_deg"),
        (("report", "taken"), "not a run folder"),
    ],
)
def test_a_mistake_exits_2_and_touches_nothing(arguments, words):
    Path("taken").mkdir()
    Path("taken/mine").write_text("precious")
    assert words in ag_comm(*arguments, code=2).stderr
    assert sorted(map(str, Path().rglob("*"))) == ["taken", "taken/mine"]
    assert Path("taken/mine").read_text() == "precious"


@pytest.mark.parametrize("change", ["users.count=1e9", "uavs.count=1e6", "time.duration_s=1e9"])
def test_input_past_a_limit_is_refused_in_little_memory(change):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))

    assert (
        change.partition(".")[0]
        in ag_comm("run", f"--set={change}", code=2, preexec_fn=cap_memory).stderr
    )


def _busy_workers(command):
    return [each for each in command.children() if each.cpu_times().user > 0.2]


@pytest.mark.system
def test_workers_change_no_figure_even_if_one_dies(start):
    options = ("eval", "--policy=circle-strongest", "--episodes=600", "--set=time.duration_s=100")
    spread = start(*options, "--workers=2", "--json")
    wait_until(lambda: _busy_workers(spread))[0].kill()
    assert spread.result() == result_of(*options, "--workers=1")


@pytest.mark.system
def test_a_workers_error_is_the_commands():
    options = ("--policy=hostile:NanAtSpeed", "--episodes=500", "--workers=2")
    failed = ag_comm("eval", *options, code=1, cwd=ROOT / "tests")
    assert "NanAtSpeed gave velocities that are not finite" in failed.stderr


def test_ctrl_c_ends_eval_and_its_workers(start):
    evaluation = start("eval", "--episodes=1000000", "--workers=2")
    wait_until(lambda: _busy_workers(evaluation))
    evaluation.interrupt()
    evaluation.finish(130, timeout=5)


def test_the_graph_never_imports_torch():
    imports = ag_comm(
        "run", *SMALL, "--rate=max", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    ).stderr
    assert re.search(r"\| +rclpy$", imports, re.MULTILINE)
    assert not re.search(r"\| +torch$", imports, re.MULTILINE)


def test_doctor_reports_what_is_here():
    found = json.loads(ag_comm("doctor", "--json").stdout)
    assert all(found[part] for part in ("ROS 2", "messages", "torch"))
    assert {"launch", "CUDA"} <= set(found)


@pytest.mark.parametrize(
    ("environment", "words"),
    [({"CXX": "no-such-compiler"}, "build-essential"), ({"PYTHON": "python2.5"}, "3.11")],
)
def test_setup_says_what_is_missing(environment, words):
    environment = os.environ | {"PYTHON": sys.executable} | environment
    done = subprocess.run([ROOT / "scripts/setup"], env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert words in done.stderr


def test_doctor_names_the_packages_for_a_gazebo_without_bindings(tmp_path):
    (tmp_path / "gz").touch(mode=0o755)
    environment = os.environ | {"PATH": str(tmp_path), "AG_COMM_GAZEBO": str(tmp_path / "none")}
    line = next(
        each for each in ag_comm("doctor", env=environment).stdout.splitlines() if "Gazebo" in each
    )
    if " found " in line:
        pytest.skip("this machine's Python has the bindings")
    assert "ros-jazzy-gz-transport-vendor" in line
