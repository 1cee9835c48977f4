"""A scenario reads its people and its no-fly zones once, and then needs their files no more."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ag_comm_sim.mobility.people_files import plain_name
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError

# On the equator a degree is 111,319.5 m of longitude and 110,574.3 m of latitude.
ORIGIN = "origin: {latitude_deg: 0, longitude_deg: 30}\n"
SQUARE = [[30.001, 0.001], [30.002, 0.001], [30.002, 0.002], [30.001, 0.002], [30.001, 0.001]]
SQUARE_M = np.array([[111.3, 110.6], [222.6, 110.6], [222.6, 221.1], [111.3, 221.1]])


def load(settings, name, text, *overrides):
    """From another folder than the scenario's. What it resolves to must load again without the file."""
    Path("case").mkdir(exist_ok=True)
    Path("case", name).write_text(text)
    Path("case/s.yaml").write_text(settings)
    scenario = load_scenario("case/s.yaml", overrides)
    if not scenario.users.mobility.file:
        Path("case", name).unlink()
    assert load_scenario(scenario.model_dump_json()).model_dump() == scenario.model_dump()
    return scenario


def people(text, settings=ORIGIN, *overrides):
    return load(settings + "users: {file: p.csv}", "p.csv", text, *overrides)


def feature(kind, coordinates, **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def zones(*features, text=None):
    text = text or json.dumps({"type": "FeatureCollection", "features": features})
    settings = ORIGIN + "airspace: {no_fly: [{centre: [-200, 200], radius_m: 9}, {file: z.map}]}"
    return load(settings, "z.map", text).airspace.no_fly[1:]


def in_metres(zone):
    degrees = [(each.longitude_deg - 30, each.latitude_deg) for each in zone.points]
    return np.array(degrees) * [111_319.5, 110_574.3]


def test_people_become_positions_and_names():
    scenario = people("name,lat,lon\nnull,0.001,30.001\n,0,30\n007,0,29.999\n007,0,30\n")
    assert scenario.users.names == ("null", "user_1", "007", "007")
    assert scenario.users.mobility.model == "still"
    expected = [[111.3, 110.6], [0, 0], [-111.3, 0], [0, 0]]
    assert np.array(scenario.user_start_xy) == pytest.approx(np.array(expected), abs=0.1)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.text(st.characters(), max_size=6), min_size=1, max_size=20))
def test_any_names_survive_being_stored(names):
    names = [*names, "~", "=1+1", "🙂", "a\x85\u2028\ud800\uffff\ufeffb", '"\\', "{a: b}", "# *&"]
    text = json.dumps([feature("Point", [30, 0], name=name) for name in names])
    scenario = load("users: {file: p.json}", "p.json", text)
    assert scenario.users.names == tuple(
        plain_name(each) or f"user_{at}" for at, each in enumerate(names)
    )


def test_a_file_with_times_is_tracks_with_their_names():
    text = "user,time,x,y\nJon,0,0,0\nJon,9,5,0\nAne,0,9,9\nAne,9,9,0\n"
    scenario = people(text)
    assert scenario.users.mobility.file == str(Path("case/p.csv").absolute())
    assert scenario.users.names == ("Ane", "Jon")
    assert load_scenario(scenario.model_dump_json(), ["users.count=1"]).users.names == ("Ane",)
    assert people(text, ORIGIN, "users.names=[a, b]").users.names == ("a", "b")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "name,lat,lon\nAne,0,30\nJon,0.1,30\n",
            "1 of its 2 people are outside the field, such as 'Jon'",
        ),
        ("name,lat,lon\nAne,30,0.001\n", "swapped"),
        ("x,y\n" + "1,2\n" * 2001, "the limit is 2,000"),
    ],
    ids=["outside", "swapped", "too many"],
)
def test_people_that_do_not_fit(text, words):
    with pytest.raises(InputError, match=words):
        people(text)


def test_zones_from_geojson():
    far = [[east + 1, north] for east, north in SQUARE]
    square, line, circle = zones(
        feature("MultiPolygon", [[SQUARE, SQUARE[:4]], [far]], name="Hospital"),
        feature("Point", SQUARE[0], name="Hospital"),
        feature("LineString", SQUARE),
        feature("Point", SQUARE[2], radius=50),
    )
    assert in_metres(square) == pytest.approx(SQUARE_M, abs=0.1)
    assert line == square
    assert (circle.radius_m, in_metres(circle)[0]) == (50, pytest.approx(SQUARE_M[2], abs=0.1))


def test_zones_from_kml():
    ring = "\n".join(f"{east},{north},0" for east, north in SQUARE)
    (square,) = zones(
        text='<kml xmlns="http://www.opengis.net/kml/2.2"><Placemark><MultiGeometry><Polygon>'
        f"<outerBoundaryIs><LinearRing><coordinates>{ring}</coordinates></LinearRing></outerBoundaryIs>"
        "</Polygon></MultiGeometry></Placemark></kml>"
    )
    assert in_metres(square) == pytest.approx(SQUARE_M, abs=0.1)


@pytest.mark.parametrize(
    ("features", "words"),
    [
        ([], "holds no zones"),
        ([feature("Point", SQUARE[0], name="Helipad")], "'Helipad' bounds no area"),
        ([feature("LineString", SQUARE[:3])], "bounds no area"),
        ([{"type": "Feature", "geometry": None}], "bounds no area"),
        ([feature("Polygon", [[corner[::-1] for corner in SQUARE]])], "swapped"),
    ],
)
def test_no_zone_is_dropped_in_silence(features, words):
    with pytest.raises(InputError, match=words):
        zones(*features)
