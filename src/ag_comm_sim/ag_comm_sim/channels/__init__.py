"""Path gain between the air and the ground."""

from ag_comm_sim.arrays import Array
from ag_comm_sim.channels.checked import CheckedChannel
from ag_comm_sim.channels.links import Links
from ag_comm_sim.channels.model import CHANNELS, ChannelModel, PathGain
from ag_comm_sim.channels.site import SiteChannel
from ag_comm_sim.channels.statistical import ENVIRONMENTS
from ag_comm_sim.scenario import Channel, Scenario

__all__ = ["CHANNELS", "ChannelModel", "make_channel"]


class DistanceChannel(ChannelModel):
    """A channel that is the same all over the field."""

    def __init__(self, scenario: Scenario, path_gain: PathGain) -> None:
        super().__init__(scenario)
        self._path_gain = path_gain

    def gain(self, links: Links) -> Array:
        # The models start at 1 m, so nothing lower gains more.
        height_m = abs(self.height_above_users(links)) if self.scenario.site else links.uav_z
        return self._path_gain(self.settings, links.ground_distance_sq, height_m.clip(min=1.0))


def make_channel(scenario: Scenario) -> ChannelModel:
    model = CHANNELS.find(scenario.radio.channel.model)
    channel = model(scenario) if isinstance(model, type) else DistanceChannel(scenario, model)
    return channel if model.__module__.startswith(__name__) else CheckedChannel(channel)


@CHANNELS.register("free_space")
def free_space(settings: Channel, ground_distance_sq: Array, height_m: Array) -> Array:
    distance_sq = ground_distance_sq + height_m * height_m
    return 1 / distance_sq if settings.exponent == 2 else distance_sq ** (-settings.exponent / 2)


def built_up(settings: Channel, ground_distance_sq: Array, height_m: Array) -> Array:
    excess = ENVIRONMENTS[settings.model].excess_gain(ground_distance_sq, height_m)
    return free_space(settings, ground_distance_sq, height_m) * excess


CHANNELS.register("site")(SiteChannel)
for _name in ENVIRONMENTS:
    CHANNELS.register(_name)(built_up)
