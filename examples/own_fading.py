"""A channel of your own that sees both ends of each link, and fades.

AG_COMM_PLUGINS=own_fading ag-comm eval --set radio.channel.model=elevation_fading
"""

import math

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.channels import CHANNELS, ChannelModel, free_space
from ag_comm_sim.channels.fading import rician_gain
from ag_comm_sim.channels.links import Links
from ag_comm_sim.noise import Noise


@CHANNELS.register("elevation_fading")
class ElevationFading(ChannelModel):
    def gain(self, links: Links) -> Array:
        """The mean, on which policies plan: free space, less 6 dB in a wood west of the centre."""
        xp = namespace(links.user_xy)  # NumPy in evaluation and nodes, torch in training
        gain = free_space(self.settings, links.ground_distance_sq, links.uav_z)
        return xp.where(links.user_xy[0] < 0, gain / 4, gain)

    def fading(self, links: Links, noise: Noise) -> Array:
        """A new fade in each slot. Its K factor is 0 dB at the horizon and 15 dB overhead."""
        xp = namespace(links.user_xy)
        elevation = xp.atan(links.uav_z / xp.sqrt(links.ground_distance_sq + 1e-6))
        return rician_gain(10 ** (1.5 * elevation / (math.pi / 2)), links, noise)
