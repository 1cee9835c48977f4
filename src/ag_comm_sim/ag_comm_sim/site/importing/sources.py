"""The files that a layer of a site comes from, and how GDAL is allowed to open them."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import rasterio
from rasterio.crs import CRS

from ag_comm_sim.support.errors import InputError

_FOOTPRINT_ENDINGS = (".pbf", ".osm", ".xml", ".geojson", ".json", ".gpkg", ".shp", ".fgb")
_RASTER_ZIPS = (".hgt.zip", ".srtmgl1.zip", ".srtmgl3.zip")
# A map file can name a URL, for its data or its projection. GDAL has no switch to stay offline, but
# curl gives up at once on a proxy whose scheme it does not know.
_NO_SUCH_PROXY = "offline://localhost"
_OFFLINE = {
    "GDAL_HTTP_PROXY": _NO_SUCH_PROXY,
    "GDAL_HTTPS_PROXY": _NO_SUCH_PROXY,
    "no_proxy": "",
    "NO_PROXY": "",
    "PROJ_NETWORK": "OFF",
}


@dataclass(frozen=True)
class Source:
    """The files of one layer, and what the user has said that they do not say themselves."""

    kind: str  # ground, building or tree, as in the options' names
    paths: tuple[Path, ...] = ()
    crs: str | None = None
    unit: str | None = None
    layer: str | None = None
    height_column: str | None = None
    guess_m: float | None = None

    def __post_init__(self) -> None:
        for path in self.paths:
            if not path.is_file():
                is_url = path.parts and path.parts[0].endswith(":")
                problem = "download it first" if is_url else "no such file"
                raise InputError(
                    f"{path}: {'a folder; name its files' if path.is_dir() else problem}"
                )

    def stated_crs(self, path: Path) -> CRS:
        """The projection of a file that has none of its own."""
        if self.crs is None:
            raise InputError(
                f"{path}: does not say what projection it is in; put its .prj file beside it, "
                "or name the projection, as in --crs EPSG:25832"
            )
        try:
            return CRS.from_user_input(self.crs)
        except ValueError:
            raise InputError(
                f"--crs {self.crs}: not a known projection; write EPSG:NUMBER"
            ) from None


def holds_footprints(path: Path) -> bool:
    """Whether a file holds shapes. If not, it is taken for a raster."""
    name = path.name.lower()
    return name.endswith((*_FOOTPRINT_ENDINGS, ".zip")) and not name.endswith(_RASTER_ZIPS)


@contextmanager
def offline_gdal() -> Iterator[None]:
    """rasterio and pyogrio each bring a GDAL, and both read the environment."""
    before = {name: os.environ[name] for name in _OFFLINE if name in os.environ}
    os.environ.update(_OFFLINE)
    try:
        # What GDAL warns of, such as open rings and missing projections, is dealt with here.
        with rasterio.Env(GDAL_CACHEMAX=256_000_000), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="rasterio|pyogrio|shapely")
            yield
    finally:
        for name in _OFFLINE:
            del os.environ[name]
        os.environ.update(before)
