"""What a layout of UAVs is worth, by the scenario's mean channel, band, backhaul and objective."""

from dataclasses import dataclass, replace

import numpy as np

from ag_comm_agents.probes.settling import log_worth, sums_by_uav
from ag_comm_sim.arrays import Array, one_hot, sum_over
from ag_comm_sim.channels.links import Links
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.radio.backhaul import BackhaulModel, Routes
from ag_comm_sim.radio.flows import bottleneck_bps, fair_rates
from ag_comm_sim.scenario import Scenario

_BACKHAUL_MARGIN_DB = 3.0  # keeps goals away from the edge at which a link is lost


@dataclass(frozen=True)
class Situation:
    """What a search takes to be true."""

    uav_xyz: np.ndarray  # [3, M, N]
    uav_active: np.ndarray  # [M, N]
    user_xy: np.ndarray  # [2, K, N]
    user_active: np.ndarray  # [K, N]
    horizon_s: np.ndarray  # [N], until the episode or the batteries end
    # Each UAV's goal has to lie within a circle.
    reach_centre: np.ndarray  # [2, M, N]
    reach_m: np.ndarray  # [M, N]
    routes: Routes | None = None  # for one layout, from `Model.routed`

    @classmethod
    def of(
        cls, positions: Positions, uav_xyz: np.ndarray, horizon_s: np.ndarray, reach_m: np.ndarray
    ) -> "Situation":
        user_xy = np.asarray(positions.user_xy, np.float32)
        uavs, users = (
            np.ones(places.shape[1:], np.float32) if mask is None else np.asarray(mask, np.float32)
            for places, mask in ((uav_xyz, positions.uav_active), (user_xy, positions.user_active))
        )
        return cls(uav_xyz, uavs, user_xy, users, horizon_s, uav_xyz[:2], reach_m + 0 * uav_xyz[0])

    def tiled(self, copies: int) -> "Situation":
        if copies == 1:
            return self
        arrays = (each for each in vars(self).values() if isinstance(each, np.ndarray))
        return Situation(*(np.tile(each, copies) for each in arrays))  # type: ignore[arg-type]


