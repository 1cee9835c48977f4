"""What a channel is, and the names by which scenarios choose one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.channels.fading import rician_gain
from ag_comm_sim.channels.links import Links
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Channel, Scenario
from ag_comm_sim.site.surface import HANDSET_M
from ag_comm_sim.support.plugins import Registry


class ChannelModel(ABC):
    """A channel that may depend on where both ends of a link are."""

    # Receivers average fast fades out of what they measure. Set this if yours are slow.
    fading_is_measured: bool = False

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.settings = scenario.radio.channel

    @abstractmethod
    def gain(self, links: Links) -> Array:
        """The mean gain of each link [K, M, E], as a share of `reference_gain_db`."""

    def fading(self, links: Links, noise: Noise) -> Array | None:
        """This slot's random factor on each link's power [K, M, E], or None if there is none.

        The engine calls it once in each slot, on a channel that lasts for one batch of episodes.
        """
        if self.settings.rician_k_db is None:
            return None
        return rician_gain(10 ** (self.settings.rician_k_db / 10), links, noise)

    @property
    def fades(self) -> bool:
        return self.settings.rician_k_db is not None or type(self).fading is not ChannelModel.fading

    def height_above_users(self, links: Links) -> Array:
        """How far each UAV is above each handset. It is negative for a user further up a hill."""
        if (site := self.scenario.surface) is None:
            return links.uav_z
        ground_z = namespace(links.user_xy).astype(
            site.ground.at(links.user_xy), links.user_xy.dtype
        )
        return links.uav_z - (ground_z + HANDSET_M)


# The short form of a channel: (settings, squared ground distance in m², height in m) -> gain
PathGain: TypeAlias = Callable[[Channel, Array, Array], Array]

CHANNELS: Registry[type[ChannelModel] | PathGain] = Registry("radio.channel.model")
