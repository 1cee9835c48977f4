"""Gathering an uplink UAV's experience."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from ag_comm_agents.learners.base import Learner
from ag_comm_agents.learners.parts import TorchNoise
from ag_comm_agents.policy import opening_move
from ag_comm_sim.arrays import headcount
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.figures import sum_rate
from ag_comm_sim.episodes.observations import History
from ag_comm_sim.radio import watts_to_dbm

Observed = dict[str, Tensor]


class Transition(NamedTuple):
    before: Observed
    move: Tensor  # [2, E], as a share of the longest
    reward: Tensor  # [E], the sum rate after the move
    after: Observed


class SensingLearner(Learner):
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
        history, before = History(scenario), None
        access = torch.zeros(
            scenario.users.count, count, dtype=torch.long, device=self.generator.device
        )
        move = torch.empty(0)
        for _ in range(max(scenario.time.slots, history.length + 2)):
            history.add(
                episodes.positions.uav_xyz[:, 0], watts_to_dbm(episodes.reception.power[:, 0])
            )
            now = observe(episodes, history) if history.full else None
            if before and now:
                users = headcount(episodes.positions.user_active, scenario.users.count)
                yield Transition(
                    before, move, sum_rate(scenario, episodes.serve(access).total_bits, users), now
                )
            wanted = explore(now, history) if now else opening_move(episodes.noise)
            move, before = episodes.move(speed * wanted[:, None]).velocity[:, 0] / speed, now
            self.env_steps += count
