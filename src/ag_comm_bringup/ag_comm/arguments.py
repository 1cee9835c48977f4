"""What several of the functions take."""

from pathlib import Path
from typing import TypeAlias

from ag_comm_agents.planning.plan_file import PLAN_NAME, plans_scenario
from ag_comm_agents.storage.policy_file import POLICY_NAME, read_policy
from ag_comm_bringup.results.flight import RESULT_NAME, Flight
from ag_comm_sim import scenario_files
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides, assignments
from ag_comm_sim.scenario.stored_site import on_site_copy
from ag_comm_sim.scenario_files import shipped_scenarios
from ag_comm_sim.support.files import require_unused

Place: TypeAlias = str | Path


def load_scenario(
    source: Scenario | Place = "paper", overrides: Overrides = (), *, check_start: bool = True
) -> Scenario:
    """A shipped name, a YAML file, or a folder's scenario, with `overrides` applied."""
    return scenario_from(source, overrides, check_start)


def scenario_from(
    source: Scenario | Place, overrides: Overrides, check_start: bool = True
) -> Scenario:
    """The folder of a run, a training or a plan stands for the scenario that it was made with."""
    given = source if isinstance(source, Scenario) else _stored_scenario(source) or source
    return scenario_files.load_scenario(
        given.model_dump_json() if isinstance(given, Scenario) else given,
        assignments(overrides),
        check_start=check_start,
    )


def is_stored(source: Place, name: str) -> bool:
    """Whether what was given as a scenario is a folder that holds the file `name`."""
    is_path = not (str(source) in shipped_scenarios() or str(source).startswith("{"))
    return is_path and (Path(source) / name).exists()


def _stored_scenario(source: Place) -> Scenario | None:
    folder = Path(source)
    if is_stored(source, RESULT_NAME):
        return Flight.load(folder).scenario
    if is_stored(source, POLICY_NAME):
        return on_site_copy(read_policy(folder / POLICY_NAME)[1].scenario, folder)
    if is_stored(source, PLAN_NAME):
        return plans_scenario(folder)
    return None


def writable(place: Place | None, force: bool) -> Path | None:
    """The path of a file to write, which is refused now if it is taken."""
    path = None if place is None else Path(place)
    if path and not (force and path.is_file()):
        require_unused(path, "choose another name, or add --force")
    return path
