"""The loop of the planner and of the learned UAV actor: keep a plan, probe for a better one, fly it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ag_comm_agents.navigation import Navigator
from ag_comm_agents.probes import loiter
from ag_comm_agents.probes.belief import Belief
from ag_comm_agents.probes.model import Situation
from ag_comm_agents.probes.plans import KEPT, STOPPED, Plans, Trials
from ag_comm_agents.probes.search import Search
from ag_comm_sim.arrays import squared_norm, sum_over
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.scenario import Scenario

# What is known of each option. All are measured from the first option, which is to change nothing.
PROBES = ("gain", "gain_on_the_way", "gain_at_the_start", "travel", "change")

_SHORTEST_HORIZON_S = 20.0
_REACH = 0.5  # of the flight that is left; a goal beyond it would be enjoyed for too short a time
_BOLDNESS = (1.0, 1.8, 1.8, 1.0, 1.8)  # rival plans take turns with these factors on that
_CRUISING_W = 140.0
_TRUSTED_S = 6.0  # after which a peer is expected to go on as it does
_CENTRING_STEPS = 3
_STEP_WITH_BACKHAUL = 3  # in plain steps, since each trial is routed and shared out
_REST = math.inf


@dataclass(frozen=True)
class Effort:
    """How hard to search. Work is counted in steps of about a millisecond."""

    first_plans: int
    later_plans: int
    sweeps: int  # over all UAVs, for each new plan
    rethink_s: float  # between new plans
    sweep_s: float  # between sweeps of the plan that is flown
    rounds: int  # of reassigning users, before each sweep
    rehearsal_points: int
    steps_per_s: float = math.inf
    first_steps: float = math.inf  # in the first slot, which has no deadline


@dataclass(frozen=True)
class Options:
    """A choice among whole plans, or else among one UAV's `trials`."""

    probes: np.ndarray  # [PROBES, C, N]
    allowed: np.ndarray  # [C, N]
    situation: Situation
    plans: Plans
    trials: Trials | None = None


