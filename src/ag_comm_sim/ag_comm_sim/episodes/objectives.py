"""What the UAVs fly for. Rates are in bit/s."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, TypeAlias, TypeVar, cast

import numpy as np

from ag_comm_sim.arrays import A, Array, headcount, masked, namespace, sum_over
from ag_comm_sim.radio import Service
from ag_comm_sim.radio.fairness import fair_throughput
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.plugins import Registry
from ag_comm_sim.support.shapes import require_shape

_TRICKLE_BPS = 1e3  # keeps one user with nothing from making a geometric mean zero
_SOFT_MINIMUM_POWER = 12
_STEP_SHARPNESS = 12

Earned = TypeVar("Earned", float, np.ndarray, Array)


class Objective(ABC):
    """A slot's worth: zero when nobody gets anything, and the larger the better.

    A search sees it as sums over users, which it can update for each move that it tries.
    """

    title = "Objective"
    decimals: ClassVar[int] = 3
    accumulates: ClassVar[bool] = False  # an episode's figure is its sum over time, not its mean

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    @abstractmethod
    def terms(self, rate: A) -> list[A]:
        """What each user adds to each sum."""

    @abstractmethod
    def combine(self, sums: Sequence[A], users: A | int) -> A:
        """The worth, from the sums."""

    def smooth(self, rate: A, present: A | None = None) -> A:
        """What searches and learners climb [...], from each user's rate [K, ...]."""
        sums = [sum_over(masked(term, present), 0) for term in self.terms(rate)]
        return self.combine(sums, cast("A | int", headcount(present, len(rate))))

    def score(self, rate: A, present: A | None = None) -> A:
        """What results report. It differs from `smooth` where it has no slope to climb."""
        return self.smooth(rate, present)

    def earned(self, service: Service, present: Array | None) -> Array:
        """A slot's reward [E], which is its score, or that times its length if scores accumulate."""
        slot_s = self.scenario.time.slot_s
        return self.score(service.bits / slot_s, present) * (slot_s if self.accumulates else 1.0)

    def of_episode(self, earned: Earned, slots: int) -> Earned:
        """An episode's figure, from the sum of what its slots `earned`."""
        return earned if self.accumulates else earned / slots


# The short form of an objective: what a rate is worth to one user. The objective is its mean.
Utility: TypeAlias = Callable[[Array], Array]

OBJECTIVES: Registry[type[Objective] | Utility] = Registry("objective")


class MeanUtility(Objective):
    def __init__(self, scenario: Scenario, utility: Utility) -> None:
        super().__init__(scenario)
        self.title = scenario.objective
        self._utility = utility
        with np.errstate(all="ignore"):
            of_nothing = utility(np.zeros((3, 2)))
        name = f"the objective '{scenario.objective}'"
        require_shape(name, of_nothing, (3, 2), "[users, episodes], like the rates")
        self._of_nothing = of_nothing[0, 0].item()
        if not np.isfinite(self._of_nothing):
            raise InputError(
                f"objective '{scenario.objective}' is {self._of_nothing} at a rate of zero; "
                "make it finite there, as log(1 + rate) is"
            )

    def terms(self, rate: A) -> list[A]:
        return [cast(A, self._utility(rate) - self._of_nothing)]

    def combine(self, sums: Sequence[A], users: A | int) -> A:
        return sums[0] / users

    def score(self, rate: A, present: A | None = None) -> A:
        return self.smooth(rate, present) + self._of_nothing


class SumRate(Objective):
    """The uplink's: the sum of each user's efficiency on its own channel."""

    title = "Sum rate bit/s/Hz"
    decimals = 2

    def terms(self, rate: A) -> list[A]:
        return [rate * (1 / self.scenario.radio.bandwidth_hz)]

    def combine(self, sums: Sequence[A], users: A | int) -> A:
        return sums[0] * users


