import csv
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import ag_comm_sim
from ag_comm_agents.catalogue import SHIPPED
from ag_comm_bringup.sweep import statistics
from ag_comm_bringup.sweep.figures import slices_figure
from ag_comm_bringup.sweep.grid import SHIPPED as STUDIES
from ag_comm_bringup.sweep.grid import load_study
from ag_comm_bringup.sweep.panels import styles_of
from ag_comm_bringup.sweep.pools import on_cores
from ag_comm_bringup.sweep.slices import slices_along
from ag_comm_bringup.sweep.tables import Cell
from ag_comm_bringup.sweep.work import execute
from ag_comm_sim.support.errors import InputError
from support import ROOT, ag_comm, need, wait_until

STUDY = """
scenarios:
  - {set: {time.duration_s: 4}, vary: {users.count: [2, 3]}}
algorithms:
  - {algo: pmaddpg, set: {episodes: 4, users_head_start: 0}, vary: {gamma: [0.5, 0.7]}}
  - {algo: "own_learner:Evolution", set: {spread: 0.2}}
policies: [circle, "=mine.safetensors"]
seeds: [0, 1]
limit: {updates: 10}
episodes: 6
curve_episodes: 2
"""


@pytest.fixture
def study():
    shutil.copy(ROOT / "examples/own_learner.py", ".")
    shutil.copy(SHIPPED / "pmaddpg.safetensors", "=mine.safetensors")
    Path("study.yaml").write_text(STUDY)
    return Path("study.yaml")


def rows(path, without=("seconds",)):
    with Path(path).open() as file:
        return [
            {key: value for key, value in row.items() if key not in without}
            for row in csv.DictReader(file)
        ]


def finished(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("finished/*.json")}


@pytest.mark.system
def test_a_study_survives_a_killed_worker_and_ctrl_c_and_redoes_nothing(study, start):
    first = start("sweep", study, "--out=out", "--workers=1")
    wait_until(lambda: finished("out"))
    next(each for each in first.children() if "--process-name" in each.cmdline()).kill()
    count = len(finished("out"))
    wait_until(lambda: len(finished("out")) > count + 1)
    first.interrupt()
    first.finish(130, timeout=5)
    early = finished("out")

    ag_comm("sweep", study, "--out=out", "--workers=1")
    assert early.items() <= finished("out").items()
    runs = rows("out/runs.csv")
    assert len(runs) == 2 * (3 * 2 + 2)
    assert "'=mine.safetensors" in {row["method"] for row in runs}
    summary = {
        (row["users"], row["method"]): float(row["mean"])
        for row in rows("out/summary.csv")
        if row["figure"] == "fair_mbit"
    }
    own = [
        float(row["fair_mbit"])
        for row in runs
        if (row["users"], row["method"]) == ("3", "pmaddpg episodes=4 users_head_start=0 gamma=0.5")
    ]
    assert summary["3", "pmaddpg episodes=4 users_head_start=0 gamma=0.5"] == pytest.approx(
        np.mean(own)
    )
    for row in rows("out/comparisons.csv"):
        if row["figure"] == "fair_mbit":
            expected = summary[row["users"], row["method"]] - summary[row["users"], row["against"]]
            assert float(row["difference"]) == pytest.approx(expected, abs=1e-4)
    assert {"seconds", "env_steps", "fair_mbit"} <= set(rows("out/curves.csv", without=())[0])
    assert {path.name for path in Path("out").glob("*.png")} == {
        "scores.png",
        "curves.png",
        "by_users.count.png",
    }


@pytest.mark.system
def test_a_failing_run_is_reported_and_the_rest_finish():
    Path("broken.py").write_text(
        "from ag_comm_agents.policy import Policy\nclass P(Policy):\n  def act(*_): 1 / 0"
    )
    Path("study.yaml").write_text("policies: ['broken:P', circle]\nepisodes: 2")
    assert (
        "broken:P on paper: ZeroDivisionError"
        in ag_comm("sweep", "study.yaml", "--out=out", code=1).stderr
    )
    assert [row["method"] for row in rows("out/runs.csv")] == ["circle"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("algoritms: [pmaddpg]", "did you mean 'algorithms'"),
        ("algorithms: [pmadpg]", "did you mean 'pmaddpg'"),
        ("algorithms: [{algo: pmaddpg, vary: {gamma: [0.5, 2]}}]", "gamma is '2'"),
        ("policies: [circle]\nscenarios: [{vary: {users.count: [2, 0]}}]", "users.count"),
        ("policies: [nowhere.safetensors]", "no such file"),
        ("algorithms: [pmaddpg]\nseeds: [1, 1]", "twice"),
        ("seeds: [1]", "nothing to run"),
        (
            f"policies: [circle]\nscenarios: [{{vary: { ({key: [*range(9)] for key in 'abcdef'}) }}}]",
            "limit",
        ),
    ],
)
def test_a_bad_study_is_refused(content, words):
    Path("study.yaml").write_text(content)
    with pytest.raises(InputError, match=r"study\.yaml") as caught:
        load_study("study.yaml")
    assert words in str(caught.value)


