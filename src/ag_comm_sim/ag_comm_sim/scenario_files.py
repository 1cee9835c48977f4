"""Loading a scenario from what a user types, and placing it on the Earth."""

from collections.abc import Sequence
from pathlib import Path

from ag_comm_sim.channels import CHANNELS
from ag_comm_sim.mobility import MOBILITY_MODELS
from ag_comm_sim.mobility.tracks import tracks_in_field
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.settings import Tree, override, parse_yaml, read_yaml, replaced, validate, value_at
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.support.errors import InputError, note, suggest

SHIPPED = Path(__file__).with_name("scenarios")

# A scenario that we stored, or pass to a node, has them all.
_RESOLVED_KEYS = {"kind", "area", "time", "uavs", "users", "radio", "uplink", "events", "policy"}


def shipped_scenarios() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def load_scenario(source: str | Path = "paper", overrides: Sequence[str] = ()) -> Scenario:
    """Load a shipped name, a YAML file, or inline YAML in braces, then apply `key=value` pairs."""
    tree, name, folder = _read(str(source))
    if tree is not None and not isinstance(tree, dict):
        raise InputError(
            f"{name}: not a scenario; it should hold keys such as 'uavs: {{count: 2}}'"
        )
    resolved = str(source).startswith("{") and set(tree or ()) >= _RESOLVED_KEYS and not overrides
    keys = {each.partition("=")[0].strip() for each in overrides}
    # New places or tracks replace the file's crowd.
    if "users.positions" in keys:
        tree = override(tree, ["users.count=~", "users.mobility=~"])
    if "users.mobility.file" in keys:
        tree = override(tree, ["users.count=~", "users.positions=~", "users.mobility.model=~"])
        folder = Path()
    tree = override(tree, overrides)
    name = f"{name} with --set" if overrides else name
    scenario = _validate_with_tracks(tree, folder, name)
    channel = scenario.radio.channel
    mobility = scenario.users.mobility
    try:
        CHANNELS.find(channel.model)
        MOBILITY_MODELS.find(mobility.model)
        if not resolved:  # its user has heard all this once
            CHANNELS.require_use_for(channel.model, channel.options)
            MOBILITY_MODELS.require_use_for(mobility.model, mobility.options)
            scenario.users.require_metres()
            _tell_track_notes(scenario)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return scenario


def at_origin(scenario: Scenario, origin: Origin, source: str) -> Scenario:
    """The scenario with its field centred on `origin`, so that all its degrees are measured from there."""
    placed = validate(Scenario, scenario.model_dump() | {"origin": origin}, source)
    if placed.users.mobility.file:
        try:
            tracks_in_field(placed)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
    return placed


def require_origin(scenario: Scenario, origin: Origin) -> None:
    """For a node that was started by hand with a fleet file, which the other nodes never see."""
    tracks = scenario.users.mobility.file
    own = tracks_in_field(scenario).origin if tracks else scenario.field_origin
    if own and (own.latitude_deg, own.longitude_deg) != (origin.latitude_deg, origin.longitude_deg):
        raise InputError(
            "the scenario's users are placed around another origin than the fleet file's; "
            "copy the fleet file's origin into the scenario"
        )


def _read(source: str) -> tuple[Tree, str, Path]:
    """The settings, their name in messages, and the folder that their paths start from."""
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


def _validate_with_tracks(tree: Tree, folder: Path, name: str) -> Scenario:
    """A track file is found from the scenario's folder, and has one user for each track."""
    # Events name users, so they can be checked only once the tracks are counted.
    draft = validate(Scenario, replaced(tree, "events", None), name)
    if draft.users.mobility.file is None:
        return validate(Scenario, tree, name)
    file = str((folder / Path(draft.users.mobility.file).expanduser()).absolute())
    tree = replaced(tree, "users.mobility.file", file)
    tracks = len(tracks_in_field(validate(Scenario, replaced(tree, "events", None), name)).tracks)
    if value_at(tree, "users.count") is None:
        tree = replaced(tree, "users.count", tracks)
    scenario = validate(Scenario, tree, name)
    if scenario.users.count > tracks:
        raise InputError(
            f"{name}: users.count is {scenario.users.count}, but {file} holds {tracks} tracks"
        )
    return scenario


def _tell_track_notes(scenario: Scenario) -> None:
    if file := scenario.users.mobility.file:
        for text in tracks_in_field(scenario).notes:
            note(f"{file}: {text}")
