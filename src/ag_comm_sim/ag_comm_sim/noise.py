"""Randomness, handed to the physics as an argument."""

import math
import zlib
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from ag_comm_sim.arrays import Array, namespace, unit_vector

_BLOCK = 128
_EVERYONE = 2**32 - 1  # in place of a user's number


class Noise(Protocol):
    """A source of random numbers. Its arrays also decide the library, precision and device."""

    def uniform(self, purpose: str, shared: bool = False) -> Array:
        """The next number in [0, 1) for each user of each episode [K, E], or one for all [1, E]."""


def normal(noise: Noise, purpose: str, shared: bool = False) -> Array:
    """A standard normal draw, by Box and Muller's method."""
    radius, angle = noise.uniform(purpose, shared), noise.uniform(f"{purpose}_angle", shared)
    xp = namespace(radius)
    return xp.sqrt(-2 * xp.log(1 - radius)) * xp.cos(math.tau * angle)


def direction(noise: Noise, purpose: str, shared: bool = False) -> Array:
    """A unit vector [2, ...] that points anywhere."""
    return unit_vector(noise.uniform(purpose, shared) * math.tau)


class BulkNoise:
    """Draws from one generator, for training and planning. `eval` plays none of these episodes."""

    def __init__(self, generator: np.random.Generator, users: int, episodes: int) -> None:
        self._generator = generator
        self._users = users
        self._episodes = episodes

    def uniform(self, purpose: str, shared: bool = False) -> Array:
        return self._generator.random((1 if shared else self._users, self._episodes))


class NamedNoise:
    """One stream for each seed, episode, user and purpose.

    A user therefore draws the same numbers in a batch, alone in a node, and under any policy.
    """

    def __init__(self, seed: int, episodes: Sequence[int], users: Sequence[int]) -> None:
        self._seed = seed
        self._episodes = episodes
        self._users = users
        self._streams: dict[str, Iterator[Array]] = {}

    def uniform(self, purpose: str, shared: bool = False) -> Array:
        if purpose not in self._streams:
            self._streams[purpose] = self._draw(
                zlib.crc32(purpose.encode()), [_EVERYONE] if shared else self._users
            )
        return next(self._streams[purpose])

    def _draw(self, purpose: int, users: Sequence[int]) -> Iterator[Array]:
        generators = [
            np.random.default_rng(
                np.random.SeedSequence(self._seed, spawn_key=(episode, user, purpose))
            )
            for user in users
            for episode in self._episodes
        ]
        shape = (-1, len(users), len(self._episodes))
        size = 1  # most purposes draw only once
        while True:
            yield from np.stack([each.random(size) for each in generators], axis=1).reshape(shape)
            size = _BLOCK
