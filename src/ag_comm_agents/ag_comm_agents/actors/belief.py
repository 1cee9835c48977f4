"""Where an uplink UAV believes its users to be. Nothing here is learned.

The grids have their episodes first, [E, K, cells], so that each episode's sums and products are
the ones that it would get alone. All else has them last, as elsewhere.
"""

from typing import NamedTuple

import numpy as np

from ag_comm_sim.arrays import squared_norm, sum_over
from ag_comm_sim.channels import CHANNELS, free_space
from ag_comm_sim.channels.antenna import antenna_gain
from ag_comm_sim.scenario import Scenario

_SIDE = 28  # cells
_RANK = 5  # of the path gain, as a table over east and north
_LEAST_VARIANCE = 0.05  # dB²; no user stands at the very centre of a cell
_MOST_REPEATS = 30.0
_FASTEST_FORGETTING = 0.03  # of the evidence, at each hearing
_DB_PER_SLOPE = 8.7  # in free space, for a distance that shrinks by a factor of e
_HEARINGS_AHEAD = 5
_LEAST_POWER_VARIANCE = 1.0  # dB², from user to user
_BY_CHANCE = 2.0  # times the disagreement that equal powers show on average


class Outlook(NamedTuple):
    """Means over the users who are heard."""

    toward: np.ndarray  # [2, E], of the directions to them
    uphill: np.ndarray  # [2, E], of the slopes of their gains
    news: np.ndarray  # [D, E], of what a flight along each ray would tell of their places


