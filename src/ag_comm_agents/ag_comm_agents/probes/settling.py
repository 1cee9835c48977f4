"""Guessing which UAV each user will settle on, from the worth of every link [K, M, N]."""

import numpy as np

from ag_comm_sim.arrays import softmax, sum_over

_SHARPNESS = (2, 3, 4, 6, 8, 12, 12)
_GOLDEN = 0.6180339887
_NEVER = np.float32(-1e4)
_WORTH_A_MOVE = 1e-4


def log_worth(link: np.ndarray, uav_active: np.ndarray) -> np.ndarray:
    worth: np.ndarray = np.log(link + np.float32(1e-12)) + _NEVER * (1 - uav_active)
    return worth


def sums_by_uav(values: np.ndarray, access: np.ndarray, uavs: int) -> np.ndarray:
    """[M, N], the sums of `values` [K, N] over each UAV's users."""
    count = access.shape[1]
    sums = np.bincount((access * count + np.arange(count)).ravel(), values.ravel(), uavs * count)
    return sums.reshape(uavs, count).astype(values.dtype)


def settle_softly(worth: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The chance [K, M, N] of each choice, when users prefer good links and light loads."""
    load = np.full_like(worth[0], len(worth) / worth.shape[1])
    for sharpness in _SHARPNESS:
        chances = softmax(sharpness * (worth - np.log(load.clip(min=1))), 1) * present[:, None]
        load *= ((sum_over(chances, 0) + 0.05) / load) ** (1.5 / (1 + sharpness))
    return chances


def rounded(chances: np.ndarray) -> np.ndarray:
    """A choice [K, N] for each user. The draws are spread evenly, so a tight crowd splits as it should."""
    draws = (np.arange(len(chances)) * _GOLDEN + 0.5) % 1
    choices: np.ndarray = (chances[:, :-1].cumsum(axis=1) <= draws[:, None, None]).sum(axis=1)
    return choices


def settle(
    worth: np.ndarray, access: np.ndarray, present: np.ndarray, load_weight: float, rounds: int
) -> np.ndarray:
    """`access` [K, N] after that many of the best moves and swaps.

    They climb the access game's potential: the sum of log links, less that of log load factorials.
    """
    _, uavs, count = worth.shape
    layouts = np.arange(count)
    own = np.take_along_axis(worth, access[:, None], axis=1)[:, 0]
    access = np.where(own > _NEVER / 2, access, worth.argmax(axis=1))  # its UAV has gone
    absent = _NEVER * (1 - present[:, None])
    for _ in range(rounds):
        load = sums_by_uav(present, access, uavs)
        gain = worth - np.take_along_axis(worth, access[:, None], axis=1) + absent
        # For each two UAVs, the most that a user of the first gains in link from the second.
        keenest = np.full((uavs, count, uavs), _NEVER)
        np.maximum.at(
            keenest.reshape(-1),
            ((access * count + layouts)[:, None] * uavs + np.arange(uavs)[:, None]).reshape(-1),
            gain.reshape(-1),
        )
        keenest = keenest.transpose(0, 2, 1)  # [from, to, N]
        relief = np.log(load.clip(min=1))[:, None] - np.log(load + 1)
        moves = (keenest + load_weight * relief).reshape(-1, count)
        swaps = (keenest + keenest.transpose(1, 0, 2)).reshape(-1, count)
        best = np.concatenate([moves, swaps])
        if not (acting := np.flatnonzero(best.max(axis=0) > _WORTH_A_MOVE)).size:
            break
        is_swap, source, target = np.unravel_index(best[:, acting].argmax(axis=0), (2, uavs, uavs))
        leaver, returner = (
            np.where(access[:, acting] == old, gain[:, new, acting], _NEVER).argmax(axis=0)
            for old, new in ((source, target), (target, source))
        )
        access[leaver, acting] = target
        access[returner[is_swap > 0], acting[is_swap > 0]] = source[is_swap > 0]
    return access
