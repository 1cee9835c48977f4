"""Reading shapes and their attributes from OpenStreetMap, GeoJSON, GeoPackage and shapefiles."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from ag_comm_sim.site.importing.field import DEGREES, Bounds, Extent, Field
from ag_comm_sim.site.importing.sources import Source
from ag_comm_sim.support.errors import InputError, suggest

MAX_SHAPES = 2_000_000  # under the field, in one file

_OSM_CONFIG = Path(__file__).with_name("osm.ini")
_OSM_LAYERS = {
    "building": ("multipolygons", "points"),
    "tree": ("multipolygons", "lines", "points"),
}
_OTHER_TAG = re.compile(r'"([^"]+)"=>"([^"]*)"')
_LAYER_NAMES = {
    "building": "build|footprint|^multipolygons$",
    "tree": "tree|wood|forest|canopy|^multipolygons$",
}

Tags = dict[str, str]  # a shape's attributes that are not empty, by their names in lower case


@dataclass(frozen=True)
class Shapes:
    geometries: np.ndarray  # of Shapely's, in the field's metres; None where one is beyond repair
    tags: list[Tags]
    columns: list[str]


class ShapeFile:
    def __init__(self, path: Path, source: Source) -> None:
        self.path = path
        self.is_osm = path.suffix.lower() in (".pbf", ".osm", ".xml")
        self._source = source
        self._options: dict[str, str] = {}
        if self.is_osm:
            # Editors and Overpass write nodes out of order, which GDAL's faster index cannot take.
            in_order = "YES" if path.suffix.lower() == ".pbf" else "NO"
            self._options = {"CONFIG_FILE": str(_OSM_CONFIG), "USE_CUSTOM_INDEXING": in_order}
            self._layers = _OSM_LAYERS[source.kind]
            self.crs = DEGREES
        else:
            with self._reading():
                self._layers = (self._choose_layer(),)
                self.crs = self._find_crs()

    def extent(self) -> Extent:
        with self._reading():
            bounds = self._bounds()
        if bounds is None:
            raise InputError(f"{self.path}: holds no shapes")
        return Extent.of(bounds, self.crs, self.path)

    def read(self, field: Field) -> Shapes:
        """The shapes that lie on the field, or close to it."""
        geometries = []
        tags = []
        columns = []
        with self._reading():
            for box in self._boxes(field):
                for layer in self._layers:
                    about, _, binary, values = pyogrio.raw.read(
                        self.path.absolute(),
                        layer=layer,
                        bbox=box,
                        force_2d=True,
                        max_features=MAX_SHAPES + 1,
                        **self._options,
                    )
                    columns = [name.lower() for name in about["fields"]]
                    geometries += list(shapely.from_wkb(binary, on_invalid="fix"))
                    tags += [_tags(columns, values, row) for row in range(len(binary))]
        if len(tags) > MAX_SHAPES:
            raise InputError(
                f"{self.path}: more than the limit of {MAX_SHAPES:,} shapes lie on the field"
            )
        placed = shapely.transform(
            np.array(geometries, dtype=object),
            lambda points: field.from_crs(points.T, self.crs).T if len(points) else points,
        )
        return Shapes(placed, tags, columns)

    def _boxes(self, field: Field) -> list[Bounds]:
        """The field in the file's coordinates. The date line cuts it in two."""
        x, y = field.in_crs(field.outline(margin_m=50), self.crs)
        if not np.isfinite([x, y]).all():
            return []
        if self.crs.is_geographic and np.ptp(x) > 180:
            west = x[x > 0].min()
            east = x[x < 0].max()
            return [(west, y.min(), east + 360, y.max()), (west - 360, y.min(), east, y.max())]
        return [(x.min(), y.min(), x.max(), y.max())]

    def _choose_layer(self) -> str:
        names = [name for name, geometry in pyogrio.list_layers(self.path.absolute()) if geometry]
        kind = self._source.kind
        wanted = self._source.layer
        if not names:
            raise InputError(f"{self.path}: holds no shapes")
        if wanted and wanted not in names:
            raise InputError(f"{self.path}: has no layer '{wanted}'; {suggest(wanted, names)}")
        likely = [name for name in names if re.search(_LAYER_NAMES[kind], name.lower())] or names
        if not wanted and len(likely) > 1:
            raise InputError(
                f"{self.path}: has the layers {', '.join(names)}; choose one with --{kind}-layer"
            )
        return wanted or likely[0]

    def _find_crs(self) -> CRS:
        about = pyogrio.read_info(self.path.absolute(), self._layers[0], force_total_bounds=True)
        crs = CRS.from_user_input(about["crs"]) if about["crs"] else None
        if crs and crs.is_projected:
            return crs
        # GeoJSON is taken to be in degrees even when its numbers cannot be.
        could_be_degrees = np.abs(about["total_bounds"] or 0).max() <= 360
        if could_be_degrees and crs and crs.is_geographic:
            return crs
        if could_be_degrees and not self._source.crs:
            return DEGREES
        return self._source.stated_crs(self.path)

    def _bounds(self) -> Bounds | None:
        for layer in self._layers:
            binary = pyogrio.raw.read(
                self.path.absolute(),
                layer=layer,
                columns=[],
                max_features=MAX_SHAPES,
                **self._options,
            )[2]
            x, y = shapely.get_coordinates(shapely.from_wkb(binary, on_invalid="fix")).T
            if len(x):
                if self.crs.is_geographic and np.ptp(x % 360) < np.ptp(x) - 1:
                    x = x % 360  # it lies across the date line
                return x.min(), y.min(), x.max(), y.max()
        return None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (DataSourceError, DataLayerError, UnicodeDecodeError):
            is_shapefile = self.path.suffix.lower() == ".shp"
            remedy = (
                "a shapefile needs its .shx and .dbf files beside it"
                if is_shapefile
                else "give OpenStreetMap data, GeoJSON, a GeoPackage or a shapefile"
            )
            raise InputError(f"{self.path}: damaged, or not a file of shapes; {remedy}") from None


def _tags(columns: list[str], values: list[np.ndarray], row: int) -> Tags:
    texts = (str(column[row]).strip() for column in values)
    tags = dict(zip(columns, texts, strict=True))
    # A file that GDAL converted from OpenStreetMap has most tags in one column.
    tags |= dict(_OTHER_TAG.findall(tags.pop("other_tags", "")))
    return {name: text for name, text in tags.items() if text not in ("", "None", "nan")}
