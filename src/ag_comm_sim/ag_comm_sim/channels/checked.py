"""A user's own channel, with its mistakes refused before they become wrong figures."""

import numpy as np

from ag_comm_sim.arrays import Array
from ag_comm_sim.channels.links import Links
from ag_comm_sim.channels.model import ChannelModel
from ag_comm_sim.noise import Noise
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.shapes import require_shape


class CheckedChannel(ChannelModel):
    def __init__(self, channel: ChannelModel) -> None:
        super().__init__(channel.scenario)
        self._channel = channel
        self._name = f"the channel '{self.settings.model}'"
        self.fading_is_measured = channel.fading_is_measured
        users, uavs = channel.scenario.users.count, channel.scenario.uavs.count
        user_xy = np.linspace(-0.9, 0.9, 2 * users).reshape(2, -1, 1) * channel.scenario.edge_m
        uav_z = np.full((uavs, 1), channel.scenario.uavs.altitude_m)
        links = Links.between(user_xy, np.zeros((2, uavs, 1)), uav_z)
        if not np.array_equal(self.gain(links), self.gain(links)):
            raise InputError(
                f"{self._name} gave two gains for one link, so a seed would not repeat; keep `gain` "
                "for the mean, and draw from `noise` in a ChannelModel's `fading(links, noise)`"
            )

    @property
    def fades(self) -> bool:
        return self._channel.fades

    def gain(self, links: Links) -> Array:
        return self._checked("gain", self._channel.gain(links), links)

    def fading(self, links: Links, noise: Noise) -> Array | None:
        factor = self._channel.fading(links, noise)
        return None if factor is None else self._checked("fading", factor, links)

    def height_above_users(self, links: Links) -> Array:
        return self._channel.height_above_users(links)

    def _checked(self, part: str, ratios: Array, links: Links) -> Array:
        what = f"the {part} of {self._name}"
        require_shape(what, ratios, links.shape, "[users, UAVs, episodes]")
        # Looking at a tensor's values would cut a compiled slot into pieces.
        if (
            isinstance(ratios, np.ndarray)
            and not (valid := (ratios >= 0) & (ratios < np.inf)).all()
        ):
            raise InputError(
                f"{what} should be a finite ratio of powers, not decibels, but came as "
                f"{ratios[~valid][0]:g}"
            )
        return ratios
