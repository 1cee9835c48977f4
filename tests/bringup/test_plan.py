"""A plan's folder: its files, and flying it."""

import csv
import json
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from pymap3d import enu2geodetic, geodetic2enu

import ag_comm as api
from support import DATA, ag_comm, need, result_of, sets
from valleys import ORIGIN, flat, groups, two_valleys

HERE = tuple(ORIGIN.values())
NAMES = ['=HYPERLINK("x")', "<script>alert(1)</script>", "Ayşe & 李 ]]>", "</script><b>", "@a, b"]
POSITIONS = groups((-500, 0), each=3) + groups((500, 100), each=2)
BASE = ("base={at: [0, -100], swap_s: 30, charge_s: 300}", "uavs.endurance_min=10")
FIELD = (
    f"users.names={json.dumps(NAMES, ensure_ascii=False)}",
    "radio.tx_power_dbm=0",
    "airspace.no_fly=[{centre: [250, 0], radius_m: 80}]",
    "backhaul.gateways=[{at: [0, -150]}]",
    "uavs.climb_mps=3",
    *BASE,
)


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planned") / "plan"
    return api.plan(flat(POSITIONS, *FIELD, size_m=1500), out=folder, hours=0.25, cell_m=50)


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def in_metres(latitude, longitude):
    return np.array(geodetic2enu(latitude, longitude, HERE[2], *HERE)[:2])


def test_the_result_has_the_promised_keys(planned):
    result = planned.result
    assert (result["uavs"], result["served_share"], result["unserved"]) == (2, 1, [])
    for station in result["stations"]:
        degrees = enu2geodetic(station["x"], station["y"], 0, *HERE)[:2]
        assert (station["latitude_deg"], station["longitude_deg"]) == pytest.approx(
            degrees, abs=1e-6
        )
        assert station["role"] == "serve"
        assert 20 <= station["height_m"] <= 120
    assert 2 < result["airframes"] <= result["packs"]
    assert {sortie["uav"] for sortie in result["schedule"]} == set(range(result["airframes"]))
    for station in range(2):
        watches = [each for each in result["schedule"] if each["station"] == station]
        relieved = [each["off_station_s"] for each in watches]
        assert relieved == [*(each["on_station_s"] for each in watches[1:]), 900]
    assert all(Path(path).is_file() for path in result["files"])
    assert len(rows_of(planned.folder / "rota.csv")) == len(result["schedule"])


def test_names_stay_text(planned):
    cells = [row["name"] for row in rows_of(planned.folder / "people.csv")]
    assert cells == [f"'{name}" if name[0] in "=@" else name for name in NAMES]

    people = ElementTree.parse(planned.folder / "plan.kml").iterfind(".//{*}Placemark")
    about = {each.findtext("{*}name"): each.findtext("{*}description") for each in people}
    assert all("<" not in about[name] for name in NAMES)  # a viewer reads that as HTML

    features = json.loads((planned.folder / "plan.geojson").read_text())["features"]
    properties = [each["properties"] for each in features]
    assert [each["name"] for each in properties if each["kind"] == "person"] == NAMES

    class Page(HTMLParser):
        content = ""

        def handle_starttag(self, tag, attributes):
            assert tag != "b"
            self.is_content = ("id", "content") in attributes

        def handle_data(self, data):
            self.content += data * getattr(self, "is_content", False)

    page = Page()
    page.feed((planned.folder / "report.html").read_text())
    assert [user["name"] for user in json.loads(page.content)["users"]] == NAMES


@pytest.mark.system
@pytest.mark.parametrize("name", ["plan.geojson", "plan.kml"])
def test_gdal_finds_stations_and_people_within_1_m(planned, name):
    need(shutil.which("ogr2ogr"), "GDAL's programs are not installed")
    command = ["ogr2ogr", "-f", "CSV", "-lco", "GEOMETRY=AS_WKT", "layers", planned.folder / name]
    subprocess.run(command, check=True)
    rows = [row for path in Path("layers").glob("*.csv") for row in rows_of(path)]
    found = {row.get("name") or row["Name"]: shapely.from_wkt(row["WKT"]) for row in rows}
    places = dict(zip(NAMES, POSITIONS, strict=True)) | {"gateway 0": (0, -150)}
    for index, station in enumerate(planned.result["stations"]):
        places[f"station {index}"] = (station["x"], station["y"])
    for label, xy in places.items():
        assert np.hypot(*(in_metres(found[label].y, found[label].x) - xy)) < 0.05
    assert found["zone 0"].geom_type == "Polygon"
    assert found["route to station 0"].geom_type == "LineString"


@pytest.mark.system
def test_gdal_finds_the_best_rate_under_a_station(planned):
    need(shutil.which("gdallocationinfo"), "GDAL's programs are not installed")

    def rate_at(x, y):
        latitude, longitude, _ = enu2geodetic(x, y, 0, *HERE)
        command = ["gdallocationinfo", "-valonly", "-wgs84", planned.folder / "coverage.tif"]
        return float(subprocess.check_output([*command, str(longitude), str(latitude)]))

    station = planned.result["stations"][0]
    assert rate_at(station["x"], station["y"]) == pytest.approx(4.4 * 5e6, rel=0.05)
    assert rate_at(0, 700) == 0


