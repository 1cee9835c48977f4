"""The UAV's antenna, with the pattern of 3GPP TR 38.901 turned to point down."""

import math

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.scenario.radio import Antenna

_DEEPEST_DB = 30.0


def antenna_gain(antenna: Antenna, ground_distance_sq: Array, height_m: Array) -> Array | float:
    """Toward users who are `height_m` below it, as a ratio."""
    if antenna.beamwidth_deg is None:
        return 10 ** (antenna.gain_dbi / 10)
    xp = namespace(ground_distance_sq)
    # The small addition keeps the gradient finite right overhead.
    aside_m, below_m = xp.broadcast_arrays(xp.sqrt(ground_distance_sq + 1e-9), height_m)
    beamwidths = xp.atan2(aside_m, below_m) / math.radians(antenna.beamwidth_deg)
    gain_db = antenna.gain_dbi - (12 * beamwidths * beamwidths).clip(max=_DEEPEST_DB)
    return xp.exp(gain_db * (math.log(10) / 10))
