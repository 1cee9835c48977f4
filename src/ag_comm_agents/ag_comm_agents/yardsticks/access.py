"""Two ways to assign users to UAVs, given each link's efficiency [K, M, E]."""

import numpy as np

from ag_comm_sim.arrays import Array, one_hot

_BETTER = 1 + 1e-10  # rounding must not count as a gain, or a search could cycle


def best_response(link: Array, access: Array) -> Array:
    """Let users, in order, switch to the UAV that serves them best, until nobody gains."""
    access = access.copy()
    joined = one_hot(access, link.shape[1], link)
    load = joined.sum(axis=0)

    def offers(users: int | slice) -> tuple[Array, Array]:
        share = link[users] / (load - joined[users] + 1)
        return share, share.max(axis=-2) > _BETTER * (share * joined[users]).sum(axis=-2)

    while (restless := offers(slice(None))[1].any(axis=1)).any():
        for user in range(restless.argmax(), len(link)):
            share, gains = offers(user)
            if gains.any():
                access[user] = np.where(gains, share.argmax(axis=0), access[user])
                load -= joined[user]
                joined[user] = one_hot(access[user : user + 1], link.shape[1], link)[0]
                load += joined[user]
    return access


def fair_value(link: Array, access: Array) -> Array:
    """Fair throughput [E], up to a constant factor."""
    joined = one_hot(access, link.shape[1], link)
    rate = (link * joined / np.maximum(joined.sum(axis=0), 1)).sum(axis=1)
    return _fairness(rate.sum(axis=0), (rate * rate).sum(axis=0))


def dictate(link: Array, access: Array) -> Array:
    """Move single users and swap pairs for as long as that raises fair throughput."""
    access = access.copy()
    open_episodes = np.arange(access.shape[1])
    while len(open_episodes):
        part = access[:, open_episodes]
        improved = _improve_once(link, part)
        access[:, open_episodes] = part
        open_episodes, link = open_episodes[improved], link.compress(improved, axis=2)
    return access


def _fairness(total: Array, squares: Array) -> Array:
    return total * total * total / (squares + 1e-300)


def _improve_once(link: Array, access: Array) -> Array:
    """Make each episode's best move or swap in place; say which episodes had one."""
    users, uavs, count = link.shape
    episodes = np.arange(count)
    joined = one_hot(access, uavs, link)
    load = joined.sum(axis=0)
    own, own_load = (link * joined).sum(axis=1), load[access, episodes]

    def total_after_changes(power: int) -> tuple[Array, Array, Array]:
        """Σ rate^power: now [E], after k moves to m [K, M, E], after j and k swap [K, K, E]."""
        value, own_value = link**power, own**power
        summed = (value * joined).sum(axis=0)
        part = summed / np.maximum(load, 1) ** power
        now = part.sum(axis=0)
        left = (summed[access, episodes] - own_value) / np.maximum(own_load - 1, 1) ** power
        arrived = (summed + value) / (load + 1) ** power - part
        moved = (now + left - part[access, episodes])[:, None] + arrived
        replaced = (value[:, access, episodes] - own_value) / own_load**power
        return now, moved, now + replaced + replaced.transpose(1, 0, 2)

    now, moved, swapped = map(_fairness, total_after_changes(1), total_after_changes(2))
    moved = (moved * (1 - joined)).reshape(-1, count)
    swapped = swapped.reshape(-1, count)  # two users of one UAV leave the value as it is
    best_move, best_swap = moved.max(axis=0), swapped.max(axis=0)
    improved = np.maximum(best_move, best_swap) > _BETTER * now

    moving = episodes[improved & (best_move >= best_swap)]
    user, uav = np.divmod(moved[:, moving].argmax(axis=0), uavs)
    access[user, moving] = uav
    swapping = episodes[improved & (best_move < best_swap)]
    one, other = np.divmod(swapped[:, swapping].argmax(axis=0), users)
    access[one, swapping], access[other, swapping] = access[other, swapping], access[one, swapping]
    return improved
