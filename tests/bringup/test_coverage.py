"""`ag-comm coverage`, against link budgets worked out here, and against GDAL's own tools."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from pymap3d import enu2geodetic

import ag_comm as api
from ag_comm_bringup.exports.geotiff import write_geotiff
from ag_comm_bringup.exports.kml import Kml
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.grid import Grid
from hillside import NAMES, ORIGIN, save_scenario
from support import need, result_of, sets

RADIO = (
    *("radio.carrier_hz=2e9", "radio.channel.model=free_space", "radio.noise_figure_db=9"),
    *("radio.tx_power_dbm=-10", "radio.bandwidth_hz=1e7", "radio.antenna.beamwidth_deg=120"),
)


def on_earth(origin, x, y):
    return enu2geodetic(x, y, 0, origin.latitude_deg, origin.longitude_deg, origin.altitude_m)[:2]


def gain_db(uav_xyz, x, y):
    """Free space and the antenna, to a handset on the hillside."""
    aside, below = np.hypot(x - uav_xyz[0], y - uav_xyz[1]), uav_xyz[2] - x / 10 - 1.5
    antenna_db = -12 * (np.degrees(np.arctan2(aside, below)) / 120) ** 2
    return antenna_db - 20 * np.log10(4 * np.pi * np.hypot(aside, below) * 2e9 / 299_792_458)


def lte_bps(gain):
    """On half of the band."""
    snr = 10 ** ((-10 + gain + 174 - 9) / 10) / 5e6
    return 5e6 * np.minimum(0.6 * np.log2(1 + snr), 4.4) * (snr >= 0.1)


def test_the_map_and_the_links_follow_the_link_budget():
    x, y = np.random.default_rng(0).integers(-99, 99, (2, 20_000)) * 2 + 1
    np.savetxt("points.csv", np.c_[x, y], "%d", ",", header="x,y", comments="")
    uavs = ("--uav", "-101,51,60", "-3,-151,40")
    options = ("--at=points.csv", "--cell=10", "--out=out", *sets(*RADIO))
    result = result_of("coverage", save_scenario(Path("input")), *uavs, *options)
    places = [(-101, 51, 60 - 10.1), (-3, -151, 40 - 0.3)]
    links, grid = np.load("out/links.npz"), np.load("out/coverage.npz")
    expected = np.array([gain_db(each, x, y) for each in places])
    np.testing.assert_allclose(links["gain_db"], expected, atol=1e-4)
    east, north = np.meshgrid(grid["x_m"], grid["y_m"])
    rate = lte_bps(np.max([gain_db(each, east, north) for each in places], axis=0))
    np.testing.assert_allclose(grid["rate_bps"], rate, rtol=1e-4)
    assert result["field_served_share"] == pytest.approx((rate >= 1.5e6).mean())
    assert 0.1 < result["field_served_share"] < 0.99
    assert {Path(each).suffix for each in result["files"]} >= {".png", ".tif", ".kml"}


def test_points_in_degrees_keep_their_names_and_rasterio_is_optional(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    places = [on_earth(ORIGIN, x, y) for x, y in ((51, 101), (51, 61), (-7, 9))]
    rows = [f"{name},{north},{east}" for name, (north, east) in zip(NAMES, places, strict=True)]
    Path("people.csv").write_text("\n".join(["name,lat,lon", *rows]))
    uav = "{:.8f}S,{:.8f}E,90".format(*np.abs(on_earth(ORIGIN, 51, 81)))
    scenario = save_scenario(Path("input"))
    found = api.coverage(scenario, [uav], at="people.csv", cell_m=50, out="out")
    assert found.map.uav_xyz[:, 0] == pytest.approx([51, 81, 95.1], abs=0.01)
    indoors, outdoors, _ = found.map.points.links.gain_db[0]
    assert outdoors - indoors == pytest.approx(15, abs=3)
    assert "needs rasterio" in caplog.text
    names = [each.text for each in ElementTree.parse("out/coverage.kml").iterfind(".//{*}name")]
    assert set(NAMES) < set(names)
    assert Path("out/links.csv").read_text().splitlines()[1].startswith("'=1+1,51,101,")

    api.coverage("paper", [(0, 0, 100)], cell_m=100, out="out", force=True)
    assert {each.name for each in Path("out").iterdir()} == {"coverage.png", "coverage.npz"}
    assert "no origin" in caplog.text


@pytest.mark.parametrize(
    ("uav", "points", "problem"),
    [
        ("1,2", "", "write X,Y,HEIGHT"),
        ("nan,0,50", "", "outside the field"),
        ("0,201,50", "", "outside the field"),
        ("0,0,0", "", "above the ground"),
        ("-60.5003,24.9004,50", "", "look like degrees"),
        ("0,0,50", "name,x,y\nnear,0,0\nfar,0,500", "'far' is at"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(uav, points, problem):
    Path("points.csv").write_text(points)
    with pytest.raises(api.InputError, match=problem):
        api.coverage(save_scenario(Path("input")), [uav], at="points.csv", out="out")
    assert not Path("out").exists()


@pytest.mark.system
@pytest.mark.parametrize("where", [(69.6, 18.9, 2_500), (-16.8, 179.99, 0)])
def test_gdal_finds_each_cell_of_a_5_km_field_within_1_m(where):
    need(shutil.which("gdallocationinfo"), "needs GDAL's programs")
    origin = Origin(**dict(zip(Origin.model_fields, where, strict=True)))
    columns, rows = np.meshgrid(*[np.arange(500)] * 2)
    write_geotiff(Path("a.tif"), Grid((rows * 500 + columns).astype("f4"), 10), origin, "cell", "")
    colours = np.dstack([columns % 256, rows % 256, 0 * rows, 0 * rows + 255]).astype(np.uint8)
    kml = Kml("cells", origin)
    kml.add_overlay("cells", Grid(colours, 10), Path("a.png"))
    kml.add_point("points", "corner", np.array([-2500, 2500]))
    kml.save(Path("a.kml"))

    # Each place is 1 m inside a corner of its cell.
    generator = np.random.default_rng(0)
    cell = generator.integers(0, 500, (2, 300))
    cell = cell[:, np.argsort(-cell[1])]  # GDAL reads a PNG from the top
    north, east = on_earth(origin, *(cell * 10 - 2500 + generator.choice([1, 9], cell.shape)))
    asked = "".join(f"{x % 360:.9f} {y:.9f}\n" for x, y in zip(east, north, strict=True))

    def output(*command):
        return subprocess.run(
            command, input=asked, text=True, capture_output=True, check=True
        ).stdout

    found = np.array(output("gdallocationinfo", "-valonly", "-wgs84", "a.tif").split(), int)
    np.testing.assert_array_equal(found, cell[1] * 500 + cell[0])
    found = np.array(output("gdallocationinfo", "-valonly", "-geoloc", "a.kml").split(), int)
    np.testing.assert_array_equal(found.reshape(-1, 4).T[:2], cell % 256)
    points = json.loads(output("ogr2ogr", "-f", "GeoJSON", "/vsistdout/", "a.kml", "points"))
    corner = points["features"][0]["geometry"]["coordinates"][1::-1]
    assert corner == pytest.approx(on_earth(origin, -2500, 2500), abs=1e-7)
