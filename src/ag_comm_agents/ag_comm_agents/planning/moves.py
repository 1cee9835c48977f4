"""Local search: moving one station at a time, to the best of a shortlist of candidates."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from ag_comm_agents.planning.estimate import Estimator, Trial

_MOST_SCREENED = 400  # samples of people, by whom candidates are shortlisted
_EACH_LIST = 3  # candidates from each way of scoring them
_NEIGHBOURS = 8
_BRIDGES = 10
_MOST_PASSES = 4
_WORTH_A_PASS = 1e-3  # of the value
_UNRELATED = 1.5  # shadowing distances; nearer UAVs fade together, which the estimate leaves out
_REFINEMENTS = (1 / 2, 1 / 4, 1 / 8)  # of the grid's step
_BEARINGS = np.arange(8) * (np.pi / 4)
_AROUND = np.stack([np.cos(_BEARINGS), np.sin(_BEARINGS), np.zeros(8)])
_STEPS = np.column_stack([_AROUND, np.array([0, 0, 0.5]), np.array([0, 0, -0.5])])


def best_of(trials: Iterable[Trial | None]) -> Trial | None:
    return max(filter(None, trials), key=lambda trial: trial.value, default=None)


class Moves:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.candidates = candidates = estimator.candidates
        self.generator = np.random.default_rng(estimator.task.seed)
        scenario = estimator.task.scenario
        unrelated_m = _UNRELATED * scenario.radio.channel.shadowing_distance_m
        # A relief needs room beside each of two neighbours.
        self.gap_m = max(2 * scenario.spacing_m + 1, min(unrelated_m, scenario.area.size_m / 6))
        samples = candidates.sample_xy.shape[1]
        self._screened = self.generator.permutation(samples)[:_MOST_SCREENED]
        self._listed_xyz = candidates.xyz[:, : candidates.listed].astype(np.float32)
        self._reach = lru_cache(maxsize=4)(self._chance_of_reaching)

    def descend(self, trial: Trial) -> Trial:
        """Move each station in turn, until that gains little."""
        for _ in range(_MOST_PASSES):
            before = trial.value
            for station in self.generator.permutation(len(trial)):
                trial = best_of([trial, self._moved(trial, station)]) or trial
            if trial.value <= before * (1 + _WORTH_A_PASS):
                break
        return trial

    def grown(self, trial: Trial | None) -> Trial | None:
        """With one station more, if there is room for it."""
        return self._best_addition(*self.rest(trial), trial, np.empty(0, int))

    def shrunk(self, trial: Trial, station: int) -> Trial | None:
        places, is_relay, _ = self.rest(trial, station)
        return None if is_relay.all() else self.estimator.best(places[:, None], is_relay)

    def refined(self, trial: Trial) -> Trial:
        """Let the stations leave the grid, by ever smaller steps."""
        candidates = self.candidates
        for share in _REFINEMENTS * 2 if candidates.step_m else ():
            for station, place in enumerate(trial.places):
                steps = _STEPS * share * candidates.step_m
                xy = candidates.xyz[:2, place, None] + steps[:2]
                xyz = candidates.hovering(xy, candidates.heights_m(place[None]) + steps[2])
                xyz = xyz[:, self.is_clear(xyz, np.delete(trial.places, station))]
                if xyz.size:
                    tried = np.repeat(trial.places[:, None], xyz.shape[1], axis=1)
                    tried[station] = candidates.add(xyz)
                    trial = best_of([trial, self.estimator.best(tried, trial.is_relay)]) or trial
        return trial

    def gains(self, unserved: np.ndarray, cells: int) -> np.ndarray:
        """How many of the `unserved` [W, N] each listed candidate would reach: [2W, C].

        It is counted twice: for a cell with an even share of the people, and for a quiet one.
        """
        capacity, users = self.estimator.capacity(cells), self.estimator.task.scenario.users.count
        weights = (unserved[:, self._screened] * users / len(self._screened)).astype(np.float32)
        needed_db = capacity.needed_db(users / cells / np.array([1, 4]))
        return np.vstack([weights @ self._reach(3 * round(each / 3)) for each in needed_db])

    def is_clear(self, xyz: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Which places [3, n] keep their distance from the candidates `others`."""
        east, north = xyz[:2, None] - self.candidates.xyz[:2, others, None].astype(xyz.dtype)
        is_clear: np.ndarray = (east * east + north * north >= self.gap_m**2).all(axis=0)
        return is_clear

    def _moved(self, trial: Trial, station: int) -> Trial | None:
        offset = self._listed_xyz - self.candidates.xyz[:, trial.places[station], None]
        near = _top(-(offset * offset).sum(axis=0), 3 * _NEIGHBOURS)
        near = np.append(self.generator.permutation(near)[:_NEIGHBOURS], trial.places[station])
        return self._best_addition(*self.rest(trial, station), trial, near)

    def rest(
        self, trial: Trial | None, without: int | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The other stations' places and roles, and each sample's chance that they leave it out."""
        if trial is None:
            return np.empty(0, int), np.empty(0, bool), np.ones(self.candidates.sample_xy.shape[1])
        kept = np.arange(len(trial)) != without
        return trial.places[kept], trial.is_relay[kept], 1 - trial.served[kept].sum(axis=0)

    def _best_addition(
        self,
        places: np.ndarray,
        is_relay: np.ndarray,
        unserved: np.ndarray,
        before: Trial | None,
        also: np.ndarray,
    ) -> Trial | None:
        is_clear = self.is_clear(self._listed_xyz, places)
        gains = self.gains(self._local_views(unserved), int((~is_relay).sum()) + 1)
        bridges = np.empty(0, int)
        if links := self.estimator.links:
            fed_users = links.feed_bps(places) / self.estimator.task.rate_bps
            # All of a cell's users want the rate, so one that is fed for half of them is of little use.
            load = np.maximum(gains, self.estimator.task.scenario.users.count * (not places.size))
            gains = gains * np.minimum(1, fed_users / (load + 1e-9)) ** 4
            if before and places.size:
                bridges = self._bridges(places, before, is_clear)
        shortlist = [_top(np.where(is_clear, each, -1), _EACH_LIST) for each in gains]
        as_cell = self._tried(places, is_relay, np.concatenate([*shortlist, bridges, also]), False)
        if not bridges.size or is_relay.all():
            return as_cell
        return best_of([as_cell, self._tried(places, is_relay, np.append(bridges, also), True)])

    def _tried(
        self, places: np.ndarray, is_relay: np.ndarray, added: np.ndarray, as_relay: bool
    ) -> Trial | None:
        added = np.unique(added)
        added = added[self.is_clear(self.candidates.xyz[:, added], places)]
        if not added.size:
            return None
        tried = np.vstack([np.repeat(places[:, None], len(added), axis=1), added])
        return self.estimator.best(tried, np.append(is_relay, as_relay))

    def _local_views(self, unserved: np.ndarray) -> np.ndarray:
        """All the unserved [N], and then those around two of them: [3, N]."""
        xy, weights = self.candidates.sample_xy, unserved.clip(min=0.0) + 1e-12
        centres = self.generator.choice(len(weights), 2, p=weights / weights.sum())
        distance_m = np.hypot(*(xy[:, None] - xy[:, centres, None]))
        radius_m = (np.ptp(xy, axis=1).max() + 1) * np.array([[0.1], [0.3]])
        return weights * np.vstack([np.ones(len(weights)), np.exp(-((distance_m / radius_m) ** 2))])

    def _bridges(self, places: np.ndarray, before: Trial, is_clear: np.ndarray) -> np.ndarray:
        """Candidates that could feed the one of `places` that is fed worst."""
        assert self.estimator.links
        links, routes_fed = self.estimator.links, before.fed[np.isin(before.places, places)]
        widths_bps = links.widths_bps(places)
        starved = (routes_fed if routes_fed.min() < 1 else widths_bps).argmin()
        feed_bps = links.feed_bps(np.delete(places, starved))
        width_bps = np.minimum(feed_bps, links.unblocked_bps(places[starved]))
        # The widest in free space all lie together, and one hill could block them all.
        luck = self.generator.uniform(0.7, 1.0, len(width_bps))
        return _top(np.where(is_clear, width_bps * luck, -1), _BRIDGES)

    def _chance_of_reaching(self, needed_db: float) -> np.ndarray:
        """[screened, C]"""
        level_db = self.candidates.level_db[: self.candidates.listed, self._screened].T
        chance: np.ndarray = ndtr((level_db - needed_db) / np.float32(self.estimator.spread_db))
        return np.ascontiguousarray(chance)


def _top(scores: np.ndarray, count: int) -> np.ndarray:
    """The numbers of the highest, in no order."""
    count = min(count, len(scores))
    return np.argpartition(scores, -count)[-count:]
