"""One drone's sortie as a QGroundControl plan: the way out, the station, the way home, the fence."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely

from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.zones import Circle, Zone
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically

_WAYPOINT, _LOITER_FOR, _LAND, _TAKE_OFF, _SET_SPEED = 16, 19, 21, 22, 178  # MAV_CMD
_NO_PLACE, _ABOVE_HOME = 2, 3  # MAV_FRAME
_ANY_AUTOPILOT, _QUADROTOR = 0, 2
_ARRIVED_M = 2.0  # PX4 would otherwise turn 10 m short of a corner
LONGEST_HOLD_S = 65_535  # ArduPilot keeps it in 16 bits
_FENCE_ROOM_M = 10.0  # outside the field and the route, since autopilots brake short of a fence
_OUTLINE_SLACK_M = 2.0  # a zone's outline moves outward by about this, to have fewer corners
# PX4 stores 64. ArduPilot stores about 80, but a circle takes the room of two.
_MOST_FENCE_POINTS = 64

Json = dict[str, object]


def write_mission_plan(path: Path, scenario: Scenario, route: np.ndarray, hold_s: float) -> None:
    """`route` [3, N] leads from the pad, on the ground, to the station, where it stays `hold_s`.

    It comes home the same way. Heights are written above the pad, so they do not depend on what
    the drone reads there.
    """
    origin = scenario.field_origin
    if origin is None:
        raise InputError("a mission needs latitudes and longitudes; give the scenario an origin")
    if not 0 <= hold_s <= LONGEST_HOLD_S:
        raise InputError(f"a mission can hold a station for {LONGEST_HOLD_S:,} s at most")
    pad = route[:, 0]
    way_out = _from_over_pad(pad, route[:, 1:])
    items = _items(origin, pad, way_out, hold_s, scenario.uavs.speed_mps)
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "ag-comm",
        "mission": {
            "version": 2,
            "firmwareType": _ANY_AUTOPILOT,
            "vehicleType": _QUADROTOR,
            "globalPlanAltitudeMode": 1,  # above home
            "cruiseSpeed": scenario.uavs.speed_mps,
            "hoverSpeed": scenario.uavs.speed_mps,
            "plannedHomePosition": [*_degrees(origin, pad), round(origin.altitude_m + pad[2], 2)],
            "items": [item | {"doJumpId": number} for number, item in enumerate(items, start=1)],
        },
        "geoFence": _fence(scenario, origin, way_out[:2]),
        "rallyPoints": {"version": 2, "points": []},
    }
    with write_atomically(path) as file:
        file.write(json.dumps(plan, indent=2, allow_nan=False).encode() + b"\n")


def _degrees(origin: Origin, place: Sequence[float] | np.ndarray) -> list[float]:
    return [round(each, 8) for each in origin.to_earth(place[0], place[1])]


# The mission


def _from_over_pad(pad: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The corners [3, N] that are in the air, the first of which is straight above the pad."""
    corners = corners[:, ~np.isclose(corners.T, pad, rtol=0, atol=0.01).all(axis=1)]
    if np.allclose(corners[:2, 0], pad[:2], rtol=0, atol=0.01):
        return corners
    return np.column_stack([[*pad[:2], corners[2, 0]], corners])


def _items(
    origin: Origin, pad: np.ndarray, way_out: np.ndarray, hold_s: float, speed_mps: float
) -> Iterator[Json]:
    def at(place: np.ndarray, command: int, *settings: float | None) -> Json:
        height_m = round(float(place[2] - pad[2]), 2)
        return _item(command, _ABOVE_HOME, *settings, *_degrees(origin, place), height_m) | {
            "Altitude": height_m,
            "AltitudeMode": 1,
            "AMSLAltAboveTerrain": None,
        }

    def through(corners: np.ndarray) -> Iterator[Json]:
        return (at(corner, _WAYPOINT, 0, _ARRIVED_M, 0, None) for corner in corners.T)

    yield at(way_out[:, 0], _TAKE_OFF, 0, 0, 0, None)
    yield _item(_SET_SPEED, _NO_PLACE, 1, speed_mps, -1, 0, 0, 0, 0)  # over the ground
    yield from through(way_out[:, 1:-1])
    # ArduPilot refuses a loiter that has an empty parameter.
    yield at(way_out[:, -1], _LOITER_FOR, round(hold_s), 0, 0, 0)
    yield from through(way_out[:, -2::-1])
    yield at(pad, _LAND, 0, 0, 0, None)


def _item(command: int, frame: int, *parameters: float | None) -> Json:
    return {
        "type": "SimpleItem",
        "command": command,
        "frame": frame,
        "params": parameters,
        "autoContinue": True,
    }


# The fence


def _fence(scenario: Scenario, origin: Origin, flown_xy: np.ndarray) -> Json:
    """The field, less its zones. If an autopilot cannot store them all, it is drawn closer in."""
    flown = shapely.multipoints(flown_xy.T)
    edge_m = scenario.edge_m
    field = shapely.box(-edge_m, -edge_m, edge_m, edge_m).union(flown).convex_hull
    field = field.buffer(_FENCE_ROOM_M, join_style="mitre", mitre_limit=2)
    reach_m = 2 * field.length
    while (reach_m := reach_m / 2) >= _FENCE_ROOM_M:
        near = flown.oriented_envelope.buffer(reach_m, cap_style="square", join_style="mitre")
        area = field.intersection(near)
        circles = [
            zone
            for zone in scenario.zones
            if isinstance(zone, Circle) and area.dwithin(shapely.Point(zone.centre), zone.radius_m)
        ]
        outlines = [area, *(part for zone in scenario.zones for part in _outlines(zone, area))]
        corners = [each.exterior.coords[:-1] for each in outlines]
        if sum(map(len, corners)) + 2 * len(circles) <= _MOST_FENCE_POINTS:
            return _fence_json(origin, corners, circles)
    raise InputError(
        f"the no-fly zones along this route have more than the {_MOST_FENCE_POINTS} corners that an "
        "autopilot's fence can hold; merge them, or draw them more simply"
    )


def _outlines(zone: Zone, area: shapely.Polygon) -> list[shapely.Polygon]:
    """Polygons of few corners that hold all of the zone that is in `area`."""
    if isinstance(zone, Circle):
        return []
    shape = shapely.make_valid(shapely.Polygon(zone.outline)).intersection(area)
    grown = shape.buffer(_OUTLINE_SLACK_M, join_style="mitre", mitre_limit=2)
    parts = shapely.get_parts(grown.simplify(0.45 * _OUTLINE_SLACK_M))
    return [part for part in parts if not part.is_empty]


def _fence_json(
    origin: Origin, polygons: Sequence[Sequence[Sequence[float]]], circles: Sequence[Circle]
) -> Json:
    """The drone stays inside the first polygon, and out of all else."""
    return {
        "version": 2,
        "polygons": [
            {
                "version": 1,
                "inclusion": number == 0,
                "polygon": [_degrees(origin, corner) for corner in corners],
            }
            for number, corners in enumerate(polygons)
        ],
        "circles": [
            {
                "version": 1,
                "inclusion": False,
                "circle": {"center": _degrees(origin, zone.centre), "radius": zone.radius_m},
            }
            for zone in circles
        ],
    }
