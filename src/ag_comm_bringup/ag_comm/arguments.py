"""What several of the functions take."""

from pathlib import Path
from typing import TypeAlias

from ag_comm_agents.catalogue import policy_names
from ag_comm_agents.planning.plan_file import PLAN_NAME, plans_scenario
from ag_comm_agents.storage.policy_file import POLICY_NAME, trained_scenario
from ag_comm_bringup.results.flight import RESULT_NAME, Flight
from ag_comm_sim import scenario_files
from ag_comm_sim.mobility.tracks import tracks_in_field
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides, assignments
from ag_comm_sim.scenario_files import shipped_scenarios
from ag_comm_sim.support.files import require_unused

Place: TypeAlias = str | Path


def as_path(place: Place) -> Path:
    """A shell leaves the tilde in `--out=~/plans`, and so does Python."""
    return Path(place).expanduser()


def as_typed(place: Place) -> str:
    """A `Path` that exists gets `./` where it would be taken for a shipped name or an option."""
    text = str(place)
    is_ambiguous = text in (*policy_names(), *shipped_scenarios()) or text.startswith("-")
    return f"./{text}" if isinstance(place, Path) and is_ambiguous and place.exists() else text


def writable(place: Place | None, force: bool) -> Path | None:
    """The path of a file to write, which is refused now if it is taken."""
    path = None if place is None else as_path(place)
    if path and not (force and path.is_file()):
        require_unused(path, "choose another name, or add --force")
    return path


def load_scenario(
    source: Scenario | Place = "paper", overrides: Overrides = (), *, check_start: bool = True
) -> Scenario:
    """A shipped name, a YAML file, or a folder's scenario, with `overrides` applied.

    The folder of a run, a training or a plan stands for the scenario that it was made with.
    """
    given = source if isinstance(source, Scenario) else _stored_scenario(source) or source
    return scenario_files.load_scenario(
        given.model_dump_json() if isinstance(given, Scenario) else as_typed(given),
        assignments(overrides),
        check_start=check_start,
    )


def scenario_to_map(source: Scenario | Place, overrides: Overrides) -> Scenario:
    """Its own UAVs need not be able to start. Without an origin, tracks in degrees give it one."""
    scenario = load_scenario(source, overrides, check_start=False)
    if scenario.field_origin or not scenario.users.mobility.file:
        return scenario
    return scenario.model_copy(update={"origin": tracks_in_field(scenario).origin})


def folder_with(source: Scenario | Place, *names: str) -> Path | None:
    """What was given as a scenario, if it is a folder that holds one of those files."""
    if isinstance(source, Scenario):
        return None
    text = as_typed(source)
    if text in shipped_scenarios() or text.startswith("{"):
        return None
    folder = as_path(source)
    return folder if any((folder / name).exists() for name in names) else None


def _stored_scenario(source: Place) -> Scenario | None:
    if folder := folder_with(source, RESULT_NAME):
        return Flight.load(folder).scenario
    if folder := folder_with(source, POLICY_NAME):
        return trained_scenario(folder)
    if folder := folder_with(source, PLAN_NAME):
        return plans_scenario(folder)
    return None
