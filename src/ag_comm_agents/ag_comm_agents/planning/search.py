"""The search for the fewest stations that meet the goal, and for the best that a number can do."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from ag_comm_agents.planning.candidates import Candidates
from ag_comm_agents.planning.estimate import Estimator, Trial
from ag_comm_agents.planning.judge import Judge, Verdict
from ag_comm_agents.planning.moves import Moves, best_of
from ag_comm_sim.scenario.uavs import MAX_UAVS
from ag_comm_sim.support.errors import InputError

_WITHIN_REACH = 0.1  # of the goal; a size whose quick search comes this near gets a thorough one
_RESTARTS = 6
_RESTART_WORK = 1_000_000  # restarts × stations² × samples, at the most
_SMALL_FLEET = 8
_FINALISTS = 3
_PATIENCE = 3  # sizes in a row that gain nothing, before the goal is given up
_WORTHWHILE = 0.15  # of what is lacking, as a gain over those sizes
_LLOYD_ROUNDS = 10


class Search:
    """It keeps the best placements that it has found of each size, and builds on them."""

    def __init__(
        self,
        candidates: Candidates,
        show: Callable[[int, float], None] = lambda size, value: None,
        restarts: int = _RESTARTS,
    ) -> None:
        """`show` hears of each size that has been tried, and about what share it serves."""
        self.task = candidates.task
        self.judge = Judge(self.task)
        self.estimator = Estimator(candidates)
        self.candidates = candidates
        self._moves = Moves(self.estimator)
        self._show = show
        self._restarts = restarts
        self._found: dict[int, list[Trial]] = defaultdict(list)
        self._starts: dict[int, list[Trial]] = defaultdict(list)  # with relays, for larger sizes
        self._verdicts: dict[int, Verdict] = {}
        self._largest = 0

    def fewest(self, most: int = MAX_UAVS) -> Verdict:
        """The smallest fleet that meets the goal, or else the smallest that comes as near as any."""
        values: list[float] = []
        while len(values) < most and not self._has_stalled(values):
            if (trial := self._quick(len(values) + 1)) is None:
                break
            values.append(trial.value)
            if trial.value >= self.task.share - _WITHIN_REACH:
                verdict = self._thorough(len(trial))
                if verdict.meets_goal:
                    return self._pruned(verdict)
                # The verdict moves in whole people, and the estimate knows nothing of fading.
                values[-1] = (trial.value + min(verdict.served_share, verdict.assured_share)) / 2
        size = 1 + int(np.argmax(np.array(values) >= max(values) - self._a_gain))
        return self._pruned(self._thorough(size))

    def best(self, size: int) -> Verdict:
        if self._quick(size) is None:
            raise InputError(
                f"the airspace has room for {self._largest} stations that are "
                f"{self._moves.gap_m:.0f} m apart, and not for {size}"
            )
        return self._thorough(size)

    def one_more(self, size: int) -> Verdict | None:
        is_possible = size < MAX_UAVS and self._quick(size + 1)
        return self._thorough(size + 1, restarts=0) if is_possible else None

    @property
    def _a_gain(self) -> float:
        """Less than this is not worth a drone: half a person, or a quarter of a point."""
        return max(0.5 / self.task.scenario.users.count, 0.0025)

    def _has_stalled(self, values: list[float]) -> bool:
        if len(values) <= _PATIENCE:
            return False
        earlier = max(values[:-_PATIENCE])
        waiting = (
            each for size in self._starts if size > len(values) for each in self._starts[size]
        )
        best = max([*values[-_PATIENCE:], *(trial.value for trial in waiting)])
        # Near the goal a small gain counts, and so it does while overloaded cells serve next to none.
        short = max(self.task.share - earlier, 0.01)
        return best <= earlier + min(self._a_gain, _WORTHWHILE * short, earlier)

    def _pruned(self, verdict: Verdict) -> Verdict:
        """Take stations away for as long as the goal still holds."""
        while verdict.meets_goal and (size := len(verdict.stations)) > 1:
            trial = self._best_found(size)
            assert trial
            smaller = best_of(self._moves.shrunk(trial, station) for station in range(size))
            if smaller is None or self._descend(smaller).value < self.task.share - _WITHIN_REACH:
                break
            if not (other := self._thorough(size - 1, restarts=2)).meets_goal:
                break
            verdict = other
        return verdict

    def _quick(self, size: int) -> Trial | None:
        """Grow the fleet to `size`, one station at a time. It gives None if there is no room."""
        while self._largest < size:
            smaller = self._best_found(self._largest)
            for start in self._with_relay_chain(smaller):
                self._starts[len(start)].append(start)
            larger = self._largest + 1
            starts = [self._moves.grown(smaller), best_of(self._starts[larger])]
            starts.append(self._on_clusters(larger) if larger > 1 else None)
            if (best := best_of(starts)) is None:
                return None
            self._found[larger].append(best)
            # A descent costs the square of the size, so a large fleet gets one only now and then.
            if larger <= _SMALL_FLEET or larger % (larger // 4) == 0:
                for start in filter(None, starts):
                    best = best_of([best, self._descend(start)]) or best
            self._largest = larger
            self._show(larger, best.value)
        return self._best_found(size)

    def _thorough(self, size: int, restarts: int = _RESTARTS) -> Verdict:
        affordable = _RESTART_WORK // (size * size * self.candidates.sample_xy.shape[1])
        restarts = min(restarts, self._restarts, affordable)
        if size > _SMALL_FLEET and (best := self._best_found(size)):
            self._descend(best)
        for restart in range(restarts):
            if start := self._shaken(size) if restart % 3 else self._on_clusters(size):
                self._descend(start)
        by_value = {round(trial.value, 6): trial for trial in self._found[size]}
        verdicts = [self._verdicts[size]] if size in self._verdicts else []
        for value in sorted(by_value, reverse=True)[:_FINALISTS]:
            trial = self._moves.refined(by_value[value])
            self._found[size].append(trial)
            verdicts.append(self.judge.tuned_verdict(self.estimator.stations(trial)))
            shortfall = self.task.share - verdicts[-1].assured_share
            if verdicts[-1].meets_goal or shortfall > _WITHIN_REACH / 2 or not restarts:
                break
        self._verdicts[size] = max(verdicts, key=lambda verdict: verdict.rank)
        return self._verdicts[size]

    def _descend(self, start: Trial) -> Trial:
        trial = self._moves.descend(start)
        self._found[len(trial)].append(trial)
        return trial

    def _best_found(self, size: int) -> Trial | None:
        return best_of(self._found[size])

    def _shaken(self, size: int) -> Trial | None:
        """The best so far, with two of its stations taken away and placed afresh."""
        trial = self._best_found(size)
        for _ in range(min(2, size)):
            if trial:
                trial = self._moves.shrunk(trial, int(self._moves.generator.integers(len(trial))))
        while trial is None or len(trial) < size:
            if (trial := self._moves.grown(trial)) is None:
                break
        return trial

    def _on_clusters(self, size: int) -> Trial | None:
        """A start that shares the people out: a station for each cluster of a k-means."""
        xy, listed = self.candidates.sample_xy, self.candidates.listed
        if size > xy.shape[1]:
            return None
        centres = xy[:, self._moves.generator.choice(xy.shape[1], size, replace=False)]
        for _ in range(_LLOYD_ROUNDS):
            nearest = np.hypot(*(xy[:, None] - centres[..., None])).argmin(axis=0)
            members = nearest == np.arange(size)[:, None]
            centres = xy @ members.T / members.sum(axis=1).clip(min=1)
        places = np.empty(0, int)
        for gains in self._moves.gains(members + 1e-3, size)[:size]:
            is_clear = self._moves.is_clear(self.candidates.xyz[:, :listed], places)
            if not is_clear.any():
                return None
            places = np.append(places, np.where(is_clear, gains, -1).argmax())
        return self.estimator.best(places[:, None], np.zeros(size, bool))

    def _with_relay_chain(self, trial: Trial | None) -> Iterator[Trial]:
        """With a station where it is needed most, and the relays to reach it.

        No single move finds that, since a relay is worth nothing until its chain is whole.
        """
        if (links := self.estimator.links) is None:
            return
        places, is_relay, unserved = self._moves.rest(trial)
        xyz = self.candidates.xyz
        gains = self._moves.gains(unserved[None], int((~is_relay).sum()) + 1)[0]
        gains = np.where(self._moves.is_clear(xyz[:, : len(gains)], places), gains, -1)
        # Of the places that are about as good, the highest sees furthest.
        target = int(np.where(gains >= 0.9 * gains.max(), xyz[2, : len(gains)], -np.inf).argmax())
        users = gains[target] if trial else self.task.scenario.users.count
        relays = links.chain(places, target, max(users, 1.0) * self.task.rate_bps)
        if not relays:
            return
        places = np.concatenate([places, relays, [target]])
        if all(
            self._moves.is_clear(xyz[:, place, None], places[:index]).item()
            for index, place in enumerate(places)
        ):
            for as_relay in (True, False):
                roles = np.concatenate([is_relay, [as_relay] * len(relays), [False]])
                yield self.estimator.best(places[:, None], roles)
