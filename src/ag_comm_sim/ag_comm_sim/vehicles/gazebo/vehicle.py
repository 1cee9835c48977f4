"""One Gazebo quadrotor: its safety stage runs once in each control period."""

import numpy as np
from ag_comm_msgs.msg import Tick, VehicleState
from pydantic import Field

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.flight.pads import pad_points, top_z
from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import NodeParameters
from ag_comm_sim.ros.plain import Place, Velocity
from ag_comm_sim.scenario.safety import SafetyLimits
from ag_comm_sim.settings import parse_yaml, validate
from ag_comm_sim.support.errors import RunError
from ag_comm_sim.vehicles.base import LockstepVehicle
from ag_comm_sim.vehicles.gazebo.legs import GazeboLegs
from ag_comm_sim.vehicles.gazebo.world_file import Timing
from ag_comm_sim.vehicles.guard import Guard
from ag_comm_sim.vehicles.order_desk import OrderDesk
from ag_comm_sim.vehicles.sortie import Sortie
from ag_comm_sim.vehicles.steps import FlightError

_CAUTION, _SETTLING_S = 1.15, 10.0  # on the way home: for corners, and to stop and touch down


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
        self._guard = Guard(self, stage, topics.FRESH, self._command_when_ready)
        self._desk = OrderDesk(self)
        starts = self.fleet_starts()
        self._legs = GazeboLegs(
            self.scenario, self._guard, self._desk, self.index, self._pads(starts), starts
        )
        self._begin_sortie()
        self._velocity = self.advertise(topics.SIMULATED_VELOCITY)
        self.follow(topics.SIMULATED_POSE, self._on_pose)
        self._body: Body | None = None
        self._stamp = self._commanded = self._periods_left = 0

    def _pads(self, starts: np.ndarray) -> np.ndarray:
        """[3, N]. Without a base, a drone that is called home lands beneath its start."""
        if self.scenario.base:
            return pad_points(self.scenario)
        return np.vstack([starts[:2], top_z(self.scenario.allowed_airspace, starts[:2])])

    def _begin_sortie(self) -> None:
        self._sortie = Sortie(self._legs)
        self._steps = self._sortie.fly()

    def start(self, tick: Tick) -> None:
        # The simulator waits for one command from each drone, to know that its topic is connected.
        self._velocity.publish(Velocity(0, (0.0, 0.0, 0.0)))
        if self._body is not None and self._peers_are_current():
            self.report(tick, self._body.xyz)

    def fly(self, tick: Tick, velocity: np.ndarray) -> None:
        self._goal = tick
        self._wanted = velocity
        self._periods_left = self._timing.periods
        self._command_when_ready()

    def _peers_are_current(self) -> bool:
        return list(self._guard.stamps.values()) == [self._stamp] * len(self._guard.others)

    def _command_when_ready(self) -> None:
        if (
            self._body
            and self._periods_left
            and self._commanded < self._stamp
            and self._peers_are_current()
        ):
            self._commanded = self._stamp
            self._legs.see(self._body, self._wanted, self._timing.period_s)
            self._follow_order()
            velocity = self._legs.steer(self._body)
            self._velocity.publish(Velocity(self._stamp, messages.as_xyz(velocity)))
            self._desk.report(
                self._stamp,
                self._sortie.finished,
                {"swaps": self._desk.order.swaps, "ready": True, "stand_in": True},
                self._readings,
            )

    def _follow_order(self) -> None:
        legs = self._legs
        if legs.has_landed and legs.order.phase is Phase.TAKING_OFF and not legs.order.hold:
            legs.has_landed = False
            self._begin_sortie()
        if not legs.has_landed:
            try:
                next(self._steps, None)
            except FlightError as error:
                raise RunError(f"uav_{self.index}: {error}") from None

    def _readings(self) -> dict[str, object]:
        flying = not self._legs.has_landed
        if flying and self.scenario.base:
            return {"armed": True, "way_home": _CAUTION * self._legs.way_home_s + _SETTLING_S}
        return {"armed": flying}

    def _on_pose(self, pose: Place) -> None:
        xyz, stamp = np.array(pose.xyz), pose.stamp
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
            "stopped" if self._guard.stage.stopped else self._legs.phase,
            flying=not self._legs.has_landed,
        )
        if moved:
            self._periods_left -= 1
            if not self._periods_left:
                self.report(self._goal, xyz)
        self._command_when_ready()
