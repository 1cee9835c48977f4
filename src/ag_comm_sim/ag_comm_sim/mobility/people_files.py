"""Reading named people who stand still, from a CSV, GeoJSON, KML or GPX file."""

import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ag_comm_sim.mobility.opening import as_text, is_gpx, parse_gpx, reading
from ag_comm_sim.mobility.table_numbers import SUMMARY, places_in
from ag_comm_sim.mobility.track import off_the_earth
from ag_comm_sim.mobility.track_columns import PEOPLE, find_table, has_times
from ag_comm_sim.scenario.mobility import Columns
from ag_comm_sim.site.geodesy import Floats
from ag_comm_sim.site.places import holds_places, quoted, read_places


@dataclass(frozen=True)
class People:
    names: list[str]  # a person without one has an empty name
    places: Floats  # [2, N]: x and y, or longitude and latitude
    in_degrees: bool = True
    notes: list[str] = field(default_factory=list)  # who was left out


def read_people(path: Path) -> People | None:
    """In the order of the file. It is None if the file holds tracks."""
    with reading(path) as content:
        if holds_places(path, content):
            people: People | None = _from_places(content)
        elif is_gpx(path, text := as_text(path, content)):
            people = _from_waypoints(text)
        else:
            people = _from_table(text)
        return people and _cleaned(people)


def plain_name(name: str) -> str:
    """On one line, with each accent encoded one way, and without characters that XML and YAML forbid."""
    shown = (
        " " if unicodedata.category(each) in ("Cc", "Cs") or each in "\ufffe\uffff" else each
        for each in name
    )
    return " ".join(unicodedata.normalize("NFC", "".join(shown)).split())


def _from_places(content: bytes) -> People:
    places = read_places(content)
    points = [each for each in places if len(each.corners) <= 1]
    corners = [each.corners[0] if each.corners else (np.nan, np.nan) for each in points]
    others = len(places) - len(points)
    notes = [f"left out {others} of its shapes, as only points are people"] if others else []
    return People([each.name for each in points], np.reshape(corners, (-1, 2)).T, notes=notes)


def _from_waypoints(text: str) -> People | None:
    gpx = parse_gpx(text)
    if gpx.get_track_points_no():
        return None
    corners = [(each.longitude, each.latitude) for each in gpx.waypoints]
    return People([each.name or "" for each in gpx.waypoints], np.reshape(corners, (-1, 2)).T)


def _from_table(text: str) -> People | None:
    table = find_table(text, Columns(), PEOPLE)
    names = table.cells("user") if "user" in table.columns else [""] * len(table.rows)
    # A list that names everyone once is no track, though it may say when each was last seen.
    if has_times(table) and len(set(names)) < len(names):
        return None
    while len(names) > 1 and SUMMARY.fullmatch(names[-1]):
        names.pop()
    table = replace(table, rows=table.rows[: len(names)])
    places, _ = places_in(table, PEOPLE)
    in_degrees = "x" not in table.columns
    for is_wrong, problem in (
        (np.isnan(places).sum(axis=0) == 1, "has only one of its two coordinates"),
        (off_the_earth(places, in_degrees), "is not on the Earth; are the columns swapped?"),
    ):
        if is_wrong.any():
            at = is_wrong.argmax()
            raise ValueError(f"line {table.rows[at][0]}: {quoted(names[at])} {problem}")
    return People(names, places, in_degrees)


def _cleaned(people: People) -> People:
    names = [plain_name(name) for name in people.names]
    unplaced = np.isnan(people.places).any(axis=0)
    # Phones and address finders write 0°, 0° when they find nothing.
    if people.in_degrees and (np.abs(people.places) > 1).any():
        unplaced |= (people.places == 0).all(axis=0)
    if unplaced.all():
        raise ValueError("holds nobody with a place")
    notes = list(people.notes)
    if unplaced.any():
        listed = ", ".join(quoted(names[at]) for at in np.flatnonzero(unplaced)[:10])
        notes.append(f"left out {unplaced.sum():,} without coordinates: {listed}")
    kept = np.flatnonzero(~unplaced)
    return People([names[at] for at in kept], people.places[:, kept], people.in_degrees, notes)
