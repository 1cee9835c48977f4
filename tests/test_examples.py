"""The examples of docs/extending.md, as a user runs them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ag_comm
from support import ROOT, need, result_of, sets

EXAMPLES = ROOT / "examples"
BRIEF = ["time={duration_s: 8, slot_s: 2}"]


@pytest.fixture(autouse=True)
def among_the_examples(monkeypatch):
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("runs"))
    monkeypatch.syspath_prepend(Path.cwd())


@pytest.mark.parametrize("name", ["attention", "own_objective", "own_fading", "sb3_ppo"])
def test_an_example_takes_at_most_30_lines(name):
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) <= 30


def test_the_objective_and_the_figure_are_what_the_trace_gives(monkeypatch):
    monkeypatch.setenv("AG_COMM_PLUGINS", "own_objective")
    own = [*BRIEF, "objective=root_rate", "figures=[idle_uavs]", "uavs.count=4", "users.count=3"]
    (found,) = ag_comm.evaluate(
        "paper", "circle-strongest", episodes=3, overrides=own, trace="t.npz"
    )
    trace = np.load("t.npz")  # [E, slots, K]
    roots = np.sqrt(trace["bits"] / 2e6 + 1e-6)
    idle = [[4 - len(set(slot)) for slot in episode] for episode in trace["access"]]
    assert found.figures["objective"] == pytest.approx(roots.mean(axis=(1, 2)))
    assert found.figures["idle_uavs"] == pytest.approx(np.mean(idle, axis=1))


def test_the_fading_channel_fades_by_the_seed_alone(monkeypatch):
    monkeypatch.setenv("AG_COMM_PLUGINS", "own_fading")
    still = [
        *BRIEF,
        "users.positions=[[400, 0], [-400, 0]]",
        "radio.channel.model=elevation_fading",
    ]

    def totals(episodes):
        (found,) = ag_comm.evaluate("paper", "circle-strongest", episodes=episodes, overrides=still)
        return found.figures["total_mbit"].tolist()

    assert len(set(totals(4))) == 4  # nothing else is random here
    assert totals(2) == totals(4)[:2]


@pytest.mark.system
def test_stable_baselines_ppo_is_scored_in_eval_as_in_its_environment():
    from stable_baselines3 import PPO

    from ag_comm_agents.environments.uav_env import UavEnv

    subprocess.run([sys.executable, "sb3_ppo.py", "1"], check=True)
    scored = result_of("eval", *sets(*BRIEF), "--policy=sb3_ppo:Ppo", "--episodes=1")
    env, model = UavEnv("paper", BRIEF), PPO.load("ppo.zip")
    seen, _ = env.reset(options={"eval_episode": 0})
    while env.agents:
        actions = {agent: model.predict(seen[agent], deterministic=True)[0] for agent in env.agents}
        seen, _, _, _, infos = env.step(actions)
    assert model.num_timesteps > 0
    assert scored["fair_mbit"] == pytest.approx(infos["uav_0"]["fair_mbit"], rel=1e-6)


@pytest.mark.system
def test_the_page_of_environments_runs():
    page = (ROOT / "docs/environments.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["played"]["uav", "observation"].shape == (512, 40, 2, 12, 8)
    assert 100 < names["infos"]["uav_0"]["fair_mbit"] < 2000  # random flight


@pytest.mark.system
def test_the_notebook_runs_in_its_short_form(monkeypatch):
    need("AG_COMM_ISOLATED" in os.environ, "a kernel opens ports, so this needs scripts/isolated")
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.setenv("AG_COMM_SHORT", "1")
    notebook = nbformat.read("next_paper.ipynb", as_version=4)
    NotebookClient(notebook, startup_timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 4
    assert re.search(r"MAPPO with attention & \$0\.\d+ \\pm", outputs[-1]["text"])
    assert len(list(Path("runs/next-paper/finished").glob("*.safetensors"))) == 9
    assert {path.name for path in Path("runs/next-paper/journal").iterdir()} == {
        "table.tex",
        *(f"{name}.{kind}" for name in ("scores", "curves", "rates") for kind in ("pdf", "svg")),
    }
