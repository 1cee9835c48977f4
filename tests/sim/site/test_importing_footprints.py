import socket

import pytest

from ag_comm_sim.site.importing.footprints import HeightCounts
from ag_comm_sim.site.importing.units import read_height_m
from ag_comm_sim.support.errors import InputError
from map_files import (
    BILBAO,
    degrees_at,
    make,
    middle_of_buildings,
    ring,
    value_at,
    write_geojson,
    write_layer,
)


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        *((text, 12.13) for text in ("12.13", "12.13 m", "12,13m", "12.13 Metres", "~12.13")),
        *((text, 12.192) for text in ("40 ft", "40'", "40 feet", "40\N{PRIME}")),
        ("12'6\"", 3.81),
        ("12 ft 6 in", 3.81),
        ("1,250 ft", 381),
        ("9;12", 12),
        ("9 - 12 m", 12),
        *((text, None) for text in ("", "0", "-1", "-1.0", "tall", "nan", "inf", "3 floors")),
    ],
)
def test_heights_as_people_write_them(text, metres):
    assert read_height_m(text) == pytest.approx(metres)


@pytest.mark.parametrize(
    ("name", "centre", "crs"),
    [
        ("b.gpkg", BILBAO, "EPSG:25830"),
        ("b.shp", (-33.86, 151.21), "EPSG:7856"),
        ("b.shp.zip", BILBAO, "EPSG:3857"),
        ("b.geojson", (-16.8, 179.9995), "EPSG:4326"),
        ("b.geojson", (52.52, 13.4), "EPSG:3035"),  # which lists north before east
    ],
)
def test_a_building_lands_where_it_stands(tmp_path, name, centre, crs):
    more = {"driver": "ESRI Shapefile"} if "shp" in name else {}
    file = write_layer(tmp_path / name, crs, centre, 170, -140, {"HEIGHT": 21.5}, **more)
    made = make(400, centre, buildings=file)
    assert middle_of_buildings(made) == pytest.approx([170, -140], abs=1)
    assert made.site.buildings_m.sum() == 21.5 * 100


def test_heights_are_read_worked_out_or_guessed(tmp_path):
    properties = [{"height": "12.13 m"}, {"building:levels": 5}, {"height": -1}, {"height": 9999}]
    shapes = [([ring(-30 + 20 * at, 0, 10)], each) for at, each in enumerate(properties)]
    file = write_geojson(tmp_path / "b.geojson", *shapes, ([ring(500, 0, 10)], {"height": 5}))
    made = make(buildings=file, guess_m=7)
    assert [value_at(made, x, 0) for x in (-30, -10, 10, 30)] == pytest.approx([12.13, 15, 7, 7])
    assert made.buildings == HeightCounts(read=1, from_levels=1, guessed=2, guess_m=7)


def test_the_column_of_heights_and_its_unit(tmp_path):
    def built(columns, **said):
        return make(
            buildings=write_geojson(tmp_path / "b.json", ([ring(0, 0, 10)], columns)), **said
        )

    assert value_at(built({"Height_ft": 100}), 0, 0) == pytest.approx(30.48)
    assert value_at(built({"heightroof": 100}, unit="ft"), 0, 0) == pytest.approx(30.48)
    assert value_at(built({"Korkeus": 17}, height_column="KORKEUS"), 0, 0) == 17
    assert "if one of korkeus is, name it with --height-column" in built({"Korkeus": 17}).notes[1]
    with pytest.raises(InputError, match="did you mean 'korkeus'"):
        built({"Korkeus": 17}, height_column="korkeuss")


def test_courtyards_broken_rings_and_masts(tmp_path):
    a, b, c, d, _ = ring(30, 30, 20)
    point = {"type": "Point", "coordinates": degrees_at(BILBAO, 0, 0)[:, 0].tolist()}
    shapes = [
        [ring(-30, 30, 30), ring(-30, 30, 10)],
        [[a, c, b, d, a]],  # a bow tie
        [ring(-30, -30, 20)[:-1]],  # left open
        [ring(30.2, -30.2, 0.3)],  # far thinner than a cell
        {"type": "LineString", "coordinates": ring(0, -30, 20)},
        point,
        None,
    ]
    made = make(
        buildings=write_geojson(
            tmp_path / "b.geojson", *((each, {"height": 50}) for each in shapes)
        )
    )
    built = [(-41, 30), (23, 30), (37, 30), (-30, -30), (30.2, -30.2), (0, -30), (0, 0)]
    assert [value_at(made, *place) for place in built] == [50] * 7
    assert value_at(made, -30, 30) == value_at(made, 30, 39) == 0


def write_osm(path, *ways):
    """As an editor saves it, with negative numbers that fall."""
    nodes, lines = [], []
    for corners, tags in ways:
        tagged = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        ids = [-len(nodes) - 1 - at for at in range(len(corners[:4]))]
        own = tagged if len(corners) == 1 else ""
        nodes += [
            f'<node id="{number}" lon="{lon}" lat="{lat}">{own}</node>'
            for number, (lon, lat) in zip(ids, corners, strict=False)
        ]
        if not own:
            members = "".join(f'<nd ref="{number}"/>' for number in [*ids, ids[0]])
            lines.append(f'<way id="{-len(lines) - 1}">{members}{tagged}</way>')
    path.write_text(f'<?xml version="1.0"?>\n<osm version="0.6">{"".join(nodes + lines)}</osm>')
    return path


