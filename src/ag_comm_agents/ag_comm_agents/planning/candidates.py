"""The places at which a UAV could hover, and how well people would hear it there."""

import numpy as np

from ag_comm_agents.navigation import roomy_airspace
from ag_comm_agents.planning.reach import Range
from ag_comm_agents.planning.task import Task
from ag_comm_sim.channels.links import Links
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.radio.backhaul import gateway_xyz
from ag_comm_sim.support.errors import InputError

_COLUMNS = 1_600  # of the grid, each with a place at every one of the heights
_HEIGHTS = np.array([1.0, 0.55, 0.15])  # from the lowest that is allowed to the highest
_MOST_OVERHEAD = 300  # places right above people, who may see little else of the sky
_MOST_SAMPLES = 1_000  # of people who move
_AROUND_M = 150.0  # the grid reaches this far past people and gateways, and a tenth more
_INSIDE_BAND_M = 1.0
_LOWEST_M = 20.0  # where the scenario sets no floor
_LINKS_AT_ONCE = 500_000


class Candidates:
    """Places are known by their numbers. The first `listed` cover the field, and more may be added.

    People are known by N samples: each person if they stand still, and else some of their places.
    """

    def __init__(self, task: Task, xyz: np.ndarray | None = None, detour: float = 1.0) -> None:
        """Given `xyz` [3, C], there are those places and no others.

        The way from the base is taken to be `detour` times as long as a straight line.
        """
        self.task = task
        self.range = Range(task, detour)
        self._radio = RadioModel(task.scenario)
        self._airspace = roomy_airspace(task.scenario)
        self._generator = np.random.default_rng(task.seed)
        everywhere = task.user_xy.reshape(2, -1)
        samples = max(task.scenario.users.count, _MOST_SAMPLES)
        self.sample_xy = everywhere[:, self._some(everywhere.shape[1], samples)]  # [2, N]
        self.step_m = 0.0  # of the grid
        self.xyz = self._grid() if xyz is None else xyz  # [3, C]
        self.listed = self.xyz.shape[1]
        self.level_db = self.levels(self.xyz, self.sample_xy)  # [C, N]

    def add(self, xyz: np.ndarray) -> np.ndarray:
        """The numbers of new places [3, n]."""
        first = self.xyz.shape[1]
        self.xyz = np.hstack([self.xyz, xyz])
        if (last := self.xyz.shape[1]) > len(self.level_db):
            self.level_db = np.pad(self.level_db, ((0, last - first + self.listed // 4), (0, 0)))
        self.level_db[first:last] = self.levels(xyz, self.sample_xy)
        return np.arange(first, last)

    def levels(self, xyz: np.ndarray, user_xy: np.ndarray) -> np.ndarray:
        """The signal [C, N] from places [3, C] at people [2, N], in dB over the whole band's noise."""
        level_db = np.empty((xyz.shape[1], user_xy.shape[1]), np.float32)
        step = max(1, _LINKS_AT_ONCE // user_xy.shape[1])
        for first in range(0, len(level_db), step):
            some = xyz[:, first : first + step, None]
            power = self._radio.mean_power(Links.between(user_xy[:, :, None], some[:2], some[2]))
            snr = np.asarray(power)[..., 0].T / self._radio.band.noise_w
            level_db[first : first + step] = 10 * np.log10(snr + 1e-15)
        return level_db

    def hovering(self, xy: np.ndarray, height_m: np.ndarray) -> np.ndarray:
        """Those of the places `xy` [2, n] that a UAV can hold, as near to `height_m` as it may: [3, n']."""
        xy = xy.round(1)
        lowest_m, highest_m = self._heights_allowed(xy)
        height_m = np.minimum(np.maximum(height_m, lowest_m), highest_m).round(1)
        xyz = np.vstack([xy, self._airspace.ground_z(xy) + height_m])
        scenario = self.task.scenario
        edge_m = scenario.edge_m - min(scenario.spacing_m, scenario.edge_m / 4)
        xyz = xyz[:, (np.abs(xy).max(axis=0) <= edge_m) & np.asarray(self._airspace.contains(xyz))]
        return xyz[:, self.range.has_route(xyz) & self.range.is_within_battery(xyz)]

    def heights_m(self, numbers: np.ndarray) -> np.ndarray:
        xyz = self.xyz[:, numbers]
        heights: np.ndarray = xyz[2] - self._airspace.ground_z(xyz[:2])
        return heights

    def _heights_allowed(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Above the ground. Without a ceiling it keeps to the usual legal one, or the scenario's altitude."""
        scenario, ground_z = self.task.scenario, self._airspace.ground_z(xy)
        lowest_m, highest_m = (each - ground_z for each in self._airspace.band(xy))
        inside_m = ((highest_m - lowest_m) / 2).clip(0, _INSIDE_BAND_M)
        most_m = max(scenario.airspace.real_ceiling_m, scenario.uavs.altitude_m)
        least_m = scenario.airspace.floor_m or min(_LOWEST_M, scenario.uavs.altitude_m)
        return lowest_m.clip(min=least_m) + inside_m, highest_m.clip(max=most_m) - inside_m

    def _grid(self) -> np.ndarray:
        scenario = self.task.scenario
        ends = self.sample_xy
        if scenario.backhaul:
            ends = np.hstack([ends, gateway_xyz(scenario)[:2]])
        around_m = _AROUND_M + np.ptp(ends, axis=1).max() / 10
        near = self._grid_over(ends.min(axis=1) - around_m, ends.max(axis=1) + around_m)
        if near.shape[1] > _COLUMNS // 2:
            return near
        # Most of the air near the people is closed, so the best places may be far from them.
        whole = self._grid_over(np.full(2, -np.inf), np.full(2, np.inf))
        if not whole.size and not near.size:
            raise InputError(
                "there is no place to hover that a UAV can get to and hold; check "
                "airspace.ceiling_m, the no-fly zones, base.at and the batteries"
            )
        return np.unique(np.hstack([near, whole]), axis=1)

    def _grid_over(self, low_xy: np.ndarray, high_xy: np.ndarray) -> np.ndarray:
        edge_m = self.task.scenario.edge_m
        low_xy, high_xy = low_xy.clip(-edge_m, edge_m), high_xy.clip(-edge_m, edge_m)
        self.step_m = float(np.sqrt((high_xy - low_xy).prod() / _COLUMNS))
        east, north = (
            np.arange(low + self.step_m / 2, high, self.step_m)
            for low, high in zip(low_xy, high_xy, strict=True)
        )
        xy = np.stack(np.meshgrid(east, north)).reshape(2, -1)
        overhead = self.sample_xy[:, self._some(self.sample_xy.shape[1], _MOST_OVERHEAD)]
        xy = np.hstack([xy, overhead]).round(1)
        lowest_m, highest_m = self._heights_allowed(xy)
        heights_m = lowest_m + _HEIGHTS[:, None] * (highest_m - lowest_m)
        return np.unique(self.hovering(np.tile(xy, len(_HEIGHTS)), heights_m.ravel()), axis=1)

    def _some(self, count: int, most: int) -> np.ndarray:
        return np.sort(self._generator.permutation(count)[:most])
