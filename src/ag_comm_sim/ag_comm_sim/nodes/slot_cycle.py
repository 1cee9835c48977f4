"""One slot as the world sees it: tick, poses, positions, commands, setpoints, links, rulings."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

import numpy as np
from ag_comm_msgs import msg
from rosgraph_msgs.msg import Clock

from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.presence import Presence
from ag_comm_sim.flight.airframes import FlightEvent
from ag_comm_sim.flight.backends import Backend
from ag_comm_sim.nodes.fleet_orders import FleetOrders
from ag_comm_sim.nodes.pace import PacedNode
from ag_comm_sim.nodes.slot_barrier import SlotBarrier
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.duty_messages import write_duty
from ag_comm_sim.ros.plain import Opening, Place, Velocity, Xyz, if_sane


class SlotCycle:
    """Calls `changed` whenever an answer arrives; the world then calls `advance`."""

    def __init__(self, node: PacedNode, backend: Backend, changed: Callable[[], None]) -> None:
        self._node = node
        self._backend = backend
        self._changed = changed
        self._scenario = node.scenario
        self._engine = Engine(node.scenario)
        # A large site's airspace takes seconds to work out, which must not fall in a slot.
        self._engine.rules.airspace.band(np.zeros((2, 1)))
        self._uavs = node.scenario.uavs.count
        self._drones = node.scenario.airframes
        users = node.scenario.users.count
        self._slot_ns = messages.slot_ns(node.scenario)
        keep_pose_s = 0.0 if node.parameters.lockstep else math.inf
        self._poses: SlotBarrier[Xyz] = SlotBarrier(
            self._drones + users, self._slot_ns, keep_pose_s
        )
        self._commands: SlotBarrier[Xyz] = SlotBarrier(
            self._uavs, self._slot_ns, node.keep_action_s
        )
        self._links: SlotBarrier[msg.Links] = SlotBarrier(1, self._slot_ns, keep_pose_s)
        self._places: list[Xyz] = []
        self._last_links = msg.Links()
        self._positions: Opening | None = None
        self._rulings: msg.Rulings | None = None
        self._stamp = 0
        self.tick = msg.Tick()
        self.is_open = False
        self.withdrawn: dict[int, bool] = {}  # whether each such drone is still flying
        self._orders = FleetOrders(node, listening=backend.has_inertia)

        self._publishers = {
            topic: node.advertise(topic)
            for topic in (topics.CLOCK, topics.TICK, topics.POSITIONS, topics.RULINGS)
        }
        self.record = [self._publishers[topics.POSITIONS], self._publishers[topics.RULINGS]]
        self._setpoints = [node.advertise(topics.SETPOINT, uav) for uav in range(self._drones)]
        self._pose_topics = [(topics.UAV_POSE, uav) for uav in range(self._drones)]
        self._pose_topics += [(topics.USER_POSE, user) for user in range(users)]
        for party, (topic, index) in enumerate(self._pose_topics):
            node.follow(topic, partial(self._on_pose, party), index)
        for uav in range(self._uavs):
            node.follow(topics.CMD_VEL, partial(self._on_command, uav), uav)
        node.listen(topics.LINKS, self._on_links)

    @property
    def late(self) -> int:
        return self._commands.late + int(self._last_links.late)

    @property
    def rejected(self) -> int:
        barriers = (self._poses, self._commands, self._links)
        return sum(each.rejected for each in barriers) + int(self._last_links.rejected)

    def missing(self) -> list[str]:
        """The topics that the open slot waits for."""
        if self._positions is None:
            return [
                topic.name(index)
                for topic, index in map(self._pose_topics.__getitem__, self._poses.missing)
            ]
        commands = [topics.CMD_VEL.name(uav) for uav in self._commands.missing]
        return commands + [topics.LINKS.name() for _ in self._links.missing]

    def open(self, episode: int, slot: int) -> None:
        # An episode leaves one stamp free before its first, for the setpoints of `repeat`.
        stamp = self._stamp + self._slot_ns * (2 if self._stamp and not slot else 1)
        self._stamp = stamp
        self.tick = msg.Tick(header=messages.header(stamp), episode=episode, slot=slot)
        self._positions = self._rulings = None
        self.is_open = True
        self.waiting_since = time.monotonic()
        for answers in (self._poses, self._commands, self._links):
            answers.open(stamp, first=slot == 0)
        if slot == 0:
            noise = NamedNoise(self._node.parameters.seed, [episode], [])
            starts = np.asarray(self._engine.rules.start_xyz(noise))
            self.presence = Presence(self._scenario, starts, self._backend)
            self._gathered: dict[int, np.ndarray] = {}  # where the operator has put users
            if not self._scenario.base:
                self._orders.forget(self.tick.header)
            self.repeat()
        else:
            self._publish_tick()

    def repeat(self) -> None:
        """Play slot 0 again. Once every node has answered it, every topic is known to be connected."""
        for publisher in self._setpoints:
            publisher.publish(Velocity(self._stamp - self._slot_ns, (0.0, 0.0, 0.0)))
        self._publish_tick()
        if self._positions is not None:
            self._publishers[topics.POSITIONS].publish(self._positions)

    def command(self, command: str, uavs: Sequence[int]) -> str | None:
        """The drones hear of it at once, and do not wait for the next slot."""
        refusal = self.presence.command(command, uavs)
        self._publish_orders()
        return refusal

    def gather(self, crowd: FlightEvent, xy: np.ndarray) -> None:
        """From the next slot on, the crowd's users stand at `xy` [2, n]."""
        self.presence.gather(crowd)
        self._gathered |= dict(zip(crowd.users, xy.T, strict=True))

    def deadline(self) -> float:
        """When to go on without what is missing. Lockstep never goes on without poses or links."""
        lockstep = self._node.parameters.lockstep
        if self.tick.slot == 0 or (
            lockstep and (self._positions is None or self._rulings is not None)
        ):
            return math.inf
        waits = 1 if self._rulings is None else 1.25  # the channel's own deadline comes first
        return self.waiting_since + waits * self._node.patience_s(self._commands)

    def advance(self, may_fly: bool, overdue: bool = False) -> bool:
        """Take every step that can be taken. Returns whether the slot has closed."""
        if self._positions is None and (self._poses.complete or overdue):
            self._publish_positions()
            overdue = False
        if (
            self._positions is not None
            and self._rulings is None
            and may_fly
            and (self._commands.complete or overdue)
        ):
            self._publish_setpoints()
            overdue = False
        if self._rulings is not None and (self._links.complete or overdue):
            self._publish_rulings(self._rulings)
        return not self.is_open

    def _publish_orders(self) -> None:
        for duty in self.presence.duties:
            self._orders.publish(duty, self.tick.header)

    def _publish_tick(self) -> None:
        self._publishers[topics.CLOCK].publish(Clock(clock=self.tick.header.stamp))
        self._publishers[topics.TICK].publish(self.tick)

    def _publish_positions(self) -> None:
        answers = self._poses.close()
        self._places = [answer or self._places[party] for party, answer in enumerate(answers)]
        places = np.fromiter(chain.from_iterable(self._places), float).reshape(-1, 3).T.copy()
        drone_xyz, user_xy = places[:, : self._drones], places[:2, self._drones :]
        for user, xy in self._gathered.items():
            user_xy[:, user] = xy
        for uav, flying in self.withdrawn.items():
            self.presence.withdraw(uav, flying)
        self._present = self.presence.next_slot(
            drone_xyz[..., None], user_xy[..., None], self._orders.reports
        )
        self._airframes = self.presence.airframes()
        # Users stand on the ground, whatever height a terminal reports.
        ground_z = self._engine.rules.airspace.ground_z(user_xy)
        self._positions = Opening(
            self._stamp, self.tick.episode, self.tick.slot, self._present, ground_z
        )
        self._publishers[topics.POSITIONS].publish(self._positions)
        self.waiting_since = time.monotonic()

    def _publish_setpoints(self) -> None:
        commands = self._commands.close()
        wanted = np.array([command or (0.0, 0.0, 0.0) for command in commands]).T[:, :, None]
        moves = self._engine.judge(self._present, wanted)
        self._publish_orders()
        flown = self.presence.fly(moves.velocity)[..., 0].T.tolist()
        for publisher, velocity in zip(self._setpoints, flown, strict=True):
            publisher.publish(Velocity(self._stamp, tuple(velocity)))
        self._rulings = msg.Rulings(
            header=self.tick.header,
            cancelled_uavs=messages.indices(moves.cancelled),
            held_uavs=[uav for uav, command in enumerate(commands) if command is None],
        )
        write_duty(self._rulings, self._airframes, self.presence.events)

    def _publish_rulings(self, rulings: msg.Rulings) -> None:
        links = self._last_links = self._links.close()[0] or self._last_links
        rulings.access = links.uav
        rulings.held_users = links.held_users
        rulings.measured_users = links.measured_users
        rulings.measured_power = links.measured_power
        self._publishers[topics.RULINGS].publish(rulings)
        self.is_open = False

    def _on_pose(self, party: int, pose: Place) -> None:
        position = if_sane(*pose.xyz)
        if position is not None or self._places:  # there must be a last pose to fall back on
            self._poses.offer(party, pose.stamp, position)
            if self._poses.complete:
                self._changed()

    def _on_command(self, uav: int, command: Velocity) -> None:
        self._commands.offer(uav, command.stamp, if_sane(*command.xyz))
        self._changed()

    def _on_links(self, links: msg.Links) -> None:
        if len(links.uav) == self._scenario.users.count:
            self._links.offer(0, messages.stamp_of(links), links)
            self._changed()
