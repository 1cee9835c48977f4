"""`import ag_comm`, and the commands' suggestions."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ag_comm
from support import ag_comm as command
from support import result_of, sets

SHORT = ["users.count=3", "time.duration_s=4"]


def test_importing_it_loads_nothing_heavy():
    check = "import sys, ag_comm; print({'torch', 'rclpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


@pytest.mark.system
def test_one_script_trains_evaluates_runs_twice_replays_and_reports():
    """In a process of its own, since a run starts and ends ROS."""
    script = f"""
import ag_comm
scenario = ag_comm.load_scenario("paper", {SHORT})
trained = ag_comm.train(scenario, out="mine", updates=3, overrides=["algo.episodes=4"])
(evaluated,) = ag_comm.evaluate(scenario, trained.policy, episodes=2, seed=5)
for name in ("one", "two"):
    done = ag_comm.run(scenario, policy=trained.policy, seed=5, rate="max", record=name, report=False)
    print(done.flight.result["fair_mbit"])
print(evaluated.figures["fair_mbit"][0])
print(ag_comm.replay("two", publish=False)[0].result["fair_mbit"])
assert ag_comm.report(done.folder) == done.folder / "report.html"
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    first, *others = done.stdout.split()
    assert others == [first] * 3
    assert len(list(Path("runs").glob("*/report.html"))) == 1


def test_evaluate_gives_what_the_command_prints():
    found = ag_comm.evaluate("city", ["circle", "centroid"], episodes=3, overrides=SHORT)
    options = ("--policy=circle", "--policy=centroid", "--episodes=3")
    assert [each.result for each in found] == result_of("eval", "city", *options, *sets(*SHORT))


def test_sweep_returns_its_samples():
    Path("study.yaml").write_text(
        "scenarios: [{set: {time.slot_s: 20}}]\npolicies: [circle]\nepisodes: 4"
    )
    (cell,) = ag_comm.sweep("study.yaml", "out", workers=1).cells
    (alone,) = ag_comm.evaluate(cell.scenario, "circle", episodes=4, seed=cell.runs[0].eval_seed)
    assert np.array_equal(cell.samples("fair_mbit")[0], alone.figures["fair_mbit"])


def test_a_mistyped_run_option_is_refused_before_anything_is_made():
    with pytest.raises(ag_comm.InputError, match="did you mean 'deadline_s'"):
        ag_comm.run(deadline=3)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("scenario", "change", "folder", "baseline"),
    [
        ("city", "users.mobility.speed_mps=[1, 2]", "planner", "planner"),
        ("uplink", "users.count=10", "my run", "informed"),
    ],
)
@pytest.mark.system
def test_the_eval_that_train_suggests_can_be_pasted(scenario, change, folder, baseline):
    def suggested(*arguments):
        line = command("train", *arguments, f"--out={folder}").stderr.partition("Next: ag-comm ")[2]
        return result_of(*shlex.split(line), "--episodes=1")

    changes = [change, "time={duration_s: 20, slot_s: 2}"]
    results = suggested(scenario, *sets(*changes, "algo.episodes=4"), "--updates=2")
    if scenario == "uplink":  # a resumed run is not told its scenario again
        results = suggested("--resume", "--updates=3")
    expected = ag_comm.evaluate(scenario, [f"./{folder}", baseline], episodes=1, overrides=changes)
    assert [each["total_mbit"] for each in results] == [
        each.result["total_mbit"] for each in expected
    ]


@pytest.mark.parametrize(
    ("backend", "key"), [("gazebo", "return_battery_percent"), ("kinematic", "margin_m")]
)
def test_safety_limits_that_a_back_end_would_ignore_are_refused(backend, key):
    fleet = (
        f"{{origin: {{latitude_deg: 47, longitude_deg: 8, altitude_m: 0}}, safety: {{{key}: 9}}}}"
    )
    with pytest.raises(
        ag_comm.InputError, match=f"safety.{key} would have no effect on the {backend}"
    ):
        ag_comm.run(backend=backend, fleet=fleet)
