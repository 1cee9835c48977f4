"""What the uplink's critic is told, and its actor never: the true rates around the UAV."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ag_comm_agents.actors.cues import leg_m
from ag_comm_sim.arrays import softmax, squared_norm, unit_vector, with_norm
from ag_comm_sim.episodes import Episodes

_RINGS = np.array([0.7, 2.5, 9.0])  # legs
_SPOKES = unit_vector(np.arange(6) * math.tau / 6)
_MOST_PEAKS = 8

TRUE_WAYS = len(_RINGS) + 1
TRUE_FEATURES = 3 * len(_RINGS) + 9


class Truth(NamedTuple):
    """All but `setting` are in bit/s/Hz. Slopes and gains are about what one leg adds to the rate."""

    rate: np.ndarray  # [E], the sum rate here
    slopes: np.ndarray  # [TRUE_WAYS, 2, E], toward higher rates
    gains: np.ndarray  # [N, E], of other places over this one
    setting: np.ndarray  # [TRUE_FEATURES - N, E], the distances to users, and the kind of episode


def truth_around(episodes: Episodes, goal: np.ndarray) -> Truth:
    """From the rates on rings around the UAV, at its `goal` [2, E], and over the users."""
    scenario, positions = episodes.scenario, episodes.positions
    here, peaks = np.asarray(positions.uav_xyz[:2]), np.asarray(positions.user_xy[:, :_MOST_PEAKS])
    rings = here + leg_m(scenario) * (_SPOKES[:, None] * _RINGS[:, None]).reshape(2, -1, 1)
    rates = _sum_rates(episodes, np.concatenate([here, goal[:, None], peaks, rings], axis=1))
    at_goal, at_peaks, on_rings = np.split(rates[1:] - rates[0], [1, 1 + peaks.shape[1]])

    on_rings = on_rings.reshape(len(_RINGS), _SPOKES.shape[1], -1)
    slopes = _SPOKES @ on_rings / (3 * _RINGS[:, None, None])
    legs = np.sqrt(squared_norm(peaks - here)) / leg_m(scenario)
    worth = at_peaks * np.exp(-legs / 60)
    choice = softmax(2 * worth, axis=0)
    best = (choice * worth).sum(axis=0)
    to_best = (choice * with_norm(peaks - here, 1.0)).sum(axis=1) * np.abs(best) / 30
    gains = [
        *on_rings.mean(axis=1) / 3,
        *on_rings.max(axis=1) / (2 * _RINGS[:, None]),
        *np.sqrt(squared_norm(slopes.swapaxes(0, 1))),
        *np.stack([at_goal[0], best, worth.mean(axis=0)]) / 20,
    ]
    missed = np.sqrt(squared_norm(peaks - goal[:, None])).min(axis=0) / leg_m(scenario)
    setting = np.broadcast_arrays(
        *np.log1p([legs.min(axis=0), (choice * legs).sum(axis=0), missed]) - 2,
        scenario.radio.channel.shadowing_db / 4,
        scenario.uplink.measurement_noise_db / 2,
        scenario.users.mobility.model != "still",
    )
    return Truth(rates[0], np.stack([*slopes, to_best]), np.stack(gains), np.stack(setting))


def _sum_rates(episodes: Episodes, places: np.ndarray) -> np.ndarray:
    """[N, E], with the UAV at each of `places` [2, N, E] in turn, at its present height."""
    engine, positions = episodes.engine, episodes.positions
    height = np.broadcast_to(np.asarray(positions.uav_xyz[2]), places.shape[1:])
    moved = replace(positions, uav_xyz=np.stack([*places, height], dtype=np.float32))
    return np.asarray(engine.radio.links(engine.received_power(moved))).sum(axis=0)
