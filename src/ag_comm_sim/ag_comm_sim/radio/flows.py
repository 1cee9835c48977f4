"""Sharing the backhaul among users. Nodes and links are numbered as in `backhaul`."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from ag_comm_sim.arrays import A, Array, like, namespace, plain, sum_over
from ag_comm_sim.radio.backhaul import Routes


@dataclass(frozen=True, slots=True)
class Flows:
    """What the backhaul carried in one slot."""

    parent: np.ndarray  # [M, E], the node that fed each UAV; -1 for none
    capacity_bps: Array  # [M, E], of the link from the parent
    flow_bps: Array  # [M, E], over that link: for its own users, and those of the UAVs behind it
    gateway_flow_bps: Array  # [G, E]
    limited: Array  # [K, E], whether a user got less than its own link could carry


def fair_rates(routes: Routes, access: Array, wanted_bps: A) -> A:
    """The rates [K, E] of users on the UAVs of `access` [K, E], whose own links carry `wanted_bps`.

    They are max-min fair: a full link cuts its fastest users down to one level, and spares the rest.
    """
    xp, episodes = namespace(wanted_bps), np.arange(wanted_bps.shape[1])
    uav = plain(access)
    is_served = (uav >= 0) & routes.serving[uav, episodes]
    rate = wanted_bps * like(is_served, wanted_bps)
    for link in routes.leaves_first:
        capacity_bps = cast(A, routes.capacity_bps[link, episodes])
        behind = routes.carries[link, :, episodes][episodes, uav]
        offered = rate * like(behind, rate)
        cut = behind & plain(sum_over(offered, 0) > capacity_bps)
        while cut.any():
            spared_bps = sum_over(offered * like(~cut, rate), 0)
            level = (capacity_bps - spared_bps) / like(cut.sum(axis=0).clip(min=1), rate)
            still_cut = cut & plain(rate > level)
            if np.array_equal(still_cut, cut):
                rate = cast(A, xp.where(like(cut, rate) > 0, level, rate))
                break
            cut = still_cut
    return rate


def link_totals(routes: Routes, by_uav: A) -> A:
    """For each link [M + G, E], the sum of `by_uav` [M, E] over the UAVs that it feeds."""
    return sum_over(like(routes.carries, by_uav) * by_uav, 1)


def flows(routes: Routes, joined: Array, rate_bps: Array, wanted_bps: Array) -> Flows:
    """Users are on the UAVs of `joined` [K, M, E], which is one-hot."""
    uavs = joined.shape[1]
    flow_bps = link_totals(routes, sum_over(joined * rate_bps[:, None], 0))
    capacity_bps = routes.capacity_bps[:uavs]
    return Flows(
        routes.parent, capacity_bps, flow_bps[:uavs], flow_bps[uavs:], rate_bps < wanted_bps
    )


def bottleneck_bps(routes: Routes) -> np.ndarray:
    """The weakest link on each UAV's route [M, E]; zero for one that serves nobody."""
    capacity_bps = np.where(routes.carries, plain(routes.capacity_bps)[:, None], np.inf)
    return np.where(routes.serving, capacity_bps.min(axis=0), 0.0)


def supply_bps(routes: Routes, load: A, taken_bps: A) -> A:
    """What each UAV [M, E] can offer its users in all, if UAVs have those loads and take those rates.

    Each link on its route gives it what the others leave, or its users' fair share if that is more.
    """
    xp = namespace(load)
    capacity_bps = cast(A, routes.capacity_bps)[:, None]
    left_bps = capacity_bps - (link_totals(routes, taken_bps)[:, None] - taken_bps)
    own_users = load.clip(min=1.0)
    other_users = (link_totals(routes, load)[:, None] - load).clip(min=0.0)
    offers_bps = xp.maximum(left_bps, capacity_bps * own_users / (own_users + other_users))
    off_route = like(np.where(routes.carries, 0.0, 1e30), load)
    return -xp.max(-offers_bps - off_route, axis=0) * like(routes.serving, load)
