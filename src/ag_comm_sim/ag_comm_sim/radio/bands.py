"""The ways in which the band is divided."""

from abc import ABC, abstractmethod
from typing import ClassVar

from ag_comm_sim.arrays import A, sum_over
from ag_comm_sim.radio.rates import RateCurve

_BEYOND_ANY_LINK = 40.0  # bit/s/Hz


class Band(ABC):
    """A user's rate is `share(link, company)` bit/s/Hz on one of the band's equal `parts`.

    The two steps are apart so that a search can try many loads on links that it works out once.
    `uavs` and `users` count those present: in each episode [E], or in all of them.
    """

    # Whether a user's share is its link divided by its UAV's load, as in the access game.
    shares_in_time: ClassVar[bool] = True
    interferes: ClassVar[bool] = False

    def __init__(self, noise_w: float, curve: RateCurve) -> None:
        self.noise_w = noise_w  # over the whole band
        self.curve = curve

    @abstractmethod
    def parts(self, uavs: A | int, users: A | int) -> A | int:
        """How many parts there are."""

    def interference(self, power: A, own: A) -> A | float:
        """What disturbs links of `own` power [K, 1 or M, E], when users hear `power` [K, M, E]."""
        return 0.0

    def link(self, own: A, interference: A | float, uavs: A | int, users: A | int) -> A:
        """A link's worth before its UAV's load is known."""
        return self.curve.efficiency(self._snr(own, uavs, users))

    def share(self, link: A, company: A) -> A:
        """What a user gets from a UAV that serves `company` users in all."""
        return link / company

    def link_giving(self, total: A, company: A | float) -> A:
        """The link on which `company` users get shares that add up to `total`."""
        return total

    def uav_noise_w(self, uavs: A | int) -> A | float:
        """The noise in one UAV's spectrum, when loads are even."""
        return self.noise_w / uavs

    def _snr(self, own: A, uavs: A | int, users: A | int) -> A:
        return own * (self.parts(uavs, users) / self.noise_w)


class Split(Band):
    """Each UAV has an equal part, which its users share in time."""

    def parts(self, uavs: A | int, users: A | int) -> A | int:
        return uavs


class ByLoad(Band):
    """Each UAV's part, and so its noise, is in proportion to its users."""

    shares_in_time = False

    def parts(self, uavs: A | int, users: A | int) -> A | int:
        return users

    def link(self, own: A, interference: A | float, uavs: A | int, users: A | int) -> A:
        return self._snr(own, uavs, users)

    def share(self, link: A, company: A) -> A:
        return self.curve.efficiency(link / company)

    def link_giving(self, total: A, company: A | float) -> A:
        return company * self.curve.sinr_for((total / company).clip(max=_BEYOND_ANY_LINK))


class Shared(Band):
    """Each UAV uses the whole band, and interferes with the others."""

    interferes = True

    def parts(self, uavs: A | int, users: A | int) -> A | int:
        return 1

    def interference(self, power: A, own: A) -> A:
        return (sum_over(power, 1, keepdims=True) - own).clip(min=0.0)

    def link(self, own: A, interference: A | float, uavs: A | int, users: A | int) -> A:
        return self.curve.efficiency(own / (interference + self.noise_w))

    def uav_noise_w(self, uavs: A | int) -> float:
        return self.noise_w


class PerUser(Band):
    """Each user has an equal part to itself."""

    shares_in_time = False

    def parts(self, uavs: A | int, users: A | int) -> A | int:
        return users

    def share(self, link: A, company: A) -> A:
        return link


BANDS: dict[str, type[Band]] = {
    "split": Split,
    "by_load": ByLoad,
    "shared": Shared,
    "per_user": PerUser,
}
