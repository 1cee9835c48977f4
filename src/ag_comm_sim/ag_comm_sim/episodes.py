"""Many episodes of one scenario, stepped together."""

from dataclasses import dataclass

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.mobility import Crowd, RecordedCrowd
from ag_comm_sim.motion import Moves, apply_rules, fly, start_xyz
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import Downlink, Service, observe
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions


@dataclass(frozen=True, slots=True)
class Slot:
    """One finished slot, with the positions that it used."""

    positions: Positions
    service: Service
    cancelled: Array  # [M, E]


class Episodes:
    """A batch of episodes. `positions` is what UAVs observe, and `reception` what users do.

    It runs in the library of `noise`: NumPy for evaluation, torch for training.
    """

    def __init__(
        self,
        scenario: Scenario,
        noise: Noise,
        crowd: RecordedCrowd | None = None,
        uav_xyz: Array | None = None,
    ) -> None:
        """`crowd` and `uav_xyz` replace the scenario's users and starting circle."""
        self.scenario, self.noise = scenario, noise
        self._downlink = Downlink(scenario)
        self._crowd = crowd or Crowd(scenario, noise)
        user_xy = self._crowd.xy
        if uav_xyz is None:
            uav_xyz = start_xyz(scenario, user_xy) + namespace(user_xy).zeros_like(user_xy[0, 0])
        self.positions = Positions(uav_xyz, user_xy)
        self.reception = observe(self._downlink.received_power(self.positions), None, None)
        self._last: Service | None = None

    def step(self, velocity: Array, access: Array) -> Slot:
        """Serve users on their chosen UAVs [K, E], then fly at `velocity` [2, M, E]."""
        return Slot(self.positions, self.serve(access), self.move(velocity).cancelled)

    def serve(self, access: Array) -> Service:
        """The first half of a slot. Calling it again lets users choose again before anyone moves."""
        power = self.reception.power
        self._last = self._downlink.serve(self.positions, power, access)
        self.reception = observe(power, power, self._last)
        return self._last

    def move(self, velocity: Array) -> Moves:
        """The second half of a slot."""
        moves = apply_rules(self.scenario, self.positions, velocity)
        self._crowd.advance()
        uav_xyz = fly(self.positions.uav_xyz, moves.velocity, self.scenario.time.slot_s)
        self.positions = Positions(uav_xyz, self._crowd.xy)
        power = self._downlink.received_power(self.positions)
        self.reception = observe(power, self.reception.power, self._last)
        return moves
