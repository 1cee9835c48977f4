"""The objective, as a search over users' assignments sees it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ag_comm_agents.probes.model import Model, Situation
from ag_comm_agents.probes.settling import sums_by_uav
from ag_comm_sim.arrays import one_hot, sum_over
from ag_comm_sim.episodes.objectives import Objective

Share: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]

BETTER = 1 + 1e-10  # rounding must not count as a gain, or a search could cycle


@dataclass(frozen=True)
class Stakes:
    """What a dictator assigns users for."""

    objective: Objective
    share: Share
    part_bps: np.ndarray  # [E], the rate that a share of 1 gives
    present: np.ndarray  # [K, E], one for a user who is there
    flying: np.ndarray  # [M, E]

    @classmethod
    def of_situation(cls, model: Model, situation: Situation) -> "Stakes":
        part_bps = model.part_bps(situation).astype(float)
        present = situation.user_active.astype(float)
        flying = model.base_stations(situation) > 0
        return cls(model.objective, model.radio.band.share, part_bps, present, flying)

    def of(self, episodes: np.ndarray) -> "Stakes":
        kept = {
            name: getattr(self, name).take(episodes, -1)
            for name in ("part_bps", "present", "flying")
        }
        return replace(self, **kept)

    def joined(self, access: np.ndarray) -> np.ndarray:
        """[K, M, E], with a one for each present user's UAV."""
        return one_hot(access, len(self.flying), self.present) * self.present[:, None]

    def terms(self, link: np.ndarray, company: np.ndarray) -> list[np.ndarray]:
        """What each user would add to each of the objective's sums on each link [K, M, E]."""
        rate = self.share(link, np.maximum(company, 1)) * self.part_bps
        return [term * self.present[:, None] for term in self.objective.terms(rate)]

    def combine(self, sums: list[np.ndarray]) -> np.ndarray:
        return self.objective.combine(sums, self.present.sum(axis=0).clip(min=1))

    def value(self, link: np.ndarray, access: np.ndarray) -> np.ndarray:
        """The objective [E]."""
        load = sums_by_uav(self.present, access, link.shape[1])
        own = np.take_along_axis(link, access[:, None], axis=1)
        terms = self.terms(own, np.take_along_axis(load, access, axis=0)[:, None])
        return self.combine([sum_over(term[:, 0], 0) for term in terms])
