"""One Gazebo quadrotor: its safety stage runs once in each control period."""

import numpy as np
from ag_comm_msgs.msg import Tick, VehicleState
from geometry_msgs.msg import PoseStamped
from pydantic import Field

from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import NodeParameters
from ag_comm_sim.scenario.safety import SafetyLimits
from ag_comm_sim.settings import parse_yaml, validate
from ag_comm_sim.vehicles.base import LockstepVehicle
from ag_comm_sim.vehicles.gazebo.world_file import Timing
from ag_comm_sim.vehicles.guard import Guard


class GazeboVehicleParameters(NodeParameters):
    safety: str = Field("{}", description="The safety stage's limits, as inline YAML in braces")


class GazeboVehicle(LockstepVehicle):
    parameters_model = GazeboVehicleParameters
    parameters: GazeboVehicleParameters

    def configure(self) -> None:
        super().configure()
        self._timing = Timing.of(self.scenario)
        limits = validate(SafetyLimits, parse_yaml(self.parameters.safety, "safety"), "safety")
        stage = SafetyStage(self.scenario, limits, self.scenario.uavs.altitude_m)
        stage.start_at(self.start_xyz())
        self._guard = Guard(self, stage, topics.FRESH, self._command_when_ready)
        self._velocity = self.advertise(topics.SIMULATED_VELOCITY)
        self.listen(topics.SIMULATED_POSE, self._on_pose)
        self._body: Body | None = None
        self._stamp = self._commanded = self._periods_left = 0

    def start(self, tick: Tick) -> None:
        # The simulator waits for one command from each drone, to know that its topic is connected.
        messages.publish_twist(self._velocity, messages.header(0), (0, 0))
        if self._body is not None and self._peers_are_current():
            self.report(tick, self._body.xyz)

    def fly(self, tick: Tick, velocity: np.ndarray) -> None:
        self._goal = tick
        self._wanted = velocity
        self._periods_left = self._timing.periods
        self._command_when_ready()

    def _peers_are_current(self) -> bool:
        stamps = [messages.stamp_of(state) for state in self._guard.states.values()]
        return stamps == [self._stamp] * len(self._guard.others)

    def _command_when_ready(self) -> None:
        if (
            self._body
            and self._periods_left
            and self._commanded < self._stamp
            and self._peers_are_current()
        ):
            self._commanded = self._stamp
            velocity = self._guard.stage.serve(
                self._wanted, 0.0, self._body, self._guard.peers(), self._timing.period_s
            )
            messages.publish_twist(self._velocity, messages.header(self._stamp), velocity)

    def _on_pose(self, pose: PoseStamped) -> None:
        xyz, stamp = np.array(messages.read_xyz(pose.pose.position)), messages.stamp_of(pose)
        moved = self._body is not None and stamp > self._stamp
        velocity = (
            (xyz - self._body.xyz) / self._timing.period_s if moved and self._body else np.zeros(3)
        )
        self._body = Body(xyz, velocity)
        self._stamp = stamp
        self._guard.publish(
            stamp,
            self._body,
            VehicleState.SERVING,
            "stopped" if self._guard.stage.stopped else "serve",
        )
        if moved:
            self._periods_left -= 1
            if not self._periods_left:
                self.report(self._goal, xyz)
        self._command_when_ready()
