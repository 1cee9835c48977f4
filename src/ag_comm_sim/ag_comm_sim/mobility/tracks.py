"""Recorded tracks, placed in a scenario's field and time."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ag_comm_sim.mobility.track import Track, TrackFile, distances_m
from ag_comm_sim.mobility.track_files import read_tracks
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.mobility import Columns, TimeUnit
from ag_comm_sim.site.geodesy import Floats, Origin
from ag_comm_sim.support.errors import InputError


@dataclass(frozen=True)
class PlacedTracks:
    """The part of each track that the episode covers, in its seconds and the field's metres."""

    tracks: list[Track]
    origin: Origin | None  # the field's centre, if the tracks are tied to a place on the Earth
    notes: list[str]


def tracks_in_field(scenario: Scenario) -> PlacedTracks:
    settings = scenario.users.mobility
    path = Path(settings.file or "")
    version = path.stat().st_mtime_ns if path.exists() else 0
    return _placed(scenario.model_dump_json(), version)


@lru_cache(maxsize=4)
def _read(
    path: Path, columns: Columns | None, unit: TimeUnit | None, shared_clock: bool, _version: int
) -> TrackFile:
    return read_tracks(path, columns, unit, shared_clock)


@lru_cache(maxsize=4)
def _placed(scenario_json: str, version: int) -> PlacedTracks:
    """Remembered, since every batch of episodes and every user's node asks for it."""
    scenario = Scenario.model_validate_json(scenario_json)
    settings = scenario.users.mobility
    path = Path(settings.file or "")
    shared_clock = settings.align == "clock"
    file = _read(path, settings.columns, settings.time_unit, shared_clock, version)
    earliest = min(track.times_s[0] for track in file.tracks)
    timed = [
        replace(
            track,
            times_s=track.times_s
            - (earliest if shared_clock else track.times_s[0])
            - settings.start_s,
        )
        for track in file.tracks
    ]
    duration_s = scenario.time.duration_s
    needed = [_needed_for(track, duration_s) for track in timed]
    try:
        for track in needed:
            _require_human_speed(track, file.in_degrees, settings.fastest_mps)
        parts = [_cut(track, duration_s, file.in_degrees) for track in needed]
        parts, origin = _in_metres(parts, file.in_degrees, scenario)
        _require_in_field(parts, scenario)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return PlacedTracks(parts, origin, [*file.notes, *_timing_notes(timed, scenario)])


def _needed_for(track: Track, duration_s: float) -> Track:
    """The points within the episode, and the nearest on each side of it."""
    times = track.times_s
    first = times[times <= 0].max(initial=times[0])
    last = times[times >= duration_s].min(initial=times[-1])
    return track.only((first <= times) & (times <= last))


def _require_human_speed(track: Track, in_degrees: bool, fastest_mps: float) -> None:
    """Speeds are taken over a second or more, since a fix can jitter by metres in no time."""
    points = np.arange(len(track.times_s))
    a_second_on = np.searchsorted(track.times_s, track.times_s + 1)
    for ends in (points + 1, a_second_on):
        ends = ends.clip(max=points[-1])
        metres = distances_m(track.places, track.places[:, ends], in_degrees)
        seconds = track.times_s[ends] - track.times_s
        if (too_fast := metres > fastest_mps * seconds.clip(min=1)).any():
            at = too_fast.argmax()
            raise ValueError(
                f"line {track.lines[ends[at]]}: track '{track.name}' moves {metres[at]:,.0f} m in "
                f"{seconds[at]:.3g} s from line {track.lines[at]}, a speed that no person reaches; "
                "delete a stray point, or set users.mobility.time_unit if times are not seconds, "
                "users.mobility.columns.user if these are several people, "
                f"or users.mobility.fastest_mps (now {fastest_mps:g}) if it is true"
            )


def _cut(track: Track, duration_s: float, in_degrees: bool) -> Track:
    """From 0 to `duration_s` exactly. Points that share a time, as fast loggers write them, are averaged."""
    east, north = track.places
    if in_degrees:
        east = np.unwrap(east, period=360)
    times, firsts, which, counts = np.unique(
        track.times_s, return_index=True, return_inverse=True, return_counts=True
    )
    kept = np.concatenate([[0.0], times[(times > 0) & (times < duration_s)], [duration_s]])
    places = [np.interp(kept, times, np.bincount(which, axis) / counts) for axis in (east, north)]
    next_points = firsts[np.searchsorted(times, kept).clip(max=len(times) - 1)]
    return Track(track.name, kept, np.stack(places), track.lines[next_points])


def _in_metres(
    tracks: list[Track], in_degrees: bool, scenario: Scenario
) -> tuple[list[Track], Origin | None]:
    own_origin = scenario.users.mobility.origin
    origin = scenario.origin or own_origin
    if not in_degrees and (own_origin is None or origin == own_origin):
        return tracks, own_origin

    def on_earth(track: Track) -> tuple[Floats, Floats]:
        if own_origin and not in_degrees:
            return own_origin.all_to_earth(track.places)
        return track.places[1], track.places[0]

    origin = origin or Origin.amid(*np.concatenate([on_earth(each) for each in tracks], axis=1))
    placed = [replace(each, places=np.stack(origin.to_field(*on_earth(each)))) for each in tracks]
    return placed, origin


def _require_in_field(tracks: list[Track], scenario: Scenario) -> None:
    farthest = max(np.abs(track.places).max() for track in tracks)
    for track in tracks:
        if (outside := np.abs(track.places).max(axis=0) > scenario.edge_m).any():
            at = outside.argmax()
            x, y = track.places[:, at]
            moved = ", or with the origin nearer to them" if scenario.field_origin else ""
            raise ValueError(
                f"line {track.lines[at]}: track '{track.name}' is outside the field "
                f"{track.times_s[at]:g} s into the episode, at [{x:z.0f}, {y:z.0f}] m; "
                f"all tracks fit with area.size_m {2 * np.ceil(farthest):.0f}{moved}"
            )


def _timing_notes(tracks: list[Track], scenario: Scenario) -> list[str]:
    """Say when the episode sees next to nothing of the tracks, which may or may not be meant."""
    duration_s = scenario.time.duration_s
    walks = [track.times_s for track in tracks if track.times_s[0] < track.times_s[-1]]
    if missed := sum(times[0] >= duration_s or times[-1] <= 0 for times in walks):
        return [
            f"{missed} of {len(tracks)} tracks lie wholly before or after the episode, so their users "
            "stand still; see users.mobility.align and users.mobility.start_s"
        ]
    steps = np.concatenate([np.diff(np.unique(track.times_s)) for track in tracks])
    if len(steps) and steps.min() > max(duration_s, 90):
        return [
            f"its points are {steps.min():,.0f} s or more apart, which is longer than the episode; "
            "if its times are not seconds, set users.mobility.time_unit"
        ]
    return []
