"""Randomness, handed to the physics as an argument."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from ag_comm_sim.arrays import Array

_BLOCK = 128


class Noise(Protocol):
    """A source of random numbers. Its arrays also decide the library, precision and device."""

    def uniform(self, purpose: str) -> Array:
        """The next number in [0, 1) for each user of each episode: [K, E]."""


class NamedNoise:
    """One stream for each seed, episode, user and purpose.

    A user therefore draws the same numbers in a batch, alone in a node, and under any policy.
    """

    def __init__(self, seed: int, episodes: Sequence[int], users: Sequence[int]) -> None:
        self._seed, self._episodes, self._users = seed, episodes, users
        self._streams: dict[str, Iterator[Array]] = {}

    def uniform(self, purpose: str) -> Array:
        if purpose not in self._streams:
            self._streams[purpose] = self._draw(zlib.crc32(purpose.encode()))
        return next(self._streams[purpose])

    def _draw(self, purpose: int) -> Iterator[Array]:
        generators = [
            np.random.default_rng(
                np.random.SeedSequence(self._seed, spawn_key=(episode, user, purpose))
            )
            for user in self._users
            for episode in self._episodes
        ]
        shape = (-1, len(self._users), len(self._episodes))
        size = 1  # most purposes draw only once
        while True:
            yield from np.stack([each.random(size) for each in generators], axis=1).reshape(shape)
            size = _BLOCK
