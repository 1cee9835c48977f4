"""The access game of the paper's appendix A: a user's payoff is its link over its UAV's load.

Links are [K, M, E], for E games at once.
"""

from functools import lru_cache

import numpy as np

from ag_comm_sim.arrays import one_hot
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError

MAX_PROFILES = 70_000
_TIE = 1e-12
_SAMPLE_EVERY_S = 5.0
_TOTALS_AT_ONCE = 4_000_000


@lru_cache(maxsize=4)
def profiles(users: int, uavs: int) -> np.ndarray:
    """Every way for the users to choose: [K, P]."""
    if uavs**users > MAX_PROFILES:
        raise InputError(
            f"{users} users and {uavs} UAVs make more than {MAX_PROFILES:,} ways to choose, "
            "too many to enumerate"
        )
    return np.arange(uavs**users) // uavs ** np.arange(users)[::-1, None] % uavs


def payoffs(link: np.ndarray, access: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each user gets [K, E], and the most that it could get by switching alone."""
    joined = one_hot(access, link.shape[1], link)
    offers = link / (joined.sum(axis=0) - joined + 1)
    return (offers * joined).sum(axis=1), offers.max(axis=1)


def pure_equilibria(link: np.ndarray) -> np.ndarray:
    """The choices [K, N] from which no user gains by switching, for one game [K, M]."""
    choices = profiles(*link.shape)
    own, best = payoffs(link[:, :, None], choices)
    return choices[:, (best <= own * (1 + _TIE)).all(axis=0)]


def mixed_equilibrium(link: np.ndarray) -> tuple[float, float] | None:
    """For a 2×2 game, each user's probability of the first UAV, if both can be indifferent."""
    (l11, l12), (l21, l22) = link
    p, q = (2 * l21 - l22) / (l21 + l22), (2 * l11 - l12) / (l11 + l12)
    return (float(p), float(q)) if 0 < p < 1 and 0 < q < 1 else None


@lru_cache(maxsize=4)
def _shares(users: int, uavs: int) -> np.ndarray:
    """Each profile's share of each link: [P, K·M]."""
    joined = one_hot(profiles(users, uavs), uavs, np.zeros(0))
    return (joined / np.maximum(joined.sum(axis=0), 1)).reshape(users * uavs, -1).T


def optimum(link: np.ndarray) -> np.ndarray:
    """The best total payoff [E]."""
    shares, flat = _shares(*link.shape[:2]), link.reshape(-1, link.shape[2])
    size = max(1, _TOTALS_AT_ONCE // len(shares))
    return np.concatenate(
        [(shares @ flat[:, at : at + size]).max(axis=0) for at in range(0, flat.shape[1], size)]
    )


def price_of_anarchy(link: np.ndarray) -> float:
    """The worst equilibrium's total over the best total, for one game [K, M].

    It takes the pure equilibria and, at 2×2, the mixed one.
    """
    totals = list(payoffs(link[:, :, None], pure_equilibria(link))[0].sum(axis=0))
    if link.shape == (2, 2) and (mixed := mixed_equilibrium(link)):
        p, q = mixed
        totals.append(np.outer([p, 1 - p], [q, 1 - q]).ravel() @ _shares(2, 2) @ link.ravel())
    return float(min(totals) / optimum(link[:, :, None])[0])


def anarchy_map(l21: float, l22: float, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The paper's figure 9: the grid over [0.1, 1.1], and the price of anarchy at [l11, l12]."""
    grid = np.linspace(0.1, 1.1, round(1 / step) + 1).round(10)
    return grid, np.array(
        [[price_of_anarchy(np.array([[a, b], [l21, l22]])) for b in grid] for a in grid]
    )


class GameMeter:
    """How far a policy's users are from an equilibrium and from the optimum, sampled every 5 s."""

    def __init__(self, scenario: Scenario) -> None:
        self._radio = RadioModel(scenario)
        if not self._radio.band.shares_in_time or scenario.has_absences:
            raise InputError(
                "the access game needs a downlink with a split or shared band, and everyone present"
            )
        self._every = min(scenario.time.slots_in(_SAMPLE_EVERY_S), scenario.time.slots)
        self._enumerable = scenario.uavs.count**scenario.users.count <= MAX_PROFILES
        self._slots = 0
        self._sums: dict[str, np.ndarray] = {}

    def add(self, slot: Slot) -> None:
        self._slots += 1
        if self._slots % self._every:
            return
        link = self._radio.links(np.asarray(slot.service.power))
        own, best = payoffs(link, np.asarray(slot.service.access))
        regret = (best - own) / best.clip(min=1e-300)  # out of everyone's range, it has none
        sample = {"regret": regret.mean(axis=0), "equilibrium_share": (regret <= _TIE).all(axis=0)}
        if self._enumerable:
            sample["optimum_share"] = own.sum(axis=0) / optimum(link).clip(min=1e-300)
        self._sums = {name: self._sums.get(name, 0.0) + value for name, value in sample.items()}

    def figures(self) -> dict[str, np.ndarray]:
        return {name: total / (self._slots // self._every) for name, total in self._sums.items()}
