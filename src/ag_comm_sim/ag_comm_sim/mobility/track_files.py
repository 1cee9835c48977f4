"""Reading GPX and CSV tracks as people save them."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from ag_comm_sim.arrays import Array
from ag_comm_sim.support.errors import InputError

MAX_BYTES = 100_000_000
_HEADER_WITHIN = 20  # lines
_COLUMNS = {
    "time": r"(t|time|timestamp|datetime|datetimeutc|timeutc|seconds)(s|sec)?",
    "x": r"(x|east)(m)?",
    "y": r"(y|north)(m)?",
    "longitude": r"(lon|lng|long|longitude)(deg)?",
    "latitude": r"(lat|latitude)(deg)?",
    "user": r"(user|track|device|person)(id|name)?|id|name",
}
_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|mean|average):?")  # a spreadsheet's last row
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a decimal, or thousands?
# A separator of thousands, for each decimal mark.
_THOUSANDS = {
    decimal: re.compile(rf"[{other}\s'](?<=\d.)(?=\d{{3}}(\D|$))")
    for decimal, other in ((".", ","), (",", "."))
}

Points = dict[str, list[tuple[float, float, float]]]


@dataclass(frozen=True)
class TrackFile:
    tracks: dict[str, Array]  # [3, N]: seconds in order, then x and y, or longitude and latitude
    in_degrees: bool


def read_tracks(path: Path) -> TrackFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"larger than the limit of {MAX_BYTES:,} bytes")
        text = content.decode("utf-8-sig")
        points, in_degrees = (
            (_read_gpx(text), True) if path.suffix.lower() == ".gpx" else _read_csv(text)
        )
        if not points:
            raise ValueError("holds no track points")
        return TrackFile(
            {name: _in_order(name, each, in_degrees) for name, each in points.items()}, in_degrees
        )
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (ValueError, OverflowError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _in_order(name: str, points: list[tuple[float, float, float]], in_degrees: bool) -> Array:
    """Sorted by time. Points that share a time, as fast loggers write them, are averaged."""
    rows = np.array(points).T
    if not (np.abs(rows[1:]) <= (np.array([[360], [90]]) if in_degrees else 1e9)).all():
        raise ValueError(f"track '{name}' has a place that is not on the Earth")
    times, which, counts = np.unique(rows[0], return_inverse=True, return_counts=True)
    return np.stack([times, *(np.bincount(which, axis) / counts for axis in rows[1:])])


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _read_gpx(text: str) -> Points:
    import gpxpy

    try:
        tracks = gpxpy.parse(text).tracks
    except gpxpy.gpx.GPXException as error:
        raise ValueError(f"not valid GPX ({error})") from None
    points: Points = {}
    for number, track in enumerate(tracks):
        name = f"{number} {track.name or ''}".strip()
        for index, point in enumerate(track.walk(only_points=True)):
            if point.time is None:
                raise ValueError(
                    f"point {index} of track '{name}' has no time; export it with times"
                )
            points.setdefault(name, []).append(
                (_seconds(point.time), point.longitude, point.latitude)
            )
    return points


def _read_csv(text: str) -> tuple[Points, bool]:
    rows, columns = _table(text)
    in_degrees = "x" not in columns or "y" not in columns
    east, north = ("longitude", "latitude") if in_degrees else ("x", "y")

    def column(name: str) -> list[str]:
        at = columns[name]
        return [row[at].strip() if at < len(row) else "" for _, row in rows]

    users = column("user") if "user" in columns else ["0"] * len(rows)
    summaries = {user for user in set(users) if _SUMMARY.fullmatch(user)}
    table = zip(rows, users, column("time"), column(east), column(north), strict=True)
    cells = [each for each in table if each[1] not in summaries]
    decimal = _decimal_mark([cell for each in cells for cell in each[2:]], in_degrees)
    points: Points = {}
    first_clock = None
    for (line, _), user, time, x, y in cells:
        try:
            clock, seconds = _time(time, decimal)
            if clock != (first_clock := first_clock or clock):
                raise ValueError(
                    f"'{time}' is {clock}, unlike the times above it; write all the same way"
                )
            if not user:
                raise ValueError("the user is missing")
            point = (seconds, _number(x, decimal), _number(y, decimal))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
        points.setdefault(user, []).append(point)
    # By name, so that the order of the rows does not decide who is user 0.
    names = sorted(
        points, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
    )
    return {name: points[name] for name in names}, in_degrees


def _table(text: str) -> tuple[list[tuple[int, list[str]]], dict[str, int]]:
    """The rows under the header with their line numbers, and where each known column is."""
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        for line, header in rows:
            columns = _find_columns(header)
            if {"x", "y"} <= columns.keys() or {"longitude", "latitude"} <= columns.keys():
                if "time" not in columns:
                    raise ValueError(
                        f"line {line}: no column is named time; a track needs its times"
                    )
                body = [each for each in rows if each[1] != header]
                if long := next(
                    (at for at, row in body if "".join(row[len(header) :]).strip()), None
                ):
                    raise ValueError(
                        f"line {long}: more cells than the header has; quote decimal commas"
                    )
                return body, columns
            if line > _HEADER_WITHIN:
                break
    raise ValueError(
        "found no header; name the columns time, then x and y in metres or latitude and longitude"
    )


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    return (
        (reader.line_num, row)
        for row in reader
        if "".join(row).strip() and not row[0].startswith("#")
    )


def _find_columns(header: list[str]) -> dict[str, int]:
    words = [re.sub(r"[^a-z]", "", cell.lower()) for cell in header]
    found = {
        name: [at for at, word in enumerate(words) if re.fullmatch(pattern, word)]
        for name, pattern in _COLUMNS.items()
    }
    for name, places in found.items():
        if len(places) > 1 and sum(map(bool, found.values())) > 2:
            raise ValueError(
                f"'{header[places[0]]}' and '{header[places[1]]}' could both be the {name}; rename one"
            )
    return {name: places[0] for name, places in found.items() if places}


def _decimal_mark(cells: list[str], in_degrees: bool) -> str:
    """Decided for the whole file, by the numbers that can be read only one way."""
    if not any("," in cell for cell in cells):
        return "."
    numbers = [cell for cell in cells if re.fullmatch(r"[+\-−]?[\d .,]*[.,]\d+", cell)]
    marks = {
        re.findall(r"[.,]", cell)[-1]
        for cell in numbers
        if in_degrees or not _GROUPED.fullmatch(cell)
    }
    if len(marks) > 1:
        raise ValueError("it mixes decimal points and decimal commas; use one")
    if not marks and (unclear := next((cell for cell in numbers if "," in cell), None)):
        raise ValueError(
            f"'{unclear}' could be a decimal or thousands; write it with a point, or without the comma"
        )
    return marks.pop() if marks else "."


def _number(cell: str, decimal: str) -> float:
    plain = _THOUSANDS[decimal].sub("", cell).replace(decimal, ".").replace("−", "-")
    try:
        if math.isfinite(value := float(plain)):
            return value
    except ValueError:
        pass
    raise ValueError(f"'{cell}' is not a number")


def _time(cell: str, decimal: str) -> tuple[str, float]:
    """How a time is written, and its seconds."""
    if ":" not in cell:
        return "a number of seconds", _number(cell, decimal)
    if found := re.fullmatch(r"(\d+):(\d\d):(\d\d(?:[.,]\d+)?)", cell):
        minutes = int(found[1]) * 60 + int(found[2])
        return "a time of day", minutes * 60 + float(found[3].replace(",", "."))
    try:
        moment = datetime.fromisoformat(re.sub(r" ?(UTC|GMT)$", "Z", cell).replace("/", "-"))
    except ValueError:
        raise ValueError(
            f"the time '{cell}' is unclear; write seconds, or 2026-01-31 14:05:00"
        ) from None
    return f"a date {'with' if moment.tzinfo else 'without'} a time zone", _seconds(moment)
