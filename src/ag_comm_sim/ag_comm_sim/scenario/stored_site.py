"""Storing a scenario's site with its results, so that they open without the site's file."""

from pathlib import Path

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.library import carry_site, site_content
from ag_comm_sim.site.site_file import read_site_bytes
from ag_comm_sim.support.files import write_atomically

SITE_NAME = "scenario.site"  # inside a run folder or a training folder


def site_of(scenario: Scenario) -> bytes:
    """Its site as a file, which is empty if it has none."""
    return site_content(scenario.site, scenario.area.size_m) if scenario.site else b""


def on_stored_site(scenario: Scenario, content: bytes, copy: Path) -> Scenario:
    """The scenario on the site that was stored with it, as `content`, in the file or the bag `copy`."""
    assert scenario.site
    source = carry_site(scenario.site, scenario.area.size_m, content, copy)
    return scenario.model_copy(update={"site": source})


def save_site_copy(scenario: Scenario, folder: Path) -> None:
    if content := site_of(scenario):
        with write_atomically(folder / SITE_NAME) as file:
            file.write(content)


def on_site_copy(scenario: Scenario, folder: Path) -> Scenario:
    """A scenario that was stored in `folder`, on the copy of its site that lies there."""
    copy = folder / SITE_NAME
    if not (scenario.site and copy.exists()):
        return scenario
    return on_stored_site(scenario, read_site_bytes(copy), copy)
