"""The base of the downlink's baselines that know everything."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ag_comm_agents.policy import Policy
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario


@dataclass(frozen=True)
class Cohort:
    """Those episodes of a batch in which the same UAVs and users are present."""

    uavs: np.ndarray | slice
    users: np.ndarray | slice
    episodes: np.ndarray | slice
    is_new: bool  # whether this is the first slot, or someone has just come or gone

    @property
    def uav_cells(self) -> tuple[np.ndarray | slice, ...]:
        """An index into [M, E]."""
        return self._cells(self.uavs)

    @property
    def user_cells(self) -> tuple[np.ndarray | slice, ...]:
        """An index into [K, E]."""
        return self._cells(self.users)

    def pairs(self, values: Array) -> np.ndarray:
        """Its part of [K, M, E]."""
        return np.ascontiguousarray(values[self.users][:, self.uavs][..., self.episodes])

    def _cells(self, agents: np.ndarray | slice) -> tuple[np.ndarray | slice, ...]:
        return (agents if isinstance(agents, slice) else agents[:, None], self.episodes)


class Overseer(Policy):
    """It decides as if the absent did not exist, and for each episode as if that were the only one."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.radio = RadioModel(scenario)
        self.slot = 0
        self._present = np.ones((scenario.uavs.count + scenario.users.count, 1), dtype=bool)

    @abstractmethod
    def decide(
        self, positions: Positions, link: np.ndarray, access: np.ndarray, cohort: Cohort
    ) -> tuple[Array, np.ndarray]:
        """As `act` for one cohort, from its links and each user's last or else strongest UAV."""

    def act(self, positions: Positions, reception: Reception, noise: Noise) -> tuple[Array, Array]:
        velocity = np.zeros(positions.uav_xyz[:2].shape)
        access = np.zeros(reception.last_bits.shape, dtype=int)
        for cohort in self._cohorts(positions):
            uavs, users = cohort.uav_cells, cohort.user_cells
            those = Positions(
                np.ascontiguousarray(positions.uav_xyz[:, *uavs]),
                np.ascontiguousarray(positions.user_xy[:, *users]),
            )
            power = cohort.pairs(reception.power)
            start = _last_or_strongest(power, cohort.pairs(reception.last_choice))
            link = self.radio.links(power)
            velocity[:, *uavs], chosen = self.decide(those, link, start, cohort)
            access[users] = chosen if isinstance(cohort.uavs, slice) else cohort.uavs[chosen]
        self.slot += 1
        return velocity, access

    def _cohorts(self, positions: Positions) -> Iterator[Cohort]:
        """Batteries run flat at different times, so the episodes of a batch can part ways."""
        all_here = positions.uav_active is None and positions.user_active is None
        if all_here and self._present.all():
            yield Cohort(slice(None), slice(None), slice(None), is_new=self.slot == 0)
            return
        present = self._presence(positions)
        is_new = (present != self._present).any(axis=0) | (self.slot == 0)
        self._present = present
        if present.all() and is_new.all() == is_new.any():
            yield Cohort(slice(None), slice(None), slice(None), bool(is_new[0]))
            return
        cohorts: dict[bytes, list[int]] = {}
        for episode, key in enumerate(np.vstack([present, is_new]).T):
            cohorts.setdefault(key.tobytes(), []).append(episode)
        for episodes in cohorts.values():
            masks = np.split(present[:, episodes[0]], [self.scenario.uavs.count])
            uavs, users = map(np.flatnonzero, masks)
            if len(uavs) and len(users):
                yield Cohort(uavs, users, np.array(episodes), bool(is_new[episodes[0]]))

    def _presence(self, positions: Positions) -> np.ndarray:
        """Whether each UAV, and then each user, is there [M + K, E]."""
        uavs = self.scenario.uavs.count
        present = np.ones((len(self._present), positions.uav_xyz.shape[-1]), dtype=bool)
        if positions.uav_active is not None:
            present[:uavs] = positions.uav_active
        if positions.user_active is not None:
            present[uavs:] = positions.user_active
        return present


def _last_or_strongest(power: np.ndarray, last_choice: np.ndarray) -> np.ndarray:
    joined = last_choice.any(axis=1, keepdims=True)
    return np.argmax(np.where(joined, last_choice, power), axis=1)
