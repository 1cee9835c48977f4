"""From positions to received power, and from users' choices to bits."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import cast, overload

import numpy as np

from ag_comm_sim.arrays import A, Array, headcount, like, masked, namespace, one_hot, sum_over
from ag_comm_sim.channels import make_channel
from ag_comm_sim.channels.antenna import antenna_gain
from ag_comm_sim.channels.links import Links
from ag_comm_sim.radio.backhaul import BackhaulModel, Routes
from ag_comm_sim.radio.bands import BANDS
from ag_comm_sim.radio.fairness import jain_index
from ag_comm_sim.radio.flows import Flows, fair_rates, flows
from ag_comm_sim.radio.rates import RATE_CURVES
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.radio import Antenna


@overload
def dbm_to_watts(dbm: float) -> float: ...
@overload
def dbm_to_watts(dbm: A) -> A: ...
def dbm_to_watts(dbm: Array | float) -> Array | float:
    return 10.0 ** (dbm / 10 - 3)


def watts_to_dbm(watts: A) -> A:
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
    fair_bits: Array  # [E]
    backhaul: Flows | None = None


class RadioModel:
    """The mean channel, the band and the backhaul. It draws nothing, so any agent can work it out."""

    def __init__(self, scenario: Scenario, prefers_margin: bool = False) -> None:
        """A search `prefers_margin`, so that it has a slope where a modem's rate has none."""
        radio = scenario.radio
        self._scenario = scenario
        self.channel = make_channel(scenario)
        self._antenna = None if radio.antenna == Antenna() else radio.antenna
        self._power_at_1m = dbm_to_watts(radio.tx_power_dbm + radio.channel.reference_gain_db)
        self._symbols_per_slot = radio.bandwidth_hz * scenario.time.slot_s
        noise_w = dbm_to_watts(radio.noise_dbm_per_hz) * radio.bandwidth_hz
        curve = RATE_CURVES[scenario.kind][radio.rate_name]
        self.band = BANDS[scenario.direction.band(radio)](
            noise_w, curve.with_margin() if prefers_margin else curve
        )
        self.backhaul = BackhaulModel(scenario, prefers_margin) if scenario.backhaul else None

    def __deepcopy__(self, memo: object) -> "RadioModel":
        return self  # it never changes, and a site's tables are large

    # Power

    def mean_power(self, links: Links) -> Array:
        """The received power on each link [K, M, E], in watts."""
        power = self._power_at_1m * self.channel.gain(links)
        if self._antenna is None:
            return power
        height_m = self.channel.height_above_users(links)
        return power * antenna_gain(self._antenna, links.ground_distance_sq, height_m)

    @cached_property
    def overhead_power(self) -> float:
        """What a user at the centre receives from right above: a scale for observations."""
        if self._scenario.site:  # its centre may be indoors, so take free space
            gain_dbi = self._scenario.radio.antenna.gain_dbi
            return self._power_at_1m * 10 ** (gain_dbi / 10) / self._scenario.uavs.altitude_m**2
        centre, height = np.zeros((2, 1, 1)), np.full((1, 1), self._scenario.uavs.altitude_m)
        return self.mean_power(Links.between(centre, centre, height)).item()

    # Rates

    def base_stations(self, uav_active: A | None, power: A) -> A | None:
        """The UAVs [M, E] that share the band, which are those present but for mere relays."""
        if self.backhaul is None:
            return uav_active
        carries_one = like(self.backhaul.has_base_station(power.shape[1]), power)
        return masked(carries_one + namespace(power).zeros_like(power[0]), uav_active)

    def links(
        self,
        power: A,
        uav_active: Array | None = None,
        user_active: Array | None = None,
        backhaul_bps: Array | None = None,
    ) -> A:
        """The worth of every link [K, M, E] before loads are known. See `within_backhaul` too."""
        interference = self.band.interference(power, power)
        uavs = cast("A | int", headcount(self.base_stations(uav_active, power), power.shape[1]))
        users = cast("A | int", headcount(user_active, self._scenario.users.count))
        link = self.band.link(power, interference, uavs, users)
        return self.within_backhaul(link, backhaul_bps, uavs, users)

    def within_backhaul(
        self, link: A, backhaul_bps: Array | None, uavs: A | int, users: A | int
    ) -> A:
        """Links [K, M, E], cut to what each UAV can offer its users in all [M, E]."""
        if backhaul_bps is None:
            return link
        part_bps = cast(A, self.part_bits(uavs, users)) / self._scenario.time.slot_s
        most = self.band.link_giving(like(backhaul_bps, link) / part_bps, users / uavs)
        return namespace(link).minimum(link, most)

    def relative_efficiency(self, power: Array, uavs: Array | int) -> Array:
        """Spectral efficiency [K, M, E] under even loads, as a share of that right under a lone UAV."""
        xp = namespace(power)
        noise_w = self.band.uav_noise_w(uavs)
        best = 1 + self.overhead_power / noise_w
        sinr = power / (noise_w + self.band.interference(power, power))
        return xp.log2(1 + sinr) / (math.log2(best) if isinstance(best, float) else xp.log2(best))

    def part_bits(self, uavs: Array | int, users: Array | int) -> Array | float:
        """The bits that a share of 1 bit/s/Hz gives in a slot."""
        return self._symbols_per_slot / self.band.parts(uavs, users)

    def best_slot_bits(self, uavs: int) -> float:
        """What a split band would deliver with every user right under its UAV: a scale for rewards."""
        snr = self.overhead_power * uavs / self.band.noise_w
        # A modem gives nothing on a weak link, and a scale must not be zero.
        efficiency = self.band.curve.efficiency(np.array([snr])).item() or math.log2(1 + snr)
        return self._symbols_per_slot * efficiency

    def serve(
        self,
        power: Array,
        access: Array,
        uav_active: Array | None = None,
        user_active: Array | None = None,
        routes: Routes | None = None,
    ) -> Service:
        """Share out one slot, given each user's choice of UAV [K, E].

        Without `routes`, the backhaul limits nobody.
        """
        uavs = headcount(self.base_stations(uav_active, power), power.shape[1])
        if routes:  # a UAV without a route keeps its part of the band, but takes no users
            uav_active = like(routes.serving, power)
        users = headcount(user_active, len(power))
        joined = masked(one_hot(access, power.shape[1], power), uav_active)
        if user_active is not None:
            joined = joined * user_active[:, None]
        if user_active is not None or uav_active is not None:
            access = namespace(power).where(joined.sum(axis=1) > 0, access, -1)
        load = joined.sum(axis=0)
        own = (power * joined).sum(axis=1, keepdims=True)
        link = self.band.link(own, self.band.interference(power, own), uavs, users)[:, 0]
        company = (joined * load).sum(axis=1).clip(min=1.0)
        bits = self.band.share(link, company) * self.part_bits(uavs, users)
        carried = None
        if routes:
            slot_s = self._scenario.time.slot_s
            wanted_bps = bits / slot_s
            rate_bps = fair_rates(routes, access, wanted_bps)
            carried = flows(routes, joined, rate_bps, wanted_bps)
            bits = namespace(bits).where(carried.limited, rate_bps * slot_s, bits)
        total, squares = sum_over(bits, 0), sum_over(bits * bits, 0)
        jain = jain_index(total, squares, users)
        return Service(power, access, joined, load, bits, total, jain, jain * total, carried)
