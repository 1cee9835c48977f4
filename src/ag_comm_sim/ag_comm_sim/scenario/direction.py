"""What the key `kind` decides: which way the data flows, and all the settings that follow from it.

`ag_comm_sim.episodes` has the rules by which each direction is played.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from ag_comm_sim.scenario.area import Area
from ag_comm_sim.scenario.radio import Radio
from ag_comm_sim.scenario.uavs import Uavs
from ag_comm_sim.scenario.uplink import Uplink


class Direction(ABC):
    users_choose: ClassVar[bool]  # whether users are agents, who each pick a UAV
    uavs_see_users: ClassVar[bool]  # if not, a UAV has to keep moving to sense where they are
    starts_anywhere: ClassVar[bool]  # whether UAVs start at random, unless `uavs.start` is given
    headline: ClassVar[str]  # the figure that policies are ranked by
    hidden_figures: ClassVar[tuple[str, ...]] = ()  # those that tables leave out
    policy: ClassVar[str]  # the shipped policy that flies by default
    learner: ClassVar[str]  # the algorithm that trains by default
    best_baseline: ClassVar[str]
    sizing_keys: ClassVar[tuple[str, ...]]  # the keys that size a network with a flat input
    defaults: ClassVar[Mapping[str, Mapping[str, object]]] = {}  # by section

    @abstractmethod
    def band(self, radio: Radio) -> str:
        """How the band is divided."""

    @abstractmethod
    def check(self, area: Area, uavs: Uavs, radio: Radio, uplink: Uplink) -> None:
        """Raise a ValueError over settings that make no sense in this direction."""


class DownlinkDirection(Direction):
    """UAVs are base stations, as in Ding et al."""

    users_choose = True
    uavs_see_users = True
    starts_anywhere = False
    headline = "fair_mbit"
    policy = "pmaddpg"
    learner = "pmaddpg"
    best_baseline = "planner"
    sizing_keys = ("uavs.count", "users.count")

    def band(self, radio: Radio) -> str:
        return radio.band

    def check(self, area: Area, uavs: Uavs, radio: Radio, uplink: Uplink) -> None:
        if uplink != Uplink():
            raise ValueError("the uplink section needs 'kind: uplink'")
        if uavs.start is None and uavs.start_radius_m > area.size_m / 2:
            raise ValueError(
                f"uavs.start_radius_m {uavs.start_radius_m:g} is outside the field; "
                f"use {area.size_m / 2:g} or less, or raise area.size_m"
            )


class UplinkDirection(Direction):
    """One UAV collects from users whom it finds by their signal strength, as in Yin et al."""

    users_choose = False
    uavs_see_users = False
    starts_anywhere = True
    headline = "sum_rate"
    hidden_figures = ("fair_mbit", "handovers_per_user", "violations")
    policy = "dpg"
    learner = "dpg"
    best_baseline = "informed"
    sizing_keys = ("uplink.history", "users.count")
    defaults: ClassVar = {
        "time": {"slot_s": 2},
        "uavs": {"count": 1},
        "users": {"count": 5, "mobility": {"model": "still"}},
    }

    def band(self, radio: Radio) -> str:
        return "per_user"

    def check(self, area: Area, uavs: Uavs, radio: Radio, uplink: Uplink) -> None:
        if uavs.count != 1 or radio.band != "split":
            raise ValueError(
                "an uplink has one UAV and a channel for each user; leave uavs.count and radio.band out"
            )


DIRECTIONS: dict[str, Direction] = {"downlink": DownlinkDirection(), "uplink": UplinkDirection()}
