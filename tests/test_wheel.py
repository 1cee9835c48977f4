"""The project as pip installs it, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from map_files import ring, write_geojson
from support import ROOT, ag_comm

pytestmark = pytest.mark.system

QUAY = (-33.86, 151.21)
QUAY_SCENARIO = "{site: quay.site, users: {count: 6, required_rate_bps: 1e5}}"


def build(kind, project, out):
    command = [sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", str(out)]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    (built,) = out.iterdir()
    return built


def files_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return set(archive.namelist())


def test_a_wheel_is_whole_however_it_is_built_and_makes_a_site_and_a_plan(tmp_path):
    shutil.unpack_archive(build("sdist", ROOT, tmp_path / "sdist"), "unpacked")
    wheel = build("wheel", next(Path("unpacked").iterdir()), tmp_path / "from-sdist")
    assert files_in(wheel) == files_in(build("wheel", ROOT, tmp_path / "direct"))
    assert {"ag_comm_sim/worlds/field.sdf.jinja", "ag_comm_bringup/studies/paper.yaml"} < files_in(
        wheel
    )

    shutil.unpack_archive(wheel, "installed", "zip")
    installed = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "installed")}}
    where = [sys.executable, "-c", "import ag_comm_sim; print(ag_comm_sim.__file__)"]
    assert str(tmp_path) in subprocess.check_output(where, text=True, **installed)

    houses = write_geojson(tmp_path / "houses.geojson", ([ring(0, 0, 20, QUAY)], {"height": 20}))
    centre = "--centre={},{}".format(*QUAY)
    ag_comm("site", centre, "--size=1200", f"--buildings={houses}", "--out=quay.site", **installed)
    Path("quay.yaml").write_text(QUAY_SCENARIO)
    planned = ag_comm("plan", "quay.yaml", "--out=plan", "--json", **installed)
    assert json.loads(planned.stdout)["served_share"] >= 0.95
    assert Path("plan/report.html").exists()
    assert "pmaddpg" in ag_comm("eval", "paper", "--episodes=1", **installed).stdout
