"""Gathering the experience of an uplink UAV that remembers its last L slots."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from ag_comm_agents.learners.base import Learner
from ag_comm_agents.learners.parts import TorchNoise
from ag_comm_agents.policy import opening_move
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.uplink import History, remember, strengths_heard, sum_rate

Observed = dict[str, Array]


class Transition(NamedTuple):
    before: Observed
    move: Array  # [2, E], as a share of the longest
    reward: Array  # [E], the sum rate after the move
    after: Observed


class RememberingLearner(Learner):
    kind = "uplink"

    def play(
        self,
        count: int,
        observe: Callable[[Episodes, History], Observed],
        explore: Callable[[Observed, History], Tensor],
    ) -> Iterator[Transition]:
        """The moves of `count` episodes that follow their random openings."""
        scenario, speed = self.scenario, self.scenario.uavs.speed_mps
        episodes = Episodes(scenario, TorchNoise(self.generator, scenario.users.count, count))
        history: History | None = None
        before: Observed | None = None
        access = torch.zeros(
            scenario.users.count, count, dtype=torch.long, device=self.generator.device
        )
        move: Array = torch.empty(0)
        for _ in range(max(scenario.time.slots, scenario.uplink.history + 2)):
            heard = strengths_heard(episodes.positions, episodes.reception)
            history = remember(scenario, history, heard)
            now = observe(episodes, history) if history.full else None
            if before and now:
                reward = sum_rate(scenario, episodes.positions, episodes.serve(access))
                yield Transition(before, move, reward, now)
            wanted = explore(now, history) if now else opening_move(episodes.noise)
            move = episodes.move(speed * wanted[:, None]).velocity[:2, 0] / speed
            before = now
            self.env_steps += count
