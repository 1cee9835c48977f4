"""The safety stage's place in a vehicle node: its peers' states, its own, and the stop service."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from ag_comm_msgs.msg import VehicleState
from rclpy.qos import QoSProfile

from ag_comm_sim.flight.safety import Body, SafetyStage
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode


class Guard:
    def __init__(
        self,
        node: GraphNode,
        stage: SafetyStage,
        qos: QoSProfile,
        heard: Callable[[], None] = lambda: None,
    ) -> None:
        self.stage = stage
        self.others = [uav for uav in range(node.scenario.airframes) if uav != node.index]
        self.states: dict[int, VehicleState] = {}
        self.stamps: dict[int, int] = {}
        self._bodies: dict[int, Body] = {}
        self.heard_at: dict[int, float] = {}
        self._node = node
        self._heard = heard
        self._state = node.advertise(topics.UAV_STATE, qos=qos)
        for uav in self.others:
            node.listen(topics.UAV_STATE, partial(self._on_state, uav), uav, qos)
        node.offer_service(f"uav_{node.index}/stop", self.stop)

    def stop(self) -> None:
        self.stage.stopped = True

    def body(self, uav: int, heard_ago_s: float = 0.0) -> Body:
        body = self._bodies[uav]
        return replace(body, age_s=body.age_s + heard_ago_s) if heard_ago_s else body

    def peers(self) -> list[Body]:
        """The others in the air, in lockstep, where a state does not age."""
        return [self.body(uav) for uav, state in self.states.items() if state.flying]

    def publish(
        self,
        stamp: int,
        own: Body | None,
        duty: int,
        phase: str,
        fault: str = "",
        flying: bool = True,
    ) -> None:
        state = VehicleState(
            header=messages.header(stamp), duty=int(duty), phase=phase, fault=fault
        )
        state.interventions = self.stage.interventions
        if own:
            state.position_error = float(own.error_m)
            state.age = float(own.age_s)
            state.flying = flying
            messages.write_xyz(state.position, own.xyz)
            messages.write_xyz(state.velocity, own.velocity)
        self._state.publish(state)

    def _on_state(self, uav: int, state: VehicleState) -> None:
        xyz = messages.read_xyz(state.position)
        velocity = messages.read_xyz(state.velocity)
        error_m = state.position_error
        age_s = state.age
        if xyz and velocity and error_m >= 0 and age_s >= 0:
            self._bodies[uav] = Body(np.array(xyz), np.array(velocity), error_m, age_s)
            self.states[uav] = state
            self.heard_at[uav] = time.monotonic()
            self.stamps[uav] = messages.stamp_of(state)
            self._heard()
        else:
            self._node.rejected += 1
