"""Playing a batch of episodes with the probing actors, and keeping what their critics need.

The actors see only their own observations. Everything named true or best is for the critics alone.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ag_comm_agents.actors.base import sample
from ag_comm_agents.actors.handset import JOINED, Handsets, handover_scores
from ag_comm_agents.actors.layers import Weights
from ag_comm_agents.actors.pilot import Pilot
from ag_comm_agents.baselines.access import dictate, gains_from_moves, regrets
from ag_comm_agents.baselines.stakes import Stakes
from ag_comm_agents.probes.model import Model, Situation
from ag_comm_agents.probes.plans import KEPT, STOPPED
from ag_comm_agents.probes.seeker import Options
from ag_comm_sim.arrays import Array, one_hot, softmax
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.scenario import Scenario

MOST_OPTIONS = 17
ROUNDS = 4  # of users' choices in a long step
LOOK_AHEAD = 20  # rounds, before the users' critic takes over from the rewards

_APPRAISE_EVERY = 5  # steps
_SHARE_OF_CHOICES_KEPT = 0.25
_PAIRS_KEPT = 20_000
_WORST_SHORTFALL = 0.5

Columns = dict[str, np.ndarray]  # one transition on the last axis of each


class NumpyNoise:
    """Training's randomness. It shares nothing with the episodes that evaluation plays."""

    def __init__(self, generator: np.random.Generator, users: int, episodes: int) -> None:
        self._generator = generator
        self._shape = (users, episodes)

    def uniform(self, purpose: str, shared: bool = False) -> Array:
        return self._generator.random((1, self._shape[1]) if shared else self._shape)


class _WatchedPilot(Pilot):
    watch: Callable[["_WatchedPilot", Options], None]
    jitter: Callable[[tuple[int, ...]], np.ndarray]

    def scores(self, options: Options) -> np.ndarray:
        self.watch(self, options)
        scores = super().scores(options)
        return scores * np.exp(self.jitter(scores.shape))


@dataclass
class Experience:
    objective: float = 0.0  # the episodes' mean
    env_steps: int = 0
    tables: dict[str, Columns] = field(default_factory=dict)


