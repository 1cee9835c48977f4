"""Whether the polygons and circles that an autopilot stores leave room for a flight."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import shapely
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.site.zones import Zone
from ag_comm_sim.vehicles.mavlink.port import Message

_ROOM_M = 3.0  # autopilots begin to brake short of a fence
_POLYGONS = (
    mavlink.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION,
    mavlink.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION,
)
_CIRCLES = (mavlink.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION, mavlink.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION)

Shape = tuple[shapely.Geometry, bool]  # and whether the drone must stay inside it


def fence_shapes(
    items: Sequence[Message], to_field: Callable[[int, int], np.ndarray]
) -> list[Shape]:
    """A polygon is a run of items, each of which gives the number of its corners."""
    shapes = []
    corners = []
    for item in items:
        point = to_field(item.x, item.y)[:2]
        if item.command in _CIRCLES:
            circle = shapely.Point(point).buffer(item.param1, quad_segs=64)
            shapes.append((circle, item.command == _CIRCLES[0]))
        elif item.command in _POLYGONS:
            corners.append(point)
            if len(corners) >= max(item.param1, 3):
                polygon = shapely.make_valid(shapely.Polygon(corners))
                shapes.append((polygon, item.command == _POLYGONS[0]))
                corners = []
    return shapes


def fence_problems(
    shapes: Sequence[Shape], area: shapely.Polygon, zones: Sequence[Zone]
) -> Iterator[str]:
    """A fence may lie within a no-fly zone, where the drone does not go anyway."""
    closed = [shapely.make_valid(shapely.Polygon(zone.outline)) for zone in zones]
    needed = area.difference(shapely.union_all(closed)).buffer(_ROOM_M)
    if any(inside and not shape.contains(needed) for shape, inside in shapes):
        yield (
            "its stored fence cuts through the flight; redraw it around the field and its home, "
            f"with {_ROOM_M:g} m to spare"
        )
    if any(not inside and shape.intersects(needed) for shape, inside in shapes):
        yield "its stored fence forbids part of the field or of the way there; move the field"
