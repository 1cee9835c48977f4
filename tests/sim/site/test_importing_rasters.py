import zipfile

import numpy as np
import pytest
import rasterio

from ag_comm_sim.site.importing import rasters
from ag_comm_sim.support.errors import InputError
from map_files import BILBAO, degrees_at, make, middle_of_buildings, on_map, value_at, write_raster

NEW_YORK = (40.75, -73.99)
TAVEUNI = (-16.8, 179.9999)


def tower(height=30.0, pixels=60):
    values = np.zeros((pixels, pixels))
    values[pixels // 2 - 5 : pixels // 2 + 5, pixels // 2 - 5 : pixels // 2 + 5] = height
    return values


@pytest.mark.parametrize(
    ("centre", "crs", "pixel"),
    [
        (BILBAO, "EPSG:25830", 2.5),
        ((60.17, 24.94), "EPSG:3857", 4),
        ((69.65, 18.96), "EPSG:32633", 1),  # its grid is turned by almost 4°
        ((-33.86, 151.21), "EPSG:32756", 2),
        ((-34.6, -58.38), "EPSG:4326", 2e-5),
        (TAVEUNI, "EPSG:4326", 2e-5),
        (TAVEUNI, "EPSG:32760", 2),
    ],
)
def test_a_building_lands_where_it_stands(tmp_path, centre, crs, pixel):
    file = write_raster(tmp_path / "b.tif", tower(), centre, crs, pixel, at=(270, -240))
    made = make(600, centre, buildings=file)
    assert middle_of_buildings(made) == pytest.approx([270, -240], abs=1)
    assert made.site.buildings_m.max() == 30


def test_a_building_lands_where_it_stands_in_the_corner_of_a_large_site(tmp_path):
    tromso = (69.65, 18.96)
    file = write_raster(tmp_path / "b.tif", tower(), tromso, "EPSG:32633", at=(2470, -2470))
    assert middle_of_buildings(make(5000, tromso, buildings=file)) == pytest.approx(
        [2470, -2470], abs=1
    )


@pytest.mark.parametrize("offset", [0, 0.4, 0.9, 1.3])
def test_a_thin_mast_survives_and_stays_thin(tmp_path, offset, monkeypatch):
    monkeypatch.setattr(rasters, "_BLOCK_PIXELS", 100)
    values = np.zeros((440, 440))
    values[123, 77] = 85
    made = make(buildings=write_raster(tmp_path / "b.tif", values, pixel=0.25, at=(offset, 0)))
    assert made.site.buildings_m[made.site.buildings_m > 0].tolist() == [85]


def test_a_huge_raster_is_read_only_under_the_field(tmp_path):
    file = tmp_path / "country.tif"
    (x,), (y,) = on_map(BILBAO, "EPSG:25830", 0, 0)
    profile = {
        "width": 200_000,
        "height": 200_000,
        "count": 1,
        "dtype": "float32",
        "crs": "EPSG:25830",
    }
    sparse = {
        "tiled": True,
        "blockxsize": 1024,
        "blockysize": 1024,
        "sparse_ok": True,
        "compress": "deflate",
    }
    corner = rasterio.Affine(1, 0, x - 100_000, 0, -1, y + 100_000)
    with rasterio.open(file, "w", transform=corner, **profile, **sparse) as raster:
        raster.write(np.full((10, 10), 25, "f"), 1, window=((100_000, 100_010), (100_000, 100_010)))
    assert value_at(make(buildings=file), 5, -5) == 25


def test_tiles_join_into_a_slope_that_starts_from_the_centre(tmp_path):
    east = (np.arange(40) - 19.5) * 5
    slope = np.tile(700 + 0.1 * east, (40, 1))
    tiles = [
        write_raster(tmp_path / "w.tif", slope[:, :20], pixel=5, at=(-50, 0)),
        write_raster(tmp_path / "e.tif", slope[:, 20:], pixel=5, at=(50, 0)),
        write_raster(tmp_path / "far.tif", slope, at=(9000, 0)),
    ]
    made = make(150, ground=tiles)
    assert made.site.origin.altitude_m == pytest.approx(700, abs=0.05)
    assert np.abs(made.site.ground_m - 0.1 * made.site.ground.centres_m).max() < 0.2
    assert made.notes == [f"{tiles[2]}: not used, as it misses the field"]


@pytest.mark.parametrize("zipped", [False, True])
def test_an_srtm_tile_in_the_south_and_west(tmp_path, zipped):
    northward = np.arange(1200, -1, -1)[:, None] + np.zeros(
        1201
    )  # a metre for each 3 seconds of arc
    tile = tmp_path / "S13W077.hgt"
    tile.write_bytes(northward.astype(">i2").tobytes())
    if zipped:
        with zipfile.ZipFile(tmp_path / "S13W077.SRTMGL3.hgt.zip", "w") as archive:
            archive.write(tile, tile.name)
        tile.unlink()
        tile = tmp_path / "S13W077.SRTMGL3.hgt.zip"
    made = make(400, (-12.75, -76.5), ground=tile)
    rise = (degrees_at((-12.75, -76.5), 0, 199)[1, 0] + 12.75) * 1200
    assert made.site.origin.altitude_m == 300
    assert value_at(made, 0, 199, "ground_m") == pytest.approx(rise, abs=0.02)


@pytest.mark.parametrize(
    ("mark", "declared"),
    [(-32768, True), (0, True), (-9999, False), (np.nan, False), (3.4e38, False)],
)
def test_no_data_is_filled_in_the_ground_and_empty_among_buildings(tmp_path, mark, declared):
    nodata = mark if declared else None
    ground, houses = np.full((60, 60), 420.0), tower()
    ground[20:40, 20:40] = mark
    houses[houses == 0] = mark
    made = make(
        ground=write_raster(tmp_path / "g.tif", ground, nodata=nodata),
        buildings=write_raster(tmp_path / "b.tif", houses, nodata=nodata),
    )
    assert made.site.origin.altitude_m == 420
    assert not made.site.ground_m.any()
    assert set(made.site.buildings_m.flat) == {0, 30}
    assert "no data in 400 cells" in made.notes[0]


@pytest.mark.parametrize(
    ("written", "said", "metres"),
    [
        ({"unit": "ft"}, None, 30.48),
        ({"unit": "US survey foot"}, None, 30.48),
        ({"unit": "metre"}, None, 100),
        ({"stated_crs": "EPSG:2263+6360"}, None, 30.48),
        ({"stated_crs": "EPSG:2263+5703"}, None, 100),
        ({"unit": "m", "scale": 0.1, "dtype": "uint16"}, None, 10),
        ({}, "ft", 30.48),
        ({}, "m", 100),
    ],
)
def test_units(tmp_path, written, said, metres):
    file = write_raster(tmp_path / "b.tif", tower(100), NEW_YORK, "EPSG:2263", 6, **written)
    assert value_at(make(centre=NEW_YORK, buildings=file, unit=said), 0, 0) == pytest.approx(metres)


def test_a_map_in_feet_must_say_what_its_heights_are_in(tmp_path):
    file = write_raster(tmp_path / "g.tif", tower(100), NEW_YORK, "EPSG:2263", 6)
    with pytest.raises(InputError, match="--ground-unit ft or --ground-unit m"):
        make(centre=NEW_YORK, ground=file)


def houses(height=12.0):
    return np.kron(np.ones((6, 6)), np.pad(np.full((4, 4), height), 3))


def test_a_surface_model_has_the_ground_taken_off(tmp_path):
    slope = 500 + np.arange(60) * 0.2 + np.zeros((60, 1))
    ground = write_raster(tmp_path / "g.tif", slope)
    surface = write_raster(tmp_path / "s.tif", slope + houses())
    made = make(ground=ground, buildings=surface)
    assert value_at(made, 10, 10) == pytest.approx(12, abs=0.3)
    assert value_at(made, 0, 0) == 0
    with pytest.raises(InputError, match="look like altitudes"):
        make(buildings=surface)


def test_roofs_that_may_be_altitudes_must_be_named_so(tmp_path):
    files = {
        "ground": write_raster(tmp_path / "g.tif", np.full((60, 60), 35)),
        "buildings": write_raster(tmp_path / "b.tif", houses(47)),
    }
    with pytest.raises(InputError, match=r"near 47 m.*--roofs altitudes"):
        make(**files)
    assert make(**files, roofs="altitudes").site.buildings_m.max() == 12
    assert make(**files, roofs="heights").site.buildings_m.max() == 47


def test_a_pylon_among_trees_is_kept_but_a_forest_of_them_is_refused(tmp_path):
    wood = tower(20)
    wood[5, 30] = 140
    assert make(120, trees=write_raster(tmp_path / "t.tif", wood)).site.trees_m.max() == 140
    with pytest.raises(InputError, match="a tree 255 m high"):
        make(trees=write_raster(tmp_path / "t.tif", tower(255)))


def test_a_file_without_a_projection_needs_one_named(tmp_path):
    file = write_raster(tmp_path / "b.tif", tower(), stated_crs=None)
    with pytest.raises(InputError, match="--crs EPSG"):
        make(buildings=file)
    assert value_at(make(buildings=file, crs="EPSG:25830"), 0, 0) == 30


def test_a_file_that_covers_part_of_the_field(tmp_path):
    file = write_raster(tmp_path / "part.tif", tower(pixels=100))
    with pytest.raises(
        InputError, match=r"cover only 25.0% of the field \(all of it with --size 200\)"
    ):
        make(400, ground=file)
    assert "the rest was guessed" in make(400, ground=file, extend=True).notes[0]
    assert "any buildings on the rest are missing" in make(400, buildings=file).notes[-1]


@pytest.mark.parametrize("layer", ["ground", "buildings", "trees"])
@pytest.mark.parametrize("centre", [(48.1, 11.5), (-43.3, 177.0), (0, 87), BILBAO[::-1]])
def test_a_file_that_misses_the_field_is_refused_with_where_it_lies(tmp_path, layer, centre):
    with pytest.raises(InputError, match=r"its middle is --centre 43.31230,-2.98640") as refusal:
        make(centre=centre, **{layer: write_raster(tmp_path / "f.tif", tower())})
    assert ("swapped" in str(refusal.value)) == (centre == BILBAO[::-1])


def test_the_centre_defaults_to_the_middle_even_on_the_date_line(tmp_path):
    file = write_raster(tmp_path / "b.tif", tower(), TAVEUNI, "EPSG:32760")
    origin = make(centre=None, buildings=file).site.origin
    assert (origin.latitude_deg, origin.longitude_deg) == pytest.approx(TAVEUNI, abs=1e-6)


@pytest.mark.parametrize("kept", [0, 0.01, 0.5])
def test_a_truncated_file_is_refused(tmp_path, kept):
    file = write_raster(tmp_path / "g.tif", tower())
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(InputError, match=r"g\.tif"):
        make(ground=file)
