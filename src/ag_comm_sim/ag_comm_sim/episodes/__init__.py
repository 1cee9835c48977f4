"""Many episodes of one scenario, stepped together."""

from dataclasses import dataclass

from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.presence import Presence
from ag_comm_sim.flight.motion import Moves, apply_rules, fly, start_xyz
from ag_comm_sim.mobility import RecordedCrowd, make_crowd
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import RadioModel, Service
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions, Reception


@dataclass(frozen=True, slots=True)
class Slot:
    """One finished slot, with the positions that it used."""

    positions: Positions
    service: Service
    cancelled: Array  # [M, E]


class Episodes:
    """A batch of episodes. `positions` is the global state, and `reception` what receivers know.

    It runs in the library of `noise`: NumPy for evaluation, torch for training.
    """

    positions: Positions
    reception: Reception

    def __init__(
        self,
        scenario: Scenario,
        noise: Noise,
        crowd: RecordedCrowd | None = None,
        uav_xyz: Array | None = None,
    ) -> None:
        """`crowd` and `uav_xyz` replace the scenario's users and starting points."""
        self.scenario, self.noise = scenario, noise
        self.radio, self._presence = RadioModel(scenario, noise), Presence(scenario)
        self._crowd = crowd or make_crowd(scenario, noise)
        self._last: Service | None = None
        self._power: Array = None
        self._arrive(start_xyz(scenario, noise) if uav_xyz is None else uav_xyz)

    def step(self, velocity: Array, access: Array) -> Slot:
        """Serve users on their chosen UAVs [K, E], then fly at `velocity` [2, M, E]."""
        return Slot(self.positions, self.serve(access), self.move(velocity).cancelled)

    def serve(self, access: Array) -> Service:
        """The first half of a slot. Calling it again lets users choose again before anyone moves."""
        last = self._last = self.radio.serve(self.positions, self._power, access)
        heard = self.reception.power
        self.reception = Reception(heard, heard, last.joined, last.load, last.bits)
        return last

    def move(self, velocity: Array) -> Moves:
        """The second half of a slot."""
        moves = apply_rules(self.scenario, self.positions, velocity)
        self._crowd.advance()
        self._arrive(fly(self.positions.uav_xyz, moves.velocity, self.scenario.time.slot_s))
        return moves

    def _arrive(self, uav_xyz: Array) -> None:
        self.positions = self._presence.call(uav_xyz, self._crowd.xy)
        last_power, self._power = self._power, self.radio.received_power(self.positions)
        self.reception = self.radio.observe(self._power, last_power, self._last)
