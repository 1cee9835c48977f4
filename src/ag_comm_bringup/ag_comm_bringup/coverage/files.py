"""The files of a coverage folder."""

from collections.abc import Iterator
from pathlib import Path

from ag_comm_bringup.coverage.coverage_map import CoverageMap, Points
from ag_comm_bringup.coverage.maps import (
    GEOTIFF_NAME,
    KEY_NAME,
    OVERLAY_NAME,
    rate_kml,
    write_rate_geotiff,
)
from ag_comm_bringup.coverage.picture import coverage_picture
from ag_comm_bringup.exports.kml import Kml
from ag_comm_bringup.exports.tables import write_csv
from ag_comm_bringup.results.charts import save_png
from ag_comm_bringup.results.users import place_rows
from ag_comm_sim.episodes.trace import save_trace
from ag_comm_sim.support.errors import note

FILE_NAMES = (
    *("coverage.png", "coverage.npz", GEOTIFF_NAME),
    *("coverage.kml", OVERLAY_NAME, KEY_NAME),
    *("links.npz", "links.csv"),
)

_MOST_PLACEMARKS = 2_000


def write_coverage(folder: Path, found: CoverageMap) -> Iterator[Path]:
    """Each file, once it is written. A note tells of any that is left out."""
    scenario, rate = found.scenario, found.rate
    picture = coverage_picture(found)
    save_png(picture, path := folder / "coverage.png")
    yield path
    arrays = {"rate_bps": rate.values, "best_uav": found.best_uav.values}
    arrays |= {"x_m": rate.centres_m, "y_m": rate.centres_m, "uav_xyz": found.uav_xyz.T}
    save_trace(path := folder / "coverage.npz", arrays)
    yield path
    if found.points:
        yield from _write_links(folder, found, found.points)
    if (origin := scenario.field_origin) is None:
        note("there is no GeoTIFF and no KML, since the scenario has no origin and no site file")
        return
    with rate_kml(path := folder / "coverage.kml", "Coverage", found, origin) as kml:
        _mark_places(kml, found)
    yield path
    yield from write_rate_geotiff(folder, found, origin)


def _write_links(folder: Path, found: CoverageMap, points: Points) -> Iterator[Path]:
    links = points.links
    arrays = {"gain_db": links.gain_db, "rate_bps": links.rate_bps, "best_uav": links.best_uav}
    arrays |= {"uav_xyz": found.uav_xyz.T, "user_xy": points.xy.T}
    save_trace(path := folder / "links.npz", arrays)
    yield path
    rows = place_rows(
        found.scenario,
        points.names,
        points.xy,
        best_uav=links.best_uav,
        gain_db=links.gain_db.max(axis=0).round(2),
        rate_bps=links.rate_bps.round(),
    )
    write_csv(path := folder / "links.csv", rows)
    yield path


def _mark_places(kml: Kml, found: CoverageMap) -> None:
    for uav, (place, height_m) in enumerate(zip(found.uav_xyz.T, found.heights_m, strict=True)):
        kml.add_point("UAVs", f"uav_{uav}", place[:2], height_m, f"{height_m:g} m above the ground")
    names, xy = found.named_places
    for index, name in enumerate(names if len(names) <= _MOST_PLACEMARKS else ()):
        about = f"{found.points.links.rate_bps[index] / 1e6:.3g} Mbit/s" if found.points else ""
        kml.add_point("Places", name or f"no. {index}", xy[:, index], about=about)
