"""The vehicle interface: setpoints in, poses out."""

from abc import ABC, abstractmethod

import numpy as np
from ag_comm_msgs.msg import Tick

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.engine import rules_of
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode
from ag_comm_sim.ros.plain import Velocity, if_sane

_KEPT_SETPOINTS = 100  # whose tick has not come


class VehicleNode(GraphNode, ABC):
    node_name = "vehicle"
    agent = "uav"

    def configure(self) -> None:
        self._pose = self.advertise(topics.UAV_POSE)
        self.listen(topics.TICK, self._on_tick)
        self.follow(topics.SETPOINT, self._on_setpoint)

    @abstractmethod
    def on_tick(self, tick: Tick) -> None:
        """A slot has opened; answer with `report`."""

    @abstractmethod
    def on_setpoint(self, stamp: int, velocity: np.ndarray) -> None:
        """Fly at `velocity` [3] in m/s. An invalid setpoint arrives as zero."""

    def start_xyz(self, episode: int = 0) -> np.ndarray:
        return self.fleet_starts(episode)[:, self.index]

    def fleet_starts(self, episode: int = 0) -> np.ndarray:
        """[3, M]"""
        noise = NamedNoise(self.parameters.seed, [episode], [])
        return np.asarray(rules_of(self.scenario).start_xyz(noise))[..., 0]

    def report(self, tick: Tick, position: Array) -> None:
        messages.publish_pose(self._pose, tick.header, position)

    def _on_tick(self, tick: Tick) -> None:
        if self.accepts(tick):
            self.on_tick(tick)

    def _on_setpoint(self, setpoint: Velocity) -> None:
        velocity = if_sane(*setpoint.xyz)
        self.rejected += velocity is None
        self.on_setpoint(setpoint.stamp, np.array(velocity or (0.0, 0.0, 0.0)))


class LockstepVehicle(VehicleNode):
    """Flies from one slot to the next once it has both the last setpoint and the next tick."""

    def configure(self) -> None:
        super().configure()
        self._slot_ns = messages.slot_ns(self.scenario)
        self._tick: Tick | None = None
        self._setpoints: dict[int, np.ndarray] = {}

    @abstractmethod
    def start(self, tick: Tick) -> None:
        """Be at the start point, and report."""

    @abstractmethod
    def fly(self, tick: Tick, velocity: np.ndarray) -> None:
        """Fly for one slot, and report."""

    def on_tick(self, tick: Tick) -> None:
        self._tick = tick
        self._proceed()

    def on_setpoint(self, stamp: int, velocity: np.ndarray) -> None:
        self._setpoints[stamp] = velocity
        if len(self._setpoints) > _KEPT_SETPOINTS:
            del self._setpoints[next(iter(self._setpoints))]
        self._proceed()

    def _proceed(self) -> None:
        if (tick := self._tick) is None:
            return
        velocity = self._setpoints.pop(messages.stamp_of(tick) - self._slot_ns, None)
        if velocity is not None:
            self._tick = None
            if tick.slot == 0:
                self.start(tick)
            else:
                self.fly(tick, velocity)