def test_openstreetmap(tmp_path):
    file = write_osm(
        tmp_path / "map.osm",
        (ring(-25, 25, 40), {"building": "office", "height": "90"}),
        (ring(-25, 25, 40), {"building:part": "yes", "building:levels": "4"}),
        (ring(-25, 25, 10), {"building:part": "yes", "height": "90"}),
        (ring(25, 25, 20), {"building": "church", "height": "60"}),  # its spire is not mapped
        (ring(25, 25, 10), {"building:part": "yes", "height": "20"}),
        (ring(-40, -40, 8), {"building": "garage"}),
        (ring(-20, -40, 8), {"building": "parking", "location": "underground"}),
        (ring(0, -40, 8), {"landuse": "grass"}),
        (ring(30, -30, 20), {"landuse": "forest"}),
        (ring(0, -10, 0)[:1], {"man_made": "mast", "height": "150 ft"}),
        (ring(20, -10, 0)[:1], {"natural": "tree", "height": "22"}),
    )
    made = make(buildings=file, trees=file)
    places = [(-25, 25), (-40, 40), (25, 25), (-40, -40), (-20, -40), (0, -40), (30, -30), (0, -10)]
    assert [value_at(made, *each) for each in places] == pytest.approx(
        [90, 12, 60, 3, 0, 0, 0, 45.72]
    )
    assert [value_at(made, *each, "trees_m") for each in [(30, -30), (20, -10), (0, -40)]] == [
        15,
        22,
        0,
    ]


def test_a_conversion_of_openstreetmap_keeps_its_tags(tmp_path):
    tower = {"building": "yes", "landuse": None, "other_tags": '"name"=>"A","height"=>"31 m"'}
    shapes = ([ring(0, 0, 10)], tower), ([ring(30, 0, 10)], {"landuse": "grass"})
    made = make(buildings=write_geojson(tmp_path / "b.geojson", *shapes))
    assert (value_at(made, 0, 0), value_at(made, 30, 0)) == (31, 0)
    assert "all lie within 10 m by 10 m" in made.notes[-1]


def test_a_geopackage_of_several_layers(tmp_path):
    file = tmp_path / "town.gpkg"
    for layer, height in (("houses", 8.0), ("parcels", 1.0), ("trees", 20.0)):
        write_layer(file, "EPSG:25830", BILBAO, 0, 0, {"height": height}, layer=layer)
    with pytest.raises(
        InputError, match="houses, parcels, trees; choose one with --building-layer"
    ):
        make(buildings=file)
    assert value_at(make(buildings=file, layer="houses"), 0, 0) == 8
    assert value_at(make(trees=file), 0, 0, "trees_m") == 20


def test_a_shapefile_that_lost_its_projection(tmp_path):
    file = write_layer(tmp_path / "b.shp", "EPSG:25830", BILBAO, 0, 0, {"height": 8.0})
    file.with_suffix(".prj").unlink()
    with pytest.raises(InputError, match="--crs"):
        make(buildings=file)
    assert value_at(make(buildings=file, crs="EPSG:25830"), 0, 0) == 8


def test_footprints_that_miss_the_field(tmp_path):
    file = write_geojson(tmp_path / "b.geojson", ([ring(0, 0, 10)], {}))
    with pytest.raises(InputError, match=r"its middle is --centre 43\.31230,-2\.98640"):
        make(centre=(48.1, 11.5), buildings=file)
    write_geojson(file, ([[corner[::-1] for corner in ring(0, 0, 10)]], {}))
    with pytest.raises(InputError, match="latitude and longitude swapped"):
        make(buildings=file)


@pytest.mark.parametrize("name", ["b.geojson", "b.osm", "b.osm.pbf", "b.gpkg", "b.shp", "b.zip"])
@pytest.mark.parametrize("content", ["", "<html>Too many requests</html>"])
def test_a_failed_download_is_refused(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="damaged, or not a file of shapes"):
        make(buildings=tmp_path / name)


def test_nothing_that_a_file_names_is_fetched(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/map"
        link = {"type": "link", "properties": {"href": url, "type": "proj4"}}
        make(buildings=write_geojson(tmp_path / "a.geojson", ([ring(0, 0, 10)], {}), crs=link))
        (tmp_path / "b.json").write_text(
            f'<OGRVRTDataSource><OGRVRTLayer name="b"><SrcDataSource>/vsicurl/{url}.gpkg'
            "</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
        )
        (tmp_path / "c.vrt").write_text(
            '<VRTDataset rasterXSize="9" rasterYSize="9"><VRTRasterBand band="1"><SimpleSource>'
            f"<SourceFilename>/vsicurl/{url}.tif</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
        )
        for name in ("b.json", "c.vrt"):
            with pytest.raises(InputError, match=name):
                make(buildings=tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
