"""The files of a plan's folder."""

from collections.abc import Iterator
from pathlib import Path

from ag_comm_agents.planning.deployment import Deployment
from ag_comm_agents.planning.plan_file import PLAN_NAME, write_plan
from ag_comm_bringup.coverage.coverage_map import CoverageMap
from ag_comm_bringup.coverage.maps import (
    GEOTIFF_NAME,
    KEY_NAME,
    OVERLAY_NAME,
    rate_kml,
    write_rate_geotiff,
)
from ag_comm_bringup.exports.features import Feature, write_geojson
from ag_comm_bringup.exports.kml import Kml
from ag_comm_bringup.exports.tables import write_csv
from ag_comm_bringup.planning.features import plan_features
from ag_comm_bringup.planning.figures import people_rows, plan_result, schedule_rows, station_rows
from ag_comm_bringup.planning.missions import write_missions
from ag_comm_bringup.planning.report import write_report
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import note

# Those that a plan may lack. Left over from an earlier plan, they would send a drone elsewhere.
_OPTIONAL = (
    *("rota.csv", "plan.kml", OVERLAY_NAME, KEY_NAME, "plan.geojson", GEOTIFF_NAME),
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
    with rate_kml(path := folder / "plan.kml", "Plan", coverage, origin) as kml:
        _mark_features(kml, plan.scenario, features)
    yield path
    yield from write_rate_geotiff(folder, coverage, origin)
    yield from write_missions(folder / "missions", plan)


def _mark_features(kml: Kml, scenario: Scenario, features: list[Feature]) -> None:
    for feature in features:
        if feature.shape == "area":  # a zone, which the file has already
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
