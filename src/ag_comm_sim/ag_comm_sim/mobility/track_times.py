"""Turning a CSV file's times into seconds: counts in any unit, dates, and times of day."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from ag_comm_sim.mobility.track import Track, TrackFile, distances_m
from ag_comm_sim.scenario.mobility import FASTEST_MPS, TimeUnit
from ag_comm_sim.site.geodesy import Floats

DAY_S = 86_400

_PER_SECOND: dict[TimeUnit, float] = {
    "s": 1,
    "ms": 1e3,
    "us": 1e6,
    "ns": 1e9,
    "min": 1 / 60,
    "h": 1 / 3600,
    "days": 1 / DAY_S,
}
_FRACTIONS: tuple[TimeUnit, ...] = ("ms", "us", "ns")
# The years 2000 to 2100, as Unix time and as a spreadsheet counts its days.
_UNIX_SECONDS = (946_684_800, 4_102_444_800)
_SPREADSHEET_DAYS = (36_526, 73_051)
_TOO_MANY_SECONDS = 1e10

_TIME_OF_DAY = re.compile(r"(\d+):(\d\d):(\d\d(?:[.,]\d+)?)")
_TWELVE_HOUR = re.compile(r"(?i)(?<![\d:])(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*([ap])\.?m\.?")
_DATE = re.compile(r"(\d{1,4})([./-])(\d\d?)\2(\d{1,4})(?:(?:T|,?\s+)(.*))?")


def epoch_s(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def in_seconds(file: TrackFile, unit: TimeUnit | None) -> TrackFile:
    """Times that are bare numbers, in `unit`, or else in the one that their size points to."""
    notes = []
    if unit is None:
        unit = _evident_unit(file)
        if unit == "days":
            notes.append("its times were read as a spreadsheet's days")
    tracks = [replace(track, times_s=track.times_s / _PER_SECOND[unit]) for track in file.tracks]
    for track in tracks:
        if (huge := np.abs(track.times_s) > _TOO_MANY_SECONDS).any():
            raise ValueError(
                f"line {track.lines[huge.argmax()]}: the time is too large to be in {unit}; "
                "set users.mobility.time_unit, or write times as 2026-01-31 14:05:00"
            )
    return TrackFile(tracks, file.in_degrees, notes)


def _evident_unit(file: TrackFile) -> TimeUnit:
    counts = np.concatenate([track.times_s for track in file.tracks])
    counts = counts[counts > 0]  # an unset clock says nothing of the unit
    if not len(counts):
        return "s"
    for unit in _FRACTIONS:
        if _within(counts / _PER_SECOND[unit], _UNIX_SECONDS).any():
            return unit
    # 46085.4 could also be seconds since midnight. It is a date if it makes no sense as that.
    dated = _within(counts, _SPREADSHEET_DAYS).all() and (counts % 1).any()
    return "days" if dated and (np.ptp(counts) < 1 or _usual_speed(file) > FASTEST_MPS) else "s"


def _within(values: Floats, span: tuple[int, int]) -> NDArray[np.bool_]:
    return (span[0] <= values) & (values < span[1])


def _usual_speed(file: TrackFile) -> float:
    """In metres for each unit of the file's time."""
    speeds: list[float] = []
    for track in map(Track.in_time_order, file.tracks):
        metres = distances_m(track.places[:, :-1], track.places[:, 1:], file.in_degrees)
        steps = np.diff(track.times_s)
        known = (steps > 0) & np.isfinite(metres)
        speeds.extend(metres[known] / steps[known])
    return float(np.median(speeds)) if speeds else 0.0


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def with_dates(times: Sequence[str], dates: Sequence[str]) -> list[str]:
    """Join times of day to the dates in another column, if it gives one in every row."""
    if any(map(is_date, times)) or not all(is_date(day) and ":" not in day for day in dates):
        return list(times)
    return [time and f"{date} {time}" for date, time in zip(dates, times, strict=True)]


def read_clocks(cells: Sequence[str], lines: Sequence[int]) -> tuple[Floats, bool]:
    """The seconds of times that are written out, and whether they are times of day without a date.

    01/02/2026 is read both ways. It is refused only if both work, and space the points differently.
    """
    year_last = any(found and len(found[1]) < 3 for found in map(_DATE.fullmatch, cells))
    if not year_last:
        return _read_clocks(cells, lines, day_first=True)
    readings: list[Floats] = []
    failures: list[ValueError] = []
    for day_first in (True, False):
        try:
            readings.append(_read_clocks(cells, lines, day_first)[0])
        except ValueError as error:
            failures.append(error)
    if not readings:
        raise failures[0]
    one, other = (each - each[np.isfinite(each)][0] for each in (readings[0], readings[-1]))
    if (differs := np.abs(one - other) > 1).any():
        at = differs.argmax()
        raise ValueError(
            f"line {lines[at]}: '{cells[at]}' could have the day or the month first; "
            "write dates as 2026-01-31"
        )
    return readings[0], False


