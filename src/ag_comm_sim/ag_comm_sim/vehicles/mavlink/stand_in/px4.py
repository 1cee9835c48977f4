"""The stand-in as PX4."""

import math
from collections.abc import Callable
from typing import ClassVar

from ag_comm_sim.vehicles.mavlink.stand_in.airframe import Airframe, Ned
from ag_comm_sim.vehicles.mavlink.stand_in.logic import Logic, Return

NO_POSITION = "No valid position estimate"
NO_STATION = "No connection to the ground control station"
NO_MISSION = "No valid mission available"
NO_SETPOINTS = "No offboard signal"

_DEAD_RECKONING_S = 5.5
_UNHELD_SINK_MPS = 0.03  # without a height to hold, it drifts
_MODES = {(3, 0): "pilot", (6, 0): "external", (4, 3): "hold", (4, 5): "return", (4, 6): "land"}


class Px4Logic(Logic):
    """It remembers the mode that was chosen, and goes back to it when a failsafe's cause has gone."""

    vendor = 12
    # POSCTL, OFFBOARD, AUTO.LOITER, AUTO.RTL, AUTO.LAND, AUTO.DESCEND
    custom_modes: ClassVar = {
        "pilot": 0x30000,
        "external": 0x60000,
        "hold": 0x3040000,
        "return": 0x5040000,
        "land": 0x6040000,
        "descend": 0x14040000,
    }
    stock: ClassVar = {
        "RTL_RETURN_ALT": 30.0,
        "RTL_CONE_ANG": 45,
        "RTL_TYPE": 0,
        "RTL_DESCEND_ALT": 10.0,
        "RTL_LAND_DELAY": 0.0,
        "RTL_PLD_MD": 0,
        "MPC_XY_CRUISE": 5.0,
        "MPC_LAND_SPEED": 0.7,
        "MPC_Z_VEL_MAX_DN": 1.5,
        "MPC_Z_V_AUTO_DN": 1.5,
        "COM_DISARM_LAND": 2.0,
        "COM_DISARM_PRFLT": 10.0,
        "COM_HOME_EN": 1,
        "COM_OBL_RC_ACT": 0,
        "COM_OF_LOSS_T": 1.0,
        "COM_FAIL_ACT_T": 5.0,
        "COM_POS_FS_ACT": 0,
        "COM_GNSSLOSS_ACT": 0,
        "COM_WIND_MAX_ACT": 0,
        "COM_LOW_BAT_ACT": 3,
        "COM_ARM_MIS_REQ": 0,
        "NAV_DLL_ACT": 0,
        "NAV_RCL_ACT": 2,
        "BAT_CRIT_THR": 0.07,
        "BAT1_N_CELLS": 4,
        "GF_ACTION": 2,
        "GF_MAX_HOR_DIST": 0.0,
        "GF_MAX_VER_DIST": 0.0,
        "SIM_GPS_USED": 14,
        "SIM_BAT_DRAIN": 1_500.0,
        "SIM_BAT_MIN_PCT": 0.0,
        "SIH_WIND_E": 4.0,
    }
    prepared: ClassVar = {
        "RTL_RETURN_ALT": 5.0,
        "RTL_CONE_ANG": 0,
        "RTL_DESCEND_ALT": 500.0,
        "RTL_LAND_DELAY": 200.0,
        "COM_OBL_RC_ACT": 3,
    }

    def __init__(self, airframe: Airframe, report: Callable[[str], object], stock: bool) -> None:
        super().__init__(airframe, report, stock)
        self.mode = self._chosen = self._chosen_to_arm = "hold"
        self._failsafe = ""
        self._down_m: float | None = None
        self._flowing_since = math.inf
        self._station_at = -math.inf

    @property
    def has_fix(self) -> bool:
        return self.parameters["SIM_GPS_USED"] >= 4

    @property
    def has_position(self) -> bool:
        return self.blind_s < _DEAD_RECKONING_S

    @property
    def in_failsafe(self) -> bool:
        return bool(self._failsafe)

    @property
    def _has_setpoints(self) -> bool:
        return self.time_s - self._velocity_at <= self.parameters["COM_OF_LOSS_T"]

    def objections(self) -> list[str]:
        failed = {
            NO_POSITION: not self.has_fix,
            NO_STATION: self.parameters["NAV_DLL_ACT"] and self.time_s > self._station_at + 10,
            NO_MISSION: self.parameters["COM_ARM_MIS_REQ"],
            NO_SETPOINTS: self.mode == "external" and not self._has_setpoints,
        }
        return [text for text, has_failed in failed.items() if has_failed]

    def on_heartbeat(self, system: int, is_station: bool) -> None:
        if is_station:
            self._station_at = self.time_s

    def on_setpoint(self, velocity: Ned, down_m: float | None) -> None:
        if self.time_s - self._velocity_at > 1.0:
            self._flowing_since = self.time_s
        self._down_m = down_m
        super().on_setpoint(velocity, down_m)

    def switch(self, mode: str) -> None:
        self._chosen = mode
        self._enter(self._failsafe if self._failsafe == "descend" else mode)

    def request_mode(self, main: int, sub: int) -> str:
        mode = _MODES.get((main, sub))
        if mode is None:
            return "Unsupported mode"
        flowing = self._has_setpoints and self.time_s - self._flowing_since >= 1
        if mode == "external" and not flowing:
            return NO_SETPOINTS
        self.switch(mode)
        return ""

    def request_arm(self) -> str:
        self._chosen_to_arm = self._chosen
        return super().request_arm()

    def request_take_off(self, height_m: float) -> str:
        return "The stand-in takes off in offboard only"

    def set_endurance(self, seconds: float) -> None:
        self.parameters["SIM_BAT_DRAIN"] = seconds

    def _configure_airframe(self) -> None:
        airframe = self.airframe
        values = self.parameters
        airframe.satellites = int(values["SIM_GPS_USED"])
        airframe.wind_mps = values["SIH_WIND_E"]
        airframe.endurance_s = values["SIM_BAT_DRAIN"]
        airframe.battery_volts = 4 * (3.6 + 0.0045 * airframe.battery_percent)

    def _run_failsafes(self) -> None:
        failsafe = self._needed_failsafe() if self.armed else ""
        if failsafe and failsafe != self._failsafe:
            self.notices.append(f"Failsafe activated: switching to {failsafe}")
        self._failsafe = failsafe
        self._enter(failsafe or self._chosen)

    def _needed_failsafe(self) -> str:
        values = self.parameters
        if not self.has_position:
            return "descend"
        empty = self.airframe.battery_percent < 100 * values["BAT_CRIT_THR"]
        if empty and values["COM_LOW_BAT_ACT"] and self._chosen != "land":
            return "land" if values["COM_LOW_BAT_ACT"] == 2 else "return"
        if self._chosen == "external" and not self._has_setpoints:
            return {3: "return", 4: "land", 5: "hold"}.get(int(values["COM_OBL_RC_ACT"]), "pilot")
        return ""

    def _follow(self) -> Ned:
        north, east, down = self._velocity
        if self._down_m is not None:
            return north, east, min(max(self._down_m + self.airframe.height, -3.0), 1.5)
        return north, east, down + _UNHELD_SINK_MPS

    def _plan_return(self) -> Return:
        values = self.parameters
        # With a cone, the parameter is the highest that it returns at as well as the lowest.
        own_m = 0.0 if values["RTL_CONE_ANG"] else self.airframe.height
        height_m = max(values["RTL_RETURN_ALT"], own_m)
        wait_s = math.inf if values["RTL_LAND_DELAY"] < 0 else values["RTL_LAND_DELAY"]
        wait_height_m = min(values["RTL_DESCEND_ALT"], height_m)
        return Return(height_m, values["MPC_XY_CRUISE"], wait_height_m, wait_s)

    def _disarm_after_s(self) -> float:
        seconds = self.parameters["COM_DISARM_LAND" if self._has_flown else "COM_DISARM_PRFLT"]
        return seconds if seconds > 0 else math.inf

    def _disarm(self) -> None:
        if self.armed and self._chosen in ("return", "land"):
            self._chosen = self._chosen_to_arm
        super()._disarm()
