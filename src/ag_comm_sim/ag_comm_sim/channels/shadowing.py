"""The slow, random part of a channel."""

import math

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.channels.links import Links
from ag_comm_sim.noise import Noise, normal
from ag_comm_sim.scenario import Channel

_WAVES = 8


class Shadowing:
    """Log-normal shadowing that is smooth in space: for each user, a sum of random plane waves.

    It depends only on where a UAV is seen from the user, so a replay can work it out again.
    """

    def __init__(self, settings: Channel, noise: Noise) -> None:
        # Correlation is 1/e at that distance.
        wavenumber = math.sqrt(2) / settings.shadowing_distance_m
        self._waves = [
            (
                wavenumber * normal(noise, "shadow_east")[:, None],
                wavenumber * normal(noise, "shadow_north")[:, None],
                math.tau * noise.uniform("shadow_phase")[:, None],
            )
            for _ in range(_WAVES)
        ]
        self._nepers = settings.shadowing_db * math.sqrt(2 / _WAVES) * math.log(10) / 10

    def gain(self, links: Links) -> Array:
        east, north = links.offset[0], links.offset[1]
        xp = namespace(east)
        first, *others = (xp.cos(x * east + y * north + phase) for x, y, phase in self._waves)
        return xp.exp(self._nepers * sum(others, first))
