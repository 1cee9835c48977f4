"""Loading a scenario from what a user types."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ag_comm_sim.channels import CHANNELS
from ag_comm_sim.mobility import MOBILITY_MODELS
from ag_comm_sim.mobility.tracks import tracks_in_field
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import override, parse_yaml, read_yaml, validate
from ag_comm_sim.support.errors import InputError, suggest

SHIPPED = Path(__file__).with_name("scenarios")


def shipped_scenarios() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def load_scenario(source: str | Path = "paper", overrides: Sequence[str] = ()) -> Scenario:
    """Load a shipped name, a YAML file, or inline YAML in braces, then apply `key=value` pairs."""
    tree, name, folder = _read(str(source))
    if tree is not None and not isinstance(tree, dict):
        raise InputError(
            f"{name}: not a scenario; it should hold keys such as 'uavs: {{count: 2}}'"
        )
    keys = {each.partition("=")[0].strip() for each in overrides}
    if "users.positions" in keys:  # new places or tracks replace the file's crowd
        tree = override(tree, ["users.count=~", "users.mobility=~"])
    if "users.mobility.file" in keys:
        tree, folder = override(tree, ["users.count=~", "users.mobility.model=tracks"]), Path()
    tree = override(tree, overrides)
    name = f"{name} with --set" if overrides else name
    scenario = validate(Scenario, tree, name)
    try:
        CHANNELS.find(scenario.radio.channel.model)
        MOBILITY_MODELS.find(scenario.users.mobility.model)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return _with_tracks(scenario, tree, folder, name) if scenario.users.mobility.file else scenario


def _read(source: str) -> tuple[Any, str, Path]:
    if source.startswith("{"):
        return parse_yaml(source, "scenario"), "scenario", Path()
    path = (
        SHIPPED / f"{source}.yaml" if source in shipped_scenarios() else Path(source).expanduser()
    )
    if not path.exists():
        raise InputError(
            f"{source}: no such file or scenario; {suggest(source, shipped_scenarios())}"
        )
    return read_yaml(path), source, path.parent


def _with_tracks(scenario: Scenario, tree: Any, folder: Path, name: str) -> Scenario:
    """A track file is found from the scenario's folder, and has one user for each track."""
    file = str((folder / Path(scenario.users.mobility.file or "").expanduser()).absolute())
    users = tree["users"] | {"mobility": tree["users"]["mobility"] | {"file": file}}
    tracks = len(tracks_in_field(validate(Scenario, tree | {"users": users, "events": None}, name)))
    scenario = validate(
        Scenario, tree | {"users": users | {"count": users.get("count") or tracks}}, name
    )
    if scenario.users.count > tracks:
        raise InputError(
            f"{name}: users.count is {scenario.users.count}, but {file} holds {tracks} tracks"
        )
    return scenario
