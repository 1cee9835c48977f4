"""What a search works on."""

from dataclasses import dataclass

import numpy as np

KEPT, STOPPED = 0, 1  # among a UAV's trials: its present goal, and where it is


@dataclass(frozen=True)
class Trials:
    """Other goals for one UAV."""

    uav: int
    places: np.ndarray  # [3, C, N]
    allowed: np.ndarray  # [C, N]
    power: np.ndarray  # [K, C, N]
    values: np.ndarray  # [C, N]
    link_tables: np.ndarray | None  # [M + G, M, C·N], of the backhaul


@dataclass
class Plans:
    goals: np.ndarray  # [3, M, N]
    access: np.ndarray  # [K, N], each user's UAV once all have arrived
    power: np.ndarray  # [K, M, N], from the goals
    boldness: np.ndarray  # [N], a factor on how far off the goals may lie
    link_table: np.ndarray | None = None  # [M + G, M, N], of the backhaul between the goals

    def taken(self, index: np.ndarray) -> "Plans":
        return Plans(*(each.take(index, axis=-1) for each in self._arrays()))

    def joined(self, other: "Plans") -> "Plans":
        pairs = zip(self._arrays(), other._arrays(), strict=True)
        return Plans(*(np.concatenate(pair, axis=-1) for pair in pairs))

    def adopt(self, trials: Trials, choice: np.ndarray) -> None:
        every = np.arange(len(choice))
        self.goals[:, trials.uav] = trials.places[:, choice, every]
        self.power[:, trials.uav] = trials.power[:, choice, every]
        if trials.link_tables is not None:
            self.link_table = trials.link_tables[..., choice * len(choice) + every]

    def _arrays(self) -> list[np.ndarray]:
        return [each for each in vars(self).values() if each is not None]
