"""Finding a CSV file's header, and which column holds what."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from ag_comm_sim.scenario.mobility import Columns, TimeUnit
from ag_comm_sim.support.errors import suggest

_HEADER_WITHIN = 20  # lines
_TIME_UNITS: dict[TimeUnit, str] = {
    "s": "s|secs?|seconds",
    "ms": "ms|msec|millis|milliseconds",
    "us": "us|usec|micros|microseconds",
    "ns": "ns|nsec|nanos|nanoseconds",
    "min": "mins?|minutes",
    "h": "h|hrs?|hours",
    "days": "days",
}
_UNIT = "|".join(_TIME_UNITS.values())
_TIME = "t|time|timestamp|datetime|datetimeutc|timeutc"
_OTHER_TIME = (
    "(utc|gps|unix|epoch|local|elapsed|sim)(time|timestamp)?|timestamputc|stamp"
    "|(tracked|recorded|measured|captured|logged)at"
)
# What a header may say, by its letters alone. A later pattern counts only if no earlier one is found.
_HEADINGS = {
    "time": (f"({_TIME}|seconds)(s|sec)?", f"({_TIME}|{_OTHER_TIME})({_UNIT})?", "date|createdat"),
    "date": ("date|dateutc|utcdate|localdate",),
    "x": ("(x|east)m?", "(posx|xpos|positionx)m?"),
    "y": ("(y|north)m?", "(posy|ypos|positiony)m?"),
    "longitude": ("(lon|lng|long|longitude)(deg)?", "(gps|location)(lon|lng|long|longitude)"),
    "latitude": ("(lat|latitude)(deg)?", "(gps|location)(lat|latitude)"),
    "user": (
        "(user|track|device|person)(id|name)?",
        "id|name",
        "(participant|subject|pedestrian|vehicle|agent|ue)(id|name)?",
    ),
}
_HOW_TO_NAME = "in the scenario, as in users.mobility.columns: {{{}: NAME}}"

Row = tuple[int, list[str]]  # its line number, and its cells


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[Row]
    columns: dict[str, int]  # where the time, the user and so on are

    def cells(self, role: str) -> list[str]:
        at = self.columns[role]
        return [row[at].strip() if at < len(row) else "" for _, row in self.rows]

    @property
    def time_unit(self) -> TimeUnit | None:
        """The unit that the time's heading ends in, as in `time_ms`, `timeMs` or `t (min)`."""
        heading = re.sub("(?<=[a-z])(?=[A-Z])", " ", _plain(self.header[self.columns["time"]]))
        last_word = ["", *re.findall("[a-z]+", heading.lower())][-1]
        return next(
            (unit for unit, spellings in _TIME_UNITS.items() if re.fullmatch(spellings, last_word)),
            None,
        )


def find_table(text: str, named: Columns) -> Table:
    """The first row that names a place's two columns is the header, whatever separates its cells."""
    chosen = named.model_dump(exclude_none=True)
    headings_seen: dict[str, None] = {}
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        for line, header in rows:
            found = _candidates(header, chosen)
            if {"x", "y"} <= found.keys() or {"longitude", "latitude"} <= found.keys():
                body = [row for row in rows if row[1] != header]
                return _checked(Table(header, body, _choose(line, header, found, chosen)), line)
            if len(header) > 2 and not headings_seen:
                headings_seen = dict.fromkeys(cell.strip() for cell in header)
            if line > _HEADER_WITHIN:
                break
    if chosen and headings_seen:
        _require_named(list(headings_seen), chosen)
    raise ValueError(
        "found no header; name the columns time, then x and y in metres or latitude and longitude, "
        f"or name them {_HOW_TO_NAME.format('latitude')}"
    )


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    return (
        (reader.line_num, row)
        for row in reader
        if "".join(row).strip() and not row[0].startswith("#")
    )


def _plain(heading: str) -> str:
    return unicodedata.normalize("NFKC", heading).strip().replace("\N{GREEK SMALL LETTER MU}", "u")


def _places_of(name: str, header: list[str]) -> list[int]:
    return [at for at, cell in enumerate(header) if _plain(cell).lower() == _plain(name).lower()]


def _candidates(header: list[str], chosen: dict[str, str]) -> dict[str, list[int]]:
    """For each role, the columns that could have it. One that the scenario names has no other."""
    found = {role: _places_of(name, header) for role, name in chosen.items()}
    taken = {at for places in found.values() for at in places}
    words = {
        at: re.sub("[^a-z]", "", _plain(cell).lower())
        for at, cell in enumerate(header)
        if at not in taken
    }
    for role, patterns in _HEADINGS.items():
        for pattern in () if role in chosen else patterns:
            if not found.get(role):
                found[role] = [at for at, word in words.items() if re.fullmatch(pattern, word)]
    return {role: places for role, places in found.items() if places}


def _choose(
    line: int, header: list[str], found: dict[str, list[int]], chosen: dict[str, str]
) -> dict[str, int]:
    _require_named([cell.strip() for cell in header], chosen)
    in_metres = {"x", "y"} <= found.keys() and not {"latitude", "longitude"} & chosen.keys()
    unused = ("longitude", "latitude") if in_metres else ("x", "y")
    columns = {}
    for role, places in found.items():
        if role in unused:
            continue
        if len(places) > 1:
            raise ValueError(
                f"line {line}: '{header[places[0]]}' and '{header[places[1]]}' could both be the "
                f"{role}; rename one, or choose {_HOW_TO_NAME.format(role)}"
            )
        columns[role] = places[0]
    return columns


def _require_named(headings: list[str], chosen: dict[str, str]) -> None:
    for role, name in chosen.items():
        if not _places_of(name, headings):
            raise ValueError(
                f"no column is named '{name}', for the {role}; {suggest(name, headings)}"
            )


def _checked(table: Table, header_line: int) -> Table:
    for line, row in table.rows:
        if "".join(row[len(table.header) :]).strip():
            raise ValueError(f"line {line}: more cells than the header has; quote decimal commas")
    if "time" in table.columns:
        return table
    first_row = table.rows[0][1] if table.rows else []
    clocks = [at for at, cell in enumerate(first_row) if re.search(r"\d:\d\d:\d\d", cell)]
    if len(clocks) != 1:
        raise ValueError(
            f"line {header_line}: no column is named time; rename one, "
            f"or name it {_HOW_TO_NAME.format('time')}"
        )
    return Table(table.header, table.rows, table.columns | {"time": clocks[0]})