def test_each_drone_has_a_mission_from_its_own_pad_to_its_station(planned):
    pads = set()
    for sortie in planned.result["schedule"]:
        name = f"uav_{sortie['uav']}-station_{sortie['station']}.plan"
        plan = json.loads((planned.folder / "missions" / name).read_text())
        (loiter,) = (item for item in plan["mission"]["items"] if item["command"] == 19)
        station = planned.result["stations"][sortie["station"]]
        assert in_metres(*loiter["params"][4:6]) == pytest.approx(
            [station["x"], station["y"]], abs=0.05
        )
        assert loiter["params"][6] == pytest.approx(station["height_m"], abs=0.01)
        assert 0 < loiter["params"][0] < 0.75 * 600
        assert len(plan["geoFence"]["circles"]) == 1
        pads.add(tuple(plan["mission"]["plannedHomePosition"]))
    assert len(pads) == planned.result["airframes"]


@pytest.mark.system
def test_eval_flies_the_rota_without_a_gap(planned):
    (flown,) = api.evaluate(planned.folder, episodes=1)
    figures = {name: values.item() for name, values in flown.figures.items()}
    assert flown.scenario.airframes == planned.result["airframes"]
    assert figures["reliefs"] >= 2
    assert (figures["longest_gap_s"], figures["airspace_breaches"]) == (0, 0)
    assert figures["lowest_battery"] >= 0.25
    assert figures["served_share"] >= 1 - planned.result["ready_s"] / 900


def test_a_plan_brings_its_own_fleet_to_another_scenario(planned):
    scenario = flat(POSITIONS, "uavs.count=5", "radio.tx_power_dbm=0", size_m=1500)
    ours, theirs = api.evaluate(scenario, [planned.folder, "circle"], episodes=1)
    assert (ours.scenario.uavs.count, theirs.scenario.uavs.count) == (2, 5)
    assert ours.result["served_share"] == 1


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ("origin={latitude_deg: 47, longitude_deg: 11}", "planned for another place"),
        ("airspace.no_fly=[{centre: [-500, 0], radius_m: 300}]", "no-fly zone.*plan again"),
    ],
)
def test_a_plan_is_not_flown_where_it_does_not_fit(planned, change, problem):
    scenario = flat(POSITIONS, "uavs.start=[[0, 600]]", change, size_m=1500)
    with pytest.raises(api.InputError, match=problem):
        api.evaluate(scenario, planned.folder, episodes=1)


def test_a_plan_of_format_1_still_flies():
    (flown,) = api.evaluate(DATA / "format-1" / "plan", episodes=1)
    assert flown.scenario.backhaul.relays == (0,)
    assert flown.result["served_share"] == 1


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda text: text[:200], "cannot be read"),
        (lambda text: "[]", "not a plan"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "newer"),
        (lambda text: text.replace('"serve"', '"relay"'), "none to serve"),
        (lambda text: text.replace('"offset_db": 0.0', '"offset_db": NaN'), "offset_db"),
    ],
)
def test_a_damaged_plan_is_refused(damage, problem):
    Path("plan").mkdir()
    Path("plan/plan.json").write_text(damage((DATA / "format-1/plan/plan.json").read_text()))
    with pytest.raises(api.InputError, match=problem):
        api.evaluate("plan", episodes=1)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"share": 95}, "write 0.95"),
        ({"share": float("nan")}, "share is nan"),
        ({"uavs": 0}, "from 1 to 64"),
        ({"hours": 2}, "needs a base and a battery"),
        ({"hours": 1e9, "overrides": BASE}, "at most 168"),
        ({"margin_db": -1}, "from 0 to 30"),
        ({"overrides": ["users.required_rate_bps=null"]}, "needs the rate"),
        ({"overrides": ["airspace.no_fly=[{centre: [0, 0], radius_m: 9e3}]"]}, "no place to hover"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(options, problem):
    with pytest.raises(api.InputError, match=problem):
        api.plan(flat(POSITIONS), out="out", **options)
    assert not Path("out").exists()


def test_force_replaces_only_a_plan_and_leaves_none_of_its_missions(planned):
    Path("mine").mkdir()
    Path("mine/people.csv").write_text("mine")
    with pytest.raises(api.InputError, match="holds no plan"):
        api.plan(flat(POSITIONS), out="mine", force=True)
    shutil.copytree(planned.folder, "plan")
    Path("plan/notes.txt").write_text("mine")
    with pytest.raises(api.InputError, match="--force"):
        api.plan(flat(POSITIONS), out="plan")
    api.plan(flat([[0, 0]]), out="plan", force=True, cell_m=500)
    assert [path.name for path in Path("plan/missions").iterdir()] == ["uav_0-station_0.plan"]
    assert Path("plan/notes.txt").exists()
    assert not Path("plan/rota.csv").exists()


@pytest.mark.system
def test_the_command_plans_and_the_graph_flies_it_and_its_bag_needs_no_folder(tmp_path):
    Path("ridge.json").write_text(two_valleys(tmp_path).model_dump_json())
    said = ag_comm("plan", "ridge.json", "--out=plan", "--cell=200").stdout
    assert "2 drones in the air give 100% of 8 people 500 kbit/s." in said
    assert "relay" in said
    Path("ridge.site").unlink()
    options = ("--rate=max", "--out=run", "--record=bag", *sets("time.duration_s=10"))
    flown = result_of("run", "plan", *options)
    shutil.rmtree("plan")
    replayed = result_of("replay", "bag", "--rate=max")
    assert flown["served_share"] == replayed["served_share"] == 1
    assert replayed["total_mbit"] == pytest.approx(flown["total_mbit"])