def _read_clocks(
    cells: Sequence[str], lines: Sequence[int], day_first: bool
) -> tuple[Floats, bool]:
    seconds = np.full(len(cells), math.nan)
    first_form = ""
    for index, cell in enumerate(cells):
        if not cell:
            continue
        try:
            form, seconds[index] = _read_clock(cell, day_first)
        except ValueError:
            raise ValueError(
                f"line {lines[index]}: the time '{cell}' is unclear; "
                "write seconds, 14:05:00 or 2026-01-31 14:05:00"
            ) from None
        first_form = first_form or form
        if form != first_form:
            raise ValueError(
                f"line {lines[index]}: '{cell}' is {form}, unlike the times above it; "
                "write all the same way"
            )
    return seconds, first_form == "a time of day"


def _read_clock(cell: str, day_first: bool) -> tuple[str, float]:
    """How a time is written, and its seconds."""
    cell = _TWELVE_HOUR.sub(_on_24_hours, cell)
    if found := _TIME_OF_DAY.fullmatch(cell):
        minutes = int(found[1]) * 60 + int(found[2])
        return "a time of day", minutes * 60 + float(found[3].replace(",", "."))
    if found := _DATE.fullmatch(cell):
        year, mark, month, day, clock = found.groups("00:00")
        if len(year) < 3:
            year, day = day, year
            if not day_first and mark != ".":  # nobody writes 01.31.2026
                month, day = day, month
        clock = re.sub(r"^(?=\d:)", "0", clock)
        cell = f"{'20' * (len(year) == 2)}{year}-{month:0>2}-{day:0>2} {clock}"
    elif ":" not in cell:
        raise ValueError(cell)
    moment = datetime.fromisoformat(re.sub(r" ?(UTC|GMT)$", "Z", cell))
    return f"a date {'with' if moment.tzinfo else 'without'} a time zone", epoch_s(moment)


def _on_24_hours(found: re.Match[str]) -> str:
    hour = int(found[1]) % 12 + (12 if found[3].lower() == "p" else 0)
    return f"{hour:02}{found[2]}{':00' * (found[2].count(':') == 1)}"


def past_midnight(file: TrackFile) -> TrackFile:
    """Add a day to the times of day that come after midnight."""
    times = np.concatenate([track.times_s for track in file.tracks])
    times = np.unique(times[np.isfinite(times)])
    if len(times) < 2 or times[-1] > DAY_S:  # 25:10:00 is a time since the start
        return file
    gaps = np.diff(times)
    if gaps.max() > 0.75 * DAY_S:  # all are close to midnight, so the order of rows does not matter
        days = [1 * (track.times_s <= times[gaps.argmax()]) for track in file.tracks]
    else:
        days = [_midnights_passed(track) for track in file.tracks]
        days = _joining_overnight(file.tracks, days)
    tracks = [
        replace(track, times_s=track.times_s + day * DAY_S)
        for track, day in zip(file.tracks, days, strict=True)
    ]
    return replace(file, tracks=tracks)


def _midnights_passed(track: Track) -> Floats:
    """For each point, by the order of the rows: the clock falls back by most of a day at each."""
    rows = np.flatnonzero(np.isfinite(track.times_s))
    steps = np.diff(track.times_s[rows])
    backwards = steps % DAY_S > DAY_S / 2  # the shorter way round the clock
    if (steps < 0).any() and backwards.sum() > (steps != 0).sum() / 2:  # newest first
        rows = rows[::-1]
        steps = -steps[::-1]
    midnights = steps < -DAY_S / 2
    if midnights.any() and (steps[~midnights] < -60).any():
        raise ValueError(
            f"line {track.lines[rows[midnights.argmax() + 1]]}: this time could be on the next day "
            "or out of order; put the rows in order, or add dates"
        )
    days = np.zeros(len(track.times_s))
    days[rows[1:]] = np.cumsum(midnights)
    return days


def _joining_overnight(tracks: list[Track], days: list[Floats]) -> list[Floats]:
    """A track that starts in the small hours, while others go on from the evening, is a day later."""
    times = [track.times_s + day * DAY_S for track, day in zip(tracks, days, strict=True)]
    overnight = [each for each, day in zip(times, days, strict=True) if day.any()]
    if not overnight:
        return days
    evening = min(map(np.nanmin, overnight))
    morning = max(map(np.nanmax, overnight)) - DAY_S
    return [
        day + (not day.any() and bool((each < min(evening, morning)).any()))
        for each, day in zip(times, days, strict=True)
    ]
