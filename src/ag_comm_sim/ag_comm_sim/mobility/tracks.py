"""Recorded tracks, placed in a scenario's field and time."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from ag_comm_sim.arrays import Array
from ag_comm_sim.mobility.track_files import read_tracks
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.support.errors import InputError


def tracks_in_field(scenario: Scenario) -> list[tuple[Array, Array]]:
    """For each track, the episode's part of it: times [N] in seconds, and places [2, N] in metres."""
    settings, path = scenario.users.mobility, Path(scenario.users.mobility.file or "")
    version = path.stat().st_mtime_ns if path.exists() else 0
    return _placed(
        path,
        version,
        settings.origin,
        settings.align,
        settings.start_s,
        scenario.time.duration_s,
        scenario.edge_m,
    )


@lru_cache(maxsize=4)
def _placed(
    path: Path,
    _version: int,
    origin: Origin | None,
    align: str,
    start_s: float,
    duration_s: float,
    edge_m: float,
) -> list[tuple[Array, Array]]:
    file = read_tracks(path)
    earliest = min(points[0, 0] for points in file.tracks.values())
    parts = {}
    for name, points in file.tracks.items():
        times = points[0] - (earliest if align == "clock" else points[0, 0]) - start_s
        kept = np.concatenate([[0.0], times[(times > 0) & (times < duration_s)], [duration_s]])
        east = np.unwrap(points[1], period=360) if file.in_degrees else points[1]
        parts[name] = kept, np.stack([np.interp(kept, times, axis) for axis in (east, points[2])])
    if file.in_degrees:
        origin = origin or _middle(parts)
        parts = {
            name: (times, np.stack(origin.to_field(xy[1], xy[0])))
            for name, (times, xy) in parts.items()
        }
    farthest = max(np.abs(xy).max() for _, xy in parts.values())
    for name, (times, xy) in parts.items():
        if (outside := np.abs(xy).max(axis=0) > edge_m).any():
            at = outside.argmax()
            raise InputError(
                f"{path}: track '{name}' is outside the field {times[at]:g} s into the episode, at "
                f"[{xy[0, at]:.0f}, {xy[1, at]:.0f}] m; all tracks fit with area.size_m {2 * np.ceil(farthest):.0f}"
            )
    return list(parts.values())


def _middle(parts: dict[str, tuple[Array, Array]]) -> Origin:
    longitude, latitude = np.concatenate([xy for _, xy in parts.values()], axis=1)
    longitude = np.unwrap(longitude, period=360)
    return Origin.model_construct(
        latitude_deg=(latitude.min() + latitude.max()) / 2,
        longitude_deg=(longitude.min() + longitude.max()) / 2,
    )
