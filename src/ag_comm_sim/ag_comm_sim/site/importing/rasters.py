"""Resampling a raster of heights onto the field, a block at a time, so that it may be of any size."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
from rasterio import Affine
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window
from scipy.ndimage import map_coordinates

from ag_comm_sim.site.importing.field import Extent, Field
from ag_comm_sim.site.importing.sources import Source
from ag_comm_sim.site.importing.units import height_unit_m
from ag_comm_sim.support.errors import InputError

MAX_PIXELS = 2_500_000_000  # under the field, in one file: 5 km at 10 cm

# Formats that hold their own pixels, where a VRT or a WMS file names other places to read.
_DRIVERS = ["GTiff", "SRTMHGT", "AAIGrid", "DTED", "HFA", "USGSDEM"]
# Over a block this small, every projection is a linear map to within centimetres.
_BLOCK_M = 500.0
_BLOCK_PIXELS = 1_500
# Beyond these lie only the marks for no data, such as -9999, which many files do not declare.
_LOWEST_M = -500.0
_HIGHEST_M = 9_000.0


class Raster:
    def __init__(self, dataset: DatasetReader, path: Path, source: Source) -> None:
        if dataset.count > 2:
            raise InputError(f"{path}: has {dataset.count} bands, like a picture; heights have one")
        if dataset.transform.is_identity or dataset.transform.is_degenerate:
            raise InputError(f"{path}: does not say where it lies; export it as a GeoTIFF")
        self._dataset = dataset
        self._path = path
        self._source = source
        placed = dataset.crs and (dataset.crs.is_projected or dataset.crs.is_geographic)
        self._crs = dataset.crs if placed else source.stated_crs(path)

    def extent(self) -> Extent:
        return Extent.of(self._dataset.bounds, self._crs, self._path)

    def draw(self, field: Field, heights_m: np.ndarray, covered: np.ndarray, smooth: bool) -> bool:
        """Raise `heights_m` [N, N], which is NaN where unknown, and mark the cells that the file covers.

        Ground is `smooth`, and what stands on it has walls. It returns whether any cell was covered.
        """
        unit_m = height_unit_m(self._source, self._path, self._crs, self._dataset.units[0])
        any_covered = False
        for block, to_pixels in self._blocks(field):
            shape = heights_m[block].shape
            if not (window := self._window(to_pixels, shape)):
                continue
            pixels = self._read(window, unit_m)
            to_window = Affine.translation(-window.col_off, -window.row_off) @ to_pixels
            values, inside = _at_centres(pixels, to_window, shape, smooth)
            if not smooth or abs(to_window.determinant) > 4:
                _keep_peaks(values, pixels, ~to_window)
            heights_m[block] = np.fmax(heights_m[block], values)
            covered[block] |= inside
            any_covered |= bool(inside.any())
        return any_covered

    def _blocks(self, field: Field) -> Iterator[tuple[tuple[slice, slice], Affine]]:
        """Each block of cells, with the map from its columns and rows to the file's."""
        middle = field.cells // 2
        at_centre = self._linear_map(field, middle, middle)
        if at_centre is None:
            return
        pixels_a_cell = abs(at_centre.determinant) ** 0.5
        in_file = self._dataset.width * self._dataset.height
        if min((pixels_a_cell * field.cells) ** 2, in_file) > MAX_PIXELS:
            raise InputError(
                f"{self._path}: more than the limit of {MAX_PIXELS:,} pixels lie under the field; "
                "make it coarser, as with `gdalwarp -tr 1 1 -r max`"
            )
        side = max(int(min(_BLOCK_M / field.cell_m, _BLOCK_PIXELS / pixels_a_cell)), 1)
        # A file in degrees may count its longitudes past the date line.
        turns = (0, -360, 360) if self._crs.is_geographic else (0,)
        for row, column in product(range(0, field.cells, side), repeat=2):
            if to_pixels := self._linear_map(field, column + side / 2, row + side / 2):
                for turn in turns:
                    to_map = self._dataset.transform
                    turned = ~to_map @ Affine.translation(turn, 0) @ to_map @ to_pixels
                    block = np.s_[row : row + side, column : column + side]
                    yield block, turned @ Affine.translation(column, row)

    def _linear_map(self, field: Field, column: float, row: float) -> Affine | None:
        """From the field's columns and rows to the file's, near one place."""
        cells = np.array([[column, column + 1, column], [row, row, row + 1]])
        x, y = field.in_crs(cells * field.cell_m - field.edge_m, self._crs)
        if not np.isfinite([x, y]).all():
            return None
        if self._crs.is_geographic:
            x = np.unwrap(x, period=360)
        to_map = Affine(x[1] - x[0], x[2] - x[0], x[0], y[1] - y[0], y[2] - y[0], y[0])
        return ~self._dataset.transform @ to_map @ Affine.translation(-column, -row)

    def _window(self, to_pixels: Affine, shape: tuple[int, ...]) -> Window | None:
        """The pixels under a block, and one more all round to interpolate with."""
        corners = np.array([to_pixels @ each for each in product((0, shape[1]), (0, shape[0]))])
        first = np.maximum(np.floor(corners.min(axis=0)) - 1, 0)
        last = np.minimum(np.ceil(corners.max(axis=0)) + 1, self._dataset.shape[::-1])
        return Window(*map(int, first), *map(int, last - first)) if (first < last).all() else None

    def _read(self, window: Window, unit_m: float) -> np.ndarray:
        stored = self._dataset.read(1, window=window, masked=True).astype(np.float64).filled(np.nan)
        stored[np.isin(stored, (-999, 9999))] = np.nan  # in feet, these would pass for heights
        with np.errstate(over="ignore", invalid="ignore"):
            metres = (stored * self._dataset.scales[0] + self._dataset.offsets[0]) * unit_m
        return np.where((metres > _LOWEST_M) & (metres < _HIGHEST_M), metres, np.nan)


