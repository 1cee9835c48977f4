"""What agents observe."""

from dataclasses import dataclass

from ag_comm_sim.arrays import Array


@dataclass(frozen=True, slots=True)
class Positions:
    """Where everyone is: all that a UAV observes. Users stand on the plane z = 0."""

    uav_xyz: Array  # [3, M, E], m
    user_xy: Array  # [2, K, E], m
    uav_active: Array | None = None  # [M, E], one where present; None if all are
    user_active: Array | None = None  # [K, E]


@dataclass(frozen=True, slots=True)
class Reception:
    """All that a user observes. Row k belongs to user k alone; a node holds just its own."""

    power: Array  # [K, M, E], W; zero from an absent UAV
    last_power: Array  # [K, M, E], W
    last_choice: Array  # [K, M, E], one-hot; zero in the first slot
    last_load: Array  # [M, E], users
    last_bits: Array  # [K, E]
    first_user: int = 0  # whose the first row is

    @property
    def users(self) -> slice:
        return slice(self.first_user, self.first_user + len(self.power))
