"""What flying costs: the rotary-wing model of Zeng, Xu and Zhang, with climbs and manoeuvres."""

import math
from dataclasses import dataclass

from ag_comm_sim.arrays import A, Array, masked, namespace, squared_norm
from ag_comm_sim.scenario.uavs import Uavs

_BLADE_W = 79.86  # in hover
_INDUCED_W = 88.63  # likewise
_TIP_SPEED_MPS = 120.0
_INDUCED_SPEED_MPS = 4.03
_PARASITE = 0.5 * 0.6 * 1.225 * 0.05 * 0.503  # ½ × drag ratio × air density × solidity × disc area
HOVER_W = _BLADE_W + _INDUCED_W
WEIGHT_N = 20.0

# Flight at v saves at most 1.36 v² watts over a hover, and keeping within r of a point takes an
# acceleration of v²/r on average. At this price, nothing within 10 m is cheaper than a hover.
JOULES_PER_MPS = 14.0
# A simulated UAV can reverse in one slot. The airframe is charged for following it at this rate,
# which costs 56 W: more than the 42.5 W that flight at the best speed saves.
ACCELERATION_MPS2 = 4.0


def battery_j(uavs: Uavs) -> float:
    """What a full pack holds. It is infinite without a battery."""
    if uavs.endurance_min:
        return uavs.endurance_min * 60 * HOVER_W
    return (uavs.battery_wh or math.inf) * 3600


def endurance_s(uavs: Uavs) -> float:
    """How long a full pack lasts in a hover."""
    return battery_j(uavs) / HOVER_W


def level_flight_w(speed_sq: A) -> A:
    """The power for steady, level flight at a squared speed in m²/s²."""
    xp = namespace(speed_sq)
    ratio = speed_sq / (2 * _INDUCED_SPEED_MPS**2)
    # The published term, rearranged so that it loses no digits at speed.
    induced = _INDUCED_W / xp.sqrt(xp.sqrt(1 + ratio * ratio) + ratio)
    blades_and_drag = 3 * _BLADE_W / _TIP_SPEED_MPS**2 + _PARASITE * xp.sqrt(speed_sq)
    return _BLADE_W + induced + blades_and_drag * speed_sq


def circling_w(speed_mps: float, radius_m: A) -> A:
    """The power for steady flight around a circle."""
    speed_sq = namespace(radius_m).full_like(radius_m, speed_mps**2)
    acceleration = (speed_sq / radius_m).clip(max=ACCELERATION_MPS2)
    return level_flight_w(speed_sq) + JOULES_PER_MPS * acceleration


@dataclass(frozen=True, slots=True)
class Consumption:
    """The energy that each UAV has used. It needs only positions, so a replay can work it out."""

    xyz: Array  # [3, M, E], m
    airframe_velocity: Array  # [3, M, E], m/s; follows the flown one as fast as an airframe can
    joules: Array  # [M, E]

    @classmethod
    def at_rest(cls, xyz: Array) -> "Consumption":
        zeros = namespace(xyz).zeros_like(xyz)
        return cls(xyz, zeros, zeros[0])

    def after_slot(self, xyz: Array, active: Array | None, slot_s: float) -> "Consumption":
        """Charge a slot for the move to `xyz` that led to it. A descent gives nothing back."""
        velocity = (xyz - self.xyz) / slot_s
        lag = velocity - self.airframe_velocity
        lag_mps = namespace(xyz).sqrt(squared_norm(lag) + lag[2] * lag[2] + 1e-30)
        change_mps = lag_mps.clip(max=ACCELERATION_MPS2 * slot_s)
        watts = level_flight_w(squared_norm(velocity)) + WEIGHT_N * velocity[2].clip(min=0.0)
        joules = masked(watts * slot_s + JOULES_PER_MPS * change_mps, active)
        return Consumption(
            xyz, self.airframe_velocity + lag * (change_mps / lag_mps), self.joules + joules
        )
