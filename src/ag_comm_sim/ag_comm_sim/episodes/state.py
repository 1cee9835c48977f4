"""The truth of a slot, and what agents observe of it."""

from dataclasses import dataclass
from typing import TypeAlias

from ag_comm_sim.arrays import Array
from ag_comm_sim.channels.links import Links
from ag_comm_sim.flight.airframes import Airframes, FlightEvent
from ag_comm_sim.radio import Service
from ag_comm_sim.radio.backhaul import Routes


@dataclass(frozen=True, slots=True)
class Positions:
    """Where everyone is, and who is there. Users stand on the plane z = 0."""

    uav_xyz: Array  # [3, M, E], m
    user_xy: Array  # [2, K, E], m
    uav_active: Array | None = None  # [M, E], one where present; None if all are
    user_active: Array | None = None  # [K, E]
    observer: int | None = None  # the UAV whose own view this is; None if it is the truth

    def links(self) -> Links:
        return Links.between(self.user_xy, self.uav_xyz[:2], self.uav_xyz[2])


@dataclass(frozen=True, slots=True)
class Reception:
    """All that a user observes. Row k belongs to user k alone; a node holds just its own."""

    power: Array  # [K, M, E], W; zero from an absent UAV
    last_power: Array  # [K, M, E], W
    last_choice: Array  # [K, M, E], one-hot; zero in the first slot
    last_load: Array  # [M, E], users
    last_bits: Array  # [K, E]
    first_user: int = 0  # whose the first row is
    backhaul_bps: Array | None = None  # [M, E], what each UAV can offer its users in all

    @property
    def users(self) -> slice:
        return slice(self.first_user, self.first_user + len(self.power))


@dataclass(frozen=True, slots=True)
class Strengths:
    """All that an uplink UAV observes."""

    own_xyz: Array  # [3, E], m
    strength_dbm: Array  # [K, E], from each user, as measured


UavObservation: TypeAlias = Positions | Strengths


@dataclass(frozen=True, slots=True)
class Observations:
    """What the agents know at the start of a slot. A policy is given nothing else."""

    uavs: tuple[UavObservation, ...]  # one for each UAV; those who know the same share an object
    users: Reception
    coordinator: Positions  # for a policy that decides for everyone


@dataclass(frozen=True, slots=True)
class State:
    """A slot under way. Each stage of the engine turns one into the next."""

    positions: Positions
    power: Array  # [K, M, E], W, the truth on each link, but for its fades
    reception: Reception  # what receivers have measured
    service: Service | None = None  # the latest; None until users are first served
    routes: Routes | None = None  # None without a backhaul
    fades: Array | None = None  # [K, M, E], this slot's factors on `power`

    @property
    def faded_power(self) -> Array:
        return self.power if self.fades is None else self.power * self.fades


@dataclass(frozen=True, slots=True)
class Slot:
    """One finished slot, with the positions that it used."""

    positions: Positions
    service: Service
    cancelled: Array  # [M, E]
    airframes: Airframes | None = None  # None without a base, a battery or a command
    events: tuple[FlightEvent, ...] = ()
