"""Reading a file of tracks, and dropping the points that a receiver writes before it has a fix."""

import math
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ag_comm_sim.mobility.opening import as_text, is_gpx, parse_gpx, reading
from ag_comm_sim.mobility.track import Track, TrackFile, off_the_earth
from ag_comm_sim.mobility.track_tables import read_csv
from ag_comm_sim.mobility.track_times import DAY_S, epoch_s
from ag_comm_sim.scenario.mobility import Columns, TimeUnit

_GPX_POINT = re.compile(r"(?s)<!--.*?-->|<!\[CDATA\[.*?]]>|(<trkpt\b)")
# An unset clock counts from 1970, 1980 or 2000, and a receiver that loses the GPS week is 19 years out.
_WRONG_CLOCK_S = 5 * 365 * DAY_S
_FIRST_REAL_S = datetime(1981, 1, 1, tzinfo=UTC).timestamp()


def read_tracks(
    path: Path,
    columns: Columns | None = None,
    time_unit: TimeUnit | None = None,
    shared_clock: bool = True,
) -> TrackFile:
    """Tracks whose points are all usable, and in the order of their times."""
    with reading(path) as content:
        text = as_text(path, content)
        if not is_gpx(path, text):
            return _cleaned(read_csv(text, columns or Columns(), time_unit), shared_clock)
        if columns or time_unit:
            raise ValueError("columns and time_unit are for CSV files; leave them out for GPX")
        return _cleaned(_read_gpx(text), shared_clock)


def _read_gpx(text: str) -> TrackFile:
    recorded = parse_gpx(text).tracks
    lines = _lines_of_points(text)
    tracks = []
    for number, track in enumerate(recorded):
        if points := list(track.walk(only_points=True)):
            tracks.append(
                Track(
                    (track.name or "").strip() or str(number),
                    np.array([epoch_s(each.time) if each.time else math.nan for each in points]),
                    np.array([(each.longitude, each.latitude) for each in points], dtype=float).T,
                    np.array([next(lines, 0) for _ in points]),
                )
            )
    return TrackFile(tracks, in_degrees=True)


def _lines_of_points(text: str) -> Iterator[int]:
    """The line of each track point, which gpxpy does not keep."""
    line = 1
    counted_to = 0
    for found in _GPX_POINT.finditer(text):
        if found[1]:
            line += text.count("\n", counted_to, found.start())
            counted_to = found.start()
            yield line


def _cleaned(file: TrackFile, shared_clock: bool) -> TrackFile:
    if not file.tracks:
        raise ValueError("holds no track points")
    tracks = file.tracks
    notes = list(file.notes)

    def drop(reason: str, is_bad: Callable[[Track], NDArray[np.bool_]]) -> None:
        nonlocal tracks
        judged = [(track, is_bad(track)) for track in tracks]
        lines = np.concatenate([track.lines[bad] for track, bad in judged])
        tracks = [track.only(~bad) for track, bad in judged if not bad.all()]
        if not tracks:
            raise ValueError(f"holds only points {reason}; a track needs times and places")
        if len(lines) == 1:
            notes.append(f"dropped 1 point {reason}, on line {lines[0]}")
        elif len(lines):
            notes.append(f"dropped {len(lines):,} points {reason}, from line {lines.min()} on")
        notes.extend(
            f"track '{track.name}' is left out, as it has no other points"
            for track, bad in judged
            if bad.all()
        )

    drop("without a time", lambda track: np.isnan(track.times_s))
    drop("without a place", lambda track: np.isnan(track.places.sum(axis=0)))
    for track in tracks:
        _require_on_earth(track, file.in_degrees)
    # Made-up tracks may really pass through 0°, 0°, or start in 1970. Then all their points are near.
    if file.in_degrees and any(np.abs(track.places).max() > 1 for track in tracks):
        drop("at latitude 0 and longitude 0", lambda track: (track.places == 0).all(axis=0))
    others_are_set = shared_clock and any(track.times_s.max() > _FIRST_REAL_S for track in tracks)
    drop("whose clock was not set", lambda track: _on_wrong_clock(track, others_are_set))
    return TrackFile([track.in_time_order() for track in tracks], file.in_degrees, notes)


def _require_on_earth(track: Track, in_degrees: bool) -> None:
    if (beyond := off_the_earth(track.places, in_degrees)).any():
        raise ValueError(f"line {track.lines[beyond.argmax()]}: that place is not on the Earth")


def _on_wrong_clock(track: Track, others_are_set: bool) -> NDArray[np.bool_]:
    """Which points are years away from the track's main part."""
    times = np.sort(track.times_s)
    if others_are_set and times[-1] < _FIRST_REAL_S:
        return np.ones(len(times), dtype=bool)
    parts = np.split(times, np.flatnonzero(np.diff(times) > _WRONG_CLOCK_S) + 1)
    main = max(reversed(parts), key=lambda part: (part[-1] > _FIRST_REAL_S, len(part)))
    return (track.times_s < main[0]) | (track.times_s > main[-1])
