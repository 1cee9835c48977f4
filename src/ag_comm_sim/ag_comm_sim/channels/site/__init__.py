"""The channel of a site."""

from ag_comm_sim.arrays import Array
from ag_comm_sim.channels.links import Links
from ag_comm_sim.channels.model import ChannelModel


class SiteChannel(ChannelModel):
    def gain(self, links: Links) -> Array:
        return 1 / (links.ground_distance_sq + self.height_above_users(links) ** 2).clip(min=1.0)