class Belief:
    """For each user, how well each cell of the field explains all that was heard from it.

    A cell is judged by how much the strengths scatter around its path gain, and by how the power
    that it implies compares with the other users'. So neither the power nor the noise is needed.
    """

    def __init__(self, scenario: Scenario, episodes: int) -> None:
        users = scenario.users.count
        self._radio = scenario.radio
        model = CHANNELS.find(scenario.radio.channel.model)
        # Cells are too coarse for a map of buildings, so what those block counts as shadowing.
        self._path_gain = free_space if isinstance(model, type) else model
        self._height_m = scenario.uavs.altitude_m
        self._cell_m = scenario.area.size_m / _SIDE
        self._cells = self._square(np.arange(_SIDE) - (_SIDE - 1) / 2)
        self._blur = self._separate_gain()
        self._mean, self._misfit = np.zeros((2, episodes, users, _SIDE**2), np.float32)
        self._count, self._jitter = np.zeros((2, users, episodes))
        self._first, self._last = np.full((2, users, episodes), np.nan)
        self.jitter = np.zeros(episodes)  # dB², the variance from one hearing to the next
        self.scatter = np.zeros(episodes)  # dB², the variance around the best cells

    def hear(self, own_xy: np.ndarray, strength_dbm: np.ndarray) -> None:
        """Take in the strengths [K, E], NaN from a silent user, that were heard at `own_xy`."""
        heard = ~np.isnan(strength_dbm)
        self._first = np.where(np.isnan(self._first), strength_dbm, self._first)
        # Errors that last may be those of a user who has walked on, and then the past misleads.
        keep = 1 - heard * _FASTEST_FORGETTING * (1 - 1 / self._repeats()) ** 2
        before = self._count * keep
        self._count = before + heard
        share = heard / self._count.clip(min=1.0)
        self._jitter = self._jitter * keep + np.nan_to_num(strength_dbm - self._last) ** 2 / 2
        self._last = np.where(heard, strength_dbm, self._last)

        # Welford's running mean and sum of squares, for every cell at once.
        surprise = _by_user(np.nan_to_num(strength_dbm - self._first)) - self._mean
        surprise -= self._gain_db(self._offsets(own_xy))[:, None]
        self._mean += _by_user(share) * surprise
        self._misfit *= _by_user(keep)
        self._misfit += _by_user(share * before) * np.square(surprise)
        least = self._misfit.min(axis=2, keepdims=True)

        self.jitter = _pooled(self._jitter, self._count - 1)
        self.scatter = _pooled(least[..., 0].T.astype(float), self._count - 1.5)
        self._variance = (self.scatter + _LEAST_VARIANCE) * self._repeats()
        log_odds = least - self._misfit
        log_odds *= _by_user(0.5 / self._variance[None])
        log_odds -= self._power_misfit(_as_chances(log_odds), heard)
        log_odds -= log_odds.max(axis=2, keepdims=True)
        self._chances = _as_chances(log_odds)
        self._chances *= _by_user(heard)
        self._surprise = surprise
        self._heard = heard.sum(axis=0).clip(min=1)

    def expected_gain_db(self, places: np.ndarray) -> np.ndarray:
        """The mean path gain to the users who are heard, to be expected at `places` [2, ..., E]."""
        crowd = self._chances.sum(axis=1).reshape(-1, 1, _SIDE, _SIDE)
        left, right = self._blur
        gain = (left @ crowd @ right).sum(axis=1)
        at = (places / self._cell_m + (_SIDE - 1) / 2).clip(0, _SIDE - 1.001)
        corner = at.astype(int)
        east, north = at - corner
        index = (np.arange(len(gain)) * _SIDE + corner[0]) * _SIDE + corner[1]
        west_side, east_side = (
            gain.take(each) * (1 - north) + gain.take(each + 1) * north
            for each in (index, index + _SIDE)
        )
        return (west_side * (1 - east) + east_side * east) / self._heard

    def outlook(self, own_xy: np.ndarray, rays: np.ndarray) -> Outlook:
        """What lies around `own_xy`, and along unit `rays` [2, D] from it."""
        offset = self._offsets(own_xy)
        inverse = 1 / (squared_norm(offset) + self._height_m**2)
        east, north = offset * (inverse * self._height_m)  # the slope of each cell's gain
        terms = [np.ones_like(east), east, north, east * east, east * north, north * north]
        table = np.stack([*terms, *(offset * np.sqrt(inverse))], axis=1).swapaxes(1, 2)
        surprised = self._chances * self._surprise
        _, x, y, xx, xy, yy, *toward = (self._chances @ table).T.astype(float, order="C")
        s, sx, sy = (surprised @ table[..., :3]).T.astype(float, order="C") / -_DB_PER_SLOPE
        ss = (surprised * self._surprise).sum(axis=2).T / _DB_PER_SLOPE**2

        # How far the likely cells disagree on what would be heard one altitude along each ray.
        u, v = rays[..., None, None]
        square = ss + 2 * (u * sx + v * sy) + u * u * xx + 2 * u * v * xy + v * v * yy
        doubt = (square - (s + u * x + v * y) ** 2).clip(min=0) * _DB_PER_SLOPE**2
        news = np.log1p(_HEARINGS_AHEAD * doubt / self._variance)
        parts = (np.stack(toward), np.stack([x, y]), news)
        return Outlook(*(sum_over(each, 1) / self._heard for each in parts))

    def _power_misfit(self, chances: np.ndarray, heard: np.ndarray) -> np.ndarray:
        """How unlike the others' power a user's would be in each cell, as a loss of log odds.

        Powers are taken to be as alike as the evidence allows. Where they prove to differ, this fades.
        """
        weighted = chances * self._mean
        mean = weighted.sum(axis=2).T.astype(float, order="C")
        square = np.vecdot(weighted, self._mean).T.astype(float, order="C")
        error = self._variance / self._count.clip(min=1.0)
        doubt = (square - mean**2).clip(min=0) + error + _LEAST_POWER_VARIANCE
        first = np.nan_to_num(self._first)
        power = first + mean
        spread = _excess_variance(power, heard / doubt)
        weight = heard / (doubt + spread)
        others_weight = sum_over(weight, 0) - weight + 1e-12
        others_power = (sum_over(weight * power, 0) - weight * power) / others_weight
        variance = 1 / others_weight + spread + error + _LEAST_POWER_VARIANCE
        misfit = self._mean + _by_user(first - others_power)
        misfit *= misfit
        misfit *= _by_user(0.5 / variance)
        return misfit

    def _repeats(self) -> np.ndarray:
        """How many hearings are worth one [E]. Shadowing errs alike from one to the next."""
        return (2 * self.scatter / (self.jitter + _LEAST_VARIANCE) - 1).clip(1, _MOST_REPEATS)

    def _square(self, steps: np.ndarray) -> np.ndarray:
        """The points [2, N²] of a grid with these `steps` [N] from the centre, in cells."""
        axis = (steps * self._cell_m).astype(np.float32)
        return np.stack(np.meshgrid(axis, axis, indexing="ij")).reshape(2, -1)

    def _offsets(self, own_xy: np.ndarray) -> np.ndarray:
        """From the UAV to each cell [2, E, cells]."""
        return self._cells[:, None] - own_xy[..., None].astype(np.float32)

    def _gain_db(self, offset: np.ndarray) -> np.ndarray:
        """The mean gain from a user at `offset` [2, ...], up to a constant."""
        distance_sq, height_m = squared_norm(offset), np.array([self._height_m], np.float32)
        gain = self._path_gain(self._radio.channel, distance_sq, height_m)
        gain = gain * antenna_gain(self._radio.antenna, distance_sq, height_m)
        return 10 * np.log10(np.asarray(gain) + 1e-37)

    def _separate_gain(self) -> tuple[np.ndarray, np.ndarray]:
        """Matrices [rank, side, side] that, from left and right, convolve a grid with the gain."""
        gain = self._gain_db(self._square(np.arange(1 - _SIDE, _SIDE)))
        left, sizes, right = np.linalg.svd((gain - gain.mean()).reshape(2 * _SIDE - 1, -1))
        apart = np.arange(_SIDE)[:, None] - np.arange(_SIDE) + _SIDE - 1
        return (left * sizes).T[:_RANK].take(apart, axis=1), right[:_RANK].take(apart.T, axis=1)


def _by_user(values: np.ndarray) -> np.ndarray:
    """[K, E] as [E, K, 1], to go with a grid."""
    return values.T[..., None].astype(np.float32, order="C")


def _as_chances(log_odds: np.ndarray) -> np.ndarray:
    """For grids whose best cell has 0."""
    odds = log_odds.clip(-30, 0)  # any smaller, and products turn denormal
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=2, keepdims=True)
    return odds


def _excess_variance(values: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """By how much estimates [K, E] differ beyond their errors [E], by the method of moments."""
    total = sum_over(precision, 0) + 1e-12
    mean = sum_over(precision * values, 0) / total
    freedom = ((precision > 0).sum(axis=0) - 1).clip(min=0)
    excess = sum_over(precision * (values - mean) ** 2, 0) - _BY_CHANCE * freedom
    return excess.clip(min=0) / (total - sum_over(precision**2, 0) / total).clip(min=1e-9)


def _pooled(squares: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """One variance [E] from each user's sum of squares and degrees of freedom [K, E]."""
    return sum_over(squares, 0) / sum_over(freedom.clip(min=0), 0).clip(min=0.5)
