"""Missions joined straight to stand-ins, for tests that reach inside either."""

import math
from pathlib import Path

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.scenario.fleet import Drone, Fleet
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.mission import STEP_S, Mission
from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn
from ag_comm_sim.vehicles.mavlink.traffic import Duty
from airfield.grounds import share_states

ORIGIN = Origin(latitude_deg=47.397742, longitude_deg=8.545594, altitude_m=488)
FLEET, FIELD = Fleet(origin=ORIGIN), load_scenario("test-field")
# Each home lies across the field from its start point, so the transit legs meet head-on.
HOMES = [(47.397742, 8.544594, 488.0), (47.397742, 8.546594, 495.0)]
# East and north there, from the series for a degree's length.
METRES_PER_MILLIDEGREE = (
    75.494,
    111.187,
)


class Rig:
    def __init__(self, autopilot, count=1, homes=HOMES):
        self.now, self.events, self.least_gap = 0.0, [], math.inf
        scenario, self.said = FIELD.changed(f"uavs.count={count}"), []
        self.drones = [
            StandIn(autopilot, homes[uav], uav + 1, report=self.events.append)
            for uav in range(count)
        ]
        links = [
            Link(Drone(uav=uav, system_id=uav + 1, connection=each.connection), FLEET)
            for uav, each in enumerate(self.drones)
        ]
        self.missions = [
            Mission(
                *(link, scenario, FLEET, np.array(FIELD.uav_start_xy).T),
                *(self.said.append, lambda changes, text, suffix: Path("changes")),
            )
            for link in links
        ]
        self.drone, self.mission = self.drones[0], self.missions[0]

    def until(self, done, seconds=400):
        deadline = self.now + seconds
        while not done():
            assert self.now < deadline, [(each.phase, each.fault) for each in self.missions]
            self.now += STEP_S
            share_states(self.missions)
            for drone, mission in zip(self.drones, self.missions, strict=True):
                drone.advance(self.now)
                mission.step(self.now)
                assert drone.logic.armed or not drone.airframe.airborne
            if len(self.drones) == 2:
                self.least_gap = min(self.least_gap, math.dist(self.true_xy(0), self.true_xy(1)))

    @property
    def channel(self):
        """The first drone's port to its mission."""
        self.until(lambda: self.drone._channels)
        return next(iter(self.drone._channels.values()))

    def wait(self, seconds):
        end = self.now + seconds
        self.until(lambda: self.now >= end)

    def true_xy(self, uav=0):
        north, east, _ = self.drones[uav].airframe.position
        return east + (2 * uav - 1) * METRES_PER_MILLIDEGREE[0], north

    def order(self, **orders):
        for mission in self.missions:
            vars(mission.orders).update(orders)

    def reach(self, duty):
        self.until(lambda: all(mission.duty >= duty for mission in self.missions))

    def serve(self):
        """Up, and under way to the north."""
        self.order(cleared=True)
        self.reach(Duty.SERVING)
        self.order(velocity=np.array([0.0, 4.0]), velocity_age_s=0.0)
        self.wait(6)
        assert [mission.phase for mission in self.missions] == ["serve"] * len(self.missions)

    def assert_comes_home(self):
        self.until(lambda: not any(drone.logic.armed for drone in self.drones))
        assert all(math.hypot(*drone.airframe.position) < 4 for drone in self.drones)
        assert "refused to disarm in the air" not in self.events


def as_station(rig, system_id):
    """A ground station that shares our link through a router."""
    mavlink.MAVLink(rig.channel, system_id, 190).heartbeat_send(mavlink.MAV_TYPE_GCS, 8, 0, 0, 4)


def spoil_settings(**values):
    def spoil(rig):
        rig.drone.logic.parameters |= {
            name: value for name, value in values.items() if name in rig.drone.logic.parameters
        }

    return spoil
