"""Programs that follow the released docs keep working.

data/released holds the API page and the examples of the first release. They are never edited.
"""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from support import DATA, SMALL, ag_comm, result_of, sets

# What the first release gives.
FAIR_BITS, FOREST_MBIT = 1109160.5837404078, 825.2716997758657
RELEASED = DATA / "released"
WITH_EXAMPLES = {"PYTHONPATH": str(RELEASED / "examples"), "PYTHONDONTWRITEBYTECODE": "1"}


def printed_by(page, **environment):
    """What the page's Python blocks print, when they run one after another."""
    program = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.system
def test_the_api_page_runs_unchanged():
    """It compiles a slot and plays millions, which takes too long for `make test`."""
    printed = printed_by(RELEASED / "api.md")
    assert float(printed[-2]) == pytest.approx(FAIR_BITS, rel=1e-9)
    assert 100 < float(printed[-1]) < 2000  # random actions


def test_every_name_that_the_page_and_the_examples_import_is_still_there():
    sources = [RELEASED / "api.md", *RELEASED.glob("examples/*.py")]
    lines = {
        line
        for source in sources
        for line in re.findall(r"^from ag_comm_.*", source.read_text(), re.MULTILINE)
    }
    assert len(lines) > 15
    exec("\n".join(lines), {})


def test_the_models_example_gives_the_released_figures():
    own = sets("radio.channel.model=forest", "users.mobility.model=tide", "time.slot_s=2")
    environment = os.environ | WITH_EXAMPLES | {"AG_COMM_PLUGINS": "own_models"}
    found = result_of("eval", *own, "--policy=pmaddpg-structured", "--episodes=1", env=environment)
    assert found["fair_mbit"] == pytest.approx(FOREST_MBIT, rel=1e-3)


@pytest.mark.system
def test_the_learner_example_trains_and_flies():
    options = ("--algo=own_learner:Evolution", "--out=out", "--updates=3")
    ag_comm("train", *options, env=os.environ | WITH_EXAMPLES)
    assert result_of("eval", *SMALL, "--policy=out", "--episodes=1")["fair_mbit"] > 0


def test_the_node_example_flies_its_uav_to_the_nearest_user(start):
    start(RELEASED / "examples/chase_nearest.py", command=[sys.executable])
    placed = sets("users.positions=[[400, 0], [-500, 60]]", "time.duration_s=10")
    ag_comm("run", *placed, "--without=uav_1", "--rate=max", "--no-report", "--trace=trace.npz")
    assert np.load("trace.npz")["uav_xy"][0, -1, 1] == pytest.approx([-500, 60], abs=1.5)
