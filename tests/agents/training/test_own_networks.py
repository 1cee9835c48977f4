"""A user's own torch.nn.Module in the built-in learners, and MAPPO and IPPO."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import ag_comm
from ag_comm_agents.storage.policy_file import read_policy
from ag_comm_agents.training.checks import make_learner
from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import Limit, TrainingSpec, read_curve
from ag_comm_sim.scenario import Scenario
from support import DATA, ROOT, result_of
from support import ag_comm as command

TINY = Scenario().changed("users.count=3", "time={duration_s: 8, slot_s: 2}")
QUICK = {"pmaddpg-paper": {"buffer": 100}, "mappo": {"episodes": 4}, "ippo": {"episodes": 4}}
NETWORKS = """
import torch
from torch import nn

class Flat(nn.Module):
    def __init__(self, rows, features, outputs):
        super().__init__()
        self.register_buffer("order", torch.randperm(rows * features))
        self.unused = nn.Linear(1, 1)
        self.layers = nn.Sequential(nn.LazyLinear(8), nn.Dropout(), nn.Tanh(), nn.Linear(8, outputs))
    def forward(self, table):
        return self.layers(table.flatten(1)[:, self.order])

class Wide(Flat):
    def __init__(self, rows, features, outputs):
        super().__init__(rows, features, outputs + 3)

class Bare(nn.Module):
    def __init__(self): super().__init__()

class Narrow(nn.Linear):
    def __init__(self, rows, features, outputs): super().__init__(3, outputs)

class Mixing(Flat):
    def forward(self, table): return super().forward(table - table.mean(0))

class Plain: pass
"""
LEARNERS = """
import torch
from ag_comm_agents.actors.base import Architecture
from ag_comm_agents.actors.circling import Circling
from own_learner import Evolution

class Mine(Architecture):
    def shapes(self, scenario): return {"w": (1,)}
    def policy(self, scenario, weights): ...

class OwnArchitecture(Evolution):
    architecture = Mine()

class OtherWeights(Evolution):
    def actor_weights(self): return super().actor_weights() | {"extra": torch.zeros(2)}

class BareModule(Evolution):
    def parts(self): return {"network": torch.nn.Linear(1, 1)}
