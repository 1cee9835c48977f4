"""Playing a batch of episodes with the probing actors, and keeping what their critics need.

The actors see only their own observations. Everything named true or best is for the critics alone.
"""

from dataclasses import dataclass

import numpy as np

from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.learners.columns import Columns
from ag_comm_agents.learners.handset_experience import ExploringHandsets
from ag_comm_agents.learners.pilot_experience import APPRAISE_EVERY, ExploringPilots
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.noise import BulkNoise
from ag_comm_sim.scenario import Scenario


@dataclass(frozen=True)
class Experience:
    objective: float  # the episodes' mean
    tables: dict[str, Columns]  # for the replay buffers of those names
    handovers: Columns


def roll_out(
    scenario: Scenario,
    weights: Weights,
    count: int,
    generator: np.random.Generator,
    choice_noise: float,
    access_noise: float,
) -> Experience:
    """Of `count` episodes."""
    episodes = Episodes(scenario, BulkNoise(generator, scenario.users.count, count))
    pilots = ExploringPilots(episodes, weights, generator, choice_noise)
    handsets = ExploringHandsets(episodes, weights, generator, access_noise)
    objective, earned = make_objective(scenario), 0.0
    for step in range(scenario.time.slots):
        velocity = pilots.steer()
        handsets.settle(pilots.truth, pilots.planned_access)
        service = episodes.state.service
        assert service
        earned += float(objective.earned(service, episodes.positions.user_active).mean())
        if step % APPRAISE_EVERY == 0:
            pilots.appraise(np.asarray(service.access).clip(min=0))
        episodes.move(velocity)
    return Experience(
        objective.of_episode(earned, scenario.time.slots),
        pilots.tables() | {"rounds": handsets.rounds()},
        handsets.handovers(),
    )
