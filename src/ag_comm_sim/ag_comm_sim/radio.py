"""The downlink: from positions to received power, and from users' choices to bits."""

import math
from dataclasses import dataclass

from ag_comm_sim.arrays import Array, headcount, masked, namespace, one_hot
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions, Reception


def dbm_to_watts(dbm: Array) -> Array:
    return 10 ** (dbm / 10 - 3)


@dataclass(frozen=True, slots=True)
class Service:
    """What one slot delivered."""

    access: Array  # [K, E], each user's UAV; -1 for none
    joined: Array  # [K, M, E], the same as one-hot
    load: Array  # [M, E], users
    bits: Array  # [K, E]
    total_bits: Array  # [E]
    jain: Array  # [E]

    @property
    def fair_bits(self) -> Array:
        return self.jain * self.total_bits


class Downlink:
    """A band split equally among the UAVs, each of which shares its slot equally among its users."""

    def __init__(self, scenario: Scenario) -> None:
        radio = scenario.radio
        self._power_at_1m = dbm_to_watts(radio.tx_power_dbm + radio.channel.reference_gain_db)
        self._band_noise_w = dbm_to_watts(radio.noise_dbm_per_hz) * radio.bandwidth_hz
        self._symbols_per_slot = radio.bandwidth_hz * scenario.time.slot_s
        self._altitude_m = scenario.uavs.altitude_m

    def power_at(self, ground_distance_sq: Array, height_m: Array) -> Array:
        """Received power in watts. The model starts at 1 m, so nothing nearer gains more."""
        height_sq = namespace(height_m).clip(height_m * height_m, min=1.0)
        return self._power_at_1m / (ground_distance_sq + height_sq)

    def received_power(self, positions: Positions) -> Array:
        """Each user's power from each UAV [K, M, E]."""
        uav, user = positions.uav_xyz, positions.user_xy
        east, north = user[0][:, None] - uav[0], user[1][:, None] - uav[1]
        return masked(self.power_at(east * east + north * north, uav[2]), positions.uav_active)

    def efficiency(self, power: Array, uavs: Array | int) -> Array:
        """Spectral efficiency in bit/s/Hz, when `uavs` UAVs split the band."""
        return namespace(power).log2(1 + power * (uavs / self._band_noise_w))

    def best_efficiency(self, uavs: int) -> float:
        """The efficiency right under a UAV: the natural scale for networks' inputs."""
        snr = self._power_at_1m / self._altitude_m**2 * uavs / self._band_noise_w
        return math.log1p(snr) / math.log(2)

    def best_slot_bits(self, uavs: int) -> float:
        """What a slot would deliver with every user right under its UAV."""
        return self._symbols_per_slot * self.best_efficiency(uavs)

    def serve(self, positions: Positions, power: Array, access: Array) -> Service:
        """Share out one slot, given each user's choice of UAV [K, E]."""
        xp = namespace(power)
        user_count, uav_count = power.shape[:2]
        uavs = headcount(positions.uav_active, uav_count)
        joined = masked(one_hot(access, uav_count, power), positions.uav_active)
        if positions.user_active is not None:
            joined = joined * positions.user_active[:, None]
        load = xp.sum(joined, axis=0)
        symbols_each = (self._symbols_per_slot / uavs) / xp.clip(load, min=1.0)
        own_power = xp.sum(power * joined, axis=1)
        bits = self.efficiency(own_power, uavs) * xp.sum(joined * symbols_each, axis=1)
        total = xp.sum(bits, axis=0)
        squares = xp.clip(xp.sum(bits * bits, axis=0), min=1e-30)
        jain = total * total / (headcount(positions.user_active, user_count) * squares)
        return Service(access, joined, load, bits, total, jain)


def observe(power: Array, last_power: Array | None, last: Service | None) -> Reception:
    """What users know at the start of a slot. The first slot has no last one."""
    if last is None:
        nothing = namespace(power).zeros_like(power)
        return Reception(power, power, nothing, nothing[0], nothing[:, 0])
    return Reception(power, last_power, last.joined, last.load, last.bits)
