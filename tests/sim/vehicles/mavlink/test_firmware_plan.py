"""An exported plan, read and uploaded by MAVSDK. Real firmware also flies it."""

import math
from pathlib import Path

import numpy as np
from mavsdk import ComponentType, Configuration, Mavsdk
from mavsdk.plugins.mission_raw import MissionRaw

from ag_comm_bringup.exports.mission_plan import write_mission_plan
from airfield.drone import ORIGIN
from airfield.vehicles import SitlVehicle

PLACED = "origin={{latitude_deg: {}, longitude_deg: {}, altitude_m: {}}}".format(*ORIGIN)
ZONES = (
    "airspace.no_fly=[{centre: [20, -10], radius_m: 15}, "
    "{polygon: [[-20, -70], [0, -70], [0, -50]]}]"
)
ROUTE = np.array([(70, 0, 0), (70, 0, 15), (20, 30, 25), (-30, 0, 20)], dtype=float).T


def upload(connection):
    with Mavsdk(Configuration.create_with_component_type(ComponentType.GROUND_STATION)) as client:
        client.add_any_connection(connection.replace(":", "://", 1))
        missions = MissionRaw(client.first_autopilot(20.0))
        plan = missions.import_qgroundcontrol_mission("uav.plan")
        missions.upload_geofence(plan.geofence_items)
        missions.upload_mission(plan.mission_items)
        return plan, missions.download_mission(), missions.download_geofence()


def test_an_autopilot_accepts_the_mission_and_the_fence(field):
    field.rate = field.rate or 3  # MAVSDK keeps the wall's time
    [drone] = field.start([ROUTE[:, 0]], PLACED, ZONES, "uavs.start=[[-30, 0]]")
    write_mission_plan(Path("uav.plan"), field.scenario, ROUTE, hold_s=10)
    plan, mission, fence = field.while_calling(lambda: upload(drone.connection))
    commands = [item.command for item in mission][-7:]  # ArduPilot's first is its home
    assert commands == [22, 178, 16, 19, 16, 16, 21]
    assert [item.command for item in fence][:4] == [5001] * 4
    assert {item.command for item in fence[4:]} == {5002, 5004}
    assert [(item.x, item.y) for item in fence] == [
        (item.x, item.y) for item in plan.geofence_items
    ]
    if not isinstance(drone.vehicle, SitlVehicle):
        return  # the stand-in only stores them

    drone.set(**field.pick({"GF_ACTION": 3}, {"FENCE_ENABLE": 1, "FENCE_TYPE": 4}))
    drone.start_mission()
    field.until(lambda: drone.height > 5)
    field.judge()
    path = field.positions()[:, 0]
    at_station = [at for at, (xyz,) in field.path if math.dist(xyz, ROUTE[:, -1]) < 2.5]
    misses_m = [np.linalg.norm(path - corner, axis=1).min() for corner in ROUTE.T]
    print(f"missed corners by {np.round(misses_m, 1)} m, held {np.ptp(at_station):.0f} s")
    assert max(misses_m) < 5
    assert np.ptp(at_station) > 8
    assert "return" not in drone.modes
    assert field.trespass_m()["zone"] < 0
