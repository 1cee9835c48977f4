"""A user's handset: it knows where it is, and passes on what it receives."""

from collections.abc import Sequence

import numpy as np
from ag_comm_msgs.msg import Tick

from ag_comm_sim.mobility import make_crowd
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.node import GraphNode
from ag_comm_sim.ros.plain import Place, Xyz, nanoseconds
from ag_comm_sim.scenario import Scenario


class Walkers:
    """The paths of some users, who are moved together. Each is the path that it would walk alone."""

    def __init__(self, scenario: Scenario, seed: int, users: range) -> None:
        self._scenario = scenario
        self._seed = seed
        self._users = users
        self._episode = self._slot = -1
        self._tick: Tick | None = None

    def place(self, tick: Tick, user: int) -> Xyz:
        if tick is not self._tick:
            self._move_to(tick)
        return self._places[user - self._users.start]

    def _move_to(self, tick: Tick) -> None:
        if tick.episode != self._episode or tick.slot < self._slot:
            noise = NamedNoise(self._seed, [tick.episode], self._users)
            own = slice(self._users.start, self._users.stop)
            self._crowd = make_crowd(self._scenario, noise, own)
            self._episode = tick.episode
            self._slot = 0
        for _ in range(tick.slot - self._slot):
            self._crowd.next_slot()
        self._slot = tick.slot
        self._tick = tick
        xy = np.asarray(self._crowd.xy)[..., 0]
        ground_z = self._scenario.allowed_airspace.ground_z(xy)
        self._places: list[Xyz] = list(zip(*xy.tolist(), ground_z.tolist(), strict=True))


class TerminalNode(GraphNode):
    node_name = "terminal"
    agent = "user"

    def configure(self) -> None:
        self._pose = self.advertise(topics.USER_POSE)
        self.follow(topics.TICK, self._on_tick)
        self.follow(topics.LINK, self.advertise(topics.RECEIVED_POWER).publish)
        self.share_work([self])

    @classmethod
    def share_work(cls, nodes: Sequence["TerminalNode"]) -> None:
        first = nodes[0]
        users = range(first.index, first.index + len(nodes))
        walkers = Walkers(first.scenario, first.parameters.seed, users)
        for node in nodes:
            node._walkers = walkers

    def _on_tick(self, tick: Tick) -> None:
        stamp = nanoseconds(tick.header)
        if self.accepts(tick, stamp=stamp) and (xyz := self.locate(tick)):
            self._pose.publish(Place(stamp, xyz))

    def locate(self, tick: Tick) -> Xyz | None:
        return self._walkers.place(tick, self.index)
