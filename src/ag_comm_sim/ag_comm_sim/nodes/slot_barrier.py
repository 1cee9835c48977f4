"""Collecting one answer a slot from each of several nodes."""

import math
import time
from typing import Generic, TypeVar

T = TypeVar("T")


class SlotBarrier(Generic[T]):
    """The first answer with the slot's stamp counts. An invalid one is None, which means hold.

    `keep_s` is how long an earlier answer may stand in for a late one. In lockstep it is zero.
    """

    def __init__(self, parties: int, slot_ns: int, keep_s: float = 0.0) -> None:
        self.late = self.rejected = 0
        self._parties = parties
        self._slot_ns = slot_ns
        self._keep_s = keep_s
        self._stamp = self._first_stamp = -1
        self._closed = True
        self._answers: dict[int, T | None] = {}
        self._early: dict[int, T | None] = {}
        self._latest: dict[int, tuple[int, float, T | None]] = {}
        self._silent: set[int] = set()

    @property
    def complete(self) -> bool:
        return len(self._answers) == self._parties

    @property
    def missing(self) -> list[int]:
        return [party for party in range(self._parties) if party not in self._answers]

    @property
    def has_silent(self) -> bool:
        return bool(self._silent)

    @property
    def only_silent_missing(self) -> bool:
        """Whether all who have yet to answer were late before and have said nothing since."""
        return bool(self._silent) and self._silent.issuperset(self.missing)

    def open(self, stamp: int, first: bool) -> None:
        """Start a slot. The first of an episode is played repeatedly, so its repeats are no fault."""
        early = self._early if stamp == self._stamp + self._slot_ns else {}
        self._stamp = stamp
        self._closed = False
        self._answers = {}
        self._early = {}
        if first:
            self._first_stamp = stamp
            self._latest = {}
            self.late = self.rejected = 0
        for party, value in early.items():
            self.offer(party, stamp, value)

    def offer(self, party: int, stamp: int, value: T | None) -> None:
        self._silent.discard(party)
        if stamp == self._stamp and not self._closed and party not in self._answers:
            self._answers[party] = value
        elif stamp == self._stamp + self._slot_ns and party not in self._early:
            self._early[party] = value  # it overtook the message that opens its slot
            return
        elif not (self._keep_s and self._latest.get(party, (-1,))[0] < stamp <= self._stamp):
            self.rejected += self._first_stamp not in (stamp, self._stamp)
            return
        self.rejected += value is None
        if self._keep_s:
            self._latest[party] = (stamp, time.monotonic(), value)

    def close(self) -> list[T | None]:
        self._closed = True
        for party in self.missing:
            self.late += 1
            self._silent.add(party)
            _, received, value = self._latest.get(party, (-1, -math.inf, None))
            self._answers[party] = value if time.monotonic() - received < self._keep_s else None
        return [self._answers[party] for party in range(self._parties)]
