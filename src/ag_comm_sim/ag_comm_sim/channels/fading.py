"""The fast, random part of a channel."""

import math

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.channels.links import Links
from ag_comm_sim.noise import Noise


def uniform_per_link(noise: Noise, purpose: str, links: Links) -> Array:
    """The next number in [0, 1) for each link [K, M, E]."""
    draws = [noise.uniform(purpose) for _ in range(links.shape[1])]
    return namespace(draws[0]).stack(draws, axis=1)


def rician_gain(k_factor: Array | float, links: Links, noise: Noise) -> Array:
    """A new fade of each link's power [K, M, E], with a mean of one.

    `k_factor` is the steady power over the scattered power, as a ratio. Zero is Rayleigh fading.
    """
    depth = uniform_per_link(noise, "fade_depth", links)
    phase = uniform_per_link(noise, "fade_phase", links) * math.tau
    xp = namespace(depth)
    scattered = xp.sqrt(-xp.log(1 - depth))
    in_phase = k_factor**0.5 + scattered * xp.cos(phase)
    quadrature = scattered * xp.sin(phase)
    return (in_phase * in_phase + quadrature * quadrature) / (k_factor + 1)
