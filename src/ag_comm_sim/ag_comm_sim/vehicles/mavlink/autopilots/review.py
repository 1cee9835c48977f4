"""Judging an autopilot's parameters against what a flight needs."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

LOWEST_FLIGHT_M = 5.0
LONGEST_RUN_ON_S = 2.0  # that a drone may keep its last velocity once setpoints stop
_FENCE_ROOM_M = 5.0
_LONGEST_SPARE_WAIT_S = 200.0
# The layers follow the drones' readings, so a proposed value leaves room for the next preflight's.
_SLACK_M = 5.0
_SLACK_S = 10.0
_FENCE_IN_THE_WAY = "its fence cuts through the flight"


@dataclass(frozen=True)
class Needs:
    """What a flight asks of the autopilot's settings. Distances are from the drone's home."""

    height_m: float  # at which its climb ends
    lowest_m: float  # of all that it may serve or travel at
    highest_m: float
    radius_m: float
    wait_s: float  # over its home, before its own return may descend
    our_system_id: int
    has_fence_shapes: bool
    objections: Collection[str]  # the names of the events by which it objects to arming
    volts: float
    cells: int  # zero if unknown


@dataclass(frozen=True)
class Change:
    name: str
    value: float
    reason: str


class Review:
    """Collects changes. A rule on a parameter that this firmware lacks does not apply.

    `per_unit` is the parameter's value for one metre or one second.
    """

    def __init__(self, values: Mapping[str, float], needs: Needs) -> None:
        self.values = values
        self.needs = needs
        self.changes: list[Change] = []

    def one_of(self, name: str, allowed: tuple[int, ...], reason: str) -> None:
        """The first is the one to propose."""
        if self.values.get(name, allowed[0]) not in allowed:
            self.changes.append(Change(name, allowed[0], reason))

    def within(self, name: str, least: float, most: float, proposed: float, reason: str) -> None:
        # Parameters travel in single precision.
        if not least - 1e-6 <= self.values.get(name, least) <= most + 1e-6:
            self.changes.append(Change(name, proposed, reason))

    def bits(self, name: str, reason: str, on: int = 0, off: int = 0) -> None:
        value = int(self.values.get(name, on))
        if (wanted := value & ~off | on) != value:
            self.changes.append(Change(name, wanted, reason))

    def return_height(self, name: str, per_unit: int = 1) -> None:
        height_m = self.needs.height_m
        proposed = int(max(height_m - _SLACK_M, LOWEST_FLIGHT_M)) * per_unit
        reason = "its return would climb out of its layer"
        self.within(name, 0, height_m * per_unit, proposed, reason)

    def wait_over_home(self, name: str, per_unit: int = 1) -> None:
        wait_s = self.needs.wait_s
        proposed = math.ceil(wait_s + _SLACK_S) * per_unit if wait_s else 0
        if wait_s and self.values[name] < wait_s * per_unit:
            reason = "its return would descend across a lower drone's way home"
        else:
            reason = "its return would hover and not land"
        longest = (wait_s + _LONGEST_SPARE_WAIT_S) * per_unit
        self.within(name, wait_s * per_unit, longest, proposed, reason)

    def at_least_height(self, name: str, reason: str) -> None:
        self._at_least(name, self.needs.highest_m + _FENCE_ROOM_M, reason)

    def fence_height(self, name: str) -> None:
        self.at_least_height(name, _FENCE_IN_THE_WAY)

    def fence_floor(self, name: str) -> None:
        most_m = min(self.needs.lowest_m - _FENCE_ROOM_M, 0.0)
        self.within(name, -math.inf, most_m, math.floor(most_m - 2 * _SLACK_M), _FENCE_IN_THE_WAY)

    def fence_radius(self, name: str) -> None:
        self._at_least(name, self.needs.radius_m + _FENCE_ROOM_M, _FENCE_IN_THE_WAY)

    def _at_least(self, name: str, needed_m: float, reason: str) -> None:
        self.within(name, needed_m, math.inf, math.ceil(needed_m + _SLACK_M), reason)
