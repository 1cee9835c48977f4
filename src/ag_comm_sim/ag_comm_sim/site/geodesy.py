"""Where the field lies on the Earth, and places given in metres or in degrees."""

import math
from collections.abc import Sequence
from typing import Annotated, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BeforeValidator, Field, TypeAdapter
from pymap3d import enu2geodetic, geodetic2enu

from ag_comm_sim.settings import Settings
from ag_comm_sim.support.errors import note

Floats = NDArray[np.float64]
Coordinate = TypeVar("Coordinate", float, Floats)


class Degrees(Settings):
    latitude_deg: float = Field(ge=-85, le=85)
    longitude_deg: float = Field(ge=-180, le=180)

    def is_at(self, other: "Degrees") -> bool:
        return (self.latitude_deg, self.longitude_deg) == (other.latitude_deg, other.longitude_deg)


class Origin(Degrees):
    """The field's centre. Heights are above mean sea level, as autopilots report them."""

    altitude_m: float = Field(0.0, ge=-500, le=9_000)

    @classmethod
    def amid(cls, latitude_deg: ArrayLike, longitude_deg: ArrayLike) -> "Origin":
        """The middle of the box around some places, which may span the date line."""
        north = np.asarray(latitude_deg, dtype=float)
        east = np.unwrap(np.asarray(longitude_deg, dtype=float), period=360)
        return cls.model_construct(
            latitude_deg=(north.min() + north.max()) / 2,
            longitude_deg=(east.min() + east.max()) / 2,
        )

    def to_field(
        self, latitude_deg: Coordinate, longitude_deg: Coordinate
    ) -> tuple[Coordinate, Coordinate]:
        """Metres east and north. A point on the far side of the Earth stays far away."""
        here = (self.latitude_deg, self.longitude_deg, self.altitude_m)
        east, north, up = geodetic2enu(latitude_deg, longitude_deg, self.altitude_m, *here)
        return east, north + (up < -1e6) * 1e7

    def to_earth(self, east_m: float, north_m: float) -> tuple[float, float]:
        latitude, longitude = self.all_to_earth(np.array([east_m, north_m]))
        return float(latitude), float(longitude)

    def all_to_earth(self, xy: Floats) -> tuple[Floats, Floats]:
        """The latitudes and longitudes of places [2, ...] in metres."""
        here = (self.latitude_deg, self.longitude_deg, self.altitude_m)
        latitude, longitude, _ = enu2geodetic(xy[0], xy[1], 0.0, *here)
        return latitude, longitude


def wrapped_deg(longitude_deg: Coordinate) -> Coordinate:
    """The same longitude, or difference of two, between -180 and 180."""
    return (longitude_deg + 180) % 360 - 180


def run_origin(of_scenario: Origin | None, of_fleet: Origin) -> Origin:
    """A run's one origin. Its height is always the fleet file's, which is the drones' own reading."""
    if of_scenario is None:
        return of_fleet
    apart_m = math.hypot(*of_fleet.to_field(of_scenario.latitude_deg, of_scenario.longitude_deg))
    if apart_m >= 1:
        note(
            f"the field is centred on the scenario's origin, {apart_m:,.0f} m from the fleet file's"
        )
    return of_scenario.model_copy(update={"altitude_m": of_fleet.altitude_m})


_METRES = TypeAdapter(tuple[float, float], config={"allow_inf_nan": False})


def _metres_or_degrees(value: object) -> object:
    """Choosing here keeps a mistake from being reported twice, once for each form."""
    if isinstance(value, dict | Degrees):
        return Degrees.model_validate(value)
    return _METRES.validate_python(value)


# `[x, y]` in metres, or `{latitude_deg, longitude_deg}`.
Point = Annotated[tuple[float, float] | Degrees, BeforeValidator(_metres_or_degrees)]


def all_in_metres(points: Sequence[Point], origin: Origin | None) -> list[tuple[float, float]]:
    degrees = [(at.latitude_deg, at.longitude_deg) for at in points if isinstance(at, Degrees)]
    if not degrees:
        return [at for at in points if not isinstance(at, Degrees)]
    if origin is None:
        raise ValueError(
            "some places are in metres and some in degrees; say where [0, 0] is with "
            "'origin: {latitude_deg: ..., longitude_deg: ...}'"
        )
    east, north = origin.to_field(*np.array(degrees).T)
    placed = zip(east.tolist(), north.tolist(), strict=True)
    return [next(placed) if isinstance(at, Degrees) else at for at in points]


def look_like_degrees(xy: Floats) -> bool:
    """Whether places [2, N] that are said to be metres are more likely latitudes and longitudes.

    As metres, they would all be on one spot, and yet be given to the centimetre or finer.
    """
    smaller, larger = np.sort(np.abs(xy).max(axis=1))
    extent = np.ptp(xy, axis=1).max()
    if smaller > 90 or larger > 180 or extent >= 1:
        return False
    if extent == 0:  # a single place is weaker evidence
        return bool((np.abs(xy - xy.round(2)) > 1e-9).all())
    return bool((np.abs(xy - xy.round(1)) > 1e-9).any())
