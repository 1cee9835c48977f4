"""A post: who holds it, who is to relieve it, and how far it is from the base."""

import math

import numpy as np

from ag_comm_sim.flight.drone import Drone
from ag_comm_sim.flight.transit import Route, Transit, Trip
from ag_comm_sim.site.routes import pulled_straight

# Finding a route is slow, so a post keeps its last one until it has moved this far.
_LEAST_DRIFT_M = 50.0
_DRIFT_PER_METRE = 0.2  # of the distance to the base


class Post:
    def __init__(self, index: int, start: np.ndarray, transit: Transit, pads: np.ndarray) -> None:
        """`start` [3] is where it is first taken up. Its trips are from the first of `pads` [3, N]."""
        self.index = index
        self.place = self.start = start
        self.holder: Drone | None = None
        self.relief: Drone | None = None
        self._transit = transit
        self._pad = pads[:, 0]
        self._other_pads_s = max(transit.seconds_between(self._pad, pad) for pad in pads.T)
        self._way_home: Route = []
        self._trail: Route = []  # where it has been since that way was found
        self._tried_at = start

    @property
    def is_vacant(self) -> bool:
        """Whether nobody holds it, and nobody is on the way."""
        return not (self.holder or self.relief)

    def move_to(self, place: np.ndarray) -> None:
        if self._way_home and math.dist(place, self.place) > 1e-9:
            self._trail.append(place)
        self.place = place

    def start_again(self) -> None:
        self.place = self.start
        self._way_home = []

    def trip(self) -> Trip:
        drift_m = max(_LEAST_DRIFT_M, _DRIFT_PER_METRE * math.dist(self.place, self._pad))
        if not self._way_home or math.dist(self.place, self._tried_at) > drift_m:
            self._find_way_home()
        return self._trip.longer(self._transit.seconds_between(self.place, self._way_home[0]))

    def way_back(self) -> Route:
        """A way from its place to over the first pad, even where the search for routes finds none."""
        corners = np.stack([self.place, *self._trail[::-1], *self._way_home[:-1]], axis=1)
        return list(pulled_straight(self._transit.airspace, corners).T)

    def _find_way_home(self) -> None:
        over_pad = self._transit.over(self._pad)
        corners = self._transit.route(self.place, over_pad)
        if self._way_home and math.dist(corners[-1], over_pad) > 1e-6:
            corners = self.way_back()
        self._way_home = [self.place, *corners, self._pad]
        self._trip = self._transit.trip(self._way_home).longer(self._other_pads_s)
        self._trail = []
        self._tried_at = self.place
