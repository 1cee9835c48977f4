"""What several of the functions take."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.files import require_unused

Place: TypeAlias = str | Path


def scenario_from(source: Scenario | Place, overrides: Sequence[str]) -> Scenario:
    return load_scenario(
        source.model_dump_json() if isinstance(source, Scenario) else source, overrides
    )


def writable(place: Place | None, force: bool) -> Path | None:
    """The path of a file to write, which is refused now if it is taken."""
    path = None if place is None else Path(place)
    if path and not (force and path.is_file()):
        require_unused(path, "choose another name, or add --force")
    return path
