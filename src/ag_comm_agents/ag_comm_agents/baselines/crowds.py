"""Improving the assignment of more users than every swap could be tried for."""

from itertools import pairwise

import numpy as np

from ag_comm_agents.baselines.stakes import BETTER, Stakes
from ag_comm_agents.probes.settling import sums_by_uav
from ag_comm_sim.arrays import sum_over

_NUDGE = 1e-6


def improve_each_pair(link: np.ndarray, access: np.ndarray, stakes: Stakes) -> np.ndarray:
    """Improve `access` [K, E] in place, and say in which episodes that could be done.

    For each two UAVs it tries the most promising move and swap. Pairs that share no UAV do not
    affect each other's users, so it makes the changes of many at once.
    """
    _, uavs, count = link.shape
    episodes = np.arange(count)
    changes = PairChanges(link, access, stakes)
    sums = changes.sums
    is_free = np.ones((uavs, count), dtype=bool)
    for _ in range(uavs // 2):
        worth = stakes.combine(
            [each + change for each, change in zip(sums, changes.of_sums, strict=True)]
        )
        worth = (worth * (changes.is_possible & is_free[:, None] & is_free)).reshape(-1, count)
        acting = episodes[worth.max(axis=0) > BETTER * stakes.combine(sums)]
        if not acting.size:
            break
        is_swap, source, target = np.unravel_index(worth[:, acting].argmax(axis=0), (2, uavs, uavs))
        access[changes.leaver[is_swap, source, target, acting], acting] = target
        swaps = is_swap > 0
        access[changes.leaver[1, target, source, acting][swaps], acting[swaps]] = source[swaps]
        for each, change in zip(sums, changes.of_sums, strict=True):
            each[acting] += change[is_swap, source, target, acting]
        is_free[source, acting] = False
        is_free[target, acting] = False
    return np.asarray(~is_free.all(axis=0))


class PairChanges:
    """The best move and the best swap [2, from, to, E], chosen by the objective's slope."""

    def __init__(self, link: np.ndarray, access: np.ndarray, stakes: Stakes) -> None:
        uavs = link.shape[1]
        self._access = access
        self._uavs = uavs
        load = sums_by_uav(stakes.present, access, uavs)
        own_link = np.take_along_axis(link, access[:, None], axis=1)
        company = np.take_along_axis(load, access, axis=0)[:, None]
        fewer, same, more = (stakes.terms(own_link, company + n) for n in (-1, 0, 1))
        self.sums = [sum_over(term[:, 0], 0) for term in same]
        slopes = self._slopes(stakes)

        # What a user's own terms gain on each UAV [K, M, E]: if it moves there, and if it swaps.
        moving = [new - old for new, old in zip(stakes.terms(link, load + 1), fewer, strict=True)]
        swapping = [new - old for new, old in zip(stakes.terms(link, load), same, strict=True)]
        absent = np.where(stakes.present > 0, 0.0, -np.inf)[:, None]
        mover, swapper = (
            self._keenest(sum(map(np.multiply, slopes, gains), absent))
            for gains in (moving, swapping)
        )
        self.leaver = np.stack([mover, swapper])

        self.of_sums = []
        for index, term in enumerate(same):
            relief = sums_by_uav((fewer[index] - term)[:, 0], access, uavs)
            burden = sums_by_uav((more[index] - term)[:, 0], access, uavs)
            moved = np.take_along_axis(moving[index], mover, axis=0) + relief[:, None] + burden
            swapped = np.take_along_axis(swapping[index], swapper, axis=0)
            self.of_sums.append(np.stack([moved, swapped + swapped.transpose(1, 0, 2)]))
        can_move = (load > 0)[:, None] & stakes.flying & ~np.eye(uavs, dtype=bool)[..., None]
        self.is_possible = np.stack([can_move, can_move & (load > 0)])
        for change in self.of_sums:
            change *= self.is_possible

    def _slopes(self, stakes: Stakes) -> list[np.ndarray]:
        """Of the objective in each of its sums [E]."""
        slopes = []
        for index, each in enumerate(self.sums):
            nudge = _NUDGE * np.abs(each) + 1e-30
            nudged = [*self.sums[:index], each + nudge, *self.sums[index + 1 :]]
            slopes.append((stakes.combine(nudged) - stakes.combine(self.sums)) / nudge)
        return slopes

    def _keenest(self, gain: np.ndarray) -> np.ndarray:
        """Of each UAV's users, the one [from, to, E] with the most `gain` [K, M, E] on each other."""
        keenest = np.zeros((self._uavs, *gain.shape[1:]), dtype=int)
        for episode, access in enumerate(self._access.T):
            order = access.argsort(kind="stable")
            ranked = gain[order, :, episode]
            bounds = access[order].searchsorted(np.arange(self._uavs + 1)).tolist()
            for uav, (first, end) in enumerate(pairwise(bounds)):
                if first < end:
                    keenest[uav, :, episode] = order[first + ranked[first:end].argmax(axis=0)]
        return keenest
