"""The coverage of some hovering UAVs, over the field and at chosen points."""

from dataclasses import dataclass

import numpy as np

from ag_comm_bringup.coverage.rates import PlaceLinks, is_served
from ag_comm_bringup.exports.tables import Row
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.grid import Grid


@dataclass(frozen=True)
class Points:
    names: list[str]  # each may be empty
    xy: np.ndarray  # [2, N]
    links: PlaceLinks


@dataclass(frozen=True)
class CoverageMap:
    scenario: Scenario
    uav_xyz: np.ndarray  # [3, M]
    rate: Grid  # bit/s
    best_uav: Grid
    points: Points | None

    @property
    def uavs(self) -> list[Row]:
        """Each one's place, with its height above the ground beneath."""
        x, y, z = self.uav_xyz
        columns = {"x": x, "y": y, "z": z, "height_m": self.heights_m}
        if origin := self.scenario.field_origin:
            latitude, longitude = origin.all_to_earth(self.uav_xyz[:2])
            columns |= {"latitude_deg": latitude, "longitude_deg": longitude}
        rows = np.stack(list(columns.values()), axis=1).round(8).tolist()
        return [dict(zip(columns, row, strict=True)) for row in rows]

    @property
    def heights_m(self) -> np.ndarray:
        heights: np.ndarray = self.uav_xyz[2] - self.scenario.allowed_airspace.ground_z(
            self.uav_xyz[:2]
        )
        return heights

    @property
    def figures(self) -> dict[str, float]:
        rates = {"field": self.rate.values}
        if self.points:
            rates["points"] = self.points.links.rate_bps
        return {
            key: float(value)
            for name, rate in rates.items()
            for key, value in (
                (f"{name}_served_share", is_served(self.scenario, rate).mean()),
                (f"{name}_median_rate_bps", np.median(rate)),
            )
        }

    @property
    def named_places(self) -> tuple[list[str], np.ndarray]:
        """What to mark on maps: the points, or else the users whom the scenario places."""
        if self.points:
            return self.points.names, self.points.xy
        xy = np.reshape(self.scenario.user_start_xy, (-1, 2)).T
        return list(self.scenario.users.all_names[: xy.shape[1]]), xy
