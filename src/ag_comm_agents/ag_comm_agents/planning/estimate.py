"""A smooth, quick estimate of the judge's verdict, which the search can climb.

The judge draws the channel's error. This takes it in closed form: a user joins each cell with a
softmax of its levels, and is served if the level that it ends up with is enough for that cell's load.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from ag_comm_agents.planning.candidates import Candidates
from ag_comm_agents.planning.capacity import CellCapacity
from ag_comm_agents.planning.judge import CONFIDENCE
from ag_comm_agents.planning.links import BackhaulLinks
from ag_comm_agents.planning.stations import Stations
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.radio.backhaul import Routes
from ag_comm_sim.radio.flows import supply_bps

_LEAST_SPREAD_DB = 1.5  # leaves the search a slope when there is no margin
_SOFTMAX_WIDTH = 0.83  # in spreads; the logistic curve nearest to the difference of two errors
_NARROWING = 0.27  # the best of n errors has about n to the minus this of one's spread
_BUSY_DEVIATIONS = 1.5  # a cell is sized for a load this far above its mean
_OVERLOAD_STEEPNESS = 10.0  # in truth an overloaded cell serves nobody, which is no slope to climb
_OVERLOAD_STEP = 0.05  # keeps the search from settling just past the limit
_BALANCING_ROUNDS = 8
_DAMPING, _LONGEST_STEP_DB = 0.7, 8.0
_SILENT_DB = -200.0
# These break ties, as shares of the value.
_DISTANCE_COST = 1e-3  # for stations a field's width from the base
_MARGIN_WORTH, _AMPLE_DB = 1e-3, 40.0  # for a signal with that much to spare
_HEADROOM_WORTH = 2e-4  # for a backhaul that is nearly idle
_HEIGHT_WORTH = 1e-6  # for each metre, since a site may lack trees and cranes
_RELAY_WORTH = 1e-4  # for each UAV that needs no base station


@dataclass(frozen=True)
class Trial:
    """One placement, and what the estimate makes of it."""

    places: np.ndarray  # [M], numbers of candidates
    is_relay: np.ndarray  # [M]
    value: float  # about the assured share
    offset_db: np.ndarray  # [M]
    served: np.ndarray  # [M, N], the chance that a station gives a sample its rate
    fed: np.ndarray  # [M], what the backhaul offers a station, as a share of what it needs

    def __len__(self) -> int:
        return len(self.places)


class Estimator:
    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates
        self.task = task = candidates.task
        self.links = BackhaulLinks(candidates) if task.scenario.backhaul else None
        self.capacity = cache(lambda cells: CellCapacity(task, cells))
        self.spread_db = max(task.spread_db, _LEAST_SPREAD_DB)
        self.people_per_sample = task.scenario.users.count / candidates.sample_xy.shape[1]
        self._band = RadioModel(task.scenario).band
        self._width_db = _SOFTMAX_WIDTH * self.spread_db

    def stations(self, trial: Trial) -> Stations:
        return Stations(self.candidates.xyz[:, trial.places], trial.is_relay, trial.offset_db)

    def best(self, places: np.ndarray, is_relay: np.ndarray) -> Trial:
        """The best of E placements [M, E], whose relays [M] are the same."""
        cells = np.flatnonzero(~is_relay)
        capacity = self.capacity(len(cells))
        routes = self.links.routes(places, is_relay) if self.links else None
        level_db = self._levels(places, cells, routes)  # [E, cells, N]

        # A cell's price is the level that it asks of a user. It rises until the cell can bear its load.
        even_load = self.task.scenario.users.count / len(cells)
        price_db = np.full(level_db.shape[:2], capacity.needed_db(even_load), np.float32)
        for _ in range(_BALANCING_ROUNDS if len(cells) > 1 else 0):
            joins, _ = self._choices(level_db, price_db)
            price_db += self._price_steps(capacity, price_db, joins, cells, routes)
            price_db = price_db.clip(min=capacity.least_db)

        joins, surplus_db = self._choices(level_db, price_db)
        load, busy = self._loads(joins)
        fed_users = self._fed_users(load, cells, routes)
        most_users = np.minimum(fed_users, capacity.most_users)
        overload = np.log(busy / most_users).clip(min=0.0) + _OVERLOAD_STEP * (load > most_users)
        margin_db = surplus_db + (price_db - capacity.needed_db(busy))[..., None]
        spread_db = self.spread_db * (joins * joins).sum(axis=1, keepdims=True) ** _NARROWING
        served = joins * ndtr((margin_db / spread_db).astype(np.float32))
        served = served * np.exp(-_OVERLOAD_STEEPNESS * overload)[..., None]

        spare_db = (joins * margin_db).sum(axis=1).clip(0.0, _AMPLE_DB).mean(axis=1)
        preference = (
            _MARGIN_WORTH * spare_db / _AMPLE_DB
            - _HEADROOM_WORTH * (busy / fed_users).max(axis=1).clip(max=1.0)
            + _RELAY_WORTH * is_relay.sum()
            + _HEIGHT_WORTH * self.candidates.heights_m(places).mean(axis=0)
            - self._distance_cost(places)
        )
        values = self._assured(served.sum(axis=1)) * (1 + preference)
        best = values.argmax()
        offset_db = (price_db[best].min() - price_db[best]).astype(float).round(1)
        return Trial(
            places[:, best],
            is_relay,
            float(values[best]),
            _for_all(offset_db, is_relay, 0.0),
            _for_all(served[best], is_relay, 0.0),
            _for_all(fed_users[best] / busy[best], is_relay, np.inf),
        )

    def _levels(self, places: np.ndarray, cells: np.ndarray, routes: Routes | None) -> np.ndarray:
        level_db = self.candidates.level_db[places[cells].T]
        if routes:
            level_db[~routes.serving[cells].T] = _SILENT_DB
        if self._band.interferes:
            snr = 10 ** (level_db / 10)
            level_db -= 10 * np.log10(1 + self._band.interference(snr, snr))
        return level_db

    def _choices(self, level_db: np.ndarray, price_db: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chance of each choice [E, cells, N], and the best level less its price [E, 1, N]."""
        surplus = (level_db - price_db[..., None]) / np.float32(self._width_db)
        highest = surplus.max(axis=1, keepdims=True)
        weight = np.exp((surplus - highest).clip(min=-30.0))
        total = weight.sum(axis=1, keepdims=True)
        return weight / total, self._width_db * (highest + np.log(total))

    def _loads(self, joins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's mean load, and its load when it is busy [E, cells]."""
        load = self.people_per_sample * joins.sum(axis=2)
        variance = load - self.people_per_sample * np.einsum("ecn,ecn->ec", joins, joins)
        return load, load + _BUSY_DEVIATIONS * np.sqrt(variance.clip(min=0.0)) + 1e-6

    def _price_steps(
        self,
        capacity: CellCapacity,
        price_db: np.ndarray,
        joins: np.ndarray,
        cells: np.ndarray,
        routes: Routes | None,
    ) -> np.ndarray:
        """Newton's step for each cell alone, against the band or the backhaul, whichever is tighter."""
        load, busy = self._loads(joins)
        variance = ((busy - load) / _BUSY_DEVIATIONS) ** 2
        shed_per_db = variance / (busy * self._width_db) + 0.005
        log_users, gained_per_db = capacity.log_users(price_db)
        for_band = (np.log(busy) - log_users) / (shed_per_db + gained_per_db)
        for_backhaul = np.log(busy / self._fed_users(load, cells, routes)) / shed_per_db
        step_db = _DAMPING * np.maximum(for_band, for_backhaul)
        return step_db.clip(-_LONGEST_STEP_DB, _LONGEST_STEP_DB).astype(np.float32)

    def _fed_users(self, load: np.ndarray, cells: np.ndarray, routes: Routes | None) -> np.ndarray:
        """For how many users the backhaul brings the rate to each cell [E, cells]."""
        if routes is None:
            return np.full(load.shape, 1e9)
        loads = np.zeros(routes.parent.shape)
        loads[cells] = load.T
        rate_bps = self.task.rate_bps
        return supply_bps(routes, loads, loads * rate_bps)[cells].T / rate_bps + 1e-3

    def _assured(self, chance: np.ndarray) -> np.ndarray:
        """From each sample's chance of service [E, N]. It is the mean less some deviations, kept over 0."""
        mean = chance.mean(axis=1)
        variance = (chance * (1 - chance)).mean(axis=1) / self.task.scenario.users.count
        doubt = ndtri(CONFIDENCE) * np.sqrt(variance.clip(min=0.0))
        assured: np.ndarray = mean * mean / (mean + doubt + 1e-300)
        return assured

    def _distance_cost(self, places: np.ndarray) -> np.ndarray | float:
        scenario = self.task.scenario
        if scenario.base is None:
            return 0.0
        offset = self.candidates.xyz[:2, places] - np.reshape(scenario.base_xy, (2, 1, 1))
        mean_m: np.ndarray = np.hypot(*offset).mean(axis=0)
        return _DISTANCE_COST * mean_m / scenario.area.size_m


def _for_all(of_cells: np.ndarray, is_relay: np.ndarray, of_relays: float) -> np.ndarray:
    values = np.full((len(is_relay), *of_cells.shape[1:]), of_relays)
    values[~is_relay] = of_cells
    return values
