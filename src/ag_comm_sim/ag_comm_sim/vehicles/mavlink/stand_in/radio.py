"""One direction of a poor link."""

import math
import random
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

_BUFFER_S = 0.7  # of its own bandwidth; a telemetry radio drops what does not fit


@dataclass
class LinkQuality:
    loss: float = 0.0  # the share of packets
    delay_s: float = 0.0
    bytes_per_s: float = math.inf


class Radio:
    def __init__(self, quality: LinkQuality, generator: random.Random) -> None:
        self._quality = quality
        self._random = generator
        self._under_way: deque[tuple[float, bytes]] = deque()
        self._free_at = 0.0

    def send(self, packet: bytes, now: float) -> None:
        quality = self._quality
        if self._random.random() >= quality.loss and self._free_at < now + _BUFFER_S:
            self._free_at = max(self._free_at, now) + len(packet) / quality.bytes_per_s
            self._under_way.append((self._free_at + quality.delay_s, packet))

    def arrivals(self, now: float) -> Iterator[bytes]:
        while self._under_way and self._under_way[0][0] <= now:
            yield self._under_way.popleft()[1]
