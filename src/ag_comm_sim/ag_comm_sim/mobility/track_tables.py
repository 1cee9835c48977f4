"""Reading tracks from CSV files as people and spreadsheets save them."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ag_comm_sim.mobility import track_times
from ag_comm_sim.mobility.track import Track, TrackFile
from ag_comm_sim.mobility.track_columns import Table, find_table
from ag_comm_sim.scenario.mobility import Columns, TimeUnit
from ag_comm_sim.site.geodesy import Floats, look_like_degrees

_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|mean|average):?")  # a spreadsheet's last row
_NOTHING = frozenset(("", "nan", "nat", "na", "n/a", "#n/a", "null", "none"))
_GROUPED = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a decimal, or thousands?
# A separator of thousands, for each decimal mark.
_THOUSANDS = {
    decimal: re.compile(rf"[{other}\s'](?<=\d.)(?=\d{{3}}(\D|$))")
    for decimal, other in ((".", ","), (",", "."))
}


def read_csv(text: str, named: Columns, time_unit: TimeUnit | None) -> TrackFile:
    table = _without_summaries(find_table(text, named))
    in_degrees = "x" not in table.columns
    if not table.rows:
        return TrackFile([], in_degrees)
    lines = [line for line, _ in table.rows]
    times = _blanked(table.cells("time"))
    east = _blanked(table.cells("longitude" if in_degrees else "x"))
    north = _blanked(table.cells("latitude" if in_degrees else "y"))
    decimal = _decimal_mark([*times, *east, *north], in_degrees)
    places = np.stack([_numbers(cells, lines, decimal) for cells in (east, north)])
    if not (in_degrees or named.x):
        _refuse_degrees(table, places)
    users = _users(table)
    if not named.user:
        _refuse_namesakes(table, users)

    def by_user(seconds: Floats) -> TrackFile:
        whole = Track("", seconds, places, np.array(lines))
        tracks = [replace(whole.only(np.array(rows)), name=name) for name, rows in users]
        return TrackFile(tracks, in_degrees)

    first_time = next(filter(None, times), "")
    if ":" not in first_time and not track_times.is_date(first_time):
        counted = by_user(_numbers(times, lines, decimal))
        return track_times.in_seconds(counted, time_unit or table.time_unit)
    if table.columns.get("date", table.columns["time"]) != table.columns["time"]:
        times = track_times.with_dates(times, table.cells("date"))
    seconds, times_of_day = track_times.read_clocks(times, lines)
    return track_times.past_midnight(by_user(seconds)) if times_of_day else by_user(seconds)


def _without_summaries(table: Table) -> Table:
    labels = table.cells("user" if "user" in table.columns else "time")
    summaries = set(filter(_SUMMARY.fullmatch, set(labels)))
    rows = [row for row, label in zip(table.rows, labels, strict=True) if label not in summaries]
    return replace(table, rows=rows)


def _blanked(cells: list[str]) -> list[str]:
    """Programs have many words for a missing value."""
    return ["" if cell.lower() in _NOTHING else cell for cell in cells]


def _users(table: Table) -> list[tuple[str, list[int]]]:
    """Each user's name and rows. By name, so that the order of the rows does not decide who is user 0."""
    names = table.cells("user") if "user" in table.columns else ["0"] * len(table.rows)
    rows: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        if not name:
            raise ValueError(f"line {table.rows[index][0]}: the user is missing")
        # An é is one character on Windows, and often an e and an accent on a Mac.
        rows.setdefault(unicodedata.normalize("NFC", name), []).append(index)
    return sorted(
        rows.items(), key=lambda user: re.sub(r"\d+", lambda digits: digits[0].zfill(20), user[0])
    )


def _refuse_namesakes(table: Table, users: list[tuple[str, list[int]]]) -> None:
    """'Anna' and 'anna.' may be one person or two."""
    first_spellings: dict[str, str] = {}
    for name, rows in sorted(users, key=lambda user: user[1][0]):
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (first := first_spellings.setdefault(plain, name)) != name:
            heading = table.header[table.columns["user"]].strip()
            raise ValueError(
                f"line {table.rows[rows[0]][0]}: '{name}' could be the same user as '{first}'; "
                f"spell them alike, or, if they are two, set users.mobility.columns: {{user: {heading}}}"
            )


def _refuse_degrees(table: Table, places: Floats) -> None:
    """Map programs call the longitude X and the latitude Y."""
    fixes = np.flatnonzero(np.isfinite(places).all(axis=0) & places.any(axis=0))
    if len(fixes) and look_like_degrees(places[:, fixes]):
        x, y = (table.header[table.columns[axis]].strip() for axis in "xy")
        raise ValueError(
            f"line {table.rows[fixes[0]][0]}: {x} and {y} look like degrees; rename them longitude "
            f"and latitude, or, if they are metres, set users.mobility.columns: {{x: {x}, y: {y}}}"
        )


def _decimal_mark(cells: list[str], in_degrees: bool) -> str:
    """Decided for the whole file, by the numbers that can be read only one way."""
    if not any("," in cell for cell in cells):
        return "."
    numbers = [cell for cell in cells if re.fullmatch(r"[+\-−]?[\d .,]*[.,]\d+", cell)]
    marks = {_last_mark(cell) for cell in numbers if in_degrees or not _GROUPED.fullmatch(cell)}
    if len(marks) > 1:
        raise ValueError("it mixes decimal points and decimal commas; use one")
    if not marks and (unclear := next((cell for cell in numbers if "," in cell), None)):
        raise ValueError(
            f"'{unclear}' could be a decimal or thousands; write it with a point, or without the comma"
        )
    return marks.pop() if marks else "."


def _last_mark(number: str) -> str:
    """The decimal mark that a number implies. One that stands twice separates thousands."""
    mark = max(".,", key=number.rfind)
    return mark if number.count(mark) == 1 else ".,".replace(mark, "")


def _numbers(cells: Sequence[str], lines: Sequence[int], decimal: str) -> Floats:
    values = np.full(len(cells), math.nan)
    for index, cell in enumerate(cells):
        if not cell:
            continue
        try:
            value = float(_THOUSANDS[decimal].sub("", cell).replace(decimal, ".").replace("−", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"line {lines[index]}: '{cell}' is not a number")
        values[index] = value
    return values
