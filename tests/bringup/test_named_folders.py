"""A folder stays a folder, whatever it is called and however its path is spelt."""

import shlex
import shutil
from pathlib import Path

import pytest

import ag_comm
from support import DATA

STORED = DATA / "format-1"
FIELD = "{users: {positions: [[0, 0], [90, 0]], required_rate_bps: 1e5, mobility: {model: still}}}"


def score(*arguments):
    return ag_comm.evaluate(*arguments, episodes=1)[0].result["objective"]


@pytest.mark.parametrize("name", ["dpg", "hover"])
def test_a_training_folder_with_a_shipped_policys_name_flies_its_own(name):
    shutil.copytree(STORED / "learners/dpg", name)
    own = score(STORED / "learners/dpg")
    assert score(name) == score(name, Path(name)) == score(name, f"./{name}") == own
    assert score(name, name) != own  # typed as a policy, the bare name is the shipped one


def test_the_command_that_a_plan_suggests_flies_that_plan():
    class Listener(ag_comm.Progress):
        def say(self, message):
            self.last = message

    heard = Listener()
    made = ag_comm.plan(FIELD, out="city", cell_m=500, progress=heard)
    suggested = shlex.split(heard.last.partition("Check it with: ")[2])[2]
    for source in (suggested, made.folder):
        assert ag_comm.load_scenario(source) == made.deployment.scenario
    assert ag_comm.load_scenario("city") != made.deployment.scenario


@pytest.mark.system
def test_a_tilde_is_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    shutil.copytree(STORED / "learners/dpg", "home/trained")
    ag_comm.train(out="~/trained", resume=True, updates=7)
    ag_comm.evaluate("~/trained", episodes=1, trace="~/trace.npz", users="~/users.csv")
    ag_comm.coverage(FIELD, ["0,0,90"], out="~/map", cell_m=500)
    brief = {"overrides": ["time.duration_s=1"], "rate": "max", "report": False}
    ag_comm.run(FIELD, policy="circle-strongest", out="~/run", record="~/bag", **brief)
    assert [each.name for each in Path().iterdir()] == ["home"]
    made = {each.name for each in Path("home").iterdir()}
    assert made == {"trained", "trace.npz", "users.csv", "map", "run", "bag"}


def test_a_negative_seed_is_refused():
    with pytest.raises(ag_comm.InputError, match="seed is -1"):
        ag_comm.evaluate(seed=-1)
