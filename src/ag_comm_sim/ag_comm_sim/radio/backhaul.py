"""The links that bring traffic from gateways to UAVs, and the route that each UAV takes.

With M UAVs and G gateways there are M + G nodes: the UAVs, and then the gateways. Each node is fed
by one link, which has its number. A UAV's comes from its parent, and a gateway's from the outside.
"""

import math
from dataclasses import dataclass

import numpy as np

from ag_comm_sim.arrays import A, Array, like, namespace, plain
from ag_comm_sim.channels.site.diffraction import path_loss_db
from ag_comm_sim.radio.rates import RATE_CURVES
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.radio import THERMAL_NOISE_DBM_PER_HZ, free_space_gain_db

NO_PARENT = -1


@dataclass(frozen=True, slots=True)
class Routes:
    """A tree under each gateway. Only the capacities are in the library of the positions."""

    parent: np.ndarray  # [M, E], the node that feeds each UAV, or NO_PARENT
    capacity_bps: Array  # [M + G, E], of each node's link; zero without a parent
    carries: np.ndarray  # [M + G, M, E], whether a link is on a UAV's route
    leaves_first: np.ndarray  # [M + G, E], the links, each before those that feed it
    serving: np.ndarray  # [M, E], whether a UAV has a route and a base station


class BackhaulModel:
    """It draws nothing, and takes any number of UAVs."""

    def __init__(
        self, scenario: Scenario, prefers_margin: bool = False, margin_db: float = 0.0
    ) -> None:
        """Every link counts as `margin_db` weaker. For `prefers_margin`, see `RadioModel`."""
        settings = scenario.backhaul
        assert settings, "only a scenario with a backhaul section has this model"
        self._scenario = scenario
        self._settings = settings
        curve = RATE_CURVES["downlink"][settings.rate]
        self._curve = curve.with_margin() if prefers_margin else curve
        received_dbm = (
            settings.tx_power_dbm
            + 2 * settings.antenna_gain_dbi
            + free_space_gain_db(settings.carrier_hz)
        )
        noise_dbm = (
            THERMAL_NOISE_DBM_PER_HZ
            + settings.noise_figure_db
            + 10 * math.log10(settings.bandwidth_hz)
        )
        self._snr_at_1m = 10 ** ((received_dbm - noise_dbm - margin_db) / 10)
        self.gateway_xyz = gateway_xyz(scenario)  # [3, G]
        self.gateway_bps = np.array([gateway.capacity_bps for gateway in settings.gateways])

    def has_base_station(self, uavs: int) -> np.ndarray:
        """[M, 1]; false for the UAVs that are only relays."""
        return np.array([[uav not in self._settings.relays] for uav in range(uavs)])

    def capacity_bps(self, one_xyz: A, other_xyz: A) -> A:
        """Of a link between any points [3, ...]. Its gradient leaves out what the site blocks."""
        span = one_xyz - other_xyz
        distance_sq = span[0] * span[0] + span[1] * span[1] + span[2] * span[2]
        snr = self._snr_at_1m / distance_sq.clip(min=1.0)
        if site := self._scenario.surface:
            ends = plain(one_xyz), plain(other_xyz)
            loss_db = path_loss_db(site, *ends, self._settings.carrier_hz)
            snr = snr * like(10 ** (-loss_db / 10), snr)
        return self._curve.efficiency(snr) * self._settings.bandwidth_hz

    def nodes_xyz(self, uav_xyz: A) -> A:
        """UAVs [3, M, E] and then the gateways: [3, M + G, E]."""
        xp = namespace(uav_xyz)
        gateways = like(self.gateway_xyz, uav_xyz)[:, :, None] + xp.zeros_like(uav_xyz[:, :1])
        return xp.concat([uav_xyz, gateways], axis=1)

    def link_table(self, uav_xyz: A) -> A:
        """The capacity [M + G, M, E] from each node to each UAV, and zero from a UAV to itself."""
        xp, uavs = namespace(uav_xyz), uav_xyz.shape[1]
        nodes = self.nodes_xyz(uav_xyz)
        later, earlier = np.tril_indices(nodes.shape[1], -1, uavs)
        once = self.capacity_bps(nodes[:, later], nodes[:, earlier])
        pair = np.full((nodes.shape[1],) * 2, len(later))
        pair[later, earlier] = np.arange(len(later))
        pair[earlier, later] = np.arange(len(later))
        return xp.concat([once, xp.zeros_like(once[:1])])[pair[:, :uavs]]

    def routes(self, uav_xyz: Array, uav_active: Array | None = None) -> Routes:
        """For UAVs at [3, M, E]. One that is absent has no route, and relays nothing."""
        return self.routes_over(self.link_table(uav_xyz), uav_active)

    def routes_over(self, table: Array, uav_active: Array | None = None) -> Routes:
        """The same, from a `link_table`."""
        xp, (_, uavs, episodes) = namespace(table), table.shape
        usable = plain(table) if uav_active is None else plain(table) * plain(uav_active)
        has_base_station = self.has_base_station(uavs)
        parent, carries, leaves_first = _grow_trees(usable, self.gateway_bps, has_base_station)
        has_route = parent != NO_PARENT
        from_parent = table[parent.clip(min=0), np.arange(uavs)[:, None], np.arange(episodes)]
        from_outside = np.repeat(self.gateway_bps[:, None], episodes, axis=1)
        capacity_bps = xp.concat([from_parent * like(has_route, table), like(from_outside, table)])
        return Routes(parent, capacity_bps, carries, leaves_first, has_route & has_base_station)


