"""The uplink of Yin et al.: one UAV, which is told signal strengths and never a user's position."""

import math
from dataclasses import dataclass

from ag_comm_sim.arrays import Array, headcount, like, masked, namespace
from ag_comm_sim.episodes.rules import Bounds, PaperTask, Rules
from ag_comm_sim.episodes.state import Observations, Positions, Reception, Slot, Strengths
from ag_comm_sim.flight.motion import Moves, slide_along_edge
from ag_comm_sim.flight.starts import open_starts
from ag_comm_sim.noise import Noise
from ag_comm_sim.radio import Service, watts_to_dbm
from ag_comm_sim.scenario import Scenario

_LARGEST_DIFFERENCE_DB = 30.0  # a user who comes or goes is no cue to steer by


class UplinkRules(Rules):
    def start_xyz(self, noise: Noise) -> Array:
        """Anywhere in the field that the airspace allows."""
        east, north = (noise.uniform(purpose, shared=True) for purpose in ("uav_x", "uav_y"))
        xp = namespace(east)
        if self.scenario.uavs.start:
            return self.given_starts(east)
        if not self.scenario.allowed_airspace.is_uniform:
            places = like(open_starts(self.scenario), east)
            return places[:, xp.astype(east * (places.shape[1] - 1), xp.int64)]
        x, y = ((draw - 0.5) * self.scenario.area.size_m for draw in (east, north))
        return xp.stack([x, y, xp.full_like(x, self.scenario.uavs.altitude_m)])

    def transmitted(self, power: Array, positions: Positions) -> Array:
        if positions.user_active is not None:
            power = power * positions.user_active[:, None]
        return masked(power, positions.uav_active)

    def uav_observations(self, positions: Positions, reception: Reception) -> tuple[Strengths]:
        return (strengths_heard(positions, reception),)

    def confine(self, xyz: Array, active: Array | None, velocity: Array) -> Moves:
        return slide_along_edge(self.scenario, self.airspace, xyz, velocity)

    def slot_figures(self, slot: Slot) -> dict[str, Array]:
        return {"sum_rate": sum_rate(self.scenario, slot.positions, slot.service)}

    def paper_task(self) -> PaperTask:
        return UplinkTask(self.scenario)


def strengths_heard(positions: Positions, reception: Reception) -> Strengths:
    return Strengths(positions.uav_xyz[:, 0], watts_to_dbm(reception.power[:, 0]))


def sum_rate(scenario: Scenario, positions: Positions, service: Service) -> Array:
    """The uplink's measure [E], in bit/s/Hz: the sum of each user's efficiency on its own channel."""
    users = headcount(positions.user_active, scenario.users.count)
    return service.total_bits * users / (scenario.radio.bandwidth_hz * scenario.time.slot_s)


@dataclass(frozen=True, slots=True)
class History:
    """What the UAV remembers of its last L slots, the latest first. It starts as zeros."""

    latest: Strengths
    differences: Array  # [L, K, E], dB
    moves: Array  # [L, 3, E], m
    slots: int  # how many it has seen

    @property
    def length(self) -> int:
        return len(self.moves)

    @property
    def full(self) -> bool:
        return self.slots > self.length


def remember(scenario: Scenario, history: History | None, heard: Strengths) -> History:
    """The history after one more slot. There is none before the first."""
    xp = namespace(heard.own_xyz)
    if history is None:
        differences, moves = (
            xp.stack([xp.zeros_like(each)] * scenario.uplink.history)
            for each in (heard.strength_dbm, heard.own_xyz)
        )
        return History(heard, differences, moves, slots=1)
    change = heard.strength_dbm - history.latest.strength_dbm
    change = xp.where(xp.abs(change) < _LARGEST_DIFFERENCE_DB, change, 0.0)
    move = heard.own_xyz - history.latest.own_xyz
    return History(
        heard,
        xp.concat([change[None], history.differences[:-1]]),
        xp.concat([move[None], history.moves[:-1]]),
        history.slots + 1,
    )


class UplinkTask(PaperTask):
    """The UAV's vector is its last L strength differences in dB, and then its last L moves."""

    _history: History | None = None

    def bounds(self) -> list[Bounds]:
        length = self.scenario.uplink.history * (self.scenario.users.count + 2)
        return [Bounds(-math.inf, math.inf, length)]

    def vectors(self, observations: Observations) -> list[Array]:
        (heard,) = observations.uavs
        assert isinstance(heard, Strengths)
        history = self._history = remember(self.scenario, self._history, heard)
        stride_m = self.scenario.stride_m
        parts = (history.differences, history.moves[:, :2] / stride_m)
        return [
            namespace(heard.own_xyz).concat([each.reshape(-1, each.shape[-1]) for each in parts])
        ]

    def rewards(self, slot: Slot, moves: Moves) -> Array:
        return sum_rate(self.scenario, slot.positions, slot.service)[None]