def make_objective(scenario: Scenario) -> Objective:
    if not scenario.direction.users_choose:
        return SumRate(scenario)
    found = OBJECTIVES.find(scenario.objective)
    objective = found(scenario) if isinstance(found, type) else MeanUtility(scenario, found)
    if found.__module__ != __name__:
        _try_out(objective, f"the objective '{scenario.objective}'")
    return objective


def _try_out(objective: Objective, name: str) -> None:
    """Refuse a user's objective that gives a wrong shape, which might broadcast unnoticed."""
    users = objective.scenario.users.count
    rate = np.full((users, 3 if users == 2 else 2), 1e6)
    for term in objective.terms(rate):
        require_shape(f"each term of {name}", term, rate.shape, "[users, episodes]")
    for worth in (objective.smooth(rate), objective.score(rate)):
        require_shape(name, worth, rate.shape[1:], "[episodes]")


@OBJECTIVES.register("fair_throughput")
class FairThroughput(Objective):
    """The paper's: Jain's index times the total rate."""

    title = "Fair Mbit"
    decimals = 1
    accumulates = True

    def terms(self, rate: A) -> list[A]:
        mbps = rate * 1e-6
        return [mbps, mbps * mbps]

    def combine(self, sums: Sequence[A], users: A | int) -> A:
        return fair_throughput(sums[0], sums[1], users)

    def earned(self, service: Service, present: Array | None) -> Array:
        return 1e-6 * service.fair_bits  # the service has it already


@OBJECTIVES.register("proportional_fair")
class ProportionalFair(Objective):
    """The geometric mean of the rates, which ranks slots as the sum of their logarithms does."""

    title = "Geometric mean Mbit/s"

    def terms(self, rate: A) -> list[A]:
        return [namespace(rate).log(1 + rate * (1 / _TRICKLE_BPS))]

    def combine(self, sums: Sequence[A], users: A | int) -> A:
        return (namespace(sums[0]).exp(sums[0] / users) - 1) * (_TRICKLE_BPS * 1e-6)


@OBJECTIVES.register("max_min")
class MaxMin(Objective):
    """The least rate. Searches climb a mean that the least rates all but decide."""

    title = "Least rate Mbit/s"

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._unit_bps = scenario.radio.bandwidth_hz / scenario.users.count

    def terms(self, rate: A) -> list[A]:
        # The bounds keep the power within single precision.
        return [(rate * (1 / self._unit_bps) + 0.02).clip(max=500.0) ** -_SOFT_MINIMUM_POWER]

    def combine(self, sums: Sequence[A], users: A | int) -> A:
        mean = (sums[0] / users).clip(min=1e-35)
        return mean ** (-1 / _SOFT_MINIMUM_POWER) * (self._unit_bps * 1e-6)

    def score(self, rate: A, present: A | None = None) -> A:
        xp = namespace(rate)
        if present is not None:  # the absent take the best rate, and so never the least
            rate = rate + (1 - present) * xp.max(rate, axis=0)
        return xp.max(-rate, axis=0) * -1e-6


@OBJECTIVES.register("coverage")
class Coverage(Objective):
    """The share of users at their required rate. Searches get a slope on both sides of the step."""

    title = "Served share"

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        if scenario.users.required_rate_bps is None:
            raise InputError("the objective 'coverage' needs users.required_rate_bps")
        self._required_bps = scenario.users.required_rate_bps

    def terms(self, rate: A) -> list[A]:
        share = rate * (1 / self._required_bps)
        steep = (share.clip(0.01, 100.0) * (1 / 1.1)) ** _STEP_SHARPNESS
        served = namespace(rate).astype(share >= 1, rate.dtype)
        return [0.6 * served + 0.4 * steep / (1 + steep) + 0.2 * share / (1 + share)]

    def combine(self, sums: Sequence[A], users: A | int) -> A:
        return sums[0] / users

    def score(self, rate: A, present: A | None = None) -> A:
        served = namespace(rate).astype(rate >= self._required_bps, rate.dtype)
        users = cast("A | int", headcount(present, len(rate)))
        return cast(A, masked(served, present).sum(axis=0) / users)
