"""The manual's commands and code run as they are written, and its links lead somewhere."""

import os
import re
import shutil
import sys
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from typer.main import get_command

import manual
from ag_comm_bringup.cli import make_app
from ag_comm_bringup.cli.doctor import PARTS
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import load_fleet
from map_files import BILBAO, ring, write_geojson, write_raster
from support import ROOT, need

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
HELSINKI = (60.1716, 24.9443)


def commands_of(page):
    shell = [text for language, text in manual.blocks(page) if language == "sh"]
    return [command for block in shell for command in manual.commands(block)]


def has_something_to_run(page):
    languages = {language for language, _ in manual.blocks(page)}
    ours = [command for command in commands_of(page) if "ag-comm " in command]
    return languages & {"python", "yaml"} or any(map(manual.is_runnable, ours))


def write_osm(centre):
    """Nine blocks of flats, as `map.osm`."""
    nodes, ways = [], []
    for x, y in 250 * (np.array(list(np.ndindex(3, 3))) - 1):
        first = len(nodes) + 1
        for longitude, latitude in ring(x, y, 60, centre)[:4]:
            nodes.append(f'<node id="{len(nodes) + 1}" lat="{latitude}" lon="{longitude}"/>')
        corners = "".join(f'<nd ref="{first + corner % 4}"/>' for corner in range(5))
        tags = '<tag k="building" v="yes"/><tag k="height" v="18"/>'
        ways.append(f'<way id="{first}">{corners}{tags}</way>')
    nodes.append(
        f'<node id="99" lat="{centre[0] + 0.001}" lon="{centre[1]}"><tag k="natural" v="tree"/></node>'
    )
    Path("map.osm").write_text(f'<osm version="0.6">{"".join(nodes + ways)}</osm>')


def write_the_readers_files(page):
    """Small versions of the files that a page expects its reader to have."""
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("runs"))
    write_osm(HELSINKI if page.stem == "plan-tutorial" else BILBAO)
    write_raster("dem.tif", np.full((40, 40), 25), pixel=30)
    write_geojson(Path("zones.geojson"), ([ring(0, 200, 50)], {}))
    Path("people.csv").write_text("name,x,y\nschool,-120,130\nclinic,140,-110\n")
    shutil.copy("people.csv", "shelters.csv")
    Path("survey.csv").write_text("Teilnehmer,Takt,x,y\nA,0,0,0\nA,60000,50,20\n")


@pytest.mark.system
@pytest.mark.parametrize("page", list(filter(has_something_to_run, PAGES)), ids=lambda it: it.stem)
def test_a_page_runs_as_written(page, start, monkeypatch):
    if any("--backend gazebo" in command for command in commands_of(page)):
        need(next(part for part in PARTS if part.name == "Gazebo").detect(), "needs Gazebo")
    write_the_readers_files(page)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    start(page, command=[sys.executable, manual.__file__]).finish(timeout=900)


def test_the_field_guides_fleet_file_loads():
    (text,) = [text for _, text in manual.blocks(ROOT / "docs/hardware.md") if "drones:" in text]
    Path("fleet.yaml").write_text(text)
    Path("key.txt").write_text("a passphrase")
    assert len(load_fleet("fleet.yaml", Scenario()).drones) == 2


def test_every_command_is_run_or_listed_with_a_reason():
    commands = [command for page in PAGES for command in commands_of(page)]
    assert [it for it in commands if not manual.is_runnable(it) and not manual.is_listed(it)] == []
    listed = [start for starts in (*manual.NOT_RUN.values(), manual.FAILING) for start in starts]
    assert [start for start in listed if not any(it.startswith(start) for it in commands)] == []


def test_every_block_names_a_language_that_we_follow():
    languages = {language for page in PAGES for language, _ in manual.blocks(page)}
    assert languages <= {"sh", "python", "yaml", "csv", "text"}


def test_every_option_exists_even_in_commands_that_are_not_run():
    subcommands = get_command(make_app(["run", "replay"])).commands
    known = {
        name: {"--help", *(it for each in command.params for it in each.opts + each.secondary_opts)}
        for name, command in subcommands.items()
    }
    for page in PAGES:
        for text in [*commands_of(page), *re.findall(r"`([^`]+)`", manual.prose(page))]:
            options = set(re.findall(r"(?<!\S)--[a-z-]+", text)) - {"--ros-args"}
            if called := re.match(r"(?:ag-comm )?([a-z-]+) ", text):
                assert options <= known.get(called[1], options), (page.name, text)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", manual.prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for link in map(urlsplit, re.findall(r"\]\(([^)]+)\)", manual.prose(page))):
            target = page.parent / link.path if link.path else page
            if link.scheme:
                continue
            if not target.exists() or (link.fragment and link.fragment not in anchors_of(target)):
                broken.append((page.name, link.geturl()))
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if page.name not in readme] == []
