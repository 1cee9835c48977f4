"""A point, a line or an area on the field, and a GeoJSON file of some."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.support.files import write_atomically


@dataclass(frozen=True)
class Feature:
    kind: str
    name: str
    shape: Literal["point", "line", "area"]
    corners: np.ndarray  # [2, n] on the ground, or [3, n] with z
    properties: Mapping[str, object] = field(default_factory=dict)


def write_geojson(path: Path, features: Iterable[Feature], origin: Origin) -> None:
    """Positions have no third number, which GeoJSON would take as a height over the ellipsoid."""
    collection = {
        "type": "FeatureCollection",
        "features": [
            {
                "type": "Feature",
                "properties": {"kind": each.kind, "name": each.name, **each.properties},
                "geometry": _geometry(each, origin),
            }
            for each in features
        ],
    }
    with write_atomically(path) as file:
        file.write(json.dumps(collection, ensure_ascii=False, allow_nan=False).encode())


def _geometry(feature: Feature, origin: Origin) -> dict[str, object]:
    latitude, longitude = origin.all_to_earth(feature.corners[:2])
    positions = np.stack([longitude, latitude], axis=1).round(8).tolist()
    if feature.shape == "point":
        return {"type": "Point", "coordinates": positions[0]}
    if feature.shape == "line":
        return {"type": "LineString", "coordinates": positions}
    x, y = feature.corners[:2]
    is_clockwise = x @ np.roll(y, -1) < y @ np.roll(x, -1)  # an outline must not be
    ring = positions[::-1] if is_clockwise else positions
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
