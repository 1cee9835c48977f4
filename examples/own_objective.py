"""An objective and a figure of your own.

AG_COMM_PLUGINS=own_objective ag-comm eval --set objective=root_rate --set 'figures=[idle_uavs]'
"""

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.objectives import OBJECTIVES
from ag_comm_sim.episodes.own_figures import FIGURES
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.scenario import Scenario


@OBJECTIVES.register("root_rate")
def root_rate(rate_bps: Array) -> Array:
    """What a rate is worth to one user. Policies fly for its mean over users and slots."""
    return (rate_bps / 1e6 + 1e-6) ** 0.5


@FIGURES.register("idle_uavs")
def idle_uavs(scenario: Scenario, slot: Slot) -> Array:
    """A number for each episode [E] in one slot. Results give its mean over the slots."""
    idle: Array = slot.service.load == 0
    return idle.sum(axis=0)
