"""What a layout of UAVs is worth, by the scenario's mean channel, band and objective."""

from dataclasses import dataclass, fields

import numpy as np

from ag_comm_agents.probes.settling import log_worth
from ag_comm_sim.arrays import one_hot, sum_over
from ag_comm_sim.channels.links import Links
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario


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
        return Situation(*(np.tile(getattr(self, each.name), copies) for each in fields(self)))


class Model:
    """It works in single precision. A value is the logarithm of the objective, so gains are shares."""

    def __init__(self, scenario: Scenario, prefers_margin: bool = True) -> None:
        self.radio = RadioModel(scenario, prefers_margin)
        self.objective = make_objective(scenario)
        self._slot_s = scenario.time.slot_s

    def power(self, situation: Situation, places: np.ndarray) -> np.ndarray:
        """[K, C, N], from UAVs at any places [3, C, N]."""
        places = places.astype(np.float32)
        power = self.radio.mean_power(Links.between(situation.user_xy, places[:2], places[2]))
        return np.asarray(power, np.float32)

    def fleet_power(self, situation: Situation, layout: np.ndarray) -> np.ndarray:
        """[K, M, N], with none from an absent UAV."""
        power: np.ndarray = self.power(situation, layout) * situation.uav_active
        return power

    def links(self, situation: Situation, power: np.ndarray) -> np.ndarray:
        band = self.radio.band
        return band.link(power, band.interference(power, power), *_headcounts(situation))

    def worth(self, situation: Situation, power: np.ndarray) -> np.ndarray:
        """The links as `settling` takes them."""
        return log_worth(self.links(situation, power), situation.uav_active)

    def value(self, situation: Situation, power: np.ndarray, access: np.ndarray) -> np.ndarray:
        """[N], with users on the UAVs of `access` [K, N]."""
        return self.values_if_moved(situation, power, access, 0, power[:, :1])[0]

    def values_if_moved(
        self, situation: Situation, power: np.ndarray, access: np.ndarray, uav: int, new: np.ndarray
    ) -> np.ndarray:
        """[C, N], if one UAV gave each of the `new` powers [K, C, N], and no user changed UAV."""
        band = self.radio.band
        joined = one_hot(access, power.shape[1], power) * situation.user_active[:, None]
        company = np.take_along_axis(joined.sum(axis=0), access, axis=0).clip(min=1)[:, None]
        is_its_own = (access == uav)[:, None]
        own = np.where(is_its_own, new, np.take_along_axis(power, access[:, None], axis=1))
        interference: np.ndarray | float = 0.0
        if band.interferes:
            others = power * (1 - joined)
            others[:, uav] = 0
            interference = sum_over(others, 1, keepdims=True) + new * ~is_its_own
        link = band.link(own, interference, *_headcounts(situation))
        return self._value_of(situation, band.share(link, company))

    def expected_value(
        self, situation: Situation, link: np.ndarray, chances: np.ndarray
    ) -> np.ndarray:
        """[N], when users choose by `chances` [K, M, N]."""
        shares = self.radio.band.share(link, sum_over(chances, 0) - chances + 1)
        return self._value_of(situation, sum_over(chances * shares, 1, keepdims=True))[0]

    def part_bps(self, situation: Situation) -> np.ndarray:
        """The rate [N] that a share of 1 bit/s/Hz gives."""
        rate = np.asarray(self.radio.part_bits(*_headcounts(situation))) / self._slot_s
        return np.broadcast_to(rate, situation.horizon_s.shape).astype(np.float32)

    def _value_of(self, situation: Situation, shares: np.ndarray) -> np.ndarray:
        rate = shares * self.part_bps(situation)
        value: np.ndarray = np.log(
            self.objective.smooth(rate, situation.user_active[:, None]) + 1e-20
        )
        return value


def _headcounts(situation: Situation) -> tuple[np.ndarray, np.ndarray]:
    return situation.uav_active.sum(axis=0).clip(min=1), situation.user_active.sum(axis=0).clip(
        min=1
    )
