"""The square that a site is cut to, and where map files lie in relation to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio import warp
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS

from ag_comm_sim.site.geodesy import Floats, Origin, wrapped_deg
from ag_comm_sim.support.errors import InputError

DEGREES = CRS.from_epsg(4326)
Bounds = tuple[float, float, float, float]  # left, bottom, right, top


@dataclass(frozen=True)
class Field:
    origin: Origin
    size_m: float
    cells: int

    @property
    def cell_m(self) -> float:
        return self.size_m / self.cells

    @property
    def edge_m(self) -> float:
        return self.size_m / 2

    def in_crs(self, xy: Floats, crs: CRS) -> Floats:
        """Places [2, N] in the field's metres, as a map's coordinates."""
        latitude, longitude = self.origin.all_to_earth(xy)
        return _transformed(np.stack([longitude, latitude]), DEGREES, crs)

    def from_crs(self, xy: Floats, crs: CRS) -> Floats:
        longitude, latitude = _transformed(xy, crs, DEGREES)
        return np.stack(self.origin.to_field(latitude, longitude))

    def outline(self, margin_m: float = 0) -> Floats:
        """Points [2, N] along the field's edge."""
        edge = self.edge_m + margin_m
        along = np.linspace(-edge, edge, 9)
        ends = np.full(9, edge)
        return np.hstack([(along, ends), (along, -ends), (ends, along), (-ends, along)])


@dataclass(frozen=True)
class Extent:
    """A box in degrees. Across the date line, `east` is more than 180."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def of(cls, bounds: Bounds, crs: CRS, path: Path) -> "Extent":
        try:
            west, south, east, north = warp.transform_bounds(crs, DEGREES, *bounds)
        except CPLE_BaseError:
            west = south = east = north = np.nan
        if not np.isfinite([west, south, east, north]).all():
            raise InputError(f"{path}: its projection does not place it on the Earth")
        return cls(west, min(south, north), east + 360 * (east < west), max(south, north))

    def holds(self, latitude: float, longitude: float, margin_deg: float = 0) -> bool:
        past_west = (longitude - self.west + margin_deg) % 360
        return (
            self.south - margin_deg <= latitude <= self.north + margin_deg
            and past_west <= self.east - self.west + 2 * margin_deg
        )


def middle_of(extents: Sequence[Extent]) -> tuple[float, float]:
    """As a latitude and a longitude."""
    middle = Origin.amid(
        [(each.south, each.north) for each in extents],
        [longitude for each in extents for longitude in np.linspace(each.west, each.east, 5)],
    )
    return round(middle.latitude_deg, 7), round(wrapped_deg(middle.longitude_deg), 7)


def where_it_lies(path: Path, extent: Extent, field: Field) -> str:
    """What to tell of a file that misses the field."""
    latitude = field.origin.latitude_deg
    longitude = field.origin.longitude_deg
    middle = "{:.5f},{:.5f}".format(*middle_of([extent]))
    west, east = (wrapped_deg(each) for each in (extent.west, extent.east))
    remedy = f"its middle is --centre {middle}"
    if extent.holds(longitude, latitude, margin_deg=0.02):
        remedy = f"either --centre or the file has latitude and longitude swapped; {remedy}"
    return (
        f"{path}: misses the field around {latitude:.5f}, {longitude:.5f}. It lies from latitude "
        f"{extent.south:.4f} to {extent.north:.4f} and longitude {west:.4f} to {east:.4f}; {remedy}"
    )


def _transformed(xy: Floats, source: CRS, target: CRS) -> Floats:
    """Places that a projection cannot show, such as the far side of the Earth, are not finite."""
    if source == target:
        return xy
    try:
        return np.array(warp.transform(source, target, xy[0], xy[1]))
    except CPLE_BaseError:
        return np.full_like(xy, np.nan)
