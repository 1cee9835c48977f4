"""The stand-in's mind: the modes, refusals and failsafes that each autopilot documents.

Its settings are those of a drone that has been set up as the field guide says.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from ag_comm_sim.vehicles.mavlink.stand_in.airframe import Airframe, Ned

_STILL: Ned = (0.0, 0.0, 0.0)
_IDLE_DISARM_S, _LANDED_DISARM_S = 10.0, 2.0


class Logic(ABC):
    """A `request_` method returns why it refuses, or an empty string."""

    vendor: ClassVar[int]
    custom_modes: ClassVar[dict[str, int]]  # for pilot, external, hold, return and land
    streams_unasked: ClassVar[bool]
    integers_as_bytes: ClassVar[bool]
    parameters: dict[str, float]

    def __init__(self, airframe: Airframe, report: Callable[[str], object]) -> None:
        self.airframe, self._report = airframe, report
        self.mode, self.armed = "pilot", False
        self._over_home = False
        self.arming_fault = ""  # a failing check of its own, such as a compass
        self.time_s = self._idle_s = 0.0
        self._velocity, self._velocity_at = _STILL, -math.inf
        self._flowing_since = self._station_at = math.inf

    @property
    @abstractmethod
    def return_height_m(self) -> float: ...

    @abstractmethod
    def request_mode(self, main: int, sub: int) -> str: ...

    @abstractmethod
    def request_take_off(self, height_m: float) -> str: ...

    @abstractmethod
    def follow(self) -> Ned:
        """The velocity under external control. This is where a lost link is noticed."""

    def on_heartbeat(self, system: int) -> None:
        if system == self.parameters.get("SYSID_MYGCS"):
            self._station_at = self.time_s

    def on_velocity(self, velocity: Ned) -> None:
        if self.time_s - self._velocity_at > 0.5:
            self._flowing_since = self.time_s
        self._velocity, self._velocity_at = velocity, self.time_s

    def switch(self, mode: str) -> None:
        """As a pilot's switch or a failsafe does."""
        if mode != self.mode:
            self.mode = mode
            self._report(f"mode {mode}")

    def request_arm(self) -> str:
        if self.armed:
            return ""
        if self.airframe.satellites < 6:
            return "Arm: need a position estimate"
        if self.mode in ("return", "land"):
            return "Arm: mode not armable"
        if not self.arming_fault:
            self.armed, self._idle_s = True, 0.0
            self._report("armed")
        return self.arming_fault

    def request_disarm(self) -> str:
        if self.airframe.airborne:
            self._report("refused to disarm in the air")
            return "Disarm: not landed"
        self._disarm()
        return ""

    def fly(self, time_s: float, seconds: float) -> None:
        self.time_s = time_s
        self.airframe.fly(self._wanted() if self.armed else None, seconds)
        self._idle_s = 0.0 if self.airframe.airborne else self._idle_s + seconds
        if self._idle_s > (_LANDED_DISARM_S if self.mode in ("land", "return") else _IDLE_DISARM_S):
            self._disarm()

    def _disarm(self) -> None:
        if self.armed:
            self.armed = False
            self._report("disarmed")

    def _wanted(self) -> Ned:
        north, east, _ = self.airframe.position
        distance, height = math.hypot(north, east), self.airframe.height
        if self.mode == "external":
            return self.follow()
        self._over_home = self.mode == "return" and (self._over_home or distance < 1)
        if self.mode == "return" and not self._over_home:
            if height < self.return_height_m - 0.3:
                return 0.0, 0.0, -2.5
            speed = min(5.0, 0.7 * distance)
            return -speed * north / distance, -speed * east / distance, 0.0
        if self.mode in ("return", "land"):
            back = -0.5 * self._over_home
            return back * north, back * east, 3.0 if height > 8 else 1.0
        return _STILL