OWN_POLICY = """
from ag_comm_agents.baselines import BASELINES

class P(BASELINES["circle"]):
    def __init__(self, scenario):
        from tuning.speeds import speed_mps
        super().__init__(scenario.changed(f"uavs.speed_mps={speed_mps()}"))
"""
TUNING = """
from pathlib import Path
import units
def speed_mps(): return units.KNOT * float(Path(__file__).with_name("knots.txt").read_text())
"""


@pytest.fixture
def own_study(monkeypatch):
    """Its policy imports a package beside it, which reads a file and imports a module elsewhere."""
    files = {
        "work/study.yaml": "scenarios: [{set: {time.duration_s: 20}}]\n"
        "policies: ['own:P', circle]\nepisodes: 2",
        "work/own.py": OWN_POLICY,
        "work/tuning/speeds.py": TUNING,
        "work/tuning/knots.txt": "5",
        "work/unrelated.py": "",
        "library/units.py": "KNOT = 0.5",
    }
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    monkeypatch.syspath_prepend(Path("library").absolute())
    monkeypatch.setenv("PYTHONPATH", str(Path("library").absolute()), prepend=os.pathsep)
    yield "work/study.yaml"
    for module in ("own", "tuning", "tuning.speeds", "units"):
        sys.modules.pop(module, None)


@pytest.mark.system
def test_a_resumed_study_remakes_the_runs_whose_imports_changed(own_study):
    ag_comm("sweep", own_study, "--out=out", "--workers=1")
    slow, circle = (row["fair_mbit"] for row in rows("out/runs.csv"))
    Path("library/units.py").write_text("KNOT = 2.00")  # which makes it the baseline's 10 m/s
    again = ag_comm("sweep", own_study, "--out=out", "--workers=1").stderr
    assert "finished runs to be made again in out: 1;" in again
    assert [row["fair_mbit"] for row in rows("out/runs.csv")] == [circle, circle] != [slow, circle]


@pytest.mark.parametrize(
    ("edited", "matters"),
    [("tuning/speeds.py", True), ("tuning/knots.txt", True), ("unrelated.py", False)],
)
def test_a_runs_key_follows_what_its_policy_uses(own_study, edited, matters):
    own, baseline = (run.key for run in load_study(own_study)[1])
    with Path("work", edited).open("a") as file:
        file.write("\n")
    own_now, baseline_now = (run.key for run in load_study(own_study)[1])
    assert (own_now != own, baseline_now) == (matters, baseline)


def test_a_run_brings_its_imports_and_their_files_to_a_machine_without_them(own_study):
    own, baseline = load_study(own_study)[1]
    expected = execute(own).record
    shutil.rmtree("work")
    assert [outcome.record for _, outcome in on_cores([own], 1)] == [expected]
    assert expected != execute(baseline).record


def test_an_upgrade_makes_every_run_stale():
    """The upgrade is a copy of the simulator with one more line, under the same version number."""
    shutil.copytree(Path(ag_comm_sim.__path__[0]), "ag_comm_sim")
    Path("study.yaml").write_text("policies: [circle]")
    [here] = load_study("study.yaml")[1]
    code = "from ag_comm_bringup.sweep.grid import *; print(load_study('study.yaml')[1][0].key)"

    def key_with_the_copy():
        return subprocess.check_output([sys.executable, "-c", code], text=True).strip()

    assert key_with_the_copy() == here.key
    with Path("ag_comm_sim/noise.py").open("a") as file:
        file.write("# mended\n")
    assert key_with_the_copy() != here.key


