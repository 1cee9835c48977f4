"""The mean channel and the rate from hovering UAVs, at chosen places or on a grid."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ag_comm_sim.channels.links import Links
from ag_comm_sim.radio import RadioModel, watts_to_dbm
from ag_comm_sim.radio.backhaul import NO_PARENT, BackhaulModel
from ag_comm_sim.radio.flows import bottleneck_bps
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.grid import Grid
from ag_comm_sim.support.errors import InputError

MAX_CELLS = 2_500  # along a side

_LINKS_AT_ONCE = 30_000
_USUAL_MOST_CELLS = 500
_FINEST_ON_A_SITE_M = 4.0  # the site channel tells no finer places apart


@dataclass(frozen=True)
class PlaceLinks:
    """From M UAVs to N places."""

    gain_db: np.ndarray  # [M, N], the mean path gain with the antenna's
    best_uav: np.ndarray  # [N], the strongest
    rate_bps: np.ndarray  # [N], from that UAV to a lone user, with all UAVs on the air


def links_to(
    scenario: Scenario,
    uav_xyz: np.ndarray,
    xy: np.ndarray,
    show: Callable[[float], None] = lambda fraction: None,
) -> PlaceLinks:
    """From UAVs [3, M] to places [2, N]. Shadowing, which is drawn anew for each user, is left out."""
    radio, uavs, count = RadioModel(scenario), uav_xyz[:, :, None], xy.shape[1]
    found = PlaceLinks(np.empty((uavs.shape[1], count)), np.empty(count, int), np.empty(count))
    step = _LINKS_AT_ONCE // uavs.shape[1]
    most_bps = _backhaul_bps(radio, uavs)
    for first in range(0, count, step):
        some = slice(first, first + step)
        links = Links.between(xy[:, some, None], uavs[:2], uavs[2])
        # As a batch of episodes with one user each, so that no place shares its UAV: [1, M, N].
        power = np.asarray(radio.mean_power(links)).T
        on_air = power * (most_bps > 0)
        service = radio.serve(on_air, on_air.argmax(axis=1))
        found.gain_db[:, some] = watts_to_dbm(power[0]) - scenario.radio.tx_power_dbm
        found.best_uav[some] = service.access[0]
        rate_bps = service.bits[0] / scenario.time.slot_s
        found.rate_bps[some] = np.minimum(rate_bps, most_bps[found.best_uav[some], 0])
        show(first / count)
    return found


def _backhaul_bps(radio: RadioModel, uav_xyz: np.ndarray) -> np.ndarray:
    """The most [M, 1] that each UAV can give a lone user."""
    if radio.backhaul is None:
        return np.full(uav_xyz.shape[1:], np.inf)
    return bottleneck_bps(radio.backhaul.routes(uav_xyz))


def cut_off(scenario: Scenario, uav_xyz: np.ndarray) -> list[int]:
    """Those of the UAVs [3, M] that reach no gateway."""
    if not scenario.backhaul:
        return []
    parent = BackhaulModel(scenario).routes(uav_xyz[:, :, None]).parent
    return [uav for uav, node in enumerate(parent[:, 0]) if node == NO_PARENT]


def map_cells(scenario: Scenario, cell_m: float | None = None) -> int:
    """How many cells a side of the map has, if they are to be about `cell_m` wide."""
    size_m = scenario.area.size_m
    if cell_m is None:
        cell_m = max(size_m / _USUAL_MOST_CELLS, _FINEST_ON_A_SITE_M if scenario.site else 0)
    if not size_m / MAX_CELLS <= cell_m <= size_m / 2:
        raise InputError(
            f"--cell {cell_m:g}: on this field give {size_m / MAX_CELLS:g} to {size_m / 2:g} m"
        )
    return round(size_m / cell_m)


def rate_map(
    scenario: Scenario,
    uav_xyz: np.ndarray,
    cells: int,
    show: Callable[[float], None] = lambda fraction: None,
) -> tuple[Grid, Grid]:
    """The rate in bit/s at the middle of each cell of the field, and the UAV that gives it."""
    cell_m = scenario.area.size_m / cells
    rate = Grid(np.empty((cells, cells), np.float32), cell_m)
    best_uav = Grid(np.empty((cells, cells), np.uint8), cell_m)
    step = math.ceil(_LINKS_AT_ONCE / cells / uav_xyz.shape[1])
    for first in range(0, cells, step):
        rows = slice(first, first + step)
        xy = np.stack(np.meshgrid(rate.centres_m, rate.centres_m[rows])).reshape(2, -1)
        found = links_to(scenario, uav_xyz, xy)
        rate.values[rows] = found.rate_bps.reshape(-1, cells)
        best_uav.values[rows] = found.best_uav.reshape(-1, cells)
        show(first / cells)
    return rate, best_uav


def is_served(scenario: Scenario, rate_bps: np.ndarray) -> np.ndarray:
    """Whether each rate is the required one or, if the scenario requires none, any at all."""
    required = scenario.users.required_rate_bps
    return rate_bps >= required if required else rate_bps > 0
