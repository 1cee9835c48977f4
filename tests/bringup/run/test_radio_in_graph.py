"""Backhaul, fading and a user's own figure are the same in `eval`, in the graph and from a bag."""

from pathlib import Path

import numpy as np
import pytest

from support import ag_comm, figures, result_of

pytestmark = pytest.mark.system

# The second UAV starts out of the gateway's range, and the gateway is slower than the users' links.
SCENARIO = """
time: {duration_s: 20, slot_s: 0.5}
uavs: {start: [[-400, 0], [500, 0]]}
users: {count: 4}
radio: {channel: {rician_k_db: 5}}
backhaul:
  gateways: [{at: [-1000, 0], capacity_bps: 1e6}]
  tx_power_dbm: 6
figures: [idle_uavs]
"""
PLUGIN = """
from ag_comm_sim.episodes.own_figures import FIGURES

FIGURES.register("idle_uavs")(lambda scenario, slot: (slot.service.load == 0).sum(axis=0))
"""


@pytest.mark.parametrize("policy", ["pmaddpg", "planner"])
def test_a_run_and_its_bag_are_episode_zero_of_eval(policy, monkeypatch):
    Path("relayed.yaml").write_text(SCENARIO)
    Path("idle.py").write_text(PLUGIN)
    monkeypatch.setenv("AG_COMM_PLUGINS", "idle")
    common = ("relayed.yaml", f"--policy={policy}", "--seed=2")
    evaluated = result_of("eval", *common, "--episodes=1", "--trace=eval.npz")
    flown = result_of("run", *common, "--rate=max", "--out=run", "--no-report", "--record=bag")
    ag_comm("replay", "bag", "--rate=max", "--trace=replay.npz")
    assert figures(flown) == pytest.approx(figures(evaluated), rel=1e-9)
    for name in ("connected_share", "backhaul_limited", "idle_uavs"):
        assert flown[name] == pytest.approx(evaluated[name])
    expected = np.load("eval.npz")
    assert expected["backhaul_parent"][0, 0].tolist() == [2, 0]
    assert evaluated["backhaul_limited"] > 0
    for trace in (np.load("run/trace.npz"), np.load("replay.npz")):
        for name in ("access", "bits", "backhaul_parent", "backhaul_flow_bps"):
            np.testing.assert_allclose(trace[name], expected[name], rtol=1e-9)
