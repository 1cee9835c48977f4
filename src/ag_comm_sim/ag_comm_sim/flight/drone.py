"""What the duty stage knows of one drone."""

import math
from dataclasses import dataclass, field

import numpy as np

from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.flight.transit import Route


@dataclass(frozen=True, slots=True)
class Report:
    """What a vehicle that flies its own legs says of itself. NaN is not known."""

    finished: int = -1  # the phase whose leg it has flown
    swaps: int = 0  # which pack the rest is about
    ready: bool = False  # it has passed preflight
    simulated: bool = False
    battery: float = math.nan  # share
    drain: float = math.nan  # share per second
    way_home_s: float = math.nan
    low_battery: bool = False  # it has turned home by itself


@dataclass(eq=False, slots=True)
class Drone:
    uav: int
    pad: np.ndarray  # [3], m
    xyz: np.ndarray
    phase: Phase
    post: int = -1  # the one that it holds or is on its way to
    goal: np.ndarray = field(default_factory=lambda: np.zeros(3))  # where its phase ends
    report: Report = Report()

    battery: float = 1.0  # share
    back_hover_s: float = 0.0  # the energy that it needs to get home, as seconds of hover
    on_post_since: tuple[float, float] = (0.0, 1.0)  # the time, and its battery then
    swaps: int = 0
    has_fresh_pack: bool = True
    pack_at_s: float = math.inf

    held: bool = False
    held_down_to: float = 0.0  # a hold ends when it would land with less than this share
    recalled: bool = False  # once it is down, it stays there
    withdrawn: bool = False  # its vehicle takes no more orders

    corners: Route = field(default_factory=list)  # what is left of its way
    waits: bool = False  # for its relief, whatever the policy asks
    patience_s: float = 0.0  # for getting back to its post's place, before the policy takes over
    nearest_m: float = math.inf  # that it has been to its next corner
    stalled_s: float = 0.0  # since it last flew straight and got nearer than that
    turns_left: bool | None = None  # while it steps around another

    def aims_at(self, place: np.ndarray) -> bool:
        return bool(self.corners) and place is self.corners[0]

    @property
    def is_homebound(self) -> bool:
        return self.phase in (Phase.RETURNING, Phase.LANDING)

    @property
    def is_over_pad(self) -> bool:
        return self.phase in (Phase.TAKING_OFF, Phase.LANDING)

    @property
    def is_due(self) -> bool:
        """Whether it takes off as soon as the air over its pad is clear."""
        return self.phase is Phase.READY and self.post >= 0