class Model:
    """It works in single precision. A value is the logarithm of the objective, so gains are shares."""

    def __init__(self, scenario: Scenario, prefers_margin: bool = True) -> None:
        self.radio = RadioModel(scenario, prefers_margin)
        self.objective = make_objective(scenario)
        self._slot_s = scenario.time.slot_s
        self.backhaul = None
        if scenario.backhaul:
            margin_db = _BACKHAUL_MARGIN_DB * prefers_margin
            self.backhaul = BackhaulModel(scenario, prefers_margin, margin_db)

    def base_stations(self, situation: Situation) -> np.ndarray:
        """[M, N], one for each UAV that is present and not a mere relay."""
        if self.backhaul is None:
            return situation.uav_active
        return situation.uav_active * self.backhaul.has_base_station(len(situation.uav_active))

    def interchangeable(self, situation: Situation) -> np.ndarray:
        """[M, M, N], one for each two UAVs that could trade their goals."""
        serves = self.base_stations(situation)
        alike: np.ndarray = serves[:, None] == serves
        return situation.uav_active[:, None] * situation.uav_active * alike

    def link_table(self, layout: np.ndarray) -> np.ndarray | None:
        """The capacities [M + G, M, N] of a layout's backhaul, if the scenario has one."""
        return self.backhaul.link_table(layout) if self.backhaul else None

    def tables_if_moved(
        self, layout: np.ndarray, table: np.ndarray | None, uav: int, places: np.ndarray
    ) -> np.ndarray | None:
        """The layout's `link_table` [M + G, M, C·N], if one UAV were at each of the places [3, C, N]."""
        if self.backhaul is None or table is None:
            return None
        others = np.arange(len(table)) != uav
        nodes = self.backhaul.nodes_xyz(layout)[:, others, None]
        capacity = self.backhaul.capacity_bps(nodes, places[:, None]).reshape(len(table) - 1, -1)
        tables = np.tile(table, places.shape[1])
        tables[others, uav] = capacity
        tables[uav] = tables[: layout.shape[1], uav]
        return tables

    def routes(self, situation: Situation, tables: np.ndarray | None) -> Routes | None:
        """Over one or more `link_table`s for each of the situation's N."""
        if self.backhaul is None or tables is None:
            return None
        copies = tables.shape[-1] // len(situation.horizon_s)
        return self.backhaul.routes_over(tables, np.tile(situation.uav_active, copies))

    def routed(self, situation: Situation, table: np.ndarray | None) -> Situation:
        """The situation with routes over a `link_table`. Without them, backhaul limits nobody."""
        if table is None:
            return situation
        return replace(situation, routes=self.routes(situation, table))

    def power(self, situation: Situation, places: np.ndarray) -> np.ndarray:
        """[K, C, N], from UAVs at any places [3, C, N]."""
        places = places.astype(np.float32)
        power = self.radio.mean_power(Links.between(situation.user_xy, places[:2], places[2]))
        return np.asarray(power, np.float32)

    def fleet_power(self, situation: Situation, layout: np.ndarray) -> np.ndarray:
        """[K, M, N], with none from an absent UAV."""
        power: np.ndarray = self.power(situation, layout) * self.base_stations(situation)
        return power

    def links(
        self, situation: Situation, power: np.ndarray, backhaul_bps: Array | None = None
    ) -> np.ndarray:
        """[K, M, N], within what each UAV can offer, which by default is all that its route carries."""
        band, headcounts = self.radio.band, self._headcounts(situation)
        if situation.routes and backhaul_bps is None:
            backhaul_bps = bottleneck_bps(situation.routes)
        link = band.link(power, band.interference(power, power), *headcounts)
        return self.radio.within_backhaul(link, backhaul_bps, *headcounts)

    def worth(self, situation: Situation, power: np.ndarray) -> np.ndarray:
        """The links as `settling` takes them."""
        return log_worth(self.links(situation, power), self.base_stations(situation))

    def value(self, situation: Situation, power: np.ndarray, access: np.ndarray) -> np.ndarray:
        """[N], with users on the UAVs of `access` [K, N]."""
        return self.values_if_moved(situation, power, access, 0, power[:, :1], situation.routes)[0]

    def values_if_moved(
        self,
        situation: Situation,
        power: np.ndarray,
        access: np.ndarray,
        uav: int,
        new: np.ndarray,
        routes: Routes | None = None,
    ) -> np.ndarray:
        """[C, N], if one UAV gave each of the `new` powers [K, C, N], and no user changed UAV.

        `routes` are those of all C·N layouts.
        """
        band = self.radio.band
        load = sums_by_uav(situation.user_active, access, power.shape[1])
        company = np.take_along_axis(load, access, axis=0).clip(min=1)[:, None]
        is_its_own = (access == uav)[:, None]
        own = np.where(is_its_own, new, np.take_along_axis(power, access[:, None], axis=1))
        interference: np.ndarray | float = 0.0
        if band.interferes:
            joined = one_hot(access, power.shape[1], power) * situation.user_active[:, None]
            others = power * (1 - joined)
            others[:, uav] = 0
            interference = sum_over(others, 1, keepdims=True) + new * ~is_its_own
        link = band.link(own, interference, *self._headcounts(situation))
        rate = band.share(link, company) * self.part_bps(situation)
        if routes:
            wanted = (rate * situation.user_active[:, None]).reshape(len(rate), -1)
            rate = fair_rates(routes, np.tile(access, new.shape[1]), wanted).reshape(rate.shape)
        return self._value_of(situation, rate)

    def expected_value(
        self, situation: Situation, link: np.ndarray, chances: np.ndarray
    ) -> np.ndarray:
        """[N], when users choose by `chances` [K, M, N]."""
        shares = self.radio.band.share(link, sum_over(chances, 0) - chances + 1)
        rate = sum_over(chances * shares, 1, keepdims=True) * self.part_bps(situation)
        return self._value_of(situation, rate)[0]

    def part_bps(self, situation: Situation) -> np.ndarray:
        """The rate [N] that a share of 1 bit/s/Hz gives."""
        rate = np.asarray(self.radio.part_bits(*self._headcounts(situation))) / self._slot_s
        return np.broadcast_to(rate, situation.horizon_s.shape).astype(np.float32)

    def _value_of(self, situation: Situation, rate: np.ndarray) -> np.ndarray:
        value: np.ndarray = np.log(
            self.objective.smooth(rate, situation.user_active[:, None]) + 1e-20
        )
        return value

    def _headcounts(self, situation: Situation) -> tuple[np.ndarray, np.ndarray]:
        uavs = self.base_stations(situation).sum(axis=0)
        return uavs.clip(min=1), situation.user_active.sum(axis=0).clip(min=1)
