"""One user's recorded points, and all those of a file."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ag_comm_sim.site.geodesy import Floats, wrapped_deg

Indices = NDArray[np.intp]

_METRES_PER_DEGREE = 111_195.0


@dataclass(frozen=True)
class Track:
    """While a file is being read, a missing time or place is NaN."""

    name: str
    times_s: Floats  # [N]
    places: Floats  # [2, N]: x and y, or longitude and latitude
    lines: Indices  # [N]: where each point stands in its file

    def only(self, points: NDArray[np.bool_] | Indices | slice) -> "Track":
        return Track(self.name, self.times_s[points], self.places[:, points], self.lines[points])

    def in_time_order(self) -> "Track":
        return self.only(np.argsort(self.times_s, kind="stable"))


@dataclass(frozen=True)
class TrackFile:
    tracks: list[Track]
    in_degrees: bool
    notes: list[str] = field(default_factory=list)  # what was dropped or assumed


def off_the_earth(places: Floats, in_degrees: bool) -> NDArray[np.bool_]:
    """Which of some places [2, N] cannot be."""
    limits = np.array([[360], [90]]) if in_degrees else 1e9
    return np.asarray((np.abs(places) > limits).any(axis=0))


def distances_m(start: Floats, end: Floats, in_degrees: bool) -> Floats:
    """Between places [2, N]. It takes the Earth as flat, which is close enough to judge a speed."""
    east, north = end - start
    if not in_degrees:
        return np.hypot(east, north)
    east = wrapped_deg(east) * np.cos(np.radians(start[1]))
    return np.hypot(east, north) * _METRES_PER_DEGREE
