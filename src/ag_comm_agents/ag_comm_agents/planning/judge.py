"""The verdict on some stations, from the radio model that `eval` flies."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ag_comm_agents.planning.draws import planning_noise
from ag_comm_agents.planning.stations import Stations, strongest_with_offsets, with_relays
from ag_comm_agents.planning.task import Task
from ag_comm_sim.channels.links import Links
from ag_comm_sim.channels.shadowing import Shadowing
from ag_comm_sim.radio import RadioModel, Service
from ag_comm_sim.radio.backhaul import Routes

DRAWS = 200  # of the channel's error
CONFIDENCE = 0.97  # the share of those in which the goal must hold

_OFFSET_STEPS_DB = np.outer(0.25 * 2.0 ** np.arange(8), [1, -1]).ravel()  # the smallest first
_MOST_TUNED_SNAPSHOTS = 10


@dataclass(frozen=True)
class Verdict:
    stations: Stations
    service: Service  # on the scenario's own channel, with a draw for each episode
    rate_bps: np.ndarray  # [K, E], likewise
    is_served: np.ndarray  # [K, E]
    served_share: float  # its mean
    assured_share: float  # with the channel's error, in all draws but the worst few
    meets_goal: bool

    @property
    def rank(self) -> tuple[bool, float]:
        return self.meets_goal, self.served_share + self.assured_share


class Judge:
    def __init__(self, task: Task) -> None:
        self.task = task
        self._shadowing_db = task.scenario.radio.channel.shadowing_db
        self._own_shadowing = self._shadowing(self._shadowing_db)
        self._error = self._shadowing(task.spread_db)

    def verdict(self, stations: Stations) -> Verdict:
        hovering = _Hovering(self.task, stations)
        service = hovering.serve(hovering.drawn(self._own_shadowing), stations.offset_db[:, None])
        doubted = hovering.serve(
            hovering.drawn(self._error), stations.offset_db[:, None], self.task.fullest_link
        )
        served_share = float(self._shares(service).mean())
        assured_share = float(np.quantile(self._shares(doubted), 1 - CONFIDENCE, method="lower"))
        meets_goal = min(served_share, assured_share) >= self.task.share - 1e-9
        rate_bps = np.asarray(service.bits) / self.task.scenario.time.slot_s
        is_served = self._is_served(service)
        return Verdict(
            stations, service, rate_bps, is_served, served_share, assured_share, meets_goal
        )

    def tuned_verdict(self, stations: Stations) -> Verdict:
        """The better of the verdicts with the given offsets, and with offsets tuned from those."""
        verdict = self.verdict(stations)
        tuned = self._tuned_offsets(stations)
        if np.array_equal(tuned, stations.offset_db):
            return verdict
        other = self.verdict(replace(stations, offset_db=tuned))
        return max(verdict, other, key=lambda each: each.rank)

    def shares_without_each(self, stations: Stations) -> list[float]:
        """The served share if one UAV is lost, and the others stay where they are."""
        hovering = _Hovering(self.task, stations)
        power, offset_db = hovering.drawn(self._own_shadowing), stations.offset_db[:, None]
        return [
            float(self._shares(hovering.serve(power, offset_db, active=active)).mean())
            for active in 1 - np.eye(len(stations))
        ]

    def _tuned_offsets(self, stations: Stations) -> np.ndarray:
        """Change one offset at a time, by as little as serves the most on the mean channel."""
        hovering, offset_db = _Hovering(self.task, stations), stations.offset_db
        serving = np.flatnonzero(~stations.is_relay)
        power = hovering.mean_power
        power = power[..., :: -(-power.shape[2] // _MOST_TUNED_SNAPSHOTS)]
        steps_db, snapshots = np.append(0, _OFFSET_STEPS_DB), power.shape[2]
        power = np.tile(power, len(steps_db))
        on_the_mean = _Power(power, power)
        unchanged = 0
        while len(serving) > 1 and unchanged < len(serving):
            serving = np.roll(serving, 1)
            tried = offset_db[:, None] + np.outer(np.arange(len(stations)) == serving[0], steps_db)
            shares = self._shares(hovering.serve(on_the_mean, tried.repeat(snapshots, axis=1)))
            best = shares.reshape(-1, snapshots).mean(axis=1).round(9).argmax()
            offset_db = tried[:, best]
            unchanged = 1 if best else unchanged + 1
        return offset_db

    def _shares(self, service: Service) -> np.ndarray:
        """[E]"""
        shares: np.ndarray = self._is_served(service).mean(axis=0)
        return shares

    def _is_served(self, service: Service) -> np.ndarray:
        return np.asarray(service.bits) >= self.task.rate_bps * self.task.scenario.time.slot_s

    def _shadowing(self, spread_db: float) -> Shadowing | None:
        scenario = self.task.scenario
        settings = scenario.radio.channel.model_copy(update={"shadowing_db": spread_db})
        noise = planning_noise(self.task.seed, scenario.users.count, DRAWS)
        return Shadowing(settings, noise) if spread_db else None


class _Power(NamedTuple):
    """[K, M, E], in watts."""

    true: np.ndarray
    measured: np.ndarray  # by which users choose


class _Hovering:
    """The radio of UAVs at their stations. What is the same in every draw is worked out once."""

    def __init__(self, task: Task, stations: Stations) -> None:
        scenario, xyz = with_relays(task.scenario, stations.is_relay), stations.xyz[:, :, None]
        self._task = task
        self._xyz = xyz
        self._radio = RadioModel(scenario)
        self.mean_power = np.asarray(self._radio.mean_power(self._links(task.user_xy)))
        if self._radio.backhaul:
            self._table = self._radio.backhaul.link_table(xyz)

    def drawn(self, shadowing: Shadowing | None) -> _Power:
        """For each draw of the channel or, if there is nothing to draw, for each snapshot."""
        channel, user_xy = self._radio.channel, self._task.user_xy
        if not (shadowing or channel.fades):
            return _Power(self.mean_power, self.mean_power)
        _, users, snapshots = user_xy.shape
        snapshot = np.arange(DRAWS) % snapshots
        links = self._links(user_xy[..., snapshot])
        slow = self.mean_power[..., snapshot] * (shadowing.gain(links) if shadowing else 1.0)
        fades = channel.fading(links, planning_noise(self._task.seed + 1, users, DRAWS))
        true = slow if fades is None else slow * fades
        return _Power(true, true if channel.fading_is_measured else slow)

    def serve(
        self,
        power: _Power,
        offset_db: np.ndarray,
        fullest_link: float = 1.0,
        active: np.ndarray | None = None,
    ) -> Service:
        """`offset_db` is [M, 1 or E], and `active` [M]."""
        uav_active = np.ones(power.true.shape[1:]) * (1 if active is None else active[:, None])
        routes = self._routes(uav_active, fullest_link)
        transmits = routes.serving if routes else uav_active
        access = strongest_with_offsets(power.measured * transmits, offset_db)
        return self._radio.serve(power.true * transmits, access, uav_active, None, routes)

    def _routes(self, uav_active: np.ndarray, fullest_link: float) -> Routes | None:
        if self._radio.backhaul is None:
            return None
        table = np.repeat(self._table, uav_active.shape[1], axis=2)
        return with_spare_capacity(
            self._radio.backhaul.routes_over(table, uav_active), fullest_link
        )

    def _links(self, user_xy: np.ndarray) -> Links:
        return Links.between(user_xy, self._xyz[:2], self._xyz[2])


def with_spare_capacity(routes: Routes, fullest_link: float) -> Routes:
    """Count on only a share of each radio link. A gateway's own line is known exactly."""
    capacity_bps = np.array(routes.capacity_bps)
    capacity_bps[: len(routes.parent)] *= fullest_link
    return replace(routes, capacity_bps=capacity_bps)
