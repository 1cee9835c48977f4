import csv
import os
import secrets
import shutil
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from ag_comm_agents.catalogue import SHIPPED
from ag_comm_bringup.sweep import statistics
from ag_comm_bringup.sweep.study import SHIPPED as STUDIES
from ag_comm_bringup.sweep.study import load_study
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


def test_a_finished_run_keeps_its_key():
    """With another key, a stored study would be done all over again."""
    assert load_study("paper-quick")[1][0].key == "e729a7292b6b6458"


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
