"""The users of a rollout: they choose with noise, and note how far they are from the best assignment."""

from collections import deque
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from ag_comm_agents.actors.base import sample
from ag_comm_agents.actors.handset import HANDSET_FEATURES, JOINED, Handsets, handover_scores
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.baselines.access import dictate, gains_from_moves, regrets
from ag_comm_agents.baselines.stakes import Stakes
from ag_comm_agents.learners.columns import Columns, concatenated
from ag_comm_agents.probes.model import Model, Situation
from ag_comm_sim.arrays import softmax
from ag_comm_sim.episodes import Episodes

LOOK_AHEAD = 20  # rounds, before the users' critic takes over from the rewards
ROUND_COLUMNS: Shapes = {"losses": (3,), "next_losses": (3,), "shortfalls": (LOOK_AHEAD,)}

_ROUNDS = 4  # of users' choices in a long step
_PAIRS_KEPT = 20_000
_WORST_SHORTFALL = 0.5


class ExploringHandsets:
    def __init__(
        self, episodes: Episodes, weights: Weights, generator: np.random.Generator, noise: float
    ) -> None:
        scenario = episodes.scenario
        self._episodes = episodes
        self._weights = weights
        self._generator = generator
        self._noise = noise
        self._handsets = Handsets(scenario, scenario.time.slot_s / _ROUNDS)
        self._model = Model(scenario, prefers_margin=False)
        self._best_access: np.ndarray | None = None
        pairs = np.size(episodes.state.power)
        self._share_kept = _PAIRS_KEPT / (pairs * scenario.time.slots * _ROUNDS)
        self._losses: list[np.ndarray] = []  # [4, E] for each round
        self._handovers: list[Columns] = []

    def settle(self, truth: Situation, guess: np.ndarray) -> None:
        """Play one step's rounds. The first search for the best assignment starts from `guess`."""
        episodes = self._episodes
        power = np.asarray(episodes.state.power)
        link, stakes = self._model.links(truth, power), Stakes.of_situation(self._model, truth)
        if self._best_access is None:
            self._best_access = dictate(link, guess, stakes, rounds=30)
        else:
            self._best_access = dictate(link, self._best_access, stakes, rounds=6)
        best_value = stakes.value(link, self._best_access) + 1e-20
        regret = regrets(link, self._best_access, stakes).clip(max=_WORST_SHORTFALL)
        best_load = stakes.joined(self._best_access).sum(axis=0)
        setting = {
            "link": link,
            "regret": regret,
            "part_bps": stakes.part_bps,
            "present": stakes.present,
            "flying": stakes.flying,
            "best_load": best_load,
        }
        heard = power > 0
        at_random = heard / heard.sum(1, keepdims=True).clip(min=1)
        for _ in range(_ROUNDS):
            features = self._handsets.features(episodes.reception)
            chances = softmax(handover_scores(self._weights, features), axis=1)
            chances += self._noise * (at_random - chances)
            access = np.asarray(sample(chances, episodes.noise.uniform("access")))
            episodes.serve(access)
            self._keep_some({"features": features, **setting}, chances)

            quick_gain = gains_from_moves(link, access, stakes).max(axis=(0, 1))
            own_regret = np.take_along_axis(regret, access[:, None], axis=1).sum(axis=(0, 1))
            excess = stakes.joined(access).sum(axis=0) - best_load
            imbalance = (excess**2 / (best_load + 1)).sum(axis=0) / len(access)
            shortfall = (1 - stakes.value(link, access) / best_value).clip(min=0)
            losses = np.stack([quick_gain, own_regret, imbalance, shortfall])
            self._losses.append(losses.clip(max=_WORST_SHORTFALL))

    def handovers(self) -> Columns:
        """A sample of the rounds, for the users' actor."""
        return concatenated(self._handovers)

    def rounds(self) -> Columns:
        """The `ROUND_COLUMNS`, for the users' critic."""
        losses = np.stack(self._losses, axis=1)  # [4, rounds, E]
        firsts = np.arange(0, losses.shape[1], _ROUNDS + 1)
        ahead = np.minimum(firsts + np.arange(LOOK_AHEAD + 1)[:, None], losses.shape[1] - 1)
        columns = {
            "losses": losses[:3, firsts],
            "next_losses": losses[:3, ahead[-1]],
            "shortfalls": losses[3, ahead[:-1]],
        }
        return {name: each.reshape(len(each), -1) for name, each in columns.items()}

    def _keep_some(self, row: Columns, chances: np.ndarray) -> None:
        """Most rounds are quiet, so those with something to decide are kept more often."""
        is_first = not self._handovers
        moving = (chances * (1 - row["features"][JOINED])).sum(axis=1).mean(axis=0)
        interest = 1 + 30 * moving * (10 if is_first else 2)
        kept = self._generator.random(len(interest)) < self._share_kept * interest / 2
        kept[0] |= is_first
        if kept.any():
            self._handovers.append({name: each.compress(kept, -1) for name, each in row.items()})


def imbalance_from_moves(access: np.ndarray, stakes: Stakes, best_load: np.ndarray) -> np.ndarray:
    """What each user adds on each UAV [K, M, E] to the squared distance of the loads from the best.

    Jain's index alone is no guide: it punishes the first user who leaves a crowd for an idle UAV.
    """
    joined = stakes.joined(access)
    excess = joined.sum(axis=0) - joined - best_load
    added: np.ndarray = (2 * excess + 1) / (best_load + 1) / len(access)
    return added


class HandoverBuffer:
    """The users' latest experience. Each collection has its own fleet size, and so its own shapes."""

    def __init__(self, capacity: int) -> None:
        self.held: deque[Columns] = deque(maxlen=capacity)

    def state(self) -> dict[str, Tensor]:
        return {
            f"{index}.{name}": torch.from_numpy(column)
            for index, columns in enumerate(self.held)
            for name, column in columns.items()
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        found: dict[int, Columns] = {}
        for key, column in state.items():
            index, name = key.split(".")
            found.setdefault(int(index), {})[name] = column.cpu().numpy()
        for _, columns in sorted(found.items()):
            users, uavs, rows = columns["link"].shape
            wanted = {
                "features": (HANDSET_FEATURES, users, uavs, rows),
                "regret": (users, uavs, rows),
                "part_bps": (rows,),
                "present": (users, rows),
                "flying": (uavs, rows),
                "best_load": (uavs, rows),
                "turn": (1,),
            }
            if not rows or any(columns[name].shape != shape for name, shape in wanted.items()):
                raise ValueError("its handovers do not fit together")
            self.held.append(columns)
