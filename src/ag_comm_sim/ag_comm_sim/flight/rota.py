"""Who flies when to hold some stations, and what to bring for it. It needs no slots to be played."""

import heapq
import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from ag_comm_sim.flight.dispatch import Packs, Watch, launch_times
from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.flight.transit import Route, Transit, Trip
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.base import MAX_SPARES, Base
from ag_comm_sim.support.errors import InputError

# A flight never keeps to the rota's times exactly, and must not run short for that.
EXTRA_S = 10.0  # each way, for a pad that is further off and for giving way
_SLOW_CHARGING = 1.1


@dataclass(frozen=True)
class Sortie:
    uav: int
    post: int
    take_off_s: float
    on_station_s: float
    off_station_s: float
    landed_s: float
    battery_left: float  # the share, at the least


@dataclass(frozen=True)
class Rota:
    spare_uavs: int
    spare_packs: int  # besides the one in each drone
    chargers: int
    sorties: tuple[Sortie, ...]  # in the order of their take-offs
    routes: tuple[np.ndarray, ...]  # for each station, corners [3, n] from the base's ground

    @property
    def airframes(self) -> int:
        return len(self.routes) + self.spare_uavs

    @property
    def packs(self) -> int:
        return self.airframes + self.spare_packs


def reach(scenario: Scenario, station_xyz: np.ndarray, duration_s: float = math.inf) -> float:
    """The seconds for which one pack holds a station [3]; zero if it cannot be held for `duration_s`."""
    transit = Transit(scenario)
    way = way_home(scenario, transit, station_xyz)
    trip = transit.trip(way).longer(EXTRA_S) if way else None
    return trip.stay_s if trip and can_be_held(trip, duration_s, transit.margin_s) else 0.0


def make_rota(scenario: Scenario, stations_xyz: np.ndarray, duration_s: float) -> Rota:
    """The fewest spares, and then packs and chargers, that hold stations [3, M] without a gap."""
    base = scenario.base
    if base is None:
        raise InputError("a rota needs the key base, as in 'base: {at: [0, 0]}'")
    transit = Transit(scenario)
    routes = []
    trips = []
    for post, station in enumerate(stations_xyz.T):
        name = f"station {post} at [{station[0]:z.0f}, {station[1]:z.0f}]"
        if not (way := way_home(scenario, transit, station)):
            raise InputError(f"no route through the airspace leads from the base to {name}")
        trip = transit.trip(way).longer(EXTRA_S)
        if not can_be_held(trip, duration_s, transit.margin_s):
            raise InputError(
                f"{name} is {trip.out_s:,.0f} s from the base, too far to be held with packs that "
                f"last {transit.endurance_s / 60:.3g} minutes; move the base, or fly faster"
            )
        routes.append(np.stack(way[::-1], axis=1))
        trips.append(trip)
    for spares in range(MAX_SPARES + 1):
        if sorties := _sorties(trips, spares, duration_s, base, transit):
            return Rota(spares, *_packs_and_chargers(sorties, base), tuple(sorties), tuple(routes))
    raise InputError(f"even {MAX_SPARES} spare drones would leave gaps; lower base.swap_s")


def way_home(
    scenario: Scenario, transit: Transit, station: np.ndarray, uav: int = 0
) -> Route | None:
    """The corners from `station` [3] to a drone's pad; None if no route joins them."""
    pad = pad_points(scenario)[:, uav]
    over_pad = transit.over(pad)
    way_out = [pad, over_pad, *transit.route(over_pad, station)]
    return way_out[::-1] if math.dist(way_out[-1], station) < 1e-6 else None


def can_be_held(trip: Trip, duration_s: float, margin_s: float) -> bool:
    """A post has one relief on its way at a time, so a drone must stay until the next can come."""
    one_pack_does = trip.stay_s > 0 and trip.out_s + trip.stay_s >= duration_s
    return one_pack_does or trip.stay_s > trip.out_s + 2 * margin_s


def _sorties(
    trips: list[Trip], spares: int, end_s: float, base: Base, transit: Transit
) -> list[Sortie] | None:
    """None if that many spares leave a gap."""

    def flown(uav: int, post: int, take_off_s: float, off_station_s: float) -> Sortie:
        trip = trips[post]
        on_station_s = take_off_s + trip.out_s
        unused_s = on_station_s + trip.stay_s - off_station_s
        left = base.reserve + unused_s / transit.endurance_s if math.isfinite(unused_s) else 1.0
        landed_s = off_station_s + trip.back_s
        return Sortie(uav, post, take_off_s, on_station_s, off_station_s, landed_s, left)

    watches = [Watch(post, trip.out_s + trip.stay_s, trip) for post, trip in enumerate(trips)]
    holders = [(post, 0.0) for post in range(len(trips))]  # each drone, and when it took off
    parked = [(0.0, len(trips) + spare) for spare in range(spares)]  # when each is ready
    sorties = []
    now_s = 0.0
    while times := launch_times(watches, spares, end_s, base.swap_s, transit.margin_s):
        if not parked:
            return None
        post = min(times, key=times.__getitem__)
        trip = trips[post]
        tired, took_off_s = holders[post]
        ready_s, relief = heapq.heappop(parked)
        now_s = max(now_s, times[post], ready_s, took_off_s + trip.out_s)
        handover_s = now_s + trip.out_s
        if handover_s > watches[post].until_s - transit.margin_s / 2:
            return None
        sorties.append(flown(tired, post, took_off_s, handover_s))
        heapq.heappush(parked, (sorties[-1].landed_s + base.swap_s, tired))
        holders[post] = (relief, now_s)
        watches[post] = replace(watches[post], until_s=handover_s + trip.stay_s)
    for post, (uav, took_off_s) in enumerate(holders):
        sorties.append(flown(uav, post, took_off_s, max(end_s, took_off_s + trips[post].out_s)))
    return sorted(sorties, key=lambda sortie: (sortie.take_off_s, sortie.post))


def _packs_and_chargers(sorties: list[Sortie], base: Base) -> tuple[int, int]:
    """The fewest with which no drone that flies again waits for a pack."""
    last_take_off_s = {sortie.uav: sortie.take_off_s for sortie in sorties}
    reused_s = [each.landed_s for each in sorties if each.take_off_s < last_take_off_s[each.uav]]
    # Drones get packs in the order in which they land, whether or not they fly again.
    landings_s = sorted(each.landed_s for each in sorties)
    landings_s = [each for each in landings_s if each <= max(reused_s, default=-1.0)]

    def suffice(spare_packs: int, chargers: int | None) -> bool:
        stock = {"spare_packs": spare_packs, "chargers": chargers}
        packs = Packs(base.model_copy(update=stock | {"charge_s": base.charge_s * _SLOW_CHARGING}))
        return all(packs.swap(landed_s) <= landed_s + base.swap_s for landed_s in landings_s)

    spare_packs = next(count for count in itertools.count() if suffice(count, None))
    return spare_packs, next(count for count in itertools.count() if suffice(spare_packs, count))