class Px4Logic(Logic):
    vendor = 12
    # POSCTL, OFFBOARD, AUTO.LOITER, AUTO.RTL, AUTO.LAND
    custom_modes: ClassVar = {
        "pilot": 0x30000,
        "external": 0x60000,
        "hold": 0x3040000,
        "return": 0x5040000,
        "land": 0x6040000,
    }
    streams_unasked = integers_as_bytes = True

    def __init__(self, airframe: Airframe, report: Callable[[str], object]) -> None:
        super().__init__(airframe, report)
        self.parameters = {
            "RTL_RETURN_ALT": 5.0,
            "COM_OBL_RC_ACT": 3,
            "COM_OF_LOSS_T": 1.0,
            "COM_LOW_BAT_ACT": 3,
            "GF_ACTION": 3,
            "GF_MAX_HOR_DIST": 10_000.0,
            "GF_MAX_VER_DIST": 1_000.0,
        }

    @property
    def return_height_m(self) -> float:
        return self.parameters["RTL_RETURN_ALT"]

    def request_mode(self, main: int, sub: int) -> str:
        mode = {
            (3, 0): "pilot",
            (6, 0): "external",
            (4, 3): "hold",
            (4, 5): "return",
            (4, 6): "land",
        }.get((main, sub))
        if mode is None:
            return "Unsupported mode"
        if mode == "external" and (
            self.time_s - self._velocity_at > 0.5 or self.time_s - self._flowing_since < 1
        ):
            return "No offboard signal"
        self.switch(mode)
        return ""

    def request_take_off(self, height_m: float) -> str:
        return "The stand-in takes off in offboard only"

    def follow(self) -> Ned:
        if self.time_s - self._velocity_at > self.parameters["COM_OF_LOSS_T"]:
            self.switch(
                {3: "return", 4: "land", 5: "hold"}.get(
                    int(self.parameters["COM_OBL_RC_ACT"]), "pilot"
                )
            )
        return self._velocity


class ArduPilotLogic(Logic):
    vendor = 3
    # LOITER, GUIDED, BRAKE, RTL, LAND
    custom_modes: ClassVar = {"pilot": 5, "external": 4, "hold": 17, "return": 6, "land": 9}
    streams_unasked = integers_as_bytes = False

    def __init__(self, airframe: Airframe, report: Callable[[str], object]) -> None:
        super().__init__(airframe, report)
        self._climb_to_m = 0.0
        self.parameters = {
            "RTL_ALT": 500,
            "SYSID_MYGCS": 255,
            "FS_GCS_ENABLE": 1,
            "FS_GCS_TIMEOUT": 5.0,
            "FS_OPTIONS": 16,
            "GUID_TIMEOUT": 1.0,
            "BATT_FS_LOW_ACT": 2,
            "FENCE_ENABLE": 1,
            "FENCE_TYPE": 7,
            "FENCE_RADIUS": 10_000.0,
            "FENCE_ALT_MAX": 1_000.0,
        }

    @property
    def return_height_m(self) -> float:
        return self.parameters["RTL_ALT"] / 100

    def request_mode(self, main: int, sub: int) -> str:
        mode = next((name for name, number in self.custom_modes.items() if number == main), None)
        if mode is None:
            return "No such mode"
        self.switch(mode)
        return ""

    def request_take_off(self, height_m: float) -> str:
        if not self.armed or self.mode != "external" or self.airframe.airborne:
            return "Takeoff needs GUIDED, armed and landed"
        self._climb_to_m = height_m
        return ""

    def on_velocity(self, velocity: Ned) -> None:
        self._climb_to_m = 0.0  # a setpoint ends a take-off
        super().on_velocity(velocity)

    def follow(self) -> Ned:
        if (
            self.parameters["FS_GCS_ENABLE"]
            and self.time_s - self._station_at > self.parameters["FS_GCS_TIMEOUT"]
        ):
            self.switch("return")
        if self._climb_to_m:
            return 0.0, 0.0, -min(self._climb_to_m - self.airframe.height, 2.5)
        fresh = self.time_s - self._velocity_at <= self.parameters["GUID_TIMEOUT"]
        return self._velocity if fresh and self.airframe.airborne else _STILL
