"""The stand-in as ArduCopter 4.5."""

import math
from collections.abc import Callable
from typing import ClassVar

from ag_comm_sim.vehicles.mavlink.stand_in.airframe import Airframe, Ned
from ag_comm_sim.vehicles.mavlink.stand_in.logic import STILL, Logic, Return

_DEAD_RECKONING_S = 7.5
_HOVER_AMPS = 27.0
_KEEP_LANDING = 8  # FS_OPTIONS
_KEEP_PILOT = 16


class ArduPilotLogic(Logic):
    """A failsafe changes the mode once, as it begins."""

    vendor = 3
    # LOITER, GUIDED, BRAKE, RTL, LAND
    custom_modes: ClassVar = {"pilot": 5, "external": 4, "hold": 17, "return": 6, "land": 9}
    stock: ClassVar = {
        "RTL_ALT": 1500,
        "RTL_ALT_FINAL": 0,
        "RTL_ALT_TYPE": 0,
        "RTL_CLIMB_MIN": 0,
        "RTL_LOIT_TIME": 5000,
        "RTL_SPEED": 0,
        "WPNAV_SPEED": 1000.0,
        "WPNAV_SPEED_DN": 150.0,
        "LAND_SPEED": 50,
        "LAND_SPEED_HIGH": 0,
        "DISARM_DELAY": 10,
        "SYSID_MYGCS": 255,
        "FS_GCS_ENABLE": 0,
        "FS_GCS_TIMEOUT": 5.0,
        "FS_OPTIONS": 16,
        "FS_THR_ENABLE": 1,
        "FS_EKF_ACTION": 1,
        "FS_DR_ENABLE": 2,
        "GUID_TIMEOUT": 3.0,
        "GUID_OPTIONS": 0,
        "OA_TYPE": 0,
        "BATT_MONITOR": 4,
        "BATT_CAPACITY": 3300,
        "BATT_FS_LOW_ACT": 0,
        "BATT_FS_CRT_ACT": 0,
        "BATT_LOW_MAH": 0.0,
        "BATT_CRT_MAH": 0.0,
        "BATT_LOW_VOLT": 10.5,
        "BATT_CRT_VOLT": 0.0,
        "FENCE_ENABLE": 0,
        "FENCE_TYPE": 7,
        "FENCE_ACTION": 1,
        "FENCE_RADIUS": 150.0,
        "FENCE_ALT_MAX": 100.0,
        "FENCE_ALT_MIN": -10.0,
        "SIM_GPS_DISABLE": 0,
        "SIM_GPS_ALT_OFS": 0,
        "SIM_MAG1_FAIL": 0,
        "SIM_BATT_VOLTAGE": 12.6,
        "SIM_WIND_SPD": 4.0,
    }
    prepared: ClassVar = {
        "RTL_ALT": 500,
        "RTL_LOIT_TIME": 110_000,
        "FS_GCS_ENABLE": 1,
        "FS_OPTIONS": 24,
        "GUID_TIMEOUT": 1.0,
        "BATT_FS_LOW_ACT": 2,
        "BATT_FS_CRT_ACT": 1,
        "BATT_CAPACITY": 11_000,
        "BATT_LOW_MAH": 2_200.0,
        "BATT_CRT_MAH": 1_100.0,
        "BATT_CRT_VOLT": 9.9,
    }

    def __init__(self, airframe: Airframe, report: Callable[[str], object], stock: bool) -> None:
        super().__init__(airframe, report, stock)
        self._climb_to_m = 0.0
        self._station_at = math.inf
        self._failsafes: set[str] = set()

    @property
    def has_fix(self) -> bool:
        return not self.parameters["SIM_GPS_DISABLE"]

    @property
    def in_failsafe(self) -> bool:
        return bool(self._failsafes)

    def objections(self) -> list[str]:
        failed = {
            "Need a position estimate": not self.has_fix,
            "Compass not healthy": self.parameters["SIM_MAG1_FAIL"],
            "GCS failsafe on": "GCS" in self._failsafes,
        }
        return [text for text, has_failed in failed.items() if has_failed]

    def on_heartbeat(self, system: int, is_station: bool) -> None:
        if system == self.parameters["SYSID_MYGCS"]:  # whichever of its programs sent it
            self._station_at = self.time_s

    def on_setpoint(self, velocity: Ned, down_m: float | None) -> None:
        if down_m is None:  # it takes a position only on all three axes
            self._climb_to_m = 0.0  # a setpoint ends a take-off
            super().on_setpoint(velocity, down_m)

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

    def set_endurance(self, seconds: float) -> None:
        self.parameters["BATT_CAPACITY"] = round(seconds * _HOVER_AMPS / 3.6)

    def _configure_airframe(self) -> None:
        airframe = self.airframe
        values = self.parameters
        airframe.satellites = 14 if self.has_fix else 3
        airframe.height_offset_m = values["SIM_GPS_ALT_OFS"]
        airframe.wind_mps = values["SIM_WIND_SPD"]
        airframe.endurance_s = 3.6 * values["BATT_CAPACITY"] / _HOVER_AMPS
        airframe.battery_volts = values["SIM_BATT_VOLTAGE"]

    def _run_failsafes(self) -> None:
        actions = self._failsafe_actions()
        for name in actions.keys() - self._failsafes:
            self.notices.append(f"{name} Failsafe")
            landing = self.mode == "land" and int(self.parameters["FS_OPTIONS"]) & _KEEP_LANDING
            if not self.airframe.airborne:
                self._disarm()
            elif actions[name] and not landing:
                self._enter(actions[name] if self.has_fix else "land")
        self._failsafes = set(actions)

    def _failsafe_actions(self) -> dict[str, str]:
        """Each failsafe whose cause is present, with the mode that it leads to, if any."""
        values = self.parameters
        actions = {}
        if values["FS_GCS_ENABLE"] and self.time_s - self._station_at > values["FS_GCS_TIMEOUT"]:
            # BRAKE counts as a pilot's mode.
            kept = self.mode in ("pilot", "hold") and int(values["FS_OPTIONS"]) & _KEEP_PILOT
            action = {5: "land", 7: "hold"}.get(int(values["FS_GCS_ENABLE"]), "return")
            actions["GCS"] = "" if kept else action
        if self.armed and self.blind_s > _DEAD_RECKONING_S:
            actions["EKF"] = "pilot" if values["FS_EKF_ACTION"] == 2 else "land"
        left_mah = values["BATT_CAPACITY"] * self.airframe.battery_percent / 100
        for level in ("LOW", "CRT"):
            drained = 0 < values[f"BATT_{level}_MAH"] > left_mah
            if drained or self.airframe.battery_volts < values[f"BATT_{level}_VOLT"]:
                modes = {0: "", 1: "land", 7: "hold"}
                actions[f"Battery {level}"] = modes.get(
                    int(values[f"BATT_FS_{level}_ACT"]), "return"
                )
        return actions

    def _follow(self) -> Ned:
        if self._climb_to_m:
            return 0.0, 0.0, -min(self._climb_to_m - self.airframe.height, 2.5)
        fresh = self.time_s - self._velocity_at <= self.parameters["GUID_TIMEOUT"]
        return self._velocity if fresh and self.airframe.airborne else STILL

    def _plan_return(self) -> Return:
        values = self.parameters
        height_m = max(
            values["RTL_ALT"] / 100, self.airframe.height + values["RTL_CLIMB_MIN"] / 100
        )
        speed_mps = (values["RTL_SPEED"] or values["WPNAV_SPEED"]) / 100
        wait_s = values["RTL_LOIT_TIME"] / 1e3
        final_m = values["RTL_ALT_FINAL"] / 100
        return Return(height_m, speed_mps, height_m, wait_s, final_m)

    def _disarm_after_s(self) -> float:
        return (
            1.0 if self.mode in ("land", "return") else self.parameters["DISARM_DELAY"] or math.inf
        )
