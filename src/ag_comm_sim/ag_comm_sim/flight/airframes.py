"""The drones themselves, as opposed to the posts that they hold: their state, and what befalls them."""

import math
from dataclasses import asdict, dataclass
from enum import IntEnum

import numpy as np
from pydantic import TypeAdapter

from ag_comm_sim.scenario import Scenario


class Phase(IntEnum):
    """The messages `Airframe` and `Order` use the same numbers."""

    READY = 0  # parked, with a fresh pack
    TAKING_OFF = 1
    OUTBOUND = 2
    SERVING = 3
    RETURNING = 4
    LANDING = 5
    SWAPPING = 6  # down, and waiting for a pack
    CHECKING = 7  # an autopilot goes through preflight
    GROUNDED = 8  # down, and stays there until it is told to resume
    FAILED = 9

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def is_airborne(self) -> bool:
        return Phase.TAKING_OFF <= self <= Phase.LANDING


@dataclass(frozen=True, slots=True)
class Airframes:
    """Every drone at the start of a slot."""

    xyz: np.ndarray  # [3, N, E], m
    phase: np.ndarray  # [N, E]
    post: np.ndarray  # [N, E], the one that it holds or is on its way to; -1 for none
    battery: np.ndarray  # [N, E], the share that is left; 1 without a battery
    held: np.ndarray  # [N, E], whether it has been told to hold

    @classmethod
    def at_own_posts(cls, xyz: np.ndarray, active: np.ndarray | None) -> "Airframes":
        """A fleet without a base, from its posts' places [3, M, E] and presence [M, E]."""
        present = np.ones(xyz.shape[1:], dtype=bool) if active is None else active > 0
        return cls(
            xyz,
            phase=np.where(present, Phase.SERVING, Phase.FAILED),
            post=np.where(present, np.arange(len(present))[:, None], -1),
            battery=np.ones(present.shape),
            held=np.zeros_like(present),
        )

    @property
    def airborne(self) -> np.ndarray:
        return (self.phase >= Phase.TAKING_OFF) & (self.phase <= Phase.LANDING)


_WORDS = {
    "took_off": "{uav} took off for post {post}",
    "took_post": "{uav} took up post {post}",
    "relieved": "{uav} was relieved at post {post}",
    "left_post": "{uav} left post {post} with no relief there",
    "landed": "{uav} landed",
    "swapped": "{uav} got a fresh pack",
    "ran_flat": "{uav} ran flat",
    "dropped_out": "{uav} dropped out",
    "hold": "{uav} was told to hold",
    "resume": "{uav} was told to resume",
    "return": "{uav} was told to return",
    "land": "{uav} was told to land",
    "confirm_swap": "The pack swap of {uav} was confirmed",
    "fail": "{uav} failed",
    "add_crowd": "{users} joined around {xy}",
    "move_crowd": "{users} moved to around {xy}",
}


@dataclass(frozen=True, slots=True)
class FlightEvent:
    """A step of a drone's duty, or an operator's command."""

    at_s: float  # the start of the first slot in which it holds
    kind: str  # a key of _WORDS
    uav: int = -1  # the drone; -1 for none
    post: int = -1
    users: tuple[int, ...] = ()
    xy: tuple[float, float] = (0.0, 0.0)  # m, of a crowd
    episode: int = 0  # within its batch

    @property
    def text(self) -> str:
        return _WORDS[self.kind].format(
            uav=f"uav_{self.uav}",
            post=self.post,
            users="1 user" if len(self.users) == 1 else f"{len(self.users)} users",
            xy="[{:z.0f}, {:z.0f}]".format(*self.xy),
        )

    def fits(self, scenario: Scenario) -> bool:
        """Whether one that was stored or received can have happened in `scenario`."""
        return (
            self.kind in _WORDS
            and 0 <= self.at_s <= scenario.time.duration_s
            and -1 <= self.uav < scenario.airframes
            and -1 <= self.post < scenario.uavs.count
            and all(0 <= user < scenario.users.count for user in self.users)
            and math.isfinite(sum(self.xy))
        )

    @classmethod
    def from_json(cls, stored: object) -> "FlightEvent":
        """Raises a ValueError if it is not one."""
        return _STORED.validate_python(stored)

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"users": list(self.users), "xy": list(self.xy), "text": self.text}


_STORED = TypeAdapter(FlightEvent)
