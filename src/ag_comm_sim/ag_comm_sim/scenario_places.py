"""Reading the files that a scenario names into the scenario itself, so that it needs them no more."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ag_comm_sim.mobility.opening import reading
from ag_comm_sim.mobility.people_files import plain_name, read_people
from ag_comm_sim.mobility.tracks import tracks_in_field
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.airspace import MAX_ZONES
from ag_comm_sim.scenario.area import Area
from ag_comm_sim.scenario.users import MAX_USERS, standby_in
from ag_comm_sim.settings import Settings, Tree, replaced, validate, value_at
from ag_comm_sim.site.geodesy import Origin, wrapped_deg
from ag_comm_sim.site.places import Corner, Place, quoted, read_places
from ag_comm_sim.support.errors import InputError, note

MAX_CORNERS = 10_000  # of one file's zones near the field

_NEAR_M = 2_000.0  # drones may take off outside the field


class _Field(Settings):
    origin: Origin | None = None
    area: Area = Area()


def with_people(tree: Tree, folder: Path) -> Tree:
    """`users.file` as `users.positions` and `users.names`, or as `users.mobility.file` if it has times."""
    file = value_at(tree, "users.file")
    if not isinstance(file, str):
        return tree
    path = (folder / Path(file).expanduser()).absolute()
    for key in ("users.positions", "users.mobility.file"):
        if value_at(tree, key) is not None:
            raise InputError(f"users.file and {key} both say where users are; leave one out")
    tree = replaced(tree, "users.file", None)
    people = None if value_at(tree, "users.mobility.columns") else read_people(path)
    if people is None:
        return replaced(tree, "users.mobility.file", str(path))
    if (count := len(people.names)) > MAX_USERS:
        raise InputError(f"{path}: holds {count:,} people, and the limit is {MAX_USERS:,}")
    for text in people.notes:
        note(f"{path}: {text}")
    places = people.places.T.tolist()
    if people.in_degrees:
        _require_on_field(path, people.names, places, _field_of(tree))
    tree = replaced(
        tree, "users.positions", list(map(_degrees, places)) if people.in_degrees else places
    )
    if value_at(tree, "users.names") is None:
        unnamed = [""] * standby_in(value_at(tree, "users"))
        tree = replaced(tree, "users.names", _named_or_numbered(people.names + unnamed))
    return tree


def with_track_names(scenario: Scenario) -> Scenario:
    """Users who follow tracks take the tracks' names, unless the scenario has names for them."""
    users = scenario.users
    if users.names or not users.mobility.file:
        return scenario
    tracks = tracks_in_field(scenario).tracks[: users.from_the_start]
    names = _named_or_numbered([plain_name(track.name) for track in tracks] + [""] * users.standby)
    return scenario.model_copy(update={"users": users.model_copy(update={"names": tuple(names)})})


def _named_or_numbered(names: Sequence[str]) -> list[str]:
    return [name or f"user_{index}" for index, name in enumerate(names)]


def with_zones(tree: Tree, folder: Path) -> Tree:
    """Each `{file: ...}` of `airspace.no_fly` as the polygons and circles that it holds."""
    given = value_at(tree, "airspace.no_fly")
    if not isinstance(given, list):
        return tree
    zones: list[Tree] = []
    for zone in given:
        match zone:
            case {"file": str(file), **others} if not any(others.values()):
                zones += _zones_in(folder / Path(file).expanduser(), _field_of(tree))
            case _:
                zones.append(zone)
    return replaced(tree, "airspace.no_fly", zones)


def _field_of(tree: Tree) -> _Field:
    return validate(_Field, {key: value_at(tree, key) for key in _Field.model_fields}, "scenario")


def _degrees(corner: Corner) -> Tree:
    longitude, latitude = corner
    wrapped = longitude if abs(longitude) <= 180 else wrapped_deg(longitude)
    return {"latitude_deg": latitude, "longitude_deg": wrapped}


def _require_on_field(path: Path, names: list[str], places: list[Corner], field: _Field) -> None:
    """Here the message can name the person, where the scenario's own check knows only a number."""
    if field.origin is None:
        return
    longitude, latitude = np.transpose(places)
    beyond_m = (
        np.abs(field.origin.to_field(latitude, longitude)).max(axis=0) - field.area.size_m / 2
    )
    if (outside := beyond_m > 0).any():
        at = outside.argmax()
        swapped = _is_near([places[at][::-1]], field)
        raise InputError(
            f"{path}: {outside.sum():,} of its {len(places):,} people are outside the field, such as "
            f"{quoted(names[at])} at latitude {latitude[at]:g}, longitude {longitude[at]:g}; "
            + (
                "latitude and longitude seem to be swapped"
                if swapped
                else "move or widen the field, or leave them out"
            )
        )


def _zones_in(path: Path, field: _Field) -> list[Tree]:
    """A file may cover a whole country, so only the zones near the field are kept."""
    with reading(path) as content:
        places = read_places(content)
        if not places:
            raise ValueError("holds no zones")
        near = [
            each
            for each in places
            if not each.corners or _is_near(each.corners, field, each.radius_m)
        ]
        if not near:
            if any(_is_near([corner[::-1] for corner in each.corners], field) for each in places):
                raise ValueError(
                    "latitude and longitude seem to be swapped; write the longitude first"
                )
            note(f"{path}: none of its zones is near the field")
        if len(near) > MAX_ZONES or sum(len(each.corners) for each in near) > MAX_CORNERS:
            raise ValueError(
                f"more than the limit of {MAX_ZONES:,} zones or {MAX_CORNERS:,} corners; "
                "give the scenario a site or an origin, so that only those near the field count, or simplify them"
            )
        # Map programs label an area with a point of the same name.
        labelled = {each.name for each in near if each.is_area and each.name}
        return [
            _zone(each)
            for each in near
            if len(each.corners) != 1 or each.radius_m or each.name not in labelled
        ]


def _zone(place: Place) -> Tree:
    """A shape that bounds no area is refused, since leaving it out would let drones fly there."""
    if place.is_area and len(set(place.corners)) >= 3:
        return {"polygon": [_degrees(corner) for corner in place.corners]}
    if place.radius_m:
        return {"centre": _degrees(place.corners[0]), "radius_m": place.radius_m}
    raise ValueError(
        f"{quoted(place.name)} bounds no area; make it a polygon, or a point with the property "
        "radius_m, or delete it"
    )


def _is_near(corners: Sequence[Corner], field: _Field, radius_m: float | None = None) -> bool:
    """Whether the box around some corners comes near the field. Without an origin, anywhere is near."""
    if field.origin is None:
        return True
    longitude, latitude = np.transpose(corners)
    east = np.unwrap(wrapped_deg(longitude - field.origin.longitude_deg), period=360)
    degrees = np.stack(
        [east * np.cos(np.radians(field.origin.latitude_deg)), latitude - field.origin.latitude_deg]
    )
    reach = (field.area.size_m + _NEAR_M + (radius_m or 0)) / 100_000  # a degree is a little more
    return bool((degrees.min(axis=1) < reach).all() and (degrees.max(axis=1) > -reach).all())
