"""How many users one cell can give the required rate, by the strength of their signal."""

import numpy as np

from ag_comm_agents.planning.task import Task
from ag_comm_sim.radio import RadioModel

LEVELS_DB = np.arange(-60.0, 90.0, 0.25)  # over the whole band's noise

_FEWEST_USERS, _MOST_USERS = 1e-3, 1e7
_HALVINGS = 24


class CellCapacity:
    """For one of `cells` UAVs that serve. It is the band's own rate, solved for the load."""

    def __init__(self, task: Task, cells: int) -> None:
        scenario = task.scenario
        radio, users = RadioModel(scenario), scenario.users.count
        link = radio.band.link(radio.band.noise_w * 10 ** (LEVELS_DB / 10), 0.0, cells, users)
        needed = task.rate_bps * scenario.time.slot_s / radio.part_bits(cells, users)
        low, high = (np.full_like(link, np.log(each)) for each in (_FEWEST_USERS, _MOST_USERS))
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            is_enough = radio.band.share(link, np.exp(middle)) >= needed
            low = np.where(is_enough, middle, low)
            high = np.where(is_enough, high, middle)
        self._log_users = low
        self._log_users_per_db = np.diff(low, append=low[-1]) / np.diff(LEVELS_DB)[0]
        self.most_users = float(np.exp(low[-1]))  # however strong their signal
        # Between these the load rises with the level: a modem has a floor and a top rate.
        first = np.searchsorted(low, min(0.0, low[-1]))
        self._rising = slice(first, np.searchsorted(low, low[-1]) + 1)
        self.least_db = float(LEVELS_DB[first])  # that a lone user needs

    def log_users(self, level_db: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logarithm of the load that users at this level can bear, and its slope for each dB."""
        return (
            np.interp(level_db, LEVELS_DB, self._log_users),
            np.interp(level_db, LEVELS_DB, self._log_users_per_db),
        )

    def needed_db(self, load: np.ndarray | float) -> np.ndarray:
        """The level that gives the rate in a cell of that load; past `most_users`, the top rate's."""
        log_load = np.log(np.maximum(load, 1.0))
        return np.asarray(
            np.interp(log_load, self._log_users[self._rising], LEVELS_DB[self._rising])
        )
