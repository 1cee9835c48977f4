"""Two ways to assign users to UAVs.

`link` [K, M, E] and `share(link, company)` are the radio model's: together they give what a user
gets from a UAV that serves `company` users.
"""

import numpy as np

from ag_comm_agents.baselines.crowds import improve_each_pair
from ag_comm_agents.baselines.stakes import BETTER, Share, Stakes
from ag_comm_sim.arrays import one_hot, sum_over

_SWAPS_AT_ONCE = 300_000  # bounds memory
_EVERY_SWAP_UP_TO = 60  # users


def best_response(
    link: np.ndarray,
    access: np.ndarray,
    share: Share = np.divide,
    present: np.ndarray | None = None,
) -> np.ndarray:
    """Let users, in order, switch to the UAV that serves them best, until nobody gains."""
    access = access.copy()
    joined = one_hot(access, link.shape[1], link)
    if present is not None:  # the absent bring no load, and have nothing to gain
        joined, link = joined * present[:, None], link * present[:, None]
    load = joined.sum(axis=0)

    def offers(users: int | slice) -> tuple[np.ndarray, np.ndarray]:
        rate = share(link[users], load - joined[users] + 1)
        return rate, rate.max(axis=-2) > BETTER * (rate * joined[users]).sum(axis=-2)

    while (restless := offers(slice(None))[1].any(axis=1)).any():
        for user in range(restless.argmax(), len(link)):
            rate, gains = offers(user)
            if gains.any():
                access[user] = np.where(gains, rate.argmax(axis=0), access[user])
                load -= joined[user]
                chosen = one_hot(access[user : user + 1], link.shape[1], link)[0]
                joined[user] = np.where(gains, chosen, joined[user])
                load += joined[user]
    return access


def last_or_strongest(power: np.ndarray, last_choice: np.ndarray) -> np.ndarray:
    joined = (last_choice * power).any(axis=1, keepdims=True)
    return np.argmax(np.where(joined, last_choice, power), axis=1)


def dictate(
    link: np.ndarray, access: np.ndarray, stakes: Stakes, rounds: int | None = None
) -> np.ndarray:
    """Move single users and swap pairs for as long as that raises the objective, or for `rounds`."""
    users, uavs, count = link.shape
    access = np.where(
        np.take_along_axis(stakes.flying, access, axis=0), access, link.argmax(axis=1)
    )
    is_small = users <= _EVERY_SWAP_UP_TO
    improve = _improve_once if is_small else improve_each_pair
    size = max(1, _SWAPS_AT_ONCE // (users * (users if is_small else uavs)))
    for first in range(0, count, size):
        episodes = np.arange(first, min(first + size, count))
        for _ in range(rounds or 4 * users):
            part = access[:, episodes]
            improved = improve(link.take(episodes, axis=2), part, stakes.of(episodes))
            access[:, episodes] = part
            if not (episodes := episodes[improved]).size:
                break
    return access


def gains_from_moves(link: np.ndarray, access: np.ndarray, stakes: Stakes) -> np.ndarray:
    """The objective's gain [K, M, E], as a share, if user k alone moved to UAV m."""
    now, moved = _after_moves(link, access, stakes)
    gains: np.ndarray = (moved - now) / (np.maximum(moved, now) + 1e-20)
    return gains


def regrets(link: np.ndarray, best: np.ndarray, stakes: Stakes) -> np.ndarray:
    """The share of the objective [K, M, E] that is lost if user k is on UAV m, and one other may answer."""
    now, moved = _after_moves(link, best, stakes)
    partners = one_hot(best, link.shape[1], link)
    swapped = (_after_swaps(link, best, stakes)[:, :, None] * partners).max(axis=1)
    lost: np.ndarray = 1 - np.maximum(moved, swapped) / (now + 1e-20)
    return lost


def _after_moves(
    link: np.ndarray, access: np.ndarray, stakes: Stakes
) -> tuple[np.ndarray, np.ndarray]:
    """The objective now [E], and after each move [K, M, E]; zero for one that cannot be made."""
    joined = stakes.joined(access)
    load = joined.sum(axis=0)
    totals, changed = [], []
    for fewer, same, more in zip(*(stakes.terms(link, load + n) for n in (-1, 0, 1)), strict=True):
        part = (same * joined).sum(axis=0)
        totals.append(sum_over(part, 0))
        leaving = (joined * ((fewer * joined).sum(axis=0) - fewer - part)).sum(1, keepdims=True)
        arriving = (more * joined).sum(axis=0) + more - part
        changed.append(totals[-1] + (1 - joined) * (leaving + arriving))
    return stakes.combine(totals), stakes.combine(changed) * (
        stakes.present[:, None] * stakes.flying
    )


def _after_swaps(link: np.ndarray, access: np.ndarray, stakes: Stakes) -> np.ndarray:
    """The objective [K, K, E] if two users traded UAVs."""
    joined = stakes.joined(access)
    changed = []
    for term in stakes.terms(link, joined.sum(axis=0)):
        own = (term * joined).sum(axis=1)
        replaced = term[:, access, np.arange(link.shape[2])] - own
        changed.append(sum_over(own, 0) + replaced + replaced.transpose(1, 0, 2))
    swapped = stakes.combine(changed)
    return swapped if stakes.present.all() else swapped * (stakes.present[:, None] * stakes.present)


def _improve_once(link: np.ndarray, access: np.ndarray, stakes: Stakes) -> np.ndarray:
    """Make each episode's best move or swap in place; say which episodes had one."""
    users, uavs, count = link.shape
    episodes = np.arange(count)
    now, moved = _after_moves(link, access, stakes)
    moved, swapped = moved.reshape(-1, count), _after_swaps(link, access, stakes).reshape(-1, count)
    best_move, best_swap = moved.max(axis=0), swapped.max(axis=0)
    improved: np.ndarray = np.maximum(best_move, best_swap) > BETTER * now

    moving = episodes[improved & (best_move >= best_swap)]
    user, uav = np.divmod(moved[:, moving].argmax(axis=0), uavs)
    access[user, moving] = uav
    swapping = episodes[improved & (best_move < best_swap)]
    one, other = np.divmod(swapped[:, swapping].argmax(axis=0), users)
    access[one, swapping], access[other, swapping] = access[other, swapping], access[one, swapping]
    return improved
