"""The node for one real drone, or for a stand-in."""

import math
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from ag_comm_msgs import msg
from diagnostic_msgs.msg import DiagnosticArray
from pydantic import Field

from ag_comm_sim.flight.faults import FAILSAFE, save_fault
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import NodeParameters
from ag_comm_sim.scenario.fleet import Autopilot, Drone, load_fleet
from ag_comm_sim.scenario_files import require_origin
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import fresh_run_folder, require_unused
from ag_comm_sim.vehicles.base import VehicleNode
from ag_comm_sim.vehicles.guard import Guard
from ag_comm_sim.vehicles.mavlink.autopilots.review import Change
from ag_comm_sim.vehicles.mavlink.formation import Home
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.mission import STEP_S
from ag_comm_sim.vehicles.mavlink.readings import readings
from ag_comm_sim.vehicles.mavlink.rehearsal import start_stand_in
from ag_comm_sim.vehicles.mavlink.sorties import Sorties
from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn
from ag_comm_sim.vehicles.mavlink.traffic import LOST_AFTER_S, Duty, Peer
from ag_comm_sim.vehicles.order_desk import OrderDesk

_LONGEST_REHEARSED_STEP_S = 0.15
_LONGEST_EXTRAPOLATION_S = 1.5
_GIVE_UP_S = 40.0
_WORLD_START_S = 60.0


