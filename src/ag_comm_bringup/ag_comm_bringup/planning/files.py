"""The files of a plan's folder."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ag_comm_agents.planning.deployment import Deployment
from ag_comm_agents.planning.plan_file import PLAN_NAME, write_plan
from ag_comm_bringup.coverage.coverage_map import CoverageMap
from ag_comm_bringup.coverage.picture import MEANING, colour_key, rate_colours
from ag_comm_bringup.exports.features import Feature, write_geojson
from ag_comm_bringup.exports.geotiff import write_geotiff
from ag_comm_bringup.exports.kml import Kml
from ag_comm_bringup.exports.tables import write_csv
from ag_comm_bringup.planning.features import plan_features
from ag_comm_bringup.planning.figures import people_rows, plan_result, schedule_rows, station_rows
from ag_comm_bringup.planning.report import write_report
from ag_comm_bringup.results.charts import save_png
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.support.errors import note

# Those that a plan may lack. Left over from an earlier plan, they would send a drone elsewhere.
_OPTIONAL = (
    *("rota.csv", "plan.kml", "kml-overlay.png", "kml-key.png", "plan.geojson", "coverage.tif"),
    "missions/uav_*-station_*.plan",
)
_KML_FOLDERS = {
    "station": "Stations",
    "person": "People",
    "gateway": "Backhaul",
    "link": "Backhaul",
    "pad": "Routes",
    "route": "Routes",
}


def write_folder(
    folder: Path, plan: Deployment, coverage: CoverageMap, name: str
) -> dict[str, object]:
    """It returns the result, with the files' paths. `name` is the scenario's, or empty."""
    result = plan_result(plan)
    write_plan(folder, result, plan.scenario)
    for path in [path for pattern in _OPTIONAL for path in folder.glob(pattern)]:
        path.unlink()
    files = [folder / PLAN_NAME, *_tables(folder, plan), *_maps(folder, plan, coverage)]
    write_report(report := folder / "report.html", plan, coverage.rate, name)
    return result | {"files": [str(path) for path in (*files, report)]}


def _tables(folder: Path, plan: Deployment) -> Iterator[Path]:
    tables = {"stations.csv": station_rows(plan), "people.csv": people_rows(plan)}
    if plan.task.hours:
        tables["rota.csv"] = schedule_rows(plan)
    for name, rows in tables.items():
        write_csv(folder / name, rows)
        yield folder / name


def _maps(folder: Path, plan: Deployment, coverage: CoverageMap) -> Iterator[Path]:
    if (origin := plan.scenario.field_origin) is None:
        note("there are no maps or missions, since the scenario has no origin and no site file")
        return
    features = list(plan_features(plan))
    write_geojson(path := folder / "plan.geojson", features, origin)
    yield path
    yield _write_kml(folder, coverage, features, origin)
    if _has("rasterio", "GeoTIFF"):
        write_geotiff(path := folder / "coverage.tif", coverage.rate, origin, "rate_bps", "bit/s")
        yield path
    if _has("shapely", "mission"):
        from ag_comm_bringup.planning.missions import write_missions

        yield from write_missions(folder / "missions", plan)


def _has(package: str, needed_for: str) -> bool:
    if not (found := find_spec(package)):
        remedy = 'In the checkout: pip install ".[maps]"'
        note(f"there is no {needed_for}, since that needs {package}. {remedy}")
    return bool(found)


def _write_kml(
    folder: Path, coverage: CoverageMap, features: list[Feature], origin: Origin
) -> Path:
    scenario, kml = coverage.scenario, Kml("Plan", origin)
    kml.add_overlay(MEANING, rate_colours(scenario, coverage.rate), folder / "kml-overlay.png")
    save_png(colour_key(scenario, coverage.rate), key := folder / "kml-key.png")
    kml.add_key("Key", key)
    for feature in features:
        if feature.shape == "area":
            continue
        xy = feature.corners[:2]
        ground_z = scenario.allowed_airspace.ground_z(xy)
        heights_m = (feature.corners[2] if len(feature.corners) == 3 else ground_z) - ground_z
        is_left_out = feature.properties.get("served") is False
        within = "People left out" if is_left_out else _KML_FOLDERS[feature.kind]
        if feature.shape == "line":
            kml.add_line(within, feature.name, xy, heights_m)
        else:
            known = {key: value for key, value in feature.properties.items() if value != ""}
            about = ", ".join(f"{key} {value}" for key, value in known.items())
            kml.add_point(within, feature.name, xy[:, 0], heights_m.item(), about)
    for index, zone in enumerate(scenario.zones):
        kml.add_zone("No-fly zones", f"zone {index}", zone)
    kml.save(path := folder / "plan.kml")
    return path
