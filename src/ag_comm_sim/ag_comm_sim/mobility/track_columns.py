"""Finding a CSV file's header, and which column holds what."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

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
_HEADINGS: dict[str, tuple[str, ...]] = {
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


@dataclass(frozen=True)
class Layout:
    """What a kind of file holds."""

    headings: Mapping[str, tuple[str, ...]]
    comment: str  # how a line that is left out starts
    wanted: str  # its columns, in words
    columns_key: str | None = None  # where a scenario can name them

    def or_name(self, role: str) -> str:
        if self.columns_key is None:
            return ""
        return f", or choose in the scenario, as in {self.columns_key}: {{{role}: NAME}}"


TRACKS = Layout(_HEADINGS, "#", "time", "users.mobility.columns")
# People may be numbered #1 and #2, and a list often has both an id and a name.
PEOPLE = Layout(
    {role: _HEADINGS[role] for role in ("x", "y", "longitude", "latitude")}
    | {
        "user": (
            "name",
            "(full|user|person)name",
            "person|user|label|title",
            *_HEADINGS["user"],
        )
    },
    r"#(\s|#)",
    "name",
)

Row = tuple[int, list[str]]  # its line number, and its cells


@dataclass(frozen=True)
class Table:
    header_line: int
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


def find_table(text: str, named: Columns, layout: Layout) -> Table:
    """The first row that names a place's two columns is the header, whatever separates its cells."""
    chosen = named.model_dump(exclude_none=True)
    headings_seen: dict[str, None] = {}
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter, re.compile(layout.comment))
        for line, header in rows:
            found = _candidates(header, chosen, layout)
            if {"x", "y"} <= found.keys() or {"longitude", "latitude"} <= found.keys():
                body = [row for row in rows if row[1] != header]
                return _checked(
                    Table(line, header, body, _choose(line, header, found, chosen, layout))
                )
            if len(header) > 2 and not headings_seen:
                headings_seen = dict.fromkeys(cell.strip() for cell in header)
            if line > _HEADER_WITHIN:
                break
    if chosen and headings_seen:
        _require_named(list(headings_seen), chosen)
    raise ValueError(
        f"found no header; name the columns {layout.wanted}, then x and y in metres or latitude and "
        f"longitude{layout.or_name('latitude')}"
    )


def _rows(text: str, delimiter: str, comment: re.Pattern[str]) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    return (
        (reader.line_num, row)
        for row in reader
        if "".join(row).strip() and not comment.match(row[0])
    )


def _plain(heading: str) -> str:
    return unicodedata.normalize("NFKC", heading).strip().replace("\N{GREEK SMALL LETTER MU}", "u")


def _places_of(name: str, header: list[str]) -> list[int]:
    return [at for at, cell in enumerate(header) if _plain(cell).lower() == _plain(name).lower()]


def _candidates(header: list[str], chosen: dict[str, str], layout: Layout) -> dict[str, list[int]]:
    """For each role, the columns that could have it. One that the scenario names has no other."""
    found = {role: _places_of(name, header) for role, name in chosen.items()}
    taken = {at for places in found.values() for at in places}
    words = {
        at: re.sub("[^a-z]", "", _plain(cell).lower())
        for at, cell in enumerate(header)
        if at not in taken
    }
    for role, patterns in layout.headings.items():
        for pattern in () if role in chosen else patterns:
            if not found.get(role):
                found[role] = [at for at, word in words.items() if re.fullmatch(pattern, word)]
    return {role: places for role, places in found.items() if places}


def _choose(
    line: int,
    header: list[str],
    found: dict[str, list[int]],
    chosen: dict[str, str],
    layout: Layout,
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
                f"{role}; rename one{layout.or_name(role)}"
            )
        columns[role] = places[0]
    return columns


def _require_named(headings: list[str], chosen: dict[str, str]) -> None:
    for role, name in chosen.items():
        if not _places_of(name, headings):
            raise ValueError(
                f"no column is named '{name}', for the {role}; {suggest(name, headings)}"
            )


def _checked(table: Table) -> Table:
    for line, row in table.rows:
        if "".join(row[len(table.header) :]).strip():
            raise ValueError(f"line {line}: more cells than the header has; quote decimal commas")
    return table


def with_time(table: Table) -> Table:
    """A table of tracks. If no heading names the time, it is the one column of clock times."""
    if "time" in table.columns:
        return table
    clocks = _clock_columns(table)
    if len(clocks) != 1:
        raise ValueError(
            f"line {table.header_line}: no column is named time; rename one{TRACKS.or_name('time')}. "
            "For people who stand still, give the file as users.file"
        )
    return replace(table, columns=table.columns | {"time": clocks[0]})


def has_times(table: Table) -> bool:
    return "time" in _candidates(table.header, {}, TRACKS) or bool(_clock_columns(table))


def _clock_columns(table: Table) -> list[int]:
    first_row = table.rows[0][1] if table.rows else []
    return [at for at, cell in enumerate(first_row) if re.search(r"\d:\d\d:\d\d", cell)]