class GoalSeeker(ABC):
    """It plans for the whole fleet. UAVs that know the same make the same plan, and each flies its part."""

    def __init__(self, scenario: Scenario, effort: Effort) -> None:
        self.scenario = scenario
        self.effort = effort
        self.observer: int | None = None  # the UAV that it flies, if it knows less than everything
        self.navigator = Navigator(scenario)
        self.search = Search(scenario, self.navigator)
        self.slot = 0
        self._belief = Belief(scenario) if scenario.sensing else None
        self._work: Iterator[float] | None = None
        self._credit = 0.0
        self._situation: Situation | None = None

    @abstractmethod
    def scores(self, options: Options) -> np.ndarray:
        """[C, N]; the best that is allowed is taken."""

    def choose(self, options: Options) -> np.ndarray:
        return np.where(options.allowed, self.scores(options), -np.inf).argmax(axis=0)

    def pace(self, seconds_to_goal: np.ndarray) -> np.ndarray | float:
        """The share of full speed [M, E]."""
        return 1.0

    @property
    def time_s(self) -> float:
        return self.slot * self.scenario.time.slot_s

    @property
    def horizon_s(self) -> float:
        """How long there is until the episode or the batteries end."""
        battery_s = loiter.lasting_energy_j(self.scenario) / _CRUISING_W
        return max(min(self.scenario.time.duration_s, battery_s) - self.time_s, _SHORTEST_HORIZON_S)

    @property
    def flown(self) -> Plans:
        """The first of the plans that are being worked on."""
        return self.plans.taken(np.arange(self._episodes))

    def steer(self, positions: Positions) -> np.ndarray:
        self.observer = positions.observer
        if self._belief and self.observer is not None:
            positions = self._belief.update(positions)
        xyz, expected = self.navigator.place(positions), self.navigator.expected(positions)
        if self._work is None:
            self._episodes = xyz.shape[-1]
            self._earlier_xyz = xyz
            self._radius_m = np.zeros(self._episodes)
            self._work = self._think()
        elif self._has_news(expected):
            self._rethink_at_s = 0.0
        self._positions = expected
        self._xyz = xyz
        self._situation = None
        self._tiled: dict[int, Situation] = {}
        self._do_some_work(self._work)
        self._earlier_xyz = xyz
        goals = self.plans.goals[..., : self._episodes]
        if self._radius_m.any():
            circling = loiter.next_place(self.scenario, xyz[:2], goals[:2], self._radius_m)
            goals = np.concatenate([circling, goals[2:]])
        pace = np.where(self._radius_m > 0, 1.0, self.pace(self.search.seconds_to(xyz, goals)))
        self.slot += 1
        return self.navigator.velocity(positions, goals, pace)

    def situation(self, plans: Plans | None = None) -> Situation:
        """The present slot's, once for each of the `plans`."""
        if self._situation is None:
            self._situation = self._read_situation()
        return self._situation if plans is None else self._with_boldness(plans.boldness)

    def _with_boldness(self, boldness: np.ndarray) -> Situation:
        copies = len(boldness) // self._episodes
        if copies not in self._tiled:
            self._tiled[copies] = self.situation().tiled(copies)
        situation = self._tiled[copies]
        return replace(situation, reach_m=situation.reach_m * boldness)

    # The work, as a generator that says what each step has cost

    def _do_some_work(self, work: Iterator[float]) -> None:
        allowance = self.effort.steps_per_s * max(self.scenario.time.slot_s, 0.2)
        self._credit += allowance + (self.effort.first_steps if self.slot == 0 else 0)
        self.search.reseed(self.slot)
        factor = _STEP_WITH_BACKHAUL if self.scenario.backhaul and self.slot else 1
        while self._credit > 0:
            cost = next(work) * factor
            self._credit = 0 if cost == _REST else self._credit - cost

    def _think(self) -> Iterator[float]:
        self.plans = self.search.plans_at(self.situation(), self._xyz.copy())
        count = self.effort.first_plans
        while True:
            self._rethink_at_s = self.time_s + self.effort.rethink_s
            yield from self._rethink(count)
            count = self.effort.later_plans
            while self.time_s < self._rethink_at_s:
                due_s = self.time_s + self.effort.sweep_s
                while self.time_s < min(due_s, self._rethink_at_s):
                    yield _REST
                yield from self._sweep()

    def _rethink(self, count: int) -> Iterator[float]:
        """Raise rivals to the plan, polish them all, and keep the best."""
        search, rivals = self.search, count - 1
        layouts = search.scattered(self.situation(), self.plans.goals, rivals)
        for _ in range(_CENTRING_STEPS):
            layouts = search.centred(self.situation().tiled(rivals), layouts)
            yield 1.5
        if self.scenario.backhaul:
            layouts = search.relayed(self.situation().tiled(rivals), layouts, rivals)
            yield 3
        boldness = np.resize(_BOLDNESS[: 1 if self.observer is not None else None], rivals)
        boldness = boldness.repeat(self._episodes)
        goals = search.dealt(self._with_boldness(boldness), layouts)
        yield 2
        new = search.plans_at(self._with_boldness(boldness), goals)
        self.plans = self.plans.joined(replace(new, boldness=boldness))
        if self.slot == 0:  # nothing is lost by changing the plan before anyone has moved
            self._keep_best(self.probe_plans(self.plans, way=None), keep_others=True)
        yield 2
        for sweep in range(self.effort.sweeps):
            self.before_sweep(sweep)
            yield from self._sweep()
        way = []
        for point in range(self.effort.rehearsal_points):
            share = (point + 0.5) / self.effort.rehearsal_points
            way.append(search.value_on_the_way(self.situation(self.plans), self.plans, share))
            yield 3
        self._keep_best(self.probe_plans(self.plans, np.stack(way)))
        self._radius_m = loiter.best_radius(self.scenario, self.plans.goals[:2], self._worth_at)
        yield 2

    def before_sweep(self, sweep: int) -> None:  # noqa: B027
        """A chance to drop some of the rival plans."""

    def _sweep(self) -> Iterator[float]:
        self.search.refresh(self.situation(self.plans), self.plans, self.effort.rounds)
        yield 1.5
        for uav in range(self.scenario.uavs.count):
            situation = self.situation(self.plans)
            trials = self.search.trials(situation, self.plans, uav)
            probes = self.probe_trials(situation, trials)
            choice = self.choose(Options(probes, trials.allowed, situation, self.plans, trials))
            self.plans.adopt(trials, choice)
            yield 1

    def _keep_best(self, probes: np.ndarray, keep_others: bool = False) -> None:
        count, episodes = probes.shape[1:]
        allowed = np.ones((count, episodes), dtype=bool)
        best = self.choose(Options(probes, allowed, self.situation(self.plans), self.plans))
        order = (best + np.arange(count if keep_others else 1)[:, None]) % count
        self.plans = self.plans.taken((order * episodes + np.arange(episodes)).reshape(-1))

    # Probes

    def probe_trials(self, situation: Situation, trials: Trials) -> np.ndarray:
        here, kept = trials.places[:, STOPPED, None], trials.places[:, KEPT, None]
        flying = situation.uav_active.sum(axis=0).clip(min=1)
        probes = np.zeros((len(PROBES), *trials.values.shape), np.float32)
        probes[0] = trials.values
        probes[3] = self.search.seconds_to(here, trials.places) / (situation.horizon_s * flying)
        probes[4] = (trials.places != kept).any(axis=0)
        relative: np.ndarray = probes - probes[:, :1]
        return relative

    def probe_plans(self, plans: Plans, way: np.ndarray | None) -> np.ndarray:
        now = np.resize(
            self.search.value_at(self.situation(), self.situation().uav_xyz), len(plans.boldness)
        )
        probes = self.plan_probes(self.situation(plans), plans, way, now)
        probes = probes.reshape(len(PROBES), -1, self._episodes)
        probes[4, 1:] = 1
        relative: np.ndarray = probes - probes[:, :1]
        return relative

    def plan_probes(
        self, situation: Situation, plans: Plans, way: np.ndarray | None, now: np.ndarray
    ) -> np.ndarray:
        """[PROBES, N], given the values at points of the flight [..., N] and before it [N].

        Those count for as long as it lasts.
        """
        search = self.search
        seconds = search.seconds_to(situation.uav_xyz, plans.goals) * situation.uav_active
        in_flight = np.minimum(seconds.max(axis=0) / situation.horizon_s, 1)
        arrived = search.value(situation, plans)
        if self.scenario.backhaul:  # an outage has no logarithm, but costs only as long as it lasts
            now = np.maximum(now, arrived - 1)
            way = None if way is None else np.maximum(way, arrived - 1)
        way = (now + arrived) / 2 if way is None else np.atleast_2d(way).mean(axis=0)
        travel = sum_over(seconds, 0) / (
            situation.horizon_s * situation.uav_active.sum(axis=0).clip(min=1)
        )
        parts = [arrived, in_flight * (way - arrived), in_flight * (now - arrived), travel, 0 * now]
        return np.stack(parts).astype(np.float32)

    def _worth_at(self, xy: np.ndarray) -> np.ndarray:
        """The objective [E] with UAVs at `xy` [2, M, E], and zero if that is forbidden."""
        situation, places = self.situation(), np.concatenate([xy, self.plans.goals[2:]])
        model = self.search.model
        situation = model.routed(situation, model.link_table(places))
        power = model.fleet_power(situation, places)
        worth = np.exp(model.value(situation, power, self.plans.access))
        allowed = np.asarray(self.scenario.allowed_airspace.allows(self.plans.goals, places))
        return np.where(allowed.all(axis=0), worth, 0.0)

    # What it knows

    def _read_situation(self) -> Situation:
        uavs, time = self.scenario.uavs, self.scenario.time
        horizon_s = np.full(self._episodes, self.horizon_s)
        reach_m = _REACH * uavs.speed_mps * horizon_s
        xyz = self._xyz
        if (
            self._radius_m.any()
        ):  # one that circles its goal has arrived, and must not drag it along
            goals = self.plans.goals[..., : self._episodes]
            xyz = np.where(squared_norm(goals - xyz) < (1.2 * self._radius_m) ** 2, goals, xyz)
        situation = Situation.of(self._positions, xyz, horizon_s, reach_m)
        if self.observer is None or self.time_s < _TRUSTED_S or self._radius_m.any():
            return situation
        # Peers know other users, and follow plans of their own.
        ahead = (self._xyz - self._earlier_xyz)[:2] / time.slot_s * (_REACH / 2 * horizon_s)
        ahead[:, self.observer] = 0
        reach_m = np.sqrt(squared_norm(ahead))
        reach_m[self.observer] = situation.reach_m[self.observer]
        return replace(situation, reach_centre=situation.reach_centre + ahead, reach_m=reach_m)

    def _has_news(self, positions: Positions) -> bool:
        """Whether someone came or went. Batteries do not count, as they would tie episodes together."""
        if self.scenario.uavs.has_battery or self.scenario.base or self.observer is not None:
            slot_s = self.scenario.time.slot_s
            return any(
                0 <= self.time_s - each.at_s + 1e-9 < slot_s for each in self.scenario.events
            )
        masks = ("uav_active", "user_active")
        return not all(
            np.array_equal(getattr(positions, name), getattr(self._positions, name))
            for name in masks
        )