def gateway_xyz(scenario: Scenario) -> np.ndarray:
    """The antennas [3, G]. A mast that a building would bury stands on its roof."""
    assert scenario.backhaul
    xy = np.array(scenario.backhaul.gateway_xy(scenario.field_origin)).T
    z = np.array([gateway.height_m for gateway in scenario.backhaul.gateways])
    if site := scenario.surface:
        column, row = site.ground.cell_of(xy)
        roof_m = site.buildings_m[row, column]
        z = z + site.ground_m[row, column] + np.where(z <= roof_m, roof_m, 0)
    return np.vstack([xy, z])


def _grow_trees(
    table: np.ndarray, gateway_bps: np.ndarray, has_base_station: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Attach one UAV after another, always by the route on which a bit takes the least time.

    A link is slower for each base station that it already feeds, which spreads UAVs over gateways.
    """
    nodes, uavs, episodes = table.shape
    gateways = np.arange(uavs, nodes)
    with np.errstate(divide="ignore"):
        hop_s = 1 / table.astype(float)
    link_s = np.zeros((nodes, episodes))
    link_s[gateways] = 1 / gateway_bps[:, None]
    route_s = np.where(link_s > 0, link_s, np.inf)
    carries = np.zeros((nodes, nodes, episodes), bool)
    carries[gateways, gateways] = True
    parent = np.full((uavs, episodes), NO_PARENT)
    attached_at = np.full((nodes, episodes), uavs)
    attached_at[gateways] = -1
    for step in range(uavs):
        offers_s = (route_s[:, None] + hop_s).reshape(-1, episodes)
        growing = np.flatnonzero(offers_s.min(axis=0) < np.inf)
        if not growing.size:
            break
        feeder, uav = np.divmod(offers_s.argmin(axis=0)[growing], uavs)
        parent[uav, growing] = feeder
        attached_at[uav, growing] = step
        link_s[uav, growing] = hop_s[feeder, uav, growing]
        route_s[uav, growing] = route_s[feeder, growing] + link_s[uav, growing]
        hop_s[:, uav, growing] = np.inf
        carries[:, uav, growing] = carries[:, feeder, growing]
        carries[uav, uav, growing] = True
        slower_s = np.zeros((nodes, episodes))
        slower_s[:, growing] = carries[:, uav, growing] * has_base_station[uav, 0]
        route_s += (carries * (slower_s * link_s)[:, None]).sum(axis=0)
    return parent, carries[:, :uavs], np.argsort(-attached_at, axis=0, kind="stable")
