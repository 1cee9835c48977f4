"""The strongest baseline: search widely for the best hover points, fly there, and dictate access."""

from dataclasses import replace

import numpy as np

from ag_comm_agents.baselines.access import dictate, last_or_strongest
from ag_comm_agents.baselines.stakes import Stakes
from ag_comm_agents.policy import Policy
from ag_comm_agents.probes.model import Model, Situation
from ag_comm_agents.probes.seeker import Effort, GoalSeeker, Options
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario

_FINALISTS = 6
_ROUGH_SWEEPS = 3
# The value over the flight that is left, less tolls that are just enough to end idle moves.
_WEIGHTS = np.array([1, 1, 0, -2e-3, -3e-6], np.float32)[:, None, None]
_EFFORT = Effort(
    first_plans=24, later_plans=4, sweeps=7, rethink_s=40, sweep_s=3, rounds=8, rehearsal_points=4
)


class PlannerSeeker(GoalSeeker):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario, _EFFORT)

    def scores(self, options: Options) -> np.ndarray:
        scores: np.ndarray = (_WEIGHTS * options.probes).sum(axis=0)
        return scores

    def before_sweep(self, sweep: int) -> None:
        """Dictating is slow, so users choose for themselves until only the finalists are left."""
        if sweep == _ROUGH_SWEEPS and self.slot == 0 and self.scenario.uavs.count > 1:
            scores = (_WEIGHTS * self.probe_plans(self.plans, way=None)).sum(axis=0)
            ranks = np.argsort(-scores, axis=0, kind="stable")[:_FINALISTS]
            self.plans = self.plans.taken(
                (ranks * ranks.shape[1] + np.arange(ranks.shape[1])).ravel()
            )
            self.search.assign = self._dictated

    def _dictated(
        self, situation: Situation, power: np.ndarray, access: np.ndarray, rounds: int
    ) -> np.ndarray:
        model = self.search.model
        link = model.links(situation, power).astype(float)
        return dictate(link, access, Stakes.of_situation(model, situation), rounds)


class Planner(Policy):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._seeker = PlannerSeeker(scenario)
        self._model = Model(scenario, prefers_margin=False)

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        velocity = self._seeker.steer(positions)
        situation, power = self._seeker.situation(), np.asarray(reception.power)
        if positions.uav_active is not None:  # the seeker also counts those still on their way
            situation = replace(situation, uav_active=np.asarray(positions.uav_active, np.float32))
        link = self._model.links(situation, power, reception.backhaul_bps)
        stakes = Stakes.of_situation(self._model, situation)
        last = last_or_strongest(power, np.asarray(reception.last_choice))
        planned = self._seeker.flown.access
        start = np.where(stakes.value(link, planned) > stakes.value(link, last), planned, last)
        return velocity, dictate(link, start, stakes)
