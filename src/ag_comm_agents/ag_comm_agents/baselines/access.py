"""Two ways to assign users to UAVs.

`link` [K, M, E] and `share(link, company)` are the radio model's: together they give what a user
gets from a UAV that serves `company` users.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ag_comm_sim.arrays import one_hot, sum_over
from ag_comm_sim.radio.fairness import fair_throughput

Share: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]

_BETTER = 1 + 1e-10  # rounding must not count as a gain, or a search could cycle


def best_response(link: np.ndarray, access: np.ndarray, share: Share = np.divide) -> np.ndarray:
    """Let users, in order, switch to the UAV that serves them best, until nobody gains."""
    access = access.copy()
    joined = one_hot(access, link.shape[1], link)
    load = joined.sum(axis=0)

    def offers(users: int | slice) -> tuple[np.ndarray, np.ndarray]:
        rate = share(link[users], load - joined[users] + 1)
        return rate, rate.max(axis=-2) > _BETTER * (rate * joined[users]).sum(axis=-2)

    while (restless := offers(slice(None))[1].any(axis=1)).any():
        for user in range(restless.argmax(), len(link)):
            rate, gains = offers(user)
            if gains.any():
                access[user] = np.where(gains, rate.argmax(axis=0), access[user])
                load -= joined[user]
                joined[user] = one_hot(access[user : user + 1], link.shape[1], link)[0]
                load += joined[user]
    return access


def fair_value(link: np.ndarray, access: np.ndarray, share: Share = np.divide) -> np.ndarray:
    """Fair throughput [E], in the unit of `share`."""
    joined = one_hot(access, link.shape[1], link)
    rate = (share(link, np.maximum(joined.sum(axis=0), 1)) * joined).sum(axis=1)
    return fair_throughput(sum_over(rate, 0), sum_over(rate * rate, 0), len(link))


def _fair_value_after_moves(link: np.ndarray, joined: np.ndarray, share: Share) -> np.ndarray:
    """`fair_value` [K, M, E] if user k alone moved to UAV m."""
    load = joined.sum(axis=0)
    rates = [share(link, np.maximum(load + change, 1)) for change in (-1, 0, 1)]

    def total_after(fewer: np.ndarray, same: np.ndarray, more: np.ndarray) -> np.ndarray:
        part = (same * joined).sum(axis=0)
        leaving = (joined * ((fewer * joined).sum(axis=0) - fewer - part)).sum(1, keepdims=True)
        arriving = (more * joined).sum(axis=0) + more - part
        return sum_over(part, 0) + (1 - joined) * (leaving + arriving)

    return fair_throughput(
        total_after(*rates), total_after(*(rate * rate for rate in rates)), len(link)
    )


def dictate(link: np.ndarray, access: np.ndarray, share: Share = np.divide) -> np.ndarray:
    """Move single users and swap pairs for as long as that raises fair throughput."""
    access = access.copy()
    open_episodes = np.arange(access.shape[1])
    while len(open_episodes):
        part = access[:, open_episodes]
        improved = _improve_once(link, part, share)
        access[:, open_episodes] = part
        open_episodes, link = open_episodes[improved], link.compress(improved, axis=2)
    return access


def _improve_once(link: np.ndarray, access: np.ndarray, share: Share) -> np.ndarray:
    """Make each episode's best move or swap in place; say which episodes had one."""
    users, uavs, count = link.shape
    episodes = np.arange(count)
    joined = one_hot(access, uavs, link)
    rate = share(link, np.maximum(joined.sum(axis=0), 1))

    def total_after_swaps(value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = (value * joined).sum(axis=1)
        replaced = value[:, access, episodes] - own
        total = sum_over(own, 0)
        return total, total + replaced + replaced.transpose(1, 0, 2)

    sums = zip(total_after_swaps(rate), total_after_swaps(rate * rate), strict=True)
    now, swapped = (fair_throughput(total, squares, users) for total, squares in sums)
    moved, swapped = (
        each.reshape(-1, count) for each in (_fair_value_after_moves(link, joined, share), swapped)
    )
    best_move, best_swap = moved.max(axis=0), swapped.max(axis=0)
    improved = np.maximum(best_move, best_swap) > _BETTER * now

    moving = episodes[improved & (best_move >= best_swap)]
    user, uav = np.divmod(moved[:, moving].argmax(axis=0), uavs)
    access[user, moving] = uav
    swapping = episodes[improved & (best_move < best_swap)]
    one, other = np.divmod(swapped[:, swapping].argmax(axis=0), users)
    access[one, swapping], access[other, swapping] = access[other, swapping], access[one, swapping]
    return improved
