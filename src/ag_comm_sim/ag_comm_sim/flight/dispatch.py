"""When a relief takes off, and when a drone has a fresh pack. The duty stage and the rota share both."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ag_comm_sim.flight.transit import Trip
from ag_comm_sim.scenario.base import Base

_MOST_ROUNDS = 4  # of one post's reliefs that are looked ahead to


@dataclass(frozen=True, slots=True)
class Watch:
    """A post, and until when its latest drone can hold it."""

    post: int
    until_s: float
    trip: Trip


def launch_times(
    watches: Sequence[Watch], spares: int, end_s: float, swap_s: float, margin_s: float
) -> dict[int, float]:
    """The latest time at which each post's next relief may take off, if all are to be on time.

    A relief keeps a spare from other work until the tired drone is home and has a fresh pack. So
    where several posts tire together, as the first drones do, some are relieved early.
    """
    horizon_s = max((watch.until_s for watch in watches if watch.until_s < end_s), default=0.0)
    reliefs = []
    for watch in watches:
        trip = watch.trip
        busy_s = trip.out_s + trip.back_s + swap_s + margin_s
        for later in range(_MOST_ROUNDS if trip.stay_s > margin_s else 0):
            until_s = watch.until_s + later * (trip.stay_s - margin_s) if later else watch.until_s
            if until_s >= end_s or (later and until_s > horizon_s + busy_s):
                break
            reliefs.append((until_s - trip.out_s - margin_s, busy_s, watch.post))

    # Working back from the last relief, each goes to the spare that is needed again the latest.
    needed_at_s = [-math.inf] * max(spares, 1)  # negated, for the heap
    times: dict[int, float] = {}
    for latest_s, busy_s, post in sorted(reliefs, reverse=True):
        launch_s = min(latest_s, -needed_at_s[0] - busy_s)
        heapq.heapreplace(needed_at_s, -launch_s)
        times[post] = min(launch_s, times.get(post, math.inf))
    return times


class Packs:
    """The spare packs and their chargers."""

    def __init__(self, base: Base) -> None:
        self._base = base
        self._charged_at_s = [0.0] * (base.spare_packs or 0)
        self._charger_free_at_s = [0.0] * (base.chargers or 0)

    def swap(self, landed_s: float) -> float:
        """Put a used pack on charge, and return when its drone has a fresh one."""
        base = self._base
        if base.spare_packs is None:
            return landed_s + base.swap_s
        charged_s = landed_s + base.charge_s
        if base.chargers == 0:
            charged_s = math.inf
        elif base.chargers:
            charged_s = max(landed_s, self._charger_free_at_s[0]) + base.charge_s
            heapq.heapreplace(self._charger_free_at_s, charged_s)
        return max(landed_s + base.swap_s, heapq.heappushpop(self._charged_at_s, charged_s))
