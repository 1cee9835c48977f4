"""`pmaddpg-paper` beside AgileRL's MADDPG, at 2×10 with batch 32 and layers of 64×64, on one core.

It needs `pip install agilerl peft`. AgileRL does not mix continuous and discrete actions, so its
users give a score to each UAV and join the best.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from agilerl.algorithms import MADDPG
from gymnasium.spaces import Box
from tensordict import TensorDict

from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.learners.parts import ReplayBuffer
from ag_comm_agents.learners.pmaddpg_paper import PaperSettings, PmaddpgPaper
from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import Array, unit_vector
from ag_comm_sim.episodes import Episodes, downlink
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import NamedNoise, Noise
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario
from benchmarks.measure import show

SCENARIO, AT_ONCE, BUDGET_S = Scenario(), 50, 45
# A prefix each: no sharing.
UAVS, USERS = (
    [f"uav{n}_0" for n in range(2)],
    [f"user{n}_0" for n in range(10)],
)
AGENTS = UAVS + USERS


def observe(positions: Positions, reception: Reception) -> dict[str, Array]:
    uav = downlink.uav_vector(SCENARIO, positions)
    users = downlink.user_vectors(SCENARIO, RadioModel(SCENARIO), reception)
    return {
        name: each.T.astype(np.float32)
        for name, each in zip(AGENTS, [uav, uav, *users], strict=True)
    }


def decode(actions: dict[str, Array]) -> tuple[Array, Array]:
    headings = np.pi * np.stack([actions[name][:, 0] for name in UAVS]).astype(float)
    return 10 * unit_vector(headings), np.stack([actions[name].argmax(axis=1) for name in USERS])


class Peer:
    def __init__(self) -> None:
        seen = {name: Box(0, 1, (24 if name in UAVS else 9,)) for name in AGENTS}
        done = {name: Box(-1, 1, (1 if name in UAVS else 2,)) for name in AGENTS}
        layers = {
            "latent_dim": 64,
            "encoder_config": {"hidden_size": [64]},
            "head_config": {"hidden_size": [64]},
        }
        self.agent = MADDPG(
            list(seen.values()), list(done.values()), AGENTS, O_U_noise=False, expl_noise=0.1, vect_noise_dim=AT_ONCE,
            net_config=layers, batch_size=32, lr_actor=1e-3, lr_critic=1e-3, gamma=0.999, tau=0.005,
        )  # fmt: skip
        shapes = {"obs": seen, "action": done, "next_obs": seen}
        columns = {
            f"{key} {name}": spaces[name].shape for key, spaces in shapes.items() for name in AGENTS
        }
        self.buffer = ReplayBuffer(
            columns | {"reward": (12,)}, 50_000, torch.Generator().manual_seed(0)
        )

    def collect(self, seed: int) -> None:
        episodes = Episodes(SCENARIO, NamedNoise(1_000 + seed, range(AT_ONCE), range(10)))
        before = observe(episodes.positions, episodes.reception)
        for _ in range(SCENARIO.time.slots):
            actions = self.agent.get_action(before)[0]
            velocity, access = decode(actions)
            reward = downlink.rewards(episodes.serve(access), episodes.move(velocity))
            after = observe(episodes.positions, episodes.reception)
            parts = {"obs": before, "action": actions, "next_obs": after}
            columns = {
                f"{key} {name}": each[name].T for key, each in parts.items() for name in AGENTS
            }
            self.buffer.add(
                **{
                    key: torch.as_tensor(each).float()
                    for key, each in (columns | {"reward": reward}).items()
                }
            )
            before = after

    def learn(self) -> None:
        batch = self.buffer.sample(32)
        parts = {
            key: {name: batch[f"{key} {name}"].T for name in AGENTS}
            for key in ("obs", "action", "next_obs")
        }
        parts["reward"] = dict(zip(AGENTS, batch["reward"][:, :, None], strict=True))
        parts["done"] = dict.fromkeys(AGENTS, torch.zeros(32, 1))
        self.agent.learn(TensorDict(parts, batch_size=[32]))

    def update(self, index: int, progress: float) -> None:
        if index % (10 * AT_ONCE) == 0:
            self.collect(index)
        self.learn()


class PeerPolicy(Policy):
    def __init__(self, scenario: Scenario, peer: Peer) -> None:
        super().__init__(scenario)
        self._agent = peer.agent
        self._agent.set_training_mode(False)

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        return decode(self._agent.get_action(observe(positions, reception))[0])


def per_second(work: Callable[[], object]) -> float:
    began, count = time.process_time(), 0
    while time.process_time() - began < 4:
        work()
        count += 1
    return count / (time.process_time() - began)


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    ours, peer = (
        PmaddpgPaper(
            SCENARIO, PaperSettings(episodes_at_once=AT_ONCE), torch.Generator().manual_seed(0)
        ),
        Peer(),
    )
    for learner in (ours, peer):
        began, index = time.process_time(), 0
        while time.process_time() - began < BUDGET_S:
            learner.update(index, 0.0)
            index += 1
    weights = {name: each.numpy() for name, each in ours.actor_weights().items()}
    policies = {
        "pmaddpg-paper": partial(ours.architecture.policy, weights=weights),
        "AgileRL": partial(PeerPolicy, peer=peer),
    }
    for name, make in policies.items():
        show(
            f"{name} after {BUDGET_S} s",
            f"{evaluate(SCENARIO, make, 200)['fair_mbit'].mean():.0f} fair Mbit",
        )
    fast, slow = per_second(lambda: ours.learn(ours.buffer.sample(32))), per_second(peer.learn)
    show("updates a second", f"{fast:.0f} against {slow:.0f}: {fast / slow:.1f} times", "8")