class Rollout:
    def __init__(
        self,
        scenario: Scenario,
        weights: Weights,
        episodes: int,
        generator: np.random.Generator,
        choice_noise: float,
        access_noise: float,
    ) -> None:
        self._scenario = scenario
        self._weights = weights
        self._generator = generator
        self._access_noise = access_noise
        self._episodes = Episodes(scenario, NumpyNoise(generator, scenario.users.count, episodes))
        self._handsets = Handsets(scenario, scenario.time.slot_s / ROUNDS)
        # UAVs that know the same think the same, so then one pilot does for all.
        self._pilots = [
            _WatchedPilot(scenario, weights)
            for _ in range(scenario.uavs.count if scenario.sensing else 1)
        ]
        for pilot in self._pilots:
            pilot.watch = self._keep_choice
            pilot.jitter = lambda shape: generator.normal(0, choice_noise, shape)
        self._search = self._pilots[0].search
        self._rows: dict[str, list[Columns]] = defaultdict(list)
        self._model = Model(scenario, prefers_margin=False)
        self._best_access: np.ndarray | None = None
        pairs = scenario.users.count * scenario.uavs.count * episodes
        self._share_kept = _PAIRS_KEPT / (pairs * scenario.time.slots * ROUNDS)

    def play(self) -> Experience:
        episodes, objective, earned = self._episodes, self._search.model.objective, 0.0
        slots = self._scenario.time.slots
        for step in range(slots):
            self._truth = self._true_situation()
            views = episodes.observe().uavs
            velocities = [
                pilot.steer(_positions(view))
                for pilot, view in zip(self._pilots, views, strict=False)
            ]
            if len(velocities) > 1:
                velocities = [
                    np.stack([each[:, uav] for uav, each in enumerate(velocities)], axis=1)
                ]
            self._let_users_choose(step)
            assert episodes.state.service
            earned += float(
                objective.earned(episodes.state.service, episodes.positions.user_active).mean()
            )
            if step % _APPRAISE_EVERY == 0:
                self._appraise_flight(np.asarray(episodes.state.service.access).clip(min=0))
            episodes.move(velocities[0])
        tables = {
            name: _joined(rows)
            for name, rows in self._rows.items()
            if name not in ("flights", "rounds")
        }
        tables |= {"flights": self._flight_transitions(), "rounds": self._round_transitions()}
        mean = earned if objective.accumulates else earned / slots
        return Experience(mean, slots * len(self._truth.horizon_s), tables)

    # UAVs

    def _true_situation(self) -> Situation:
        positions, time = self._episodes.positions, self._scenario.time
        xyz = np.asarray(positions.uav_xyz)
        left_s = np.full(xyz.shape[-1], time.duration_s - self._pilots[0].time_s)
        return Situation.of(positions, xyz, left_s, left_s)

    def _true_goals(self) -> np.ndarray:
        if len(self._pilots) == 1:
            return self._pilots[0].flown.goals
        return np.stack(
            [pilot.flown.goals[:, uav] for uav, pilot in enumerate(self._pilots)], axis=1
        )

    def _keep_choice(self, pilot: Pilot, options: Options) -> None:
        trials, uav, count = options.trials, pilot.observer, len(self._truth.horizon_s)
        if trials and self._generator.random() > _SHARE_OF_CHOICES_KEPT:
            return
        probes = true_probes = options.probes[..., :count]
        if uav is not None:
            if pilot.slot == 0 or (trials and trials.uav != uav):
                return
            places = (
                trials.places[..., :count]
                if trials
                else options.plans.goals[:, uav].reshape(3, -1, count)
            )
            layouts = np.tile(self._true_goals(), places.shape[1])
            layouts[:, uav] = places.reshape(3, -1)
            values = self._search.value_at(self._truth.tiled(places.shape[1]), layouts).reshape(
                -1, count
            )
            true_probes = np.concatenate([(values - values[KEPT])[None], probes[1:]])
        context = pilot.context(whole_plans=trials is None).repeat(count, axis=1)
        spare = (0, MOST_OPTIONS - probes.shape[1])
        self._rows["choices"].append(
            {
                "context": context,
                "probes": np.pad(probes, ((0, 0), spare, (0, 0))),
                "true_probes": np.pad(true_probes, ((0, 0), spare, (0, 0))),
                "allowed": np.pad(options.allowed[:, :count], (spare, (0, 0))),
            }
        )
        if trials:
            seconds = self._search.seconds_to(
                *(trials.places[:, each, :count] for each in (STOPPED, KEPT))
            )
            to_gain = -true_probes[0, STOPPED] * self._scenario.uavs.count
            self._rows["paces"].append({"context": context, "seconds": seconds, "to_gain": to_gain})

    def _appraise_flight(self, access: np.ndarray) -> None:
        pilot, search, truth = self._pilots[0], self._search, self._truth
        plans = search.plans_at(truth, self._true_goals())
        way = search.value_on_the_way(truth, plans, 0.5)
        value = search.model.value(truth, search.model.fleet_power(truth, truth.uav_xyz), access)
        self._rows["flights"].append(
            {
                "context": pilot.context(whole_plans=True).repeat(len(value), axis=1),
                "probes": pilot.plan_probes(truth, plans, way, value)[:3],
                "value": value,
                "share": np.minimum(
                    _APPRAISE_EVERY * self._scenario.time.slot_s / truth.horizon_s, 1
                ),
            }
        )

    def _flight_transitions(self) -> Columns:
        """`share` is the part of the flight that is left for which `value` counts."""
        rows = self._rows["flights"]
        following = _joined([*rows[1:], rows[-1]])
        return _joined(rows) | {f"next_{name}": following[name] for name in ("context", "probes")}

    # Users

    def _let_users_choose(self, step: int) -> None:
        episodes, model, truth = self._episodes, self._model, self._truth
        power = np.asarray(episodes.state.power)
        link, stakes = model.links(truth, power), Stakes.of_situation(model, truth)
        start = self._pilots[0].flown.access if self._best_access is None else self._best_access
        self._best_access = dictate(link, start, stakes, rounds=6 if step else 30)
        best_value = stakes.value(link, self._best_access) + 1e-20
        regret = regrets(link, self._best_access, stakes).clip(max=_WORST_SHORTFALL)
        best_load = _loads(self._best_access, stakes.present, power.shape[1])
        for index in range(ROUNDS):
            features = self._handsets.features(episodes.reception)
            chances = softmax(handover_scores(self._weights, features), axis=1)
            chances += self._access_noise * (
                (power > 0) / (power > 0).sum(1, keepdims=True).clip(min=1) - chances
            )
            access = np.asarray(sample(chances, episodes.noise.uniform("access")))
            episodes.serve(access)
            shortfall = (1 - stakes.value(link, access) / best_value).clip(0, _WORST_SHORTFALL)
            quick_gain = gains_from_moves(link, access, stakes).max(axis=(0, 1))
            own_regret = np.take_along_axis(regret, access[:, None], axis=1).sum(axis=(0, 1))
            excess = _loads(access, stakes.present, power.shape[1]) - best_load
            imbalance = (excess**2 / (best_load + 1)).sum(axis=0) / len(access)
            self._rows["rounds"].append(
                {
                    "losses": np.stack([quick_gain, own_regret, imbalance, shortfall]).clip(
                        max=_WORST_SHORTFALL
                    )
                }
            )
            # Most rounds are quiet, so those with something to decide are kept more often.
            stir = 1 + 30 * (chances * (1 - features[JOINED])).sum(axis=1).mean(axis=0) * (
                2 + 8 * (step + index == 0)
            )
            kept = self._generator.random(len(stir)) < self._share_kept * stir / 2
            if kept.any() or step + index == 0:
                kept[0] |= step + index == 0
                row = {
                    "features": features,
                    "link": link,
                    "regret": regret,
                    "part_bps": stakes.part_bps,
                }
                row |= {"present": stakes.present, "flying": stakes.flying, "best_load": best_load}
                self._rows["handovers"].append(
                    {name: each.compress(kept, -1) for name, each in row.items()}
                )

    def _round_transitions(self) -> Columns:
        losses = np.stack([row["losses"] for row in self._rows["rounds"]], axis=1)  # [4, T, E]
        firsts = np.arange(0, losses.shape[1], ROUNDS + 1)
        ahead = np.minimum(firsts + np.arange(LOOK_AHEAD + 1)[:, None], losses.shape[1] - 1)
        columns = {
            "losses": losses[:3, firsts],
            "next_losses": losses[:3, ahead[-1]],
            "shortfalls": losses[3, ahead[:-1]],
        }
        return {name: each.reshape(len(each), -1) for name, each in columns.items()}


def imbalance_from_moves(
    access: np.ndarray, present: np.ndarray, best_load: np.ndarray
) -> np.ndarray:
    """What each user adds on each UAV [K, M, E] to the squared distance of the loads from the best.

    Jain's index alone is no guide: it punishes the first user who leaves a crowd for an idle UAV.
    """
    joined = one_hot(access, len(best_load), present) * present[:, None]
    excess = joined.sum(axis=0) - joined - best_load
    added: np.ndarray = (2 * excess + 1) / (best_load + 1) / len(access)
    return added


def _loads(access: np.ndarray, present: np.ndarray, uavs: int) -> np.ndarray:
    load: np.ndarray = (one_hot(access, uavs, present) * present[:, None]).sum(axis=0)
    return load


def _positions(view: object) -> Positions:
    assert isinstance(view, Positions)
    return view


def _joined(rows: list[Columns]) -> Columns:
    return {
        name: np.concatenate([row[name] for row in rows], axis=-1).astype(np.float32)
        for name in rows[0]
    }