@contextmanager
def open_raster(path: Path, source: Source) -> Iterator[Raster]:
    try:
        with DatasetReader(path.absolute(), driver=_DRIVERS) as dataset:
            yield Raster(dataset, path, source)
    except RasterioError:
        if path.suffix.lower() == ".vrt":
            remedy = "give the tiles that it lists in its place"
        elif ".hgt" in path.name.lower():
            remedy = "an SRTM tile must be whole, and keep its name, such as N43W003.hgt"
        else:
            remedy = "give a GeoTIFF, an SRTM tile or an ASCII grid"
            if source.kind != "ground":
                remedy += ", or shapes as .pbf, .osm, .geojson, .gpkg or .shp"
        raise InputError(f"{path}: damaged, or not a raster of heights; {remedy}") from None


def _at_centres(
    pixels: np.ndarray, to_pixels: Affine, shape: tuple[int, ...], smooth: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The value at each cell's centre, and whether the centre lies on the pixels at all."""
    rows, columns = np.indices(shape) + 0.5
    x, y = to_pixels @ (columns, rows)
    inside = (x >= 0) & (x < pixels.shape[1]) & (y >= 0) & (y < pixels.shape[0])

    def sample(values: np.ndarray) -> np.ndarray:
        return map_coordinates(values, (y - 0.5, x - 0.5), order=int(smooth), mode="nearest")

    # Weighing by the known pixels keeps a void from dragging its neighbours towards zero.
    weight = sample(np.isfinite(pixels).astype(float))
    known = inside & (weight >= 0.5)
    return sample(np.nan_to_num(pixels)) / np.where(known, weight, np.nan), inside


def _keep_peaks(values: np.ndarray, pixels: np.ndarray, to_cells: Affine) -> None:
    """Raise each cell to the highest pixel whose centre is in it, so that no mast falls between samples."""
    rows, columns = np.nonzero(np.nan_to_num(pixels))
    x, y = to_cells @ (columns + 0.5, rows + 0.5)
    within = (x >= 0) & (x < values.shape[1]) & (y >= 0) & (y < values.shape[0])
    cells = y[within].astype(int) * values.shape[1] + x[within].astype(int)
    np.fmax.at(values.reshape(-1), cells, pixels[rows[within], columns[within]])
