"""The UAVs of a rollout: they fly with noise on their choices, and note what each option was worth."""

from collections.abc import Callable
from typing import cast

import numpy as np

from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.actors.pilot import CONTEXT, Pilot
from ag_comm_agents.learners.columns import Columns, concatenated
from ag_comm_agents.probes.model import Situation
from ag_comm_agents.probes.plans import KEPT, STOPPED
from ag_comm_agents.probes.seeker import PROBES, Options
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.scenario import Scenario

APPRAISE_EVERY = 5  # steps

_MOST_OPTIONS = 17
_SHARE_OF_CHOICES_KEPT = 0.25

PILOT_TABLES: dict[str, Shapes] = {
    "choices": {
        "context": (CONTEXT,),
        "probes": (len(PROBES), _MOST_OPTIONS),
        "true_probes": (len(PROBES), _MOST_OPTIONS),
        "allowed": (_MOST_OPTIONS,),
    },
    "paces": {"context": (CONTEXT,), "seconds": (), "to_gain": ()},
    "flights": {
        "context": (CONTEXT,),
        "probes": (3,),
        "value": (),
        "share": (),  # the part of the flight that is left for which `value` counts
        "next_context": (CONTEXT,),
        "next_probes": (3,),
    },
}


class _ExploringPilot(Pilot):
    """It shows `watch` its options before each choice."""

    def __init__(
        self,
        scenario: Scenario,
        weights: Weights,
        generator: np.random.Generator,
        deviation: float,
        watch: Callable[[Pilot, Options], None],
    ) -> None:
        super().__init__(scenario, weights)
        self._exploration = generator
        self._deviation = deviation
        self._watch = watch

    def scores(self, options: Options) -> np.ndarray:
        self._watch(self, options)
        scores = super().scores(options)
        return scores * np.exp(self._exploration.normal(0, self._deviation, scores.shape))


class ExploringPilots:
    truth: Situation  # of the step that they last steered in

    def __init__(
        self, episodes: Episodes, weights: Weights, generator: np.random.Generator, deviation: float
    ) -> None:
        scenario = self._scenario = episodes.scenario
        self._episodes = episodes
        self._generator = generator
        # UAVs that know the same think the same, so then one pilot does for all.
        self._pilots = [
            _ExploringPilot(scenario, weights, generator, deviation, self._note_choice)
            for _ in range(scenario.uavs.count if scenario.sensing else 1)
        ]
        self._search = self._pilots[0].search
        self._choices: list[Columns] = []
        self._paces: list[Columns] = []
        self._flights: list[Columns] = []

    @property
    def planned_access(self) -> np.ndarray:
        """[K, E], as the first UAV expects users to settle."""
        return self._pilots[0].flown.access

    def steer(self) -> Array:
        """The velocities of the next step."""
        positions = self._episodes.positions
        xyz = np.asarray(positions.uav_xyz)
        left_s = np.full(xyz.shape[-1], self._scenario.time.duration_s - self._pilots[0].time_s)
        self.truth = Situation.of(positions, xyz, left_s, left_s)
        views = cast(tuple[Positions, ...], self._episodes.observe().uavs)
        return _each_its_own(
            [pilot.steer(view) for pilot, view in zip(self._pilots, views, strict=False)]
        )

    def appraise(self, access: np.ndarray) -> None:
        """Note what the present plan promises, and what the present step gives under `access`."""
        pilot, search, truth = self._pilots[0], self._search, self.truth
        plans = search.plans_at(truth, self._true_goals())
        way = search.value_on_the_way(truth, plans, 0.5)
        value = search.model.value(truth, search.model.fleet_power(truth, truth.uav_xyz), access)
        appraised_s = APPRAISE_EVERY * self._scenario.time.slot_s
        self._flights.append(
            {
                "context": pilot.context(whole_plans=True).repeat(len(value), axis=1),
                "probes": pilot.plan_probes(truth, plans, way, value)[:3],
                "value": value,
                "share": np.minimum(appraised_s / truth.horizon_s, 1),
            }
        )

    def tables(self) -> dict[str, Columns]:
        """Those of `PILOT_TABLES` that got a row."""
        noted = {"choices": self._choices, "paces": self._paces, "flights": self._flights}
        tables = {name: concatenated(rows) for name, rows in noted.items() if rows}
        following = concatenated([*self._flights[1:], self._flights[-1]])
        tables["flights"] |= {f"next_{name}": following[name] for name in ("context", "probes")}
        return tables

    def _true_goals(self) -> np.ndarray:
        return _each_its_own([pilot.flown.goals for pilot in self._pilots])

    def _note_choice(self, pilot: Pilot, options: Options) -> None:
        trials, uav, count = options.trials, pilot.observer, len(self.truth.horizon_s)
        if trials and self._generator.random() > _SHARE_OF_CHOICES_KEPT:
            return
        probes = true_probes = options.probes[..., :count]
        if uav is not None:
            if pilot.slot == 0 or (trials and trials.uav != uav):
                return
            true_probes = np.concatenate([self._true_gains(uav, options)[None], probes[1:]])
        context = pilot.context(whole_plans=trials is None).repeat(count, axis=1)
        spare = (0, _MOST_OPTIONS - probes.shape[1])
        self._choices.append(
            {
                "context": context,
                "probes": np.pad(probes, ((0, 0), spare, (0, 0))),
                "true_probes": np.pad(true_probes, ((0, 0), spare, (0, 0))),
                "allowed": np.pad(options.allowed[:, :count], (spare, (0, 0))),
            }
        )
        if trials:
            stopped, kept = (trials.places[:, each, :count] for each in (STOPPED, KEPT))
            seconds = self._search.seconds_to(stopped, kept)
            to_gain = -true_probes[0, STOPPED] * self._scenario.uavs.count
            self._paces.append({"context": context, "seconds": seconds, "to_gain": to_gain})

    def _true_gains(self, uav: int, options: Options) -> np.ndarray:
        """Of each option [C, E] of a UAV that senses only some users, while the others keep their goals."""
        count = len(self.truth.horizon_s)
        if options.trials:
            places = options.trials.places[..., :count]
        else:
            places = options.plans.goals[:, uav].reshape(3, -1, count)
        layouts = np.tile(self._true_goals(), places.shape[1])
        layouts[:, uav] = places.reshape(3, -1)
        situations = self.truth.tiled(places.shape[1])
        values = self._search.value_at(situations, layouts).reshape(-1, count)
        gains: np.ndarray = values - values[KEPT]
        return gains


def _each_its_own(answers: list[np.ndarray]) -> np.ndarray:
    """From the pilots' answers for the whole fleet [..., M, E], each UAV takes its own pilot's."""
    if len(answers) == 1:
        return answers[0]
    return np.stack([each[:, uav] for uav, each in enumerate(answers)], axis=1)