def test_a_study_of_two_keys_draws_every_slice_with_its_label_and_intervals():
    Path("study.yaml").write_text(
        "scenarios: [{set: {time.duration_s: 1}, vary: {users.count: [4, 2], radio.band: [split, shared]}}]"
        "\npolicies: [circle]\nepisodes: 3"
    )
    cells = [Cell([run], [execute(run).record]) for run in load_study("study.yaml")[1]]
    bits = {
        (cell.scenario.users.count, cell.scenario.radio.band): cell.samples("fair_mbit")[0]
        for cell in cells
    }
    figure = slices_figure(slices_along(cells, "users.count"), styles_of(cells))
    for row, band in zip(figure.subfigs, ("split", "shared"), strict=True):
        assert f"radio.band={band}" in row.get_suptitle()
        line, _, [bars] = row.axes[0].containers[0]
        assert line.get_xdata().tolist() == [2, 4]
        for users, bar in zip((2, 4), bars.get_segments(), strict=True):
            samples = bits[users, band]
            half = 4.303 * samples.std(ddof=1) / 3**0.5  # Student's t for 3 episodes
            assert bar[:, 1] == pytest.approx(samples.mean() + np.array([-half, half]), abs=0.01)
    assert [list(each.cells) for each in slices_along(cells, "radio.band")] == [
        ["split", "shared"]
    ] * 2


def test_a_slice_takes_in_a_scenario_from_another_line_of_the_grid():
    Path("study.yaml").write_text(
        "scenarios: [vary: {users.count: [2, 20]}, vary: {uavs.count: [2, 3]}]\npolicies: [circle]"
    )
    cells = [Cell([run], []) for run in load_study("study.yaml")[1]]
    assert [list(each.numbers) for each in slices_along(cells, "users.count")] == [
        ["2", "10", "20"]
    ]


def test_a_track_file_is_found_beside_the_study():
    shutil.copytree(ROOT / "examples", "work")
    Path("work/study.yaml").write_text(
        "scenarios: [{set: {users.mobility.file: walkers.csv}}]\npolicies: [circle]"
    )
    assert load_study("work/study.yaml")[1][0].scenario.users.count == 3


def test_the_shipped_studies_load():
    counts = {path.stem: len(load_study(path.stem)[1]) for path in STUDIES.glob("*.yaml")}
    assert counts["paper"] == 10 * (4 * 3 + 4)


def test_intervals_cover_the_truth_when_both_seeds_and_episodes_vary():
    generator, covered = np.random.default_rng(0), []
    for _ in range(1000):
        episodes = generator.normal(0, 10, 50)
        one, other = (
            episodes + generator.normal(mean, 1, (4, 1)) + generator.normal(0, 2, (4, 50))
            for mean in (3, 0)
        )
        found = statistics.overall(one), statistics.difference(one, other)
        covered.append([abs(each.mean - 3) <= each.ci95 for each in found])
        assert found[1].ci95 < 8
    assert np.mean(covered, axis=0) == pytest.approx([0.955, 0.955], abs=0.025)


@pytest.mark.system
def test_a_two_node_ray_cluster_matches_local_cores_and_survives_a_killed_worker(study, start):
    need(
        "AG_COMM_ISOLATED" in os.environ,
        "Ray listens on every interface, so this needs scripts/isolated",
    )
    environment = os.environ | {
        "RAY_USAGE_STATS_ENABLED": "0",
        "PYTHONUNBUFFERED": "1",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(
        ignore_cleanup_errors=True
    ) as elsewhere:  # the nodes cannot see our files
        shared = (
            "start",
            "--block",
            "--num-cpus=1",
            "--node-ip-address=127.0.0.1",
            "--object-store-memory=80000000",
            "--disable-usage-stats",
        )
        options = {
            "command": [Path(sys.executable).with_name("ray")],
            "env": environment,
            "cwd": elsewhere,
        }
        head = start(
            *shared,
            "--head",
            f"--port={port}",
            "--include-dashboard=false",
            f"--temp-dir={elsewhere}",
            **options,
        )
        wait_until(lambda: "--block" in head.stdout)
        second = start(*shared, f"--address=127.0.0.1:{port}", **options)
        wait_until(lambda: "--block" in second.stdout)

        def working():
            with suppress(psutil.Error):
                return next(
                    (
                        each
                        for each in second.children()
                        if "ray::execute" in " ".join(each.cmdline())
                    ),
                    None,
                )

        sweep = start("sweep", study, "--out=ray", f"--ray=127.0.0.1:{port}", env=environment)
        wait_until(working).kill()
        sweep.finish(timeout=120)
        for node in (second, head):
            node.kill_all()
    ag_comm("sweep", study, "--out=local")
    for name in ("runs.csv", "comparisons.csv", "curves.csv"):
        assert rows(f"ray/{name}") == rows(f"local/{name}")
