"""Two ways to assign users to UAVs.

`link` [K, M, E] and `share(link, company)` are the radio model's: together they give what a user
gets from a UAV that serves `company` users.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ag_comm_sim.arrays import Array, one_hot

Share: TypeAlias = Callable[[Array, Array], Array]

_BETTER = 1 + 1e-10  # rounding must not count as a gain, or a search could cycle


def best_response(link: Array, access: Array, share: Share = np.divide) -> Array:
    """Let users, in order, switch to the UAV that serves them best, until nobody gains."""
    access = access.copy()
    joined = one_hot(access, link.shape[1], link)
    load = joined.sum(axis=0)

    def offers(users: int | slice) -> tuple[Array, Array]:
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


def fair_value(link: Array, access: Array, share: Share = np.divide) -> Array:
    """Fair throughput [E], up to a constant factor."""
    joined = one_hot(access, link.shape[1], link)
    rate = (share(link, np.maximum(joined.sum(axis=0), 1)) * joined).sum(axis=1)
    return _fairness(rate.sum(axis=0), (rate * rate).sum(axis=0))


def _fair_value_after_moves(link: Array, joined: Array, share: Share) -> Array:
    """`fair_value` [K, M, E] if user k alone moved to UAV m."""
    load = joined.sum(axis=0)
    rates = [share(link, np.maximum(load + change, 1)) for change in (-1, 0, 1)]

    def total_after(fewer: Array, same: Array, more: Array) -> Array:
        part = (same * joined).sum(axis=0)
        leaving = (joined * ((fewer * joined).sum(axis=0) - fewer - part)).sum(1, keepdims=True)
        arriving = (more * joined).sum(axis=0) + more - part
        return part.sum(axis=0) + (1 - joined) * (leaving + arriving)

    return _fairness(total_after(*rates), total_after(*(rate * rate for rate in rates)))


def dictate(link: Array, access: Array, share: Share = np.divide) -> Array:
    """Move single users and swap pairs for as long as that raises fair throughput."""
    access = access.copy()
    open_episodes = np.arange(access.shape[1])
    while len(open_episodes):
        part = access[:, open_episodes]
        improved = _improve_once(link, part, share)
        access[:, open_episodes] = part
        open_episodes, link = open_episodes[improved], link.compress(improved, axis=2)
    return access


def _fairness(total: Array, squares: Array) -> Array:
    return total * total * total / (squares + 1e-30)


def _improve_once(link: Array, access: Array, share: Share) -> Array:
    """Make each episode's best move or swap in place; say which episodes had one."""
    users, uavs, count = link.shape
    episodes = np.arange(count)
    joined = one_hot(access, uavs, link)
    rate = share(link, np.maximum(joined.sum(axis=0), 1))

    def total_after_swaps(value: Array) -> tuple[Array, Array]:
        own = (value * joined).sum(axis=1)
        replaced = value[:, access, episodes] - own
        return own.sum(axis=0), own.sum(axis=0) + replaced + replaced.transpose(1, 0, 2)

    now, swapped = map(_fairness, total_after_swaps(rate), total_after_swaps(rate * rate))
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
