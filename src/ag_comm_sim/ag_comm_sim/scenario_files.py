"""Loading a scenario from what a user types, and placing it on the Earth."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ag_comm_sim.channels import CHANNELS
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.own_figures import FIGURES
from ag_comm_sim.flight.starts import require_start
from ag_comm_sim.mobility import MOBILITY_MODELS
from ag_comm_sim.mobility.tracks import tracks_in_field
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.area import Area
from ag_comm_sim.scenario.overrides import keys_of, with_overrides
from ag_comm_sim.scenario.uavs import Uavs
from ag_comm_sim.scenario_places import with_people, with_track_names, with_zones
from ag_comm_sim.settings import Settings, Tree, parse_yaml, read_yaml, replaced, validate, value_at
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.library import SiteSource, find_site, with_checksum
from ag_comm_sim.support.errors import InputError, note, suggest

SHIPPED = Path(__file__).with_name("scenarios")

# A scenario that we stored, or pass to a node, has them all.
_RESOLVED_KEYS = {"kind", "area", "time", "uavs", "users", "radio", "uplink", "events", "policy"}


def shipped_scenarios() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def name_of(source: object) -> str:
    """A label for what `load_scenario` is given. An inline scenario, or a loaded one, has none."""
    is_named = isinstance(source, str | Path) and not str(source).startswith("{")
    return Path(str(source)).absolute().stem if is_named else ""


def load_scenario(
    source: str | Path = "paper", overrides: Sequence[str] = (), *, check_start: bool = True
) -> Scenario:
    """Load a shipped name, a YAML file, or inline YAML in braces, then apply `key=value` pairs."""
    tree, name, folder = _read(str(source))
    if tree is not None and not isinstance(tree, dict):
        raise InputError(
            f"{name}: not a scenario; it should hold keys such as 'uavs: {{count: 2}}'"
        )
    resolved = _is_stored(str(source), tree) and not overrides
    tree = with_overrides(tree, overrides, _has_own_radius(str(source), tree))
    name = f"{name} with --set" if overrides else name

    def folder_of(*keys: str) -> Path:
        """Paths in a file start from its folder, and those on a command line from the current one."""
        return Path() if keys_of(overrides) & set(keys) else folder

    # A stored scenario may name a site file that only its bag holds.
    if not (resolved and value_at(tree, "site.sha256")):
        tree = _with_site(tree, folder_of("site", "site.file"), name)
    tree = with_people(tree, folder_of("users", "users.file"))
    tree = with_zones(tree, folder_of("airspace", "airspace.no_fly"))
    tracks_folder = folder_of("users.file", "users.mobility.file")
    scenario = _validate_with_tracks(tree, tracks_folder, name)
    if not resolved:
        scenario = with_track_names(scenario)
    channel = scenario.radio.channel
    mobility = scenario.users.mobility
    try:
        CHANNELS.find(channel.model)
        MOBILITY_MODELS.find(mobility.model)
        make_objective(scenario)
        for figure in scenario.figures:
            FIGURES.find(figure)
        if not resolved:  # its user has heard all this once
            CHANNELS.require_use_for(channel.model, channel.options)
            MOBILITY_MODELS.require_use_for(mobility.model, mobility.options)
            scenario.users.require_metres()
            _tell_track_notes(scenario)
            if check_start:  # a coverage map places its own UAVs
                require_start(scenario)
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
    if own and not own.is_at(origin):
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


def _is_stored(source: str, tree: Tree) -> bool:
    return source.startswith("{") and isinstance(tree, dict) and set(tree) >= _RESOLVED_KEYS


def _has_own_radius(source: str, tree: Tree) -> bool:
    """A shipped scenario's suits only its own field, and a stored one's may be a default."""
    if not _is_stored(source, tree):
        return source not in shipped_scenarios()
    radius_m, size_m = (value_at(tree, key) for key in ("uavs.start_radius_m", "area.size_m"))
    with suppress(ValueError):
        return float(str(radius_m)) not in (Uavs().start_radius_m, float(str(size_m)) / 4)
    return True


class _Place(Settings):
    site: SiteSource
    origin: Origin | None = None
    area: Area = Area()


def _with_site(tree: Tree, folder: Path, name: str) -> Tree:
    """A site file sets the origin and the field's size, and any site the starting circle's default."""
    if value_at(tree, "site") is None:
        return tree
    given = validate(_Place, {key: value_at(tree, key) for key in _Place.model_fields}, name)
    size_m = given.area.size_m
    if given.site.file:
        source = with_checksum(given.site, folder)
        site = find_site(source, size_m)
        if value_at(tree, "area.size_m") is None:
            size_m = site.size_m
        elif size_m > site.size_m:
            raise InputError(
                f"{name}: area.size_m is {size_m:g}, but the site is only {site.size_m:g} m wide; "
                "leave area.size_m out"
            )
        if given.origin and site.origin and not given.origin.is_at(site.origin):
            raise InputError(f"{name}: the site has an origin of its own; leave origin out")
        tree = replaced(tree, "site", source.model_dump())
        tree = replaced(tree, "area.size_m", size_m)
        tree = replaced(tree, "origin", given.origin or site.origin)
    if (
        isinstance(value_at(tree, "uavs"), dict | None)
        and value_at(tree, "uavs.start_radius_m") is None
    ):
        tree = replaced(tree, "uavs.start_radius_m", size_m / 4)
    return tree


def _validate_with_tracks(tree: Tree, folder: Path, name: str) -> Scenario:
    """A track file is found from the scenario's folder, and has one user for each track."""

    def uncounted() -> Scenario:
        """Events and names refer to users, so they can be checked only once the tracks are counted."""
        bare = replaced(tree, "users.names", None) if value_at(tree, "users.names") else tree
        return validate(Scenario, replaced(bare, "events", None), name)

    draft = uncounted()
    if draft.users.mobility.file is None:
        return validate(Scenario, tree, name)
    file = str((folder / Path(draft.users.mobility.file).expanduser()).absolute())
    tree = replaced(tree, "users.mobility.file", file)
    tracks = len(tracks_in_field(uncounted()).tracks)
    if value_at(tree, "users.count") is None:
        tree = replaced(tree, "users.count", tracks)
    scenario = validate(Scenario, tree, name)
    if scenario.users.from_the_start > tracks:
        raise InputError(
            f"{name}: users.count is {scenario.users.count}, but {file} holds {tracks} tracks"
        )
    return scenario


def _tell_track_notes(scenario: Scenario) -> None:
    if file := scenario.users.mobility.file:
        for text in tracks_in_field(scenario).notes:
            note(f"{file}: {text}")
