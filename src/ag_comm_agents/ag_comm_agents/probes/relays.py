"""Turning some UAVs of a layout into relays, for those that the gateways cannot feed.

Moving one UAV at a time seldom finds a chain, since no part of one is of use without the rest.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ag_comm_agents.navigation import Navigator
from ag_comm_agents.probes.model import Situation
from ag_comm_sim.radio.backhaul import BackhaulModel
from ag_comm_sim.scenario import Scenario

_BLOCKS = 12  # along a side of the field; each has one vantage point
_SAMPLES = 6  # along a side of a block
_MOST_CHAINS = 3  # that one layout gains at a time
_USUAL_EFFICIENCY = 3.0  # bit/s/Hz, of users' links
_AMBITIONS = np.array([0.25, 1.0, 0.05])  # shares of users' traffic that a chain is built to carry
_NONE = -1


@dataclass(frozen=True)
class Vantages:
    """High points, and for each ambition the best chain of them from a gateway to each."""

    xyz: np.ndarray  # [3, V]
    cost: np.ndarray  # [V, ambitions], in UAVs
    chain: np.ndarray  # [hops, V, ambitions], from the gateway on, and padded with _NONE


class RelayFinder:
    def __init__(self, scenario: Scenario, navigator: Navigator, model: BackhaulModel) -> None:
        self._scenario = scenario
        self._navigator = navigator
        self._model = model
        traffic_bps = min(model.gateway_bps.sum(), _USUAL_EFFICIENCY * scenario.radio.bandwidth_hz)
        self._wanted_bps = _AMBITIONS * traffic_bps

    def relayed(
        self,
        situation: Situation,
        layouts: np.ndarray,
        load: np.ndarray,
        copies: int,
        draws: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Layouts [3, M, copies·E] with relays for UAVs that have users [M, N], and which those are."""
        uavs, count = load.shape
        every, episodes = np.arange(count), count // copies
        ambition = np.resize(draws.permutation(len(_AMBITIONS)), copies).repeat(episodes)
        # UAVs with few users are the first to be spared, and those without a base station sooner.
        reluctance = load * (uavs / len(situation.user_active))
        reluctance = reluctance * draws.uniform(0, 2, (uavs, copies)).repeat(episodes, axis=1)
        reluctance = reluctance + 100 * self._model.has_base_station(uavs)
        layouts = layouts.copy()
        is_relay = np.zeros(load.shape, bool)
        is_free = situation.uav_active > 0
        for _ in range(min(_MOST_CHAINS, uavs - 1)):
            route_cost = self._route_cost(situation, layouts, ambition) * is_free * (load > 0.3)
            target = route_cost.argmax(axis=0)
            if not (needy := np.flatnonzero(route_cost.max(axis=0) > 1)).size:
                break
            is_free[target[needy], needy] = False
            chain = np.full((len(self._vantages.chain), count), _NONE)
            chain[:, needy] = self._chain_to(
                layouts[:, target, every][:, needy],
                route_cost[target, every][needy],
                ambition[needy],
            )
            for vantage in chain:
                place = self._vantages.xyz[:, vantage]
                apart_m = np.linalg.norm(layouts - place[:, None], axis=0)
                is_taken = (is_relay & (apart_m == 0)).any(axis=0)
                spare = np.where(is_free, reluctance + apart_m / self._scenario.edge_m, np.inf)
                moving = np.flatnonzero((vantage != _NONE) & ~is_taken & is_free.any(axis=0))
                uav = spare.argmin(axis=0)[moving]
                layouts[:, uav, moving] = place[:, moving]
                is_relay[uav, moving] = True
                is_free[uav, moving] = False
        return layouts, is_relay

    def _route_cost(
        self, situation: Situation, layouts: np.ndarray, ambition: np.ndarray
    ) -> np.ndarray:
        """Of each UAV's present route [M, N]."""
        routes, uavs = self._model.routes(layouts, situation.uav_active), layouts.shape[1]
        cost = _weakness(np.asarray(routes.capacity_bps[:uavs]), self._wanted_bps[ambition])
        total: np.ndarray = (routes.carries[:uavs] * cost[:, None]).sum(axis=0)
        return total

    def _chain_to(self, xyz: np.ndarray, to_beat: np.ndarray, ambition: np.ndarray) -> np.ndarray:
        """The vantages [hops, N] that lead to places [3, N], if they cost less than `to_beat`."""
        vantages = self._vantages
        last_hop_bps = self._model.capacity_bps(vantages.xyz[:, :, None], xyz[:, None])
        cost = vantages.cost[:, ambition] + _weakness(last_hop_bps, self._wanted_bps[ambition])
        chain = vantages.chain[:, cost.argmin(axis=0), ambition]
        return np.where(cost.min(axis=0) < to_beat, chain, _NONE)

    @cached_property
    def _vantages(self) -> Vantages:
        xyz = self._high_points()
        table = self._model.link_table(xyz[..., None])  # [V + G, V, 1]
        hop = 1 + _weakness(table, self._wanted_bps)
        points, ambitions = xyz.shape[1], np.arange(len(_AMBITIONS))
        own = np.arange(points)[:, None] + 0 * ambitions
        cost = hop[points:].min(axis=0)
        chain = own[None]
        # Each round allows one more relay. One UAV has to be left to serve.
        for _ in range(self._scenario.uavs.count - 2):
            offers = cost[:, None] + hop[:points]
            if not (is_better := offers.min(axis=0) < cost).any():
                break
            longer = np.concatenate([chain[:, offers.argmin(axis=0), ambitions], own[None]])
            chain = np.where(is_better, longer, np.concatenate([chain, _NONE + 0 * own[None]]))
            cost = np.minimum(cost, offers.min(axis=0))
        return Vantages(xyz, cost, chain)

    def _high_points(self) -> np.ndarray:
        """In each block of the field, the highest place [3, V] that a UAV can get to."""
        scenario, side = self._scenario, _BLOCKS * _SAMPLES
        along = ((np.arange(side) + 0.5) / side - 0.5) * scenario.area.size_m
        xy = np.stack(np.meshgrid(along, along)).reshape(2, _BLOCKS, _SAMPLES, _BLOCKS, _SAMPLES)
        xy = xy.transpose(0, 1, 3, 2, 4).reshape(2, _BLOCKS**2, -1)
        ground_z = scenario.allowed_airspace.ground_z(xy)
        z = self._navigator.first_z(0) + 0 * ground_z
        if scenario.uavs.climb_mps and scenario.site:
            z = ground_z + min(scenario.airspace.limits.ceiling_m, 4 * scenario.uavs.altitude_m)
        places, allowed = self._navigator.nearest_allowed(0, np.concatenate([xy, z[None]]))
        blocks = np.flatnonzero(allowed.any(axis=1)) if allowed.any() else np.zeros(1, int)
        highest = np.where(allowed, ground_z, -np.inf).argmax(axis=1)
        points: np.ndarray = places[:, blocks, highest[blocks]]
        return points


def _weakness(capacity_bps: np.ndarray, wanted_bps: np.ndarray) -> np.ndarray:
    """What a link costs, in UAVs: one that only just carries what is wanted costs as much as a relay."""
    weakness: np.ndarray = (wanted_bps / (capacity_bps + 1.0)) ** 2
    return weakness
