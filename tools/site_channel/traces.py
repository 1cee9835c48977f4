"""The radio maps that trace.py wrote, and the score of a channel against them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ag_comm_sim.channels.links import Links
from ag_comm_sim.scenario.radio import free_space_gain_db
from ag_comm_sim.site.surface import HANDSET_M, Site

FIELD_M = 1000.0
CAP_DB = 30.0  # a tracer without scattering overstates deeper shadow


@dataclass(frozen=True)
class Trace:
    """One UAV over one town."""

    town: str
    buildings_m: np.ndarray
    carrier_hz: float
    uav_xyz: np.ndarray  # [3]
    user_xy: np.ndarray  # [2, N]
    gain_db: np.ndarray  # [N]
    seconds: float  # of processor time that it took

    @classmethod
    def read(cls, path: Path) -> "Trace":
        with np.load(path) as arrays:
            fields = {name: value if value.ndim else value.item() for name, value in arrays.items()}
        return cls(town=path.name.split("-")[0], **fields)

    def site(self) -> Site:
        nothing = np.zeros_like(self.buildings_m)
        return Site(FIELD_M, nothing, self.buildings_m, nothing)

    def links(self) -> Links:
        uav = self.uav_xyz[:, None, None]
        return Links.between(self.user_xy[..., None], uav[:2], uav[2])

    def loss_db(self, gain: np.ndarray | None = None) -> np.ndarray:
        """The loss beyond free space [N]: the traced one, or that of a channel's `gain`."""
        gain_db = self.gain_db - free_space_gain_db(self.carrier_hz)
        if gain is not None:
            gain_db = 10 * np.log10(gain.ravel())
        ground_sq = np.asarray(self.links().ground_distance_sq).ravel()
        return -10 * np.log10(ground_sq + (self.uav_xyz[2] - HANDSET_M) ** 2) - gain_db

    def error_db(self, gain: np.ndarray) -> np.ndarray:
        return self.loss_db(gain).clip(max=CAP_DB) - self.loss_db().clip(max=CAP_DB)


def read_traces(folder: Path) -> list[Trace]:
    return [Trace.read(path) for path in sorted(folder.glob("*.npz"))]
