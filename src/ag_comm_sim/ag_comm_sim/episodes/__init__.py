"""Many episodes of one scenario, stepped together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.presence import Presence
from ag_comm_sim.episodes.sensing import Sensors
from ag_comm_sim.episodes.state import Observations, Positions, Reception, Slot
from ag_comm_sim.flight.airframes import FlightEvent
from ag_comm_sim.flight.motion import Moves, fly
from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.mobility import RecordedCrowd, make_crowd
from ag_comm_sim.noise import NamedNoise, Noise
from ag_comm_sim.radio import Service
from ag_comm_sim.scenario import Scenario


class Episodes:
    """A batch of episodes: the engine, with users who walk and UAVs that fly as they are told.

    It runs in the library of `noise`: NumPy for evaluation, torch for training. Training draws its
    noise in bulk and flies the posts alone, as if each relief were on time.
    """

    def __init__(
        self,
        scenario: Scenario,
        noise: Noise,
        crowd: RecordedCrowd | None = None,
        uav_xyz: Array | None = None,
        commands: Sequence[FlightEvent] = (),
    ) -> None:
        """`crowd` and `uav_xyz` replace the scenario's users and starting points.

        `commands` are the events of an earlier flight, whose operator does the same in this one.
        """
        self.scenario = scenario
        self.noise = noise
        self.engine = Engine(scenario, noise)
        self._crowd = crowd or make_crowd(scenario, noise)
        if uav_xyz is None:
            uav_xyz = self.engine.rules.start_xyz(noise)
        starts = np.asarray(uav_xyz) if isinstance(noise, NamedNoise) else None
        self._presence = Presence(scenario, starts, commands=commands)
        self._drone_xyz = uav_xyz  # [3, N, E]
        if scenario.base and starts is not None:
            self._drone_xyz = pad_points(scenario)[..., None].repeat(starts.shape[-1], axis=-1)
        self.state = self.engine.open(self._presence.next_slot(self._drone_xyz, self._crowd.xy))
        self._sensors = Sensors(scenario, noise) if scenario.sensing else None
        self._sense()

    @property
    def positions(self) -> Positions:
        """The truth."""
        return self.state.positions

    @property
    def reception(self) -> Reception:
        """What users observe."""
        return self.state.reception

    def observe(self) -> Observations:
        """What each agent observes."""
        observations = self.engine.observe(self.state)
        if self._sensors is None:
            return observations
        views = map(self._sensors.view, range(self.scenario.uavs.count))
        return replace(observations, uavs=tuple(views))

    def step(self, velocity: Array, access: Array) -> Slot:
        """Serve users on their chosen UAVs [K, E], then fly at `velocity` [2 or 3, M, E]."""
        return self.step_with_moves(velocity, access)[0]

    def step_with_moves(self, velocity: Array, access: Array) -> tuple[Slot, Moves]:
        """As `step`, with what the motion rules made of `velocity`."""
        positions = self.positions
        airframes = self._presence.airframes()
        events = self._presence.events
        service = self.serve(access)
        moves = self.move(velocity)
        return Slot(positions, service, moves.cancelled, airframes, events), moves

    def serve(self, access: Array) -> Service:
        """The first half of a slot. Calling it again lets users choose again before anyone moves."""
        self.state, service = self.engine.serve(self.state, access)
        return service

    def move(self, velocity: Array) -> Moves:
        """The second half of a slot."""
        moves = self.engine.judge(self.positions, velocity)
        drone_xyz = self._drone_xyz if self._presence.duties else self.positions.uav_xyz
        flown = self._presence.fly(moves.velocity)
        self._drone_xyz = fly(drone_xyz, flown, self.scenario.time.slot_s)
        self._crowd.next_slot()
        positions = self._presence.next_slot(self._drone_xyz, self._crowd.xy)
        self.state = self.engine.open(positions, self.state)
        self._sense()
        return moves

    def _sense(self) -> None:
        if self._sensors:
            self._sensors.next_slot(self.positions)
