"""What the two stand-in autopilots have in common: arming, modes, returning and landing."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from ag_comm_sim.vehicles.mavlink.stand_in.airframe import Airframe, Ned

STILL: Ned = (0.0, 0.0, 0.0)


@dataclass
class Return:
    """A return under way. Heights are above home."""

    height_m: float
    speed_mps: float
    wait_height_m: float
    wait_s: float
    final_height_m: float = 0.0  # above zero, it hovers there
    over_home: bool = False


class Logic(ABC):
    """A `request_` method returns why it refuses, or an empty string."""

    vendor: ClassVar[int]
    custom_modes: ClassVar[dict[str, int]]  # for pilot, external, hold, return, land and descend
    stock: ClassVar[dict[str, float]]
    prepared: ClassVar[dict[str, float]]  # for a drone that is set up to fly on a small field

    def __init__(self, airframe: Airframe, report: Callable[[str], object], stock: bool) -> None:
        self.airframe = airframe
        self._report = report
        self.parameters = self.stock | ({} if stock else self.prepared)
        self.mode = "pilot"
        self.armed = False
        self.arming_fault = ""  # a check that runs only as it arms, such as the throttle stick's
        self.notices: list[str] = []  # for the link to send
        self.time_s = self.started_at_s = 0.0
        self.blind_s = 0.0  # since it last had a fix
        self._idle_s = 0.0
        self._has_flown = False
        self._velocity = STILL
        self._velocity_at = -math.inf
        self._return: Return | None = None
        self._anchor = tuple(airframe.position)  # where it hovers or lands

    @property
    @abstractmethod
    def has_fix(self) -> bool: ...

    @property
    @abstractmethod
    def in_failsafe(self) -> bool: ...

    @abstractmethod
    def objections(self) -> list[str]:
        """Why it would not arm now."""

    @abstractmethod
    def request_mode(self, main: int, sub: int) -> str: ...

    @abstractmethod
    def request_take_off(self, height_m: float) -> str: ...

    @abstractmethod
    def on_heartbeat(self, system: int, is_station: bool) -> None: ...

    @abstractmethod
    def _configure_airframe(self) -> None:
        """Apply the simulator's parameters."""

    @abstractmethod
    def _run_failsafes(self) -> None: ...

    @abstractmethod
    def _follow(self) -> Ned:
        """The velocity under external control."""

    @abstractmethod
    def _plan_return(self) -> Return: ...

    @abstractmethod
    def _disarm_after_s(self) -> float:
        """Of standing on the ground."""

    @abstractmethod
    def set_endurance(self, seconds: float) -> None:
        """Of a full pack."""

    def on_setpoint(self, velocity: Ned, down_m: float | None) -> None:
        self._velocity = velocity
        self._velocity_at = self.time_s

    def switch(self, mode: str) -> None:
        """As a pilot's switch does."""
        self._enter(mode)

    def request_arm(self) -> str:
        if self.armed:
            return ""
        if self.mode in ("return", "land"):
            return "Mode not armable"
        if refusal := next(iter(self.objections()), self.arming_fault):
            return refusal
        self.armed = True
        self._idle_s = 0.0
        self._has_flown = False
        self._report("armed")
        return ""

    def request_disarm(self) -> str:
        if self.airframe.airborne:
            self._report("refused to disarm in the air")
            return "Not landed"
        self._disarm()
        return ""

    def fly(self, time_s: float, seconds: float) -> None:
        self.time_s = time_s
        self.blind_s = 0.0 if self.has_fix else self.blind_s + seconds
        self._configure_airframe()
        self._run_failsafes()
        self.airframe.fly(self._wanted(seconds) if self.armed else None, seconds)
        self._has_flown |= self.airframe.airborne
        self._idle_s = 0.0 if self.airframe.airborne else self._idle_s + seconds
        if self._idle_s > self._disarm_after_s():
            self._disarm()

    def _enter(self, mode: str) -> None:
        if mode != self.mode:
            self.mode = mode
            self._anchor = tuple(self.airframe.position)
            self._return = self._plan_return() if mode == "return" else None
            self._report(f"mode {mode}")

    def _disarm(self) -> None:
        if self.armed:
            self.armed = False
            self._report("disarmed")

    def _wanted(self, seconds: float) -> Ned:
        if self.mode == "external":
            return self._follow()
        if self._return and self.airframe.airborne:
            return self._returning(self._return, seconds)
        north, east, _ = self.airframe.position
        # Without a position, the wind takes it.
        level = (self._anchor[0] - north, self._anchor[1] - east) if self.has_fix else (0.0, 0.0)
        landing = self.mode in ("return", "land", "descend")
        return 0.5 * level[0], 0.5 * level[1], self._landing_mps * landing

    @property
    def _landing_mps(self) -> float:
        return 1.5 if self.airframe.height > 8 else 0.8

    def _returning(self, plan: Return, seconds: float) -> Ned:
        north, east, _ = self.airframe.position
        distance = math.hypot(north, east)
        height = self.airframe.height
        speed = min(plan.speed_mps, math.sqrt(3 * distance), 0.7 * distance) / max(distance, 1e-9)
        level = (-speed * north, -speed * east)

        def sink_to(goal_m: float) -> float:
            return min(max(height - goal_m, -2.5), 1.5)

        plan.over_home |= distance < 1
        if not plan.over_home:
            must_climb = height < plan.height_m - 0.5
            return *((0.0, 0.0) if must_climb else level), sink_to(plan.height_m)
        if plan.wait_s > 0:
            plan.wait_s -= seconds * (abs(height - plan.wait_height_m) < 1)
            return *level, sink_to(plan.wait_height_m)
        return *level, sink_to(plan.final_height_m) if plan.final_height_m else self._landing_mps
