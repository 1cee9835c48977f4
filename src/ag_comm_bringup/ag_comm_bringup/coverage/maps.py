"""The rate on the Earth, for GIS programs: what a coverage folder and a plan's folder share."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from ag_comm_bringup.coverage.coverage_map import CoverageMap
from ag_comm_bringup.coverage.picture import MEANING, colour_key, rate_colours
from ag_comm_bringup.exports.geotiff import write_geotiff
from ag_comm_bringup.exports.kml import Kml
from ag_comm_bringup.results.charts import save_png
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.support.errors import note

GEOTIFF_NAME, OVERLAY_NAME, KEY_NAME = "coverage.tif", "kml-overlay.png", "kml-key.png"


@contextmanager
def rate_kml(path: Path, title: str, coverage: CoverageMap, origin: Origin) -> Iterator[Kml]:
    """A KML file of the rate, its key and the no-fly zones. The caller adds what lies on it."""
    scenario, kml = coverage.scenario, Kml(title, origin)
    kml.add_overlay(MEANING, rate_colours(scenario, coverage.rate), path.with_name(OVERLAY_NAME))
    save_png(colour_key(scenario, coverage.rate), key := path.with_name(KEY_NAME))
    kml.add_key("Key", key)
    yield kml
    for index, zone in enumerate(scenario.zones):
        kml.add_zone("No-fly zones", f"zone {index}", zone)
    kml.save(path)


def write_rate_geotiff(folder: Path, coverage: CoverageMap, origin: Origin) -> Iterator[Path]:
    """The file, unless the extra that it needs is missing."""
    if find_spec("rasterio"):
        write_geotiff(path := folder / GEOTIFF_NAME, coverage.rate, origin, "rate_bps", "bit/s")
        yield path
    else:
        note(
            'there is no GeoTIFF, since that needs rasterio. In the checkout: pip install ".[maps]"'
        )