class MavlinkParameters(NodeParameters):
    fleet: str = Field("", description="The fleet file, or inline YAML in braces")
    arm: bool = Field(False, description="Allow this drone to arm")
    stand_in: Autopilot | None = Field(
        None, description="px4 or ardupilot: fly a stand-in and not the drone"
    )
    rate: float = Field(
        1.0, gt=0, description="The autopilot's seconds per second; 1 for a real drone"
    )
    out: str = Field("", description="The folder for its log and files; empty makes one in runs/")
    supervised: bool = Field(
        False, description="Leave its refusal and its exit code to whoever started the run"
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
        # A ground that was given the fleet file has put its origin into the scenario.
        placed = self.scenario.model_copy(update={"origin": self._fleet.origin})
        self._same_scenarios = {each.model_dump_json() for each in (self.scenario, placed)}
        self._stand_in: StandIn | None = None
        self._link = self._open_link(self._drone())
        self._sorties = Sorties(
            self._link,
            self.scenario,
            self._fleet,
            self.fleet_starts()[:2],
            self.get_logger().info,
            self._propose,
            self._swap_simulated_pack,
        )
        self._desk = OrderDesk(self, self._on_order)
        self._xyz: np.ndarray | None = None  # as last reported
        self._guard = Guard(self, self._sorties.stage, topics.NEWEST)
        self._home = self.advertise(topics.UAV_HOME, qos=topics.LATCHED)
        self._home_published = self._refusal_shown = False
        for uav in self._guard.others:
            self.listen(topics.UAV_HOME, partial(self._on_home, uav), uav)
        self.listen(topics.STATUS, self._on_status)
        self.listen(topics.DIAGNOSTICS, self._on_heartbeat, qos=topics.BEST_EFFORT)
        self._now = 0.0
        self._setpoint_at = -math.inf
        self._setpoint_stamp = -1
        self._playing = self._cleared = False
        self._ground_at = self._give_up_at = math.inf
        self._started_at = self._stepped_at = self.alarm = time.monotonic()

    def _drone(self) -> Drone:
        if not self.parameters.stand_in:
            if drone := self._fleet.drone(self.index):
                return drone
            raise InputError(f"the fleet file lists no drone for uav {self.index}")
        stand_in = self._stand_in = start_stand_in(
            self.parameters.stand_in, self.scenario, self._fleet, self.fleet_starts(), self.index
        )
        return Drone(uav=self.index, system_id=stand_in.system_id, connection=stand_in.connection)

    def _open_link(self, drone: Drone) -> Link:
        given = self.parameters.out
        self._folder = Path(given) if given else fresh_run_folder(f"uav_{self.index}")
        tlog = self._folder / f"uav_{self.index}.tlog"
        require_unused(tlog, "choose another folder")
        self._folder.mkdir(parents=True, exist_ok=True)
        return Link(drone, self._fleet, tlog)

    def _propose(self, changes: Sequence[Change], text: str, suffix: str) -> Path | None:
        if self._stand_in:
            self._stand_in.logic.parameters |= {change.name: change.value for change in changes}
            return None
        file = self._folder / f"uav_{self.index}{suffix}"
        file.write_text(text)
        return file

    def _swap_simulated_pack(self) -> None:
        if self._stand_in:
            self._stand_in.swap_pack()

    def on_tick(self, tick: msg.Tick) -> None:
        # An autopilot that restarts between two flights reports no position, or a wild one.
        if (body := self._link.body) and not self._sorties.is_between_flights:
            behind_s = min(body.age_s - self._link.delay_s / 2, _LONGEST_EXTRAPOLATION_S)
            self._xyz = body.xyz + body.velocity * behind_s
        if self._xyz is not None:
            self.report(tick, self._xyz)

    def _on_order(self) -> None:
        self._sorties.orders.order = self._desk.order
        self.alarm = 0.0

    def on_setpoint(self, stamp: int, velocity: np.ndarray) -> None:
        if self._sorties.duty == Duty.SERVING and self._playing and stamp > self._setpoint_stamp:
            self._sorties.orders.velocity = velocity
            self._setpoint_at = self._now
            self._setpoint_stamp = stamp

    def _on_home(self, uav: int, home: msg.Home) -> None:
        xyz = messages.read_xyz(home.position)
        figures = (home.position_error, home.height_error, home.return_speed)
        if xyz and all(0 <= each < math.inf for each in figures):
            self._sorties.orders.homes[uav] = Home(np.array(xyz), *figures)
        else:
            self.rejected += 1

    def _on_status(self, status: msg.RunStatus) -> None:
        orders = self._sorties.orders
        if status.scenario not in self._same_scenarios:
            raise InputError("the ground plays another scenario; give both the same one")
        self._cleared |= status.cleared and self.parameters.arm
        if status.cleared and not self.parameters.arm:
            raise InputError("the ground wants to fly, but this node was started without arm")
        self._playing = status.state == msg.RunStatus.PLAYING
        orders.go_home |= status.state >= msg.RunStatus.FINISHED
        if status.state == msg.RunStatus.STOPPED:
            self._guard.stop()

    def _on_heartbeat(self, message: DiagnosticArray) -> None:
        if any(status.name == "world" for status in message.status):
            self._ground_at = time.monotonic()

    def interrupt(self, reason: str) -> None:
        orders = self._sorties.orders
        if reason or orders.interrupted:
            orders.abort = True
            self._give_up_at = min(self._give_up_at, time.monotonic() + _GIVE_UP_S)
        elif self._sorties.flying and self._sorties.duty < Duty.DONE:
            self.get_logger().info("coming home; Ctrl-C again leaves that to the autopilot")
        orders.interrupted = orders.go_home = True

    def on_alarm(self) -> None:
        wall = time.monotonic()
        rate = self.parameters.rate
        sorties = self._sorties
        self.alarm = wall + STEP_S / rate
        self.done = wall > self._give_up_at
        elapsed = (wall - self._stepped_at) * rate
        self._stepped_at = wall
        # A stand-in's time stands still when this process does, so a busy machine causes no failsafe.
        self._now += min(elapsed, _LONGEST_REHEARSED_STEP_S) if self._stand_in else elapsed
        if self._stand_in:
            self._stand_in.advance(self._now)
        self._update_orders(wall)
        sorties.step(self._now)
        self._publish()
        orders = sorties.orders
        if sorties.duty == Duty.DONE and (
            orders.abort or (orders.go_home and not self._needed_by_peers())
        ):
            self.done = True
        if sorties.duty == Duty.DONE and sorties.fault and not self.parameters.supervised:
            self._show_fault()

    def _show_fault(self) -> None:
        """On a drone's own computer, nobody else shows its refusal or fails over its fault."""
        fault = self._sorties.fault
        name = f"uav_{self.index}"
        if not (self._link.has_flown or self._refusal_shown):
            self._refusal_shown = True
            self.get_logger().error(fault)
        if self.done and self._refusal_shown:
            self.fault = f"{name} did not fly"
        elif self.done and fault.startswith(FAILSAFE):
            self.fault = f"{name}: {fault}"

    def _update_orders(self, wall: float) -> None:
        orders = self._sorties.orders
        guard = self._guard
        # A world that was started with us may have failed before we could hear it.
        never_came = self._ground_at == math.inf and wall > self._started_at + _WORLD_START_S
        silent = wall > self._ground_at + LOST_AFTER_S or (
            never_came and self.parameters.supervised
        )
        if silent and not orders.go_home:
            self.get_logger().warning("the ground has gone silent")
            orders.go_home = True
        orders.velocity_age_s = self._now - self._setpoint_at
        silent_s = {uav: wall - heard_at for uav, heard_at in guard.heard_at.items()}
        orders.peers = {
            uav: Peer(
                guard.body(uav, silent_s[uav]), state.duty, state.phase, state.flying, silent_s[uav]
            )
            for uav, state in guard.states.items()
        }
        # It must hear every peer and the ground before it arms, or it could not miss them later.
        hears_all = len(orders.peers) == len(guard.others) and self._ground_at < math.inf
        orders.cleared = self._cleared and hears_all

    def _publish(self) -> None:
        sorties = self._sorties
        stamp = round(self._now * 1e9)
        if (home := sorties.mission.preflight.home) and not self._home_published:
            self._home_published = True
            message = msg.Home(
                header=messages.header(stamp),
                position_error=float(home.error_m),
                height_error=float(home.height_error_m),
                return_speed=float(home.return_speed_mps),
            )
            messages.write_xyz(message.position, home.xyz)
            self._home.publish(message)
        self._guard.publish(
            stamp, self._link.body, sorties.duty, sorties.phase, sorties.fault, sorties.flying
        )
        news: dict[str, object] = {
            "swaps": sorties.swaps,
            "ready": sorties.ready,
            "stand_in": bool(self._stand_in),
            "low_battery": sorties.has_turned_home,
        }
        self._desk.report(stamp, sorties.finished, news, partial(readings, sorties.mission))

    def _needed_by_peers(self) -> bool:
        """Those still under our command steer by this drone's state."""
        return any(
            peer.duty < Duty.DONE and peer.silent_s < LOST_AFTER_S
            for peer in self._sorties.orders.peers.values()
        )

    def close(self) -> None:
        self._link.close()
        if self._stand_in:
            self._stand_in.close()
        if self._sorties.fault:
            save_fault(self._folder, self.index, self._sorties.fault)
