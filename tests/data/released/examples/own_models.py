"""Your own channel and your own way for users to move.

AG_COMM_PLUGINS=own_models ag-comm eval --set radio.channel.model=forest --set users.mobility.model=tide
"""

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.channels import CHANNELS, free_space
from ag_comm_sim.mobility import MOBILITY_MODELS, Crowd, reflect
from ag_comm_sim.scenario import Channel


@CHANNELS.register("forest")
def forest(settings: Channel, ground_distance_sq: Array, height_m: Array) -> Array:
    """Free space, less a loss for each metre of the path that runs under the canopy."""
    xp = namespace(ground_distance_sq)  # NumPy in evaluation and nodes, torch in training
    under_trees_m = (
        settings.options.get("canopy_m", 10) * xp.sqrt(ground_distance_sq + height_m**2) / height_m
    )
    return free_space(settings, ground_distance_sq, height_m) * 10 ** (-0.1 * under_trees_m / 10)


@MOBILITY_MODELS.register("tide")
class Tide(Crowd):
    """Everyone walks east, each at its own speed, as far as the edge."""

    def advance(self) -> None:
        step = self.xp.stack([self.stride_m, self.xp.zeros_like(self.stride_m)])
        self.xy = reflect(self.xy + step, self.scenario.edge_m)
