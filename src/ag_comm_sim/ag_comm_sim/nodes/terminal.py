"""A user's handset: it knows where it is, and passes on what it receives."""

import numpy as np
from ag_comm_msgs.msg import Tick

from ag_comm_sim.mobility import make_crowd
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode


class TerminalNode(GraphNode):
    node_name = "terminal"
    agent = "user"

    def configure(self) -> None:
        self._pose = self.advertise(topics.USER_POSE)
        self._site = self.scenario.surface
        self._episode = self._slot = -1
        self.listen(topics.TICK, self._on_tick)
        self.listen(topics.LINK, self.advertise(topics.RECEIVED_POWER).publish, raw=True)

    def _on_tick(self, tick: Tick) -> None:
        if self.accepts(tick) and (position := self.locate(tick)) is not None:
            ground_z = self._site.ground.at(np.array(position)) if self._site else 0.0
            messages.publish_pose(self._pose, tick.header, [*position, ground_z])

    def locate(self, tick: Tick) -> list[float] | None:
        if tick.episode != self._episode or tick.slot < self._slot:
            noise = NamedNoise(self.parameters.seed, [tick.episode], [self.index])
            self._crowd = make_crowd(self.scenario, noise, slice(self.index, self.index + 1))
            self._episode = tick.episode
            self._slot = 0
        for _ in range(tick.slot - self._slot):
            self._crowd.next_slot()
        self._slot = tick.slot
        return self._crowd.xy[:, 0, 0].tolist()
