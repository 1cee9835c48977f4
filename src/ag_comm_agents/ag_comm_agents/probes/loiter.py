"""Circling a hover point. It takes less power than a hover, so a short battery serves for longer."""

from collections.abc import Callable

import numpy as np

from ag_comm_sim.arrays import squared_norm, unit_vector
from ag_comm_sim.flight.energy import HOVER_W, battery_j, circling_w
from ag_comm_sim.scenario import Scenario

_THRIFTIEST_MPS = 10.0
_RADII = (0.5, 1.0, 1.5, 2.5)  # in units of the altitude
_PHASES = np.arange(4) * np.pi / 2


def lasting_energy_j(scenario: Scenario) -> float:
    """What a UAV has for the whole episode. There is no end to it if a base sends reliefs."""
    return np.inf if scenario.base else battery_j(scenario.uavs)


def best_radius(
    scenario: Scenario, hover: np.ndarray, worth: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The radius [E] around `hover` [2, M, E] that gets most from a battery; zero to stay put.

    `worth` judges the UAVs' places.
    """
    duration_s, radius = scenario.time.duration_s, np.zeros(hover.shape[-1])
    energy_j = lasting_energy_j(scenario)
    if energy_j >= HOVER_W * duration_s:
        return radius
    best = worth(hover) * energy_j / HOVER_W
    room = _room(scenario, hover)
    for share in _RADII:
        trial = np.minimum(share * scenario.uavs.altitude_m, room)
        around = (hover + trial * unit_vector(np.full(hover.shape[1:], at)) for at in _PHASES)
        lasts_s = np.minimum(energy_j / circling_w(_speed(scenario), trial + 1e-9), duration_s)
        value = sum(map(worth, around)) / len(_PHASES) * lasts_s
        radius = np.where(value > best, trial, radius)
        best = np.maximum(value, best)
    return radius


def next_place(
    scenario: Scenario, uav_xy: np.ndarray, hover: np.ndarray, radius: np.ndarray
) -> np.ndarray:
    """Where to head for [2, M, E]: along a tangent to the circle, and then around it."""
    if not radius.any():
        return hover
    radius = np.minimum(radius, _room(scenario, hover))  # hover points follow their users
    offset = uav_xy - hover
    to_tangent = np.arccos(np.minimum(radius / np.sqrt(squared_norm(offset) + 1e-9), 1))
    stride = _speed(scenario) * scenario.time.slot_s
    turn = np.maximum(to_tangent, stride / np.maximum(radius, stride))
    return hover + radius * unit_vector(np.arctan2(offset[1], offset[0]) + turn)


def _speed(scenario: Scenario) -> float:
    return min(scenario.uavs.speed_mps, _THRIFTIEST_MPS)


def _room(scenario: Scenario, hover: np.ndarray) -> np.ndarray:
    """The largest radius [E] at which all circles are in the field and clear of each other."""
    gaps = np.sqrt(squared_norm(hover[:, :, None] - hover[:, None]))
    nearest = gaps[np.triu_indices(len(gaps), 1)].min(axis=0, initial=np.inf)
    to_edge = scenario.edge_m - np.abs(hover).max(axis=(0, 1))
    return np.minimum((nearest - scenario.uavs.safe_distance_m) / 2, to_edge).clip(min=0.0)