"""


@pytest.fixture(autouse=True)
def own_code(monkeypatch):
    Path("networks.py").write_text(NETWORKS)
    Path("learners.py").write_text(LEARNERS)
    for name in ("attention.py", "own_learner.py"):
        shutil.copy(ROOT / "examples" / name, ".")
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    for module in ("networks", "learners", "attention", "own_learner"):
        sys.modules.pop(module, None)


def weights_of(folder):
    return read_policy(Path(folder, "policy.safetensors"))[0]


@pytest.mark.parametrize(
    ("algo", "own"),
    [
        ("pmaddpg-paper", True),
        *(
            pytest.param(algo, own, marks=pytest.mark.system)
            for algo in ("mappo", "ippo")
            for own in (False, True)
        ),
    ],
)
def test_every_network_learns_and_a_resumed_run_ends_with_the_same_weights(algo, own, monkeypatch):
    monkeypatch.setenv("AG_COMM_PLUGINS", "networks")
    modules = dict.fromkeys(["uav_actor", "user_actor", "critic"] if own else [], "networks:Flat")
    spec = TrainingSpec(
        scenario=TINY, algo=algo, settings=QUICK[algo] | modules, limit=Limit(updates=4)
    )
    whole = Training(spec, Path("whole"))
    networks = [part for part in whole.learner.parts().values() if hasattr(part, "frozen")]
    before = [network.state()["weights"].clone() for network in networks]
    whole.run(score=True)
    assert not any(map(torch.equal, before, (each.state()["weights"] for each in networks)))

    Training(spec, Path("parts")).run(stop=lambda training: training.updates == 2)
    torch.rand(1)
    Training(spec, Path("parts")).run()
    for name, weight in weights_of("whole").items():
        assert np.array_equal(weight, weights_of("parts")[name])
    if own:
        assert sorted(weights_of("whole")["uav_actor.order"]) == list(range(5 * 8))
    scored = [
        point.updates for point in read_curve(Path("whole")) if point.name == "unseen/fair_mbit"
    ]
    assert (scored[0], scored[-1]) == (0, 4)


@pytest.mark.parametrize(
    ("algo", "setting", "words"),
    [
        (
            "pmaddpg-paper",
            "uav_actor=networks:Wide",
            r"into one of shape \[7, 1\], but gave .*\[7, 4\]",
        ),
        (
            "pmaddpg-paper",
            "critic=networks:Bare",
            r"\(rows, features, outputs\) = \(5, 11, 5\), but",
        ),
        ("pmaddpg-paper", "user_actor=networks:Narrow", r"shape \[7, 2, 6\] .* but raised Runtime"),
        ("pmaddpg-paper", "uav_actor=networks:Mixing", "depends on the others"),
        ("pmaddpg-paper", "uav_actor=networks:Plain", "subclass of torch.nn.Module, but is"),
        ("pmaddpg-paper", "uav_actor=networks:Flatt", "did you mean 'Flat'"),
        ("pmaddpg-paper", "uav_actor=nowhere:Flat", "No module named 'nowhere'"),
        ("pmaddpg-paper", "uav_actor=networks.py", "expected module:Class.* got 'networks.py'"),
        ("pmaddpg-paper", "actor=networks:Flat", "algo.uav_actor, algo.user_actor or algo.critic"),
        ("pmaddpg", "uav_actor=networks:Flat", "with --algo mappo, ippo or pmaddpg-paper"),
        ("learners:OwnArchitecture", "spread=1", "should be one of Probing, .* but is Mine"),
        ("learners:OtherWeights", "spread=1", r"extra .* should be absent, but is .* shape \[2\]"),
        ("learners:BareModule", "spread=1", "should have state.* but is a Linear"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_made(algo, setting, words):
    with pytest.raises(ag_comm.InputError, match=words):
        ag_comm.train(TINY, out="out", algo=algo, overrides=[f"algo.{setting}"])
    assert not Path("out").exists()


def train_with(network):
    settings = {"uav_actor": network, "buffer": 100}
    ag_comm.train(TINY, out="out", algo="pmaddpg-paper", updates=2, overrides={"algo": settings})


def test_neither_a_policy_nor_a_checkpoint_has_a_module_imported():
    train_with("networks:Flat")
    del sys.modules["networks"]
    with pytest.raises(ag_comm.InputError, match="AG_COMM_PLUGINS=networks"):
        ag_comm.evaluate(TINY, "./out")
    with pytest.raises(ag_comm.InputError, match="AG_COMM_PLUGINS=networks"):
        ag_comm.train(out="out", resume=True, updates=3)
    assert "networks" not in sys.modules
    named = {"algo.uav_actor": "networks:Flat"}
    assert ag_comm.train(out="out", resume=True, updates=3, overrides=named).updates == 3


def test_a_module_that_no_longer_fits_its_weights_is_refused():
    import networks

    train_with(networks.Flat)
    networks.Flat = networks.Narrow
    with pytest.raises(ag_comm.InputError, match=r"networks:Flat"):
        ag_comm.evaluate(TINY, "./out")


@pytest.mark.system
def test_the_attention_example_trains_and_flies_on_the_graph_as_in_eval():
    options = ("--algo=mappo", "--set=algo.uav_actor=attention:Attention", "--set=algo.episodes=4")
    told = command("train", TINY.model_dump_json(), *options, "--updates=2", "--out=out").stderr
    variable, _, *words = shlex.split(told.partition("Next: ")[2])
    assert (variable, words[0]) == ("AG_COMM_PLUGINS=attention", "eval")
    larger = ("out", "--policy=./out", "--set=uavs.count=3", "--set=sensing.noise_m=10")
    named = os.environ | {"AG_COMM_PLUGINS": "attention"}
    flown = result_of("run", *larger, "--rate=max", "--no-report", env=named)
    import attention  # noqa: F401  # which names it in this process

    (scored,) = ag_comm.evaluate(
        "out", episodes=1, overrides=["uavs.count=3", "sensing.noise_m=10"]
    )
    assert flown["fair_mbit"] == pytest.approx(scored.result["fair_mbit"], rel=1e-6)


@pytest.mark.system
def test_mappo_learns_to_fly_to_users_and_to_share_them_out():
    """Both users are nearer to UAV 0, and each wants a UAV of its own overhead."""
    placed = {
        "users.positions": [[300, 300], [200, -300]],
        "time": {"duration_s": 100, "slot_s": 10},
    }
    ag_comm.train(
        "paper", out="out", algo="mappo", updates=25, overrides=placed | {"algo.episodes": 32}
    )
    untrained = read_curve(Path("out"))[0].value
    ours, best = ag_comm.evaluate("out", ["./out", "planner"], episodes=4)
    assert ours.result["fair_mbit"] > 0.9 * best.result["fair_mbit"] > 1.2 * untrained


def test_a_study_refuses_a_wrong_module_before_it_starts():
    study = {"algorithms": [{"algo": "pmaddpg-paper", "set": {"uav_actor": "networks:Wide"}}]}
    with pytest.raises(ag_comm.InputError, match=r"study: networks:Wide.* but gave"):
        ag_comm.sweep(study, "out")
    assert not Path("out").exists()


def test_an_own_critic_gives_each_agent_the_value_of_its_own_joint_action():
    import networks  # noqa: F401  # which names it

    settings = {"critic": "networks:Flat"}
    learner = make_learner(TrainingSpec(scenario=TINY, algo="pmaddpg-paper", settings=settings))
    seen, actions = {"state": torch.rand(5, 8, 6)}, torch.rand(5, 2 + 3 * 2, 6)
    together = learner._q(learner.critics.frozen, seen, actions)
    for agent, joint in enumerate(actions):
        alone = learner._q(learner.critics.frozen, seen, joint)[agent]
        assert torch.allclose(together[agent], alone, atol=1e-6)


def test_stored_policies_fly_and_only_an_own_network_needs_torch():
    """These are never regenerated: they stand for what users have stored."""
    stored = DATA / "format-1"
    code = (
        f"import sys, ag_comm; (found,) = ag_comm.evaluate({str(stored / 'mappo')!r}, episodes=1);"
        "print(found.result['fair_mbit'], 'torch' in sys.modules)"
    )
    score, has_torch = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert (float(score), has_torch) == (pytest.approx(35.190386, rel=1e-5), "False")
    import attention  # noqa: F401  # which names it

    (found,) = ag_comm.evaluate(stored / "own-network", episodes=1)
    assert found.result["fair_mbit"] == pytest.approx(35.272041, rel=1e-5)


@pytest.mark.system
def test_a_stored_checkpoint_of_mappo_resumes():
    shutil.copytree(DATA / "format-1/mappo", "out")
    assert ag_comm.train(out="out", resume=True, updates=3).env_steps == 3 * 4 * 4
