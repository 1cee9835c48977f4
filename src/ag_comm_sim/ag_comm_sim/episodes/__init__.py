"""Many episodes of one scenario, stepped together."""

from dataclasses import replace

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.presence import Presence
from ag_comm_sim.episodes.sensing import Sensors
from ag_comm_sim.episodes.state import Observations, Positions, Reception, Slot
from ag_comm_sim.flight.motion import Moves, fly
from ag_comm_sim.mobility import RecordedCrowd, make_crowd
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import Service
from ag_comm_sim.scenario import Scenario


class Episodes:
    """A batch of episodes: the engine, with users who walk and UAVs that fly as they are told.

    It runs in the library of `noise`: NumPy for evaluation, torch for training.
    """

    def __init__(
        self,
        scenario: Scenario,
        noise: Noise,
        crowd: RecordedCrowd | None = None,
        uav_xyz: Array | None = None,
    ) -> None:
        """`crowd` and `uav_xyz` replace the scenario's users and starting points."""
        self.scenario = scenario
        self.noise = noise
        self.engine = Engine(scenario, noise)
        self._presence = Presence(scenario)
        self._crowd = crowd or make_crowd(scenario, noise)
        if uav_xyz is None:
            uav_xyz = self.engine.rules.start_xyz(noise)
        self.state = self.engine.open(self._presence.next_slot(uav_xyz, self._crowd.xy))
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
        return Slot(self.positions, self.serve(access), self.move(velocity).cancelled)

    def serve(self, access: Array) -> Service:
        """The first half of a slot. Calling it again lets users choose again before anyone moves."""
        self.state, service = self.engine.serve(self.state, access)
        return service

    def move(self, velocity: Array) -> Moves:
        """The second half of a slot."""
        moves = self.engine.judge(self.positions, velocity)
        uav_xyz = fly(self.positions.uav_xyz, moves.velocity, self.scenario.time.slot_s)
        self._crowd.next_slot()
        self.state = self.engine.open(self._presence.next_slot(uav_xyz, self._crowd.xy), self.state)
        self._sense()
        return moves

    def _sense(self) -> None:
        if self._sensors:
            self._sensors.next_slot(self.positions)
