"""The stages of a slot. Batched episodes, the nodes and replays all go through these.

positions → channel, backhaul routes → sensing → (policies) → service
                                                      ↓
                                                    flight → the next positions
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ag_comm_sim.arrays import Array, like, namespace, sum_over
from ag_comm_sim.channels.shadowing import Shadowing
from ag_comm_sim.episodes.downlink import DownlinkRules
from ag_comm_sim.episodes.rules import Rules
from ag_comm_sim.episodes.state import Observations, Positions, Reception, State
from ag_comm_sim.episodes.uplink import UplinkRules
from ag_comm_sim.flight.motion import Moves, within_limits
from ag_comm_sim.noise import Noise, normal
from ag_comm_sim.radio import RadioModel, Service
from ag_comm_sim.radio.backhaul import Routes
from ag_comm_sim.radio.flows import supply_bps
from ag_comm_sim.scenario import Scenario

_RULES: dict[str, Callable[[Scenario], Rules]] = {"downlink": DownlinkRules, "uplink": UplinkRules}


def rules_of(scenario: Scenario) -> Rules:
    return _RULES[scenario.kind](scenario)


class Engine:
    """It holds what lasts for a batch of episodes. All that changes is in the `State` passed to it.

    It runs in the library of its arrays. Without `noise`, there is no shadowing, no fading and no
    error of measurement.
    """

    def __init__(self, scenario: Scenario, noise: Noise | None = None) -> None:
        self.scenario = scenario
        self.rules = rules_of(scenario)
        self.radio = RadioModel(scenario)
        self._noise = noise
        channel = scenario.radio.channel
        self._shadowing = Shadowing(channel, noise) if noise and channel.shadowing_db else None
        self._has_fading = self.radio.channel.fades
        self._faded_slots = 0

    def open(
        self,
        positions: Positions,
        before: State | None = None,
        power: Array | None = None,
        slot: int | None = None,
    ) -> State:
        """Start the slot that follows `before`, or else the first: the channel, then the receivers.

        `power` stands in for the channel's, where real receivers have measured some of it. A caller
        that may miss slots gives the number of this `slot`, so that it meets the same fades.
        """
        if power is None:
            power = self.received_power(positions)
        routes = self._routes(positions, before)
        if routes:  # a base station that is cut off stops transmitting, so that its users leave
            power = power * like(routes.serving, power)
        fades = self._fades(positions, slot)
        heard = self._as_heard(self._measurable(power, fades))
        last = before.service if before else None
        if before is None or last is None:
            nothing = namespace(heard).zeros_like(heard)
            reception = Reception(heard, heard, nothing, nothing[0], nothing[:, 0])
        else:
            last_power = self._measurable(before.power, before.fades)
            reception = Reception(heard, last_power, last.joined, last.load, last.bits)
        return State(positions, power, self._with_supply(reception, routes), last, routes, fades)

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
        power = state.faded_power
        service = self.radio.serve(
            power, access, positions.uav_active, positions.user_active, state.routes
        )
        reception = Reception(heard, heard, service.joined, service.load, service.bits)
        reception = self._with_supply(reception, state.routes)
        return State(positions, state.power, reception, service, state.routes, state.fades), service

    def judge(self, positions: Positions, wanted: Array) -> Moves:
        """Flight: what the rules make of the `wanted` velocities [2 or 3, M, E]."""
        xyz, active = positions.uav_xyz, positions.uav_active
        possible = within_limits(self.scenario, self.rules.airspace, xyz, active, wanted)
        return self.rules.confine(xyz, active, possible)

    def _fades(self, positions: Positions, slot: int | None) -> Array | None:
        if not (self._noise and self._has_fading):
            return None
        links = positions.links()
        missed = 0 if slot is None else max(0, slot - self._faded_slots)
        for _ in range(missed):
            self.radio.channel.fading(links, self._noise)
        self._faded_slots += missed + 1
        return self.radio.channel.fading(links, self._noise)

    def _measurable(self, power: Array, fades: Array | None) -> Array:
        if fades is None or not self.radio.channel.fading_is_measured:
            return power
        return power * fades

    def _routes(self, positions: Positions, before: State | None) -> Routes | None:
        if self.radio.backhaul is None:
            return None
        if before and _hovers(before.positions, positions):
            return before.routes
        return self.radio.backhaul.routes(positions.uav_xyz, positions.uav_active)

    def _with_supply(self, reception: Reception, routes: Routes | None) -> Reception:
        if routes is None:
            return reception
        bits = sum_over(reception.last_choice * reception.last_bits[:, None], 0)
        supply = supply_bps(routes, reception.last_load, bits / self.scenario.time.slot_s)
        return replace(reception, backhaul_bps=supply)

    def _as_heard(self, power: Array) -> Array:
        error_db = self.scenario.uplink.measurement_noise_db
        if not (self._noise and error_db):
            return power
        return power * 10 ** (normal(self._noise, "measurement")[:, None] * (error_db / 10))


def _hovers(then: Positions, now: Positions) -> bool:
    """Whether the fleet is as it was. Tensors never count, since each has a gradient of its own."""
    return (
        isinstance(now.uav_xyz, np.ndarray)
        and np.array_equal(then.uav_xyz, now.uav_xyz)
        and np.array_equal(np.asarray(then.uav_active), np.asarray(now.uav_active))
    )
