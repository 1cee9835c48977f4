"""Who is present in each slot: by the scenario's events, the batteries, the duty stage and commands."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ag_comm_sim.arrays import Array, like, namespace
from ag_comm_sim.episodes.state import Positions
from ag_comm_sim.flight.airframes import Airframes, FlightEvent
from ag_comm_sim.flight.backends import BACKENDS, Backend
from ag_comm_sim.flight.commands import COMMANDS, give_command
from ag_comm_sim.flight.drone import Report
from ag_comm_sim.flight.duty import Duty
from ag_comm_sim.flight.energy import Consumption, battery_j
from ag_comm_sim.flight.pads import top_z
from ag_comm_sim.scenario import Scenario


class Presence:
    """Follows one batch of episodes from its first slot.

    Without a base, each drone holds its own post until it leaves, which works on whole batches in
    either library. A base, or the first command, brings in a duty stage for each episode.
    """

    def __init__(
        self,
        scenario: Scenario,
        starts: np.ndarray | None = None,
        backend: Backend = BACKENDS["kinematic"],
        commands: Sequence[FlightEvent] = (),
    ) -> None:
        """`starts` [3, M, E] are the posts' first places; without them, a base is passed over.

        `commands` are the events of an earlier flight, whose operator is to do the same again.
        """
        self.duties: list[Duty] = []
        self.events: tuple[FlightEvent, ...] = ()  # those of the open slot
        self._scenario = scenario
        self._starts = starts
        self._backend = backend
        self._slot = 0
        self._scripted = sorted(scenario.events, key=lambda event: event.at_s)
        self._commands = deque(commands)
        self._crowd_events: list[FlightEvent] = []
        self._has_absences = scenario.has_absences
        self._runs_flat = scenario.uavs.has_battery and not scenario.base
        self._consumption: Consumption | None = None
        self._uavs = np.ones((scenario.uavs.count, 1))
        self._users = np.ones((scenario.users.count, 1))
        for event in reversed(self._scripted):  # a user whose first event is to join starts absent
            self._users[list(event.users)] = event.action == "leave"
        self._users[scenario.users.from_the_start :] = 0

    # A slot

    def next_slot(
        self, drone_xyz: Array, user_xy: Array, reports: Mapping[int, Report] | None = None
    ) -> Positions:
        """The next slot's positions, with their masks. `drone_xyz` is [3, N, E]."""
        now_s = self._slot * self._scenario.time.slot_s
        if not self._slot and self._scenario.base and self._starts is not None:
            self._start_duties(np.asarray(drone_xyz))
        self._repeat_commands(now_s)
        self._apply_due_events()
        self._slot += 1
        self._drone_xyz = drone_xyz
        if not (self._has_absences or self.duties):
            self._positions = Positions(drone_xyz, user_xy)
        else:
            users = like(self._users, user_xy) * namespace(user_xy).ones_like(user_xy[0])
            uav_xyz, uavs = (
                self._posts(now_s, reports or {}) if self.duties else (drone_xyz, self._not_flat())
            )
            self._positions = Positions(uav_xyz, user_xy, uavs, users)
        if self.duties or self._crowd_events or self.events:
            self._collect_events(now_s)
        return self._positions

    def fly(self, judged: Array) -> Array:
        """The drones' velocities [3, N, E], from the posts' [3, M, E]."""
        if not self.duties:
            return judged
        posts = np.asarray(judged)
        return np.stack([duty.fly(posts[..., e]) for e, duty in enumerate(self.duties)], axis=-1)

    def airframes(self) -> Airframes | None:
        """The open slot's, in NumPy. None if the posts' positions and masks say all there is."""
        xyz = self._drone_xyz
        if not isinstance(xyz, np.ndarray):
            return None
        if self.duties:
            rows = [
                [(drone.phase, drone.post, drone.battery, drone.held) for drone in duty.drones]
                for duty in self.duties
            ]
            phase, post, battery, held = np.array(rows, dtype=float).T
            return Airframes(xyz, phase.astype(int), post.astype(int), battery, held > 0)
        if self._consumption is None:
            return None
        left = 1 - np.asarray(self._consumption.joules) / battery_j(self._scenario.uavs)
        serving = Airframes.at_own_posts(xyz, np.asarray(self._positions.uav_active))
        return replace(serving, battery=left.clip(min=0.0))

    # An operator's commands, for a batch of one episode

    def command(self, command: str, uavs: Sequence[int]) -> str | None:
        """Returns why it is refused, if it is."""
        if self.duties:
            return give_command(self.duties[0], command, uavs)
        duty = self._duty_without_base()
        if not (refusal := give_command(duty, command, uavs)):
            self.duties = [duty]
        return refusal

    def withdraw(self, uav: int, flying: bool) -> None:
        """A vehicle has left the service by itself."""
        for duty in self.duties:
            duty.withdraw(duty.drones[uav], flying)
        if not self.duties:
            self._uavs[uav] = 0
            self._has_absences = True

    @property
    def absent_users(self) -> list[int]:
        return np.flatnonzero(self._users == 0).tolist()

    def gather(self, crowd: FlightEvent) -> None:
        """Let a crowd that is added join. Where its users stand is up to the caller."""
        self._crowd_events.append(crowd)
        if crowd.kind == "add_crowd":
            self._users[list(crowd.users)] = 1

    def _start_duties(self, pads: np.ndarray) -> None:
        assert self._starts is not None
        self.duties = [
            Duty(self._scenario, self._backend, pads[..., episode], self._starts[..., episode])
            for episode in range(pads.shape[-1])
        ]

    def _duty_without_base(self) -> Duty:
        """A drone's home is then the ground under its start."""
        assert self._starts is not None
        starts = self._starts[..., 0]
        pads = np.vstack([starts[:2], top_z(self._scenario.allowed_airspace, starts[:2])])
        duty = Duty(self._scenario, self._backend, pads, starts)
        active = self._positions.uav_active
        present = self._uavs * (1 if active is None else np.asarray(active))
        duty.take_over(np.asarray(self._drone_xyz)[..., 0], present[:, 0], self._consumption)
        return duty

    def _repeat_commands(self, now_s: float) -> None:
        while self._commands and self._slot and self._commands[0].at_s <= now_s + 1e-6:
            event = self._commands.popleft()
            if event.users:
                self.gather(event)
            elif event.kind in COMMANDS:
                self.command(event.kind, [event.uav])

    # The masks

    def _posts(self, now_s: float, reports: Mapping[int, Report]) -> tuple[np.ndarray, np.ndarray]:
        """The posts' places [3, M, E], and which are held [M, E]."""
        xyz = np.asarray(self._drone_xyz)
        for episode, duty in enumerate(self.duties):
            duty.open(now_s, xyz[..., episode], reports)
        places = np.array([[post.place for post in duty.posts] for duty in self.duties])
        held = [[post.holder is not None for post in duty.posts] for duty in self.duties]
        return np.ascontiguousarray(places.T), np.ascontiguousarray(np.array(held, dtype=float).T)

    def _not_flat(self) -> Array:
        xyz = self._drone_xyz
        uavs = like(self._uavs, xyz) * namespace(xyz).ones_like(xyz[0])
        if self._runs_flat:
            used = self._consumption or Consumption.at_rest(xyz)
            uavs = uavs * (used.joules < battery_j(self._scenario.uavs))
            self._consumption = used.after_slot(xyz, uavs, self._scenario.time.slot_s)
        return uavs

    def _apply_due_events(self) -> None:
        slot_s = self._scenario.time.slot_s
        while self._scripted and self._slot >= math.ceil(self._scripted[0].at_s / slot_s - 1e-9):
            event = self._scripted.pop(0)
            self._users[list(event.users)] = event.action == "join"
            self._uavs[list(event.uavs)] = 0
            for duty in self.duties:
                for post in (duty.posts[index] for index in event.uavs):
                    if drone := post.holder or post.relief:
                        duty.fail(drone, "dropped_out")

    def _collect_events(self, now_s: float) -> None:
        events = [replace(event, at_s=now_s) for event in self._crowd_events]
        self._crowd_events = []
        for episode, duty in enumerate(self.duties):
            events += [replace(event, at_s=now_s, episode=episode) for event in duty.take_events()]
        self.events = tuple(events)
