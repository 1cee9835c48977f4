import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import ag_comm
from ag_comm_bringup.cli import make_app
from ag_comm_bringup.results.site_picture import site_image
from ag_comm_sim.site.site_file import load_site
from ag_comm_sim.site.surface import Site
from map_files import ring, write_geojson, write_raster

SYDNEY = (-33.86, 151.21)


def test_the_command_makes_a_site_and_a_picture(tmp_path):
    ground = write_raster(tmp_path / "g.tif", np.full((60, 60), 41), SYDNEY, "EPSG:32756")
    houses = [([ring(x, 0, 10, SYDNEY)], tags) for x, tags in ((0, {"height": 20}), (20, {}))]
    buildings = write_geojson(tmp_path / "b.geojson", *houses)
    out = tmp_path / "quay.site"
    words = f"site --centre -33.86,151.21 --size 100 --ground {ground} --buildings {buildings} --out {out}"
    said = CliRunner().invoke(make_app([]), words).stdout
    assert "1 read, 0 worked out from levels, 1 guessed" in said
    site = load_site(out)
    assert site.origin.model_dump() == {
        "latitude_deg": -33.86,
        "longitude_deg": 151.21,
        "altitude_m": 41,
    }
    assert site.sources == ("g.tif", "b.geojson")
    assert Image.open(tmp_path / "quay.png").width > 1000
    assert "add --force" in str(CliRunner().invoke(make_app([]), words).exception)
    result = json.loads(CliRunner().invoke(make_app([]), f"{words} --force --json").stdout)
    assert result["buildings"]["tallest_m"] == 20


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"centre": "151.21,-33.86"}, "the latitude comes first, as in -33.86,151.21"),
        ({"centre": "33.86° N, 151.21° W"}, "misses the field around 33.86000, -151.21000"),
        ({"centre": "Sydney"}, "write LAT,LON"),
        ({"size_m": 20_001}, "to 20,000"),
        ({"size_m": float("nan")}, "to 20,000"),
        ({"buildings": ()}, "at least one of"),
        ({"ground": "https://example.org/dem.tif"}, "download it first"),
    ],
)
def test_bad_arguments(tmp_path, given, words):
    file = write_geojson(tmp_path / "b.geojson", ([ring(0, 0, 10, SYDNEY)], {}))
    with pytest.raises(ag_comm.InputError, match=words):
        ag_comm.site(**{"size_m": 100, "buildings": file, "out": tmp_path / "a.site"} | given)
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.system
def test_without_the_extra_the_command_says_how_to_get_it(tmp_path):
    code = (
        "import sys; sys.modules['rasterio'] = None; from ag_comm_bringup.cli import main; main()"
    )
    words = ["site", "--size", "100", "--ground", "g.tif", "--out", tmp_path / "a.site"]
    ended = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert ended.returncode == 2
    assert 'pip install ".[maps]"' in ended.stderr


@pytest.mark.parametrize("pixels", [10, 300])
def test_north_is_up_in_the_image(pixels):
    flat, tower, wood = np.zeros((3, 102, 102), np.float32)
    tower[-20:, :20] = 60  # in the north-west
    wood[:20, :20] = 10
    image = site_image(Site(204, flat, tower, wood), pixels)
    assert image.shape == (pixels, pixels, 3)
    assert image[0, 0].max() < 100 < 200 < image[0, -1].min()
    assert image[-1, 0].argmax() == 1
