"""QGroundControl plans, read back as JSON. The autopilots get them in test_firmware_plan.py."""

import json
from pathlib import Path

import numpy as np
import pytest
import shapely
from pymap3d import geodetic2enu

from ag_comm_bringup.exports.mission_plan import write_mission_plan
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError

ORIGIN = (-33.9, 151.2, 40)
PLACED = "origin={{latitude_deg: {}, longitude_deg: {}, altitude_m: {}}}".format(*ORIGIN)
ROUTE = np.array([(-900, 10, 12), (-500, 300, 72), (-100, 300, 102)], dtype=float).T


def written(*overrides, route=ROUTE):
    scenario = load_scenario("paper", (PLACED, *overrides))
    write_mission_plan(Path("uav.plan"), scenario, route, 600)
    return json.loads(Path("uav.plan").read_text())


def in_field(latitude, longitude):
    return geodetic2enu(latitude, longitude, ORIGIN[2], *ORIGIN)[:2]


def places(plan):
    """Each item's command, and its east, north and height above the pad."""
    items = [item for item in plan["mission"]["items"] if item["frame"] == 3]
    return [(each["command"], *in_field(*each["params"][4:6]), each["params"][6]) for each in items]


def allowed_by(fence):
    inside, *zones = (
        shapely.Polygon([in_field(*corner) for corner in each["polygon"]])
        for each in fence["polygons"]
    )
    assert [each["inclusion"] for each in fence["polygons"]] == [True] + [False] * len(zones)
    for each in fence["circles"]:
        centre = shapely.Point(in_field(*each["circle"]["center"]))
        zones.append(centre.buffer(each["circle"]["radius"]))
    return inside.difference(shapely.union_all(zones))


def test_it_climbs_over_its_pad_holds_its_station_and_comes_back_the_same_way():
    plan = written()
    expected = [
        *[(22, -900, 10, 60), (16, -500, 300, 60), (19, -100, 300, 90)],
        *[(16, -500, 300, 60), (16, -900, 10, 60), (21, -900, 10, 0)],
    ]
    assert np.array(places(plan)) == pytest.approx(np.array(expected), abs=0.02)
    assert plan["mission"]["plannedHomePosition"][2] == 52
    assert plan["mission"]["items"][3]["params"][0] == 600


def test_a_station_straight_over_the_pad_is_a_climb_and_a_landing():
    plan = written(route=np.array([(5, 5, 0), (5, 5, 80)], dtype=float).T)
    assert [each[0] for each in places(plan)] == [22, 19, 21]


@pytest.mark.parametrize("count", [1, 4, 12])
def test_the_fence_fits_an_autopilot_and_holds_the_route_but_no_zone(count):
    luck, angles = np.random.default_rng(count), np.linspace(0, 2 * np.pi, 90, endpoint=False)
    rings = [
        luck.uniform([-900, -900], [900, -200]) + 40 * np.c_[np.cos(angles), np.sin(angles)]
        for _ in range(count)
    ]
    zones = [{"polygon": ring.tolist()} for ring in rings]
    zones.append({"centre": [-600, 50], "radius_m": 80})
    fence = written(f"airspace.no_fly={json.dumps(zones)}", "uavs.start=[[0, 9], [0, 99]]")[
        "geoFence"
    ]
    allowed = allowed_by(fence)
    assert sum(len(each["polygon"]) for each in fence["polygons"]) + len(fence["circles"]) <= 64
    assert allowed.contains(shapely.LineString(ROUTE[:2].T).buffer(9))
    closed = [*map(shapely.Polygon, rings), shapely.Point(-600, 50).buffer(79.9)]
    assert not shapely.intersects(allowed, closed).any()
    if count == 1:
        assert allowed.bounds == pytest.approx((-1010, -1010, 1010, 1010), abs=0.1)


def test_a_scenario_that_is_nowhere_is_refused():
    with pytest.raises(InputError, match="give the scenario an origin"):
        write_mission_plan(Path("uav.plan"), load_scenario("paper"), ROUTE, 60)
