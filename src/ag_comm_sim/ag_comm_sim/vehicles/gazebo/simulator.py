"""The node that owns Gazebo: once every drone has a command, it steps one control period."""

import math
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ag_comm_msgs.msg import Links, Positions, RunStatus, Tick
from pydantic import Field
from transforms3d.euler import euler2quat
from transforms3d.quaternions import quat2mat

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode, NodeParameters
from ag_comm_sim.ros.plain import Place, Velocity, if_sane
from ag_comm_sim.run_options import shared
from ag_comm_sim.vehicles.gazebo.server import Server
from ag_comm_sim.vehicles.gazebo.world_file import (
    Timing,
    chase_pose,
    glow,
    render_files,
    require_flyable,
)

_DRAG_ALLOWANCE = 1.05  # the controller has no integrator, so rotor drag would cost it this much
_HOVER_AGAIN_S = 5.0  # a listener that connects late has missed the first poses
_WAIT_S = 0.05  # at a time, so that other nodes of this process get their turn


class SimulatorParameters(NodeParameters):
    gui: bool = shared("gui")
    film: str = Field("", description="A GIF file to render the two cameras into")


class SimulatorNode(GraphNode):
    node_name = "gazebo"
    parameters_model = SimulatorParameters
    parameters: SimulatorParameters
    finishes = True

    def configure(self) -> None:
        scenario, gui, film = self.scenario, self.parameters.gui, bool(self.parameters.film)
        require_flyable(scenario)
        self._uavs = scenario.airframes
        self._timing = Timing.of(scenario)
        self._poses = [self.advertise(topics.SIMULATED_POSE, uav) for uav in range(self._uavs)]
        self._commands: dict[int, tuple[int, Any]] = {}
        self._scenery: dict[str, Any] = {}
        self._served_by: dict[int, int] = {}
        self._repaint_at = 0.0
        self._stamp = 0  # counts control periods in nanoseconds; zero until Gazebo is up
        for uav in range(self._uavs):
            self.follow(topics.SIMULATED_VELOCITY, partial(self._on_velocity, uav), uav)
        self.listen(topics.TICK, self._on_tick)
        self.listen(topics.STATUS, self._on_status)
        if gui or film:
            self.listen(topics.POSITIONS, self._on_positions)
            self.listen(topics.LINKS, self._on_links)
        noise = NamedNoise(self.parameters.seed, [0], range(scenario.users.count))
        files = render_files(scenario, Episodes(scenario, noise).positions, gui, film)
        self._server = Server(files, self._timing, self._uavs, gui, film)
        self._hover()
        self.alarm = time.monotonic()

    def waiting_for(self) -> list[str]:
        if not self._stamp:
            return ["Gazebo to start"]
        return [
            topics.SIMULATED_VELOCITY.name(uav)
            for uav in range(self._uavs)
            if uav not in self._commands
        ]

    def on_alarm(self) -> None:
        if self.done:
            return
        if not self._server.stepping:
            self._server.read(0)  # notices its death even while the run is paused
            self.alarm = time.monotonic() + 0.5
        elif self._server.arrived(_WAIT_S):
            self._stamp += round(self._timing.period_s * 1e9)
            self._publish_poses()
            self.alarm = time.monotonic() + 0.5
        else:
            self.alarm = 0.0
            if not self._stamp and time.monotonic() > self._hovered_at + _HOVER_AGAIN_S:
                self._hover()

    def _hover(self) -> None:
        """A drone falls until its first command, so one is sent, and given time, before any step."""
        self._server.step(velocities=[(0.0, 0.0, 0.0)] * self._uavs, wait_s=0.3)
        self._hovered_at = time.monotonic()

    def close(self) -> None:
        try:
            if self.parameters.film:
                from ag_comm_sim.vehicles.gazebo.film import save_film

                save_film(self._server.folder, Path(self.parameters.film))
        finally:
            self._server.stop()

    def _on_status(self, status: RunStatus) -> None:
        self.done = self.done or status.state >= RunStatus.FINISHED

    def _on_tick(self, tick: Tick) -> None:
        if tick.slot == 0 and not self._server.stepping:
            self._publish_poses()

    def _publish_poses(self) -> None:
        for uav, publisher in enumerate(self._poses):
            publisher.publish(Place(self._stamp, messages.as_xyz(self._server.poses[uav][1:4])))

    def _on_velocity(self, uav: int, command: Velocity) -> None:
        self._commands[uav] = (command.stamp, if_sane(*command.xyz) or (0, 0, 0))
        stamps = [stamp for stamp, _ in self._commands.values()]
        if not self._server.stepping and stamps == [self._stamp] * self._uavs:
            poses = self._server.poses
            velocities = [
                _in_body_frame(self._commands[each][1], poses[each][4:]).tolist()
                for each in range(self._uavs)
            ]
            self._server.step(velocities=velocities, **self._scenery)
            self._scenery = {}
            self.alarm = 0.0

    def _on_positions(self, positions: Positions) -> None:
        if not self._server.poses.get(0):
            return
        x, y, z, pitch = chase_pose(self.scenario, self._server.poses[0][1:4])
        facing_north = dict(zip("wxyz", euler2quat(0, pitch, math.pi / 2).tolist(), strict=True))
        places = [
            {"name": "chase", "position": {"x": x, "y": y, "z": z}, "orientation": facing_north}
        ]
        for user, at in enumerate(positions.users):
            ground_z = self.scenario.allowed_airspace.ground_z(np.array([[at.x], [at.y]])).item()
            z = -self.scenario.area.size_m if user in positions.absent_users else ground_z
            places.append(
                {
                    "name": f"user_{user}",
                    "position": {"x": at.x, "y": at.y, "z": z},
                    "orientation": {"w": 1},
                }
            )
        self._scenery["places"] = places

    def _on_links(self, links: Links) -> None:
        # The window misses what was painted before it opened.
        if time.monotonic() > self._repaint_at:
            self._served_by = {}
            self._repaint_at = time.monotonic() + 1
        colours = self._scenery.setdefault("colours", {})
        for user, uav in enumerate(links.uav):
            if self._served_by.get(user) != uav:
                self._served_by[user], colours[f"user_{user}_pin"] = uav, glow(uav)


def _in_body_frame(velocity: Sequence[float], attitude: Sequence[float]) -> Array:
    """The controller takes its command in the drone's tilted frame. `attitude` is (w, x, y, z)."""
    level = np.array(velocity) * (_DRAG_ALLOWANCE, _DRAG_ALLOWANCE, 1)
    return quat2mat(attitude).T @ level
