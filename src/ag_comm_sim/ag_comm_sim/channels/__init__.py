"""Path gain between the air and the ground."""

import math
from collections.abc import Callable
from functools import partial

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.noise import Noise, normal
from ag_comm_sim.scenario import Channel
from ag_comm_sim.support.plugins import Registry

# (settings, squared ground distance in m², height in m) -> gain, as a share of that at 1 m
CHANNELS: Registry[Callable[[Channel, Array, Array], Array]] = Registry("radio.channel.model")

# Al-Hourani's a, b, and the excess loss in dB with and without a line of sight
ENVIRONMENTS = {
    "suburban": (4.88, 0.43, 0.1, 21.0),
    "urban": (9.61, 0.16, 1.0, 20.0),
    "dense_urban": (12.08, 0.11, 1.6, 23.0),
    "high_rise": (27.23, 0.08, 2.3, 34.0),
}
_WAVES = 8


@CHANNELS.register("free_space")
def free_space(settings: Channel, ground_distance_sq: Array, height_m: Array) -> Array:
    distance_sq = ground_distance_sq + height_m * height_m
    return 1 / distance_sq if settings.exponent == 2 else distance_sq ** (-settings.exponent / 2)


def _built_up(
    environment: str, settings: Channel, ground_distance_sq: Array, height_m: Array
) -> Array:
    xp = namespace(ground_distance_sq)
    a, b, clear_db, blocked_db = ENVIRONMENTS[environment]
    elevation_deg = xp.atan(height_m / xp.sqrt(ground_distance_sq + 1e-6)) * (180 / math.pi)
    line_of_sight = 1 / (1 + a * xp.exp(-b * (elevation_deg - a)))
    excess_db = blocked_db + line_of_sight * (clear_db - blocked_db)
    return free_space(settings, ground_distance_sq, height_m) * xp.exp(
        excess_db * (-math.log(10) / 10)
    )


for _name in ENVIRONMENTS:
    CHANNELS.register(_name)(partial(_built_up, _name))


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

    def gain(self, east: Array, north: Array) -> Array:
        xp = namespace(east)
        return xp.exp(
            self._nepers * sum(xp.cos(x * east + y * north + phase) for x, y, phase in self._waves)
        )
