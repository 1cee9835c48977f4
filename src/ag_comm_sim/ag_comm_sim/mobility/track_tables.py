"""Reading tracks from CSV files as people and spreadsheets save them."""

import re
import unicodedata
from dataclasses import replace

import numpy as np

from ag_comm_sim.mobility import track_times
from ag_comm_sim.mobility.table_numbers import SUMMARY, blanked, places_in, read_numbers
from ag_comm_sim.mobility.track import Track, TrackFile
from ag_comm_sim.mobility.track_columns import TRACKS, Table, find_table, with_time
from ag_comm_sim.scenario.mobility import Columns, TimeUnit
from ag_comm_sim.site.geodesy import Floats


def read_csv(text: str, named: Columns, time_unit: TimeUnit | None) -> TrackFile:
    table = _without_summaries(with_time(find_table(text, named, TRACKS)))
    in_degrees = "x" not in table.columns
    if not table.rows:
        return TrackFile([], in_degrees)
    lines = [line for line, _ in table.rows]
    times = blanked(table.cells("time"))
    places, decimal = places_in(table, TRACKS, times, surely_metres=bool(named.x))
    users = _users(table)
    if not named.user:
        _refuse_namesakes(table, users)

    def by_user(seconds: Floats) -> TrackFile:
        whole = Track("", seconds, places, np.array(lines))
        tracks = [replace(whole.only(np.array(rows)), name=name) for name, rows in users]
        return TrackFile(tracks, in_degrees)

    first_time = next(filter(None, times), "")
    if ":" not in first_time and not track_times.is_date(first_time):
        counted = by_user(read_numbers(times, lines, decimal))
        return track_times.in_seconds(counted, time_unit or table.time_unit)
    if table.columns.get("date", table.columns["time"]) != table.columns["time"]:
        times = track_times.with_dates(times, table.cells("date"))
    seconds, times_of_day = track_times.read_clocks(times, lines)
    return track_times.past_midnight(by_user(seconds)) if times_of_day else by_user(seconds)


def _without_summaries(table: Table) -> Table:
    labels = table.cells("user" if "user" in table.columns else "time")
    summaries = set(filter(SUMMARY.fullmatch, set(labels)))
    rows = [row for row, label in zip(table.rows, labels, strict=True) if label not in summaries]
    return replace(table, rows=rows)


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
