"""The default UAV actor. The model probes its options, and networks weigh them and set its speed."""

import math
from dataclasses import replace

import numpy as np

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.probes.seeker import PROBES, Effort, GoalSeeker, Options
from ag_comm_sim.arrays import A, namespace
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario

CONTEXT = 7
PROBE_SCALES = np.array([1, 1, 1, 1e-2, 1e-4], np.float32)[:, None, None]  # bring weights near one

_EFFORT = Effort(
    first_plans=12,
    later_plans=3,
    sweeps=4,
    rethink_s=30,
    sweep_s=3,
    rounds=3,
    rehearsal_points=1,
    steps_per_s=15,
    first_steps=60,
)
_MANY_PAIRS = 1_000  # of users and UAVs; past it, fewer plans keep a decision short
_EASING_S = 1.5  # any faster approach, and a real vehicle overshoots
_CRAWL = 0.005  # of full speed


def pilot_shapes(width: int) -> Shapes:
    weigh = layers.perceptron_shapes("weigh", CONTEXT, width, outputs=len(PROBES))
    return weigh | layers.perceptron_shapes("pace", CONTEXT + 1, width)


def probe_weights(weights: Weights, context: A) -> A:
    """What each probe counts for [PROBES, N]."""
    return layers.outputs(weights, "weigh", context)


def learned_pace(weights: Weights, context: A, seconds_to_goal: A) -> A:
    """The share of full speed [N]. It can pass one, so that full speed is within its reach."""
    xp = namespace(context)
    nearness = xp.log(seconds_to_goal.clip(0.1, 60.0))[None] - 1
    return 0.6 + 0.5 * xp.tanh(layers.perceptron(weights, "pace", xp.concat([context, nearness])))


def inequality_aversion(scenario: Scenario) -> float:
    """The share of the objective that is lost if one user in two gets a third of the other's rate."""
    typical_bps = (
        scenario.users.required_rate_bps
        or scenario.radio.bandwidth_hz / scenario.users.from_the_start
    )
    even, uneven = make_objective(scenario).smooth(
        typical_bps * np.array([[1.5, 0.75], [1.5, 2.25]])
    )
    return float(np.clip(1 - uneven / (even + 1e-30), 0, 1))


def _effort(scenario: Scenario) -> Effort:
    if scenario.uavs.count * scenario.users.count > _MANY_PAIRS:
        steps_per_s = 5 if scenario.site else _EFFORT.steps_per_s  # a step costs more there
        return replace(_EFFORT, first_plans=4, first_steps=12, steps_per_s=steps_per_s)
    if scenario.radio.channel.model == "free_space" and not RadioModel(scenario).band.interferes:
        return _EFFORT
    # Shadows and interference give the objective many peaks.
    return replace(_EFFORT, first_plans=17, sweeps=7, rehearsal_points=3, first_steps=200)


class Pilot(GoalSeeker):
    def __init__(self, scenario: Scenario, weights: Weights) -> None:
        super().__init__(scenario, _effort(scenario))
        self.weights = weights
        self._setting = [
            4 * inequality_aversion(scenario) - 1,
            math.log(scenario.uavs.count) - 1,
            math.log(scenario.edge_m / scenario.uavs.speed_mps / 100),
            float(scenario.site is not None),
        ]

    def context(self, whole_plans: bool) -> np.ndarray:
        """What the networks are told [CONTEXT, 1], which is the same in every episode."""
        moment = [
            math.log(self.horizon_s / 100),
            float(whole_plans),
            float(self.observer is not None),
        ]
        return np.array([*moment, *self._setting], np.float32).clip(-3, 3)[:, None]

    def scores(self, options: Options) -> np.ndarray:
        weights = probe_weights(self.weights, self.context(whole_plans=options.trials is None))
        scores: np.ndarray = (weights[:, None] * PROBE_SCALES * options.probes).sum(axis=0)
        return scores

    def pace(self, seconds_to_goal: np.ndarray) -> np.ndarray:
        # It depends on one number, so a table made once a second serves the whole batch.
        if self.slot % self.scenario.time.slots_in(1) == 0:
            self._pace_seconds = np.geomspace(0.1, 60, 24, dtype=np.float32)
            context = self.context(whole_plans=False).repeat(24, axis=1)
            self._paces = learned_pace(self.weights, context, self._pace_seconds)
        pace = np.interp(seconds_to_goal, self._pace_seconds, self._paces.clip(max=1))
        return np.minimum(pace, np.maximum(seconds_to_goal / _EASING_S, _CRAWL))
