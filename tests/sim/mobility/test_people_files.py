import json
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ag_comm_sim.mobility.people_files import read_people
from ag_comm_sim.site.places import read_places
from ag_comm_sim.support.errors import InputError

PLACES = [[-2.9864, -2.99], [43.3123, 43.31]]
KML = """<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>Shelters</name><Folder>
<Placemark><name><![CDATA[Ane]]></name><Point><coordinates>-2.9864,43.3123,0</coordinates></Point></Placemark>
<Placemark><name>007</name><Point><coordinates>
  -2.99, 43.31
</coordinates></Point></Placemark>
</Folder></Document></kml>"""
POINTS = [
    {
        "type": "Feature",
        "properties": {"Name": "Ane", "id": 4},
        "geometry": {"type": "Point", "coordinates": [-2.9864, 43.3123, 9]},
    },
    {
        "type": "Feature",
        "id": "007",
        "properties": None,
        "geometry": {"type": "Point", "coordinates": [-2.99, 43.31]},
    },
]


def read(text, name="people.csv"):
    Path(name).write_text(text)
    return read_people(Path(name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "name,latitude,longitude\nAne,43.3123,-2.9864\n007,43.31,-2.99\n"),
        (
            "p.csv",
            "\ufeffShelter list\r\n\r\nID;Lon;Lat;Name\r\n1;-2,9864;43,3123;Ane\r\n2;-2,99;43,31;007\r\n;;;Total",
        ),
        ("p.csv", "#,name,lat,lon\n# a comment\n1,Ane,43.3123,-2.9864\n2,007,43.31,-2.99\n"),
        ("p.csv", "name,lat,lon,time\nAne,43.3123,-2.9864,at noon\n007,43.31,-2.99,\n"),
        ("p.tsv", "name\tlat\tlon\nAne\t43°18'44.28\"N\t2°59'11.04\"W\n007\tN 43° 18.6'\t2.99 W\n"),
        ("p.geojson", json.dumps({"type": "FeatureCollection", "features": POINTS})),
        ("p.txt", "\ufeff" + json.dumps(POINTS)),
        ("p.kml", KML),
        ("p.xml", KML.replace(' xmlns="http://www.opengis.net/kml/2.2"', "")),
        (
            "p.gpx",
            '<gpx version="1.1"><wpt lat="43.3123" lon="-2.9864"><name>Ane</name></wpt>'
            '<wpt lat="43.31" lon="-2.99"><name>007</name></wpt></gpx>',
        ),
    ],
)
def test_every_form_gives_the_same_people(name, text):
    people = read(text, name)
    assert (people.names, people.in_degrees, people.notes) == (["Ane", "007"], True, [])
    assert people.places == pytest.approx(np.array(PLACES), abs=1e-8)


def test_kmz():
    with zipfile.ZipFile("p.kmz", "w") as archive:
        archive.writestr("doc.kml", KML)
    assert read_people(Path("p.kmz")).names == ["Ane", "007"]


def test_names_are_text_whatever_they_hold():
    names = ["Sum", "007", "=1+1", "null", "NaN", "🙂", "Ane", "Ane", "", "#12", "<b>", "1e3"]
    rows = "".join(f"{name},{at},5\n" for at, name in enumerate(names))
    people = read(f'name,x,y\n{rows}"two\nlines",0,0\n')
    assert people.names == [*names, "two lines"]
    assert not people.in_degrees


@pytest.mark.parametrize(
    "text", ["user,t,x,y\na,0,0,0\na,5,3,0\n", "when,lat,lon\n10:00:00,43,2\n10:00:09,43,2\n"]
)
def test_a_file_with_times_holds_tracks(text):
    assert read(text) is None


def test_whoever_has_no_place_is_named():
    people = read("name,lat,lon\nAne,43.3,-2.9\nJon,,\nMiren,0,0\n")
    assert people.names == ["Ane"]
    assert people.notes == ["left out 2 without coordinates: 'Jon', 'Miren'"]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("p.csv", "name,lat,lon\nAne,43.3,\n", "line 2: 'Ane' has only one"),
        ("p.csv", "name,lat,lon\nAne,151.2,-33.8\n", "line 2: .* swapped"),
        ("p.csv", "name,lat,lon\nAne,2.9 W,43.3 N\n", "line 2: .* is not a number"),
        ("p.csv", "name,x,y\nAne,-2.9864,43.3123\n", "look like degrees"),
        ("p.csv", "name,street\nAne,Main\n", "found no header"),
        ("p.csv", "name,lat,lon\n", "holds nobody"),
        ("p.xlsx", "PK", "save it as CSV"),
        ("p.geojson", '{"features": [\n', "line 2: not valid GeoJSON"),
        ("p.geojson", '{"type": "Point", "coordinates": [501100, 4795500]}', "not on the Earth"),
        (
            "p.geojson",
            '{"crs": {"properties": {"name": "EPSG:25830"}}, "features": []}',
            "EPSG:4326",
        ),
        ("p.geojson", "[" * 100_000, "nested too deeply"),
        ("p.kml", KML[:200], "not valid KML"),
        ("p.kml", "<kml><NetworkLink/></kml>", "links to other files"),
        ("p.kmz", "PK\3\4", "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(name, text, words):
    with pytest.raises(InputError, match=f"{name}: .*{words}"):
        read(text, name)


KEYS = st.sampled_from(
    ["type", "features", "geometry", "geometries", "coordinates", "properties", "name", "radius"]
)
WORDS = st.sampled_from(["Feature", "Point", "Polygon", "MultiPolygon", "LineString"])
NESTED = st.recursive(
    st.none() | st.floats() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


@given(NESTED | st.fixed_dictionaries({"type": WORDS, "coordinates": NESTED}))
def test_any_json_gives_places_or_a_message(tree):
    with suppress(ValueError):
        for place in read_places(json.dumps(tree).encode()):
            assert all(abs(latitude) <= 90 for _, latitude in place.corners)
