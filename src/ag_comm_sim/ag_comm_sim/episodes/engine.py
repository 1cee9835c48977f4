"""The stages of a slot. Batched episodes, the nodes and replays all go through these.

positions → channel → sensing → (policies) → service
                                     ↓
                                   flight → the next positions
"""

from collections.abc import Callable

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.channels.shadowing import Shadowing
from ag_comm_sim.episodes.downlink import DownlinkRules
from ag_comm_sim.episodes.rules import Rules
from ag_comm_sim.episodes.state import Observations, Positions, Reception, State
from ag_comm_sim.episodes.uplink import UplinkRules
from ag_comm_sim.flight.motion import Moves, within_limits
from ag_comm_sim.noise import Noise, normal
from ag_comm_sim.radio import RadioModel, Service
from ag_comm_sim.scenario import Scenario

_RULES: dict[str, Callable[[Scenario], Rules]] = {"downlink": DownlinkRules, "uplink": UplinkRules}


def rules_of(scenario: Scenario) -> Rules:
    return _RULES[scenario.kind](scenario)


class Engine:
    """It holds what lasts for a batch of episodes. All that changes is in the `State` passed to it.

    It runs in the library of its arrays. Without `noise`, there is no shadowing and no error of
    measurement.
    """

    def __init__(self, scenario: Scenario, noise: Noise | None = None) -> None:
        self.scenario = scenario
        self.rules = rules_of(scenario)
        self.radio = RadioModel(scenario)
        self._noise = noise
        channel = scenario.radio.channel
        self._shadowing = Shadowing(channel, noise) if noise and channel.shadowing_db else None

    def open(
        self, positions: Positions, before: State | None = None, power: Array | None = None
    ) -> State:
        """Start the slot that follows `before`, or else the first: the channel, then the receivers.

        `power` stands in for the channel's, where real receivers have measured some of it.
        """
        if power is None:
            power = self.received_power(positions)
        heard = self._as_heard(power)
        if before is None or before.service is None:
            nothing = namespace(heard).zeros_like(heard)
            reception = Reception(heard, heard, nothing, nothing[0], nothing[:, 0])
            return State(positions, power, reception)
        last = before.service
        reception = Reception(heard, before.power, last.joined, last.load, last.bits)
        return State(positions, power, reception, last)

    def received_power(self, positions: Positions) -> Array:
        """The channel: the true power on each link [K, M, E]."""
        links = positions.links()
        power = self.radio.mean_power(links)
        if self._shadowing:
            power = power * self._shadowing.gain(links)
        return self.rules.transmitted(power, positions)

    def observe(self, state: State) -> Observations:
        """Sensing: what each agent knows."""
        uavs = self.rules.uav_observations(state.positions, state.reception)
        return Observations(uavs, state.reception, state.positions)

    def serve(self, state: State, access: Array) -> tuple[State, Service]:
        """Service on the UAVs that users chose [K, E]. They may choose again on the new state."""
        positions, heard = state.positions, state.reception.power
        service = self.radio.serve(state.power, access, positions.uav_active, positions.user_active)
        reception = Reception(heard, heard, service.joined, service.load, service.bits)
        return State(positions, state.power, reception, service), service

    def judge(self, positions: Positions, wanted: Array) -> Moves:
        """Flight: what the rules make of the `wanted` velocities [2 or 3, M, E]."""
        xyz, active = positions.uav_xyz, positions.uav_active
        possible = within_limits(self.scenario, self.rules.airspace, xyz, active, wanted)
        return self.rules.confine(xyz, active, possible)

    def _as_heard(self, power: Array) -> Array:
        error_db = self.scenario.uplink.measurement_noise_db
        if not (self._noise and error_db):
            return power
        return power * 10 ** (normal(self._noise, "measurement")[:, None] * (error_db / 10))
