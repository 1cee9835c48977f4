"""From positions to received power, and from users' choices to bits."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ag_comm_sim.arrays import Array, headcount, masked, namespace, one_hot
from ag_comm_sim.channels import CHANNELS, Shadowing
from ag_comm_sim.noise import Noise, normal
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions, Reception


def dbm_to_watts(dbm: Array) -> Array:
    return 10 ** (dbm / 10 - 3)


def watts_to_dbm(watts: Array) -> Array:
    return 10 * namespace(watts).log10(watts + 1e-30) + 30


@dataclass(frozen=True, slots=True)
class Service:
    """What one slot delivered."""

    power: Array  # [K, M, E], W
    access: Array  # [K, E], each user's UAV; -1 for none
    joined: Array  # [K, M, E], the same as one-hot
    load: Array  # [M, E], users
    bits: Array  # [K, E]
    total_bits: Array  # [E]
    jain: Array  # [E]

    @property
    def fair_bits(self) -> Array:
        return self.jain * self.total_bits


class RadioModel:
    """Without `noise` it is the mean model, free of shadowing: what an agent can work out itself.

    The band is divided in one of four ways:
      split    equally among the UAVs, whose users share it in time
      by_load  among the UAVs in proportion to their users, who share it in time
      shared   not at all: each UAV uses all of it, and interferes with the others
      uplink   equally among the users
    """

    def __init__(self, scenario: Scenario, noise: Noise | None = None) -> None:
        radio = scenario.radio
        self._scenario, self._noise = scenario, noise
        self._band = "uplink" if scenario.kind == "uplink" else radio.band
        self._gain = CHANNELS.find(radio.channel.model)
        self._shadowing = (
            Shadowing(radio.channel, noise) if noise and radio.channel.shadowing_db else None
        )
        self._power_at_1m = dbm_to_watts(radio.tx_power_dbm + radio.channel.reference_gain_db)
        self._band_noise_w = dbm_to_watts(radio.noise_dbm_per_hz) * radio.bandwidth_hz
        self._symbols_per_slot = radio.bandwidth_hz * scenario.time.slot_s

    # Power

    def power_at(self, ground_distance_sq: Array, height_m: Array) -> Array:
        """Mean received power in watts. The model starts at 1 m, so nothing lower gains more."""
        channel = self._scenario.radio.channel
        return self._power_at_1m * self._gain(channel, ground_distance_sq, height_m.clip(min=1.0))

    @cached_property
    def overhead_power(self) -> float:
        return self.power_at(np.zeros(1), np.array([self._scenario.uavs.altitude_m])).item()

    def received_power(self, positions: Positions) -> Array:
        """The power on each link [K, M, E]."""
        uav, user = positions.uav_xyz, positions.user_xy
        east, north = user[0][:, None] - uav[0], user[1][:, None] - uav[1]
        power = self.power_at(east * east + north * north, uav[2])
        if self._shadowing:
            power = power * self._shadowing.gain(east, north)
        if self._band == "uplink" and positions.user_active is not None:
            power = power * positions.user_active[:, None]
        return masked(power, positions.uav_active)

    def observe(self, power: Array, last_power: Array | None, last: Service | None) -> Reception:
        """What receivers know at the start of a slot. The first slot has no last one."""
        if self._noise and (error_db := self._scenario.uplink.measurement_noise_db):
            power = power * 10 ** (normal(self._noise, "measurement")[:, None] * (error_db / 10))
        if last is None:
            nothing = namespace(power).zeros_like(power)
            return Reception(power, power, nothing, nothing[0], nothing[:, 0])
        return Reception(power, last_power, last.joined, last.load, last.bits)

    # Rates

    def link(self, own: Array, others: Array, uavs: Array | int, users: Array | int) -> Array:
        """A link's worth before load is known, from its own power and that of the other UAVs."""
        xp = namespace(own)
        if self._band == "shared":
            return xp.log2(1 + own / (others + self._band_noise_w))
        snr = own * (self._parts(uavs, users) / self._band_noise_w)
        return snr if self._band == "by_load" else xp.log2(1 + snr)

    def links(self, power: Array, uavs: Array | int | None = None) -> Array:
        """`link` for every pair [K, M, E]."""
        uavs = power.shape[1] if uavs is None else uavs
        return self.link(
            power, self._interference(power, power, keepdims=True), uavs, self._scenario.users.count
        )

    def share(self, link: Array, company: Array) -> Array:
        """A user's bit/s/Hz of one part of the band, on a UAV that serves `company` users in all."""
        if self._band == "by_load":
            return namespace(link).log2(1 + link / company)
        return link if self._band == "uplink" else link / company

    def relative_efficiency(self, power: Array, uavs: Array | int) -> Array:
        """Spectral efficiency [K, M, E] under even loads, as a share of that right under a lone UAV."""
        xp = namespace(power)
        noise_w = self._band_noise_w / (1 if self._band == "shared" else uavs)
        best = 1 + self.overhead_power / noise_w
        sinr = power / (noise_w + self._interference(power, power, keepdims=True))
        return xp.log2(1 + sinr) / (math.log2(best) if isinstance(best, float) else xp.log2(best))

    def part_bits(self, uavs: Array | int, users: Array | int) -> Array:
        """The bits that a `share` of 1 gives in a slot."""
        return self._symbols_per_slot / self._parts(uavs, users)

    def best_slot_bits(self, uavs: int) -> float:
        """What a split band would deliver with every user right under its UAV: a scale for rewards."""
        return self._symbols_per_slot * math.log2(
            1 + self.overhead_power * uavs / self._band_noise_w
        )

    def serve(self, positions: Positions, power: Array, access: Array) -> Service:
        """Share out one slot, given each user's choice of UAV [K, E]."""
        xp = namespace(power)
        uavs = headcount(positions.uav_active, power.shape[1])
        users = headcount(positions.user_active, len(power))
        joined = masked(one_hot(access, power.shape[1], power), positions.uav_active)
        if positions.user_active is not None:
            joined = joined * positions.user_active[:, None]
        if positions.user_active is not None or positions.uav_active is not None:
            access = xp.where(joined.sum(axis=1) > 0, access, -1)
        load = joined.sum(axis=0)
        own = (power * joined).sum(axis=1)
        link = self.link(own, self._interference(power, own), uavs, users)
        company = (joined * load).sum(axis=1).clip(min=1.0)
        bits = self.share(link, company) * self.part_bits(uavs, users)
        total = bits.sum(axis=0)
        jain = total * total / (users * (bits * bits).sum(axis=0).clip(min=1e-30))
        return Service(power, access, joined, load, bits, total, jain)

    def _parts(self, uavs: Array | int, users: Array | int) -> Array | int:
        return {"split": uavs, "shared": 1}.get(self._band, users)

    def _interference(self, power: Array, own: Array, keepdims: bool = False) -> Array:
        if self._band != "shared":
            return 0.0
        return (power.sum(axis=1, keepdims=keepdims) - own).clip(min=0.0)
