"""The node for one real drone, or for a stand-in."""

import math
import time

from ag_comm_msgs.msg import RunStatus, Tick, VehicleState
from diagnostic_msgs.msg import DiagnosticArray
from pydantic import Field

from ag_comm_sim.arrays import Array
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.node import NodeParameters
from ag_comm_sim.scenario.fleet import Autopilot, Drone, load_fleet
from ag_comm_sim.scenario_files import require_origin
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.vehicles.base import VehicleNode
from ag_comm_sim.vehicles.guard import Guard
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.manoeuvres import STEP_S
from ag_comm_sim.vehicles.mavlink.mission import LOST_AFTER_S, Duty, Mission
from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn

_LONGEST_REHEARSED_STEP_S = 0.15
_GIVE_UP_S = 40.0


class MavlinkParameters(NodeParameters):
    fleet: str = Field("", description="The fleet file, or inline YAML in braces")
    arm: bool = Field(False, description="Allow this drone to arm")
    stand_in: Autopilot | None = Field(
        None, description="px4 or ardupilot: fly a stand-in and not the drone"
    )
    rate: float = Field(
        1.0, gt=0, description="The autopilot's seconds per second; 1 for a real drone"
    )


class MavlinkVehicle(VehicleNode):
    parameters_model = MavlinkParameters
    parameters: MavlinkParameters
    finishes = True

    def configure(self) -> None:
        super().configure()
        self._fleet = load_fleet(self.parameters.fleet, self.scenario)
        if self.parameters.fleet:
            require_origin(self.scenario, self._fleet.origin)
        self._stand_in: StandIn | None = None
        self._link = Link(self._drone(), self._fleet)
        self._mission = Mission(
            self._link, self.scenario, self._fleet, self.start_xyz()[:2], self.get_logger().info
        )
        self._guard = Guard(self, self._mission.stage, topics.NEWEST)
        self.listen(topics.STATUS, self._on_status)
        self.listen(topics.DIAGNOSTICS, self._on_heartbeat, qos=topics.BEST_EFFORT)
        self._now, self._setpoint_at, self._setpoint_stamp = 0.0, -math.inf, -1
        self._playing = self._cleared = False
        self._ground_at = self._give_up_at = math.inf
        self._stepped_at = self.alarm = time.monotonic()

    def _drone(self) -> Drone:
        if not self.parameters.stand_in:
            if drone := self._fleet.drone(self.index):
                return drone
            raise InputError(f"the fleet file lists no drone for uav {self.index}")
        # Each stands short of its start point, on uneven ground.
        east, north = (0.9 * each for each in self.start_xyz()[:2])
        origin, system_id = self._fleet.origin, self.index + 1
        home = (*origin.to_earth(east, north), origin.altitude_m + self.index % 3 * 0.7)
        self._stand_in = StandIn(self.parameters.stand_in, home, system_id)
        if "SYSID_MYGCS" in self._stand_in.logic.parameters:
            self._stand_in.logic.parameters["SYSID_MYGCS"] = self._fleet.our_system_id
        return Drone(uav=self.index, system_id=system_id, connection=self._stand_in.connection)

    def on_tick(self, tick: Tick) -> None:
        if body := self._link.body:
            self.report(tick, body.xyz + body.velocity * min(body.age_s, 0.5))

    def on_setpoint(self, stamp: int, velocity: Array) -> None:
        if self._mission.duty == Duty.SERVING and self._playing and stamp > self._setpoint_stamp:
            self._mission.orders.velocity = velocity
            self._setpoint_at, self._setpoint_stamp = self._now, stamp
            self.alarm = 0.0  # pass it on at once

    def _on_status(self, status: RunStatus) -> None:
        orders = self._mission.orders
        if status.scenario != self.scenario.model_dump_json():
            raise InputError("the ground plays another scenario; give both the same one")
        self._cleared = status.cleared and self.parameters.arm
        if status.cleared and not self.parameters.arm:
            raise InputError("the ground wants to fly, but this node was started without arm")
        self._playing = status.state == RunStatus.PLAYING
        orders.go_home |= status.state >= RunStatus.FINISHED
        if status.state == RunStatus.STOPPED:
            self._guard.stop()

    def _on_heartbeat(self, message: DiagnosticArray) -> None:
        if any(status.name == "world" for status in message.status):
            self._ground_at = time.monotonic()

    def interrupt(self, reason: str) -> None:
        self._mission.orders.abort = True
        self._give_up_at = time.monotonic() + _GIVE_UP_S

    def on_alarm(self) -> None:
        wall, rate, mission = time.monotonic(), self.parameters.rate, self._mission
        orders = mission.orders
        self.alarm = wall + STEP_S / rate
        self.done = wall > self._give_up_at
        elapsed, self._stepped_at = (wall - self._stepped_at) * rate, wall
        # A stand-in's time stands still when this process does, so a busy machine causes no failsafe.
        self._now += min(elapsed, _LONGEST_REHEARSED_STEP_S) if self._stand_in else elapsed
        if self._stand_in:
            self._stand_in.advance(self._now)
        if wall > self._ground_at + LOST_AFTER_S and not orders.go_home:
            self.get_logger().warning("the ground has gone silent")
            orders.go_home = True
        orders.velocity_age_s = self._now - self._setpoint_at
        orders.peers = self._guard.peers(ageing=1.0)
        # It must hear every peer and the ground before it arms, or it could not miss them later.
        hears_all = (
            len(self._guard.states) == len(self._guard.others) and self._ground_at < math.inf
        )
        orders.cleared = self._cleared and hears_all
        mission.step(self._now)
        self._guard.publish(
            round(self._now * 1e9),
            self._link.body,
            mission.duty,
            mission.phase,
            mission.fault,
            mission.flying,
        )
        if mission.duty == Duty.DONE and (
            orders.abort or (orders.go_home and not self._needed_by_peers())
        ):
            self.done = True
            if mission.phase == "lost":
                self.fault = f"uav_{self.index}: {mission.fault}"

    def _needed_by_peers(self) -> bool:
        """Those still under our command steer by this drone's state."""
        recent = time.monotonic() - LOST_AFTER_S
        guard = self._guard
        return any(
            state.duty < VehicleState.DONE and guard.heard_at[uav] > recent
            for uav, state in guard.states.items()
        )

    def close(self) -> None:
        self._link.close()
        if self._stand_in:
            self._stand_in.close()
