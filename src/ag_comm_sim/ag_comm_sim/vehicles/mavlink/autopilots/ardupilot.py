"""ArduPilot Copter."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pymavlink import mavutil
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.arrays import Array
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile, Mode, Values
from ag_comm_sim.vehicles.mavlink.autopilots.review import LONGEST_RUN_ON_S, Change, Review
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.port import Message

# Version 4.7 renames these, and counts them in metres and not centimetres.
_IN_METRES = {
    "RTL_ALT": "RTL_ALT_M",
    "RTL_ALT_FINAL": "RTL_ALT_FINAL_M",
    "RTL_CLIMB_MIN": "RTL_CLIMB_MIN_M",
    "RTL_SPEED": "RTL_SPEED_MS",
    "WPNAV_SPEED": "WP_SPD",
}
_STATION_ID = ("SYSID_MYGCS", "MAV_GCS_SYSID")
_FENCE_CEILING = 1  # FENCE_TYPE
_FENCE_RADIUS = 2
_FENCE_SHAPES = 4
_FENCE_FLOOR = 8
_KEEP_LANDING = 8  # FS_OPTIONS
_KEEP_PILOT = 16
_UNSTABILISED = 16 | 32  # GUID_OPTIONS


class ArduCopter(AutopilotProfile):
    name = "ArduPilot"
    modes: ClassVar = {"ours": 4, "return": 6, "land": 9}  # GUIDED, RTL, LAND
    # Faster heartbeats show a pilot's switch sooner. PX4 refuses them.
    streams_hz: ClassVar = {mavlink.MAVLINK_MSG_ID_HEARTBEAT: 5.0}
    required_parameters = (
        *_IN_METRES.items(),
        _STATION_ID,
        *((name,) for name in ("RTL_ALT_TYPE", "RTL_LOIT_TIME", "GUID_TIMEOUT", "BATT_MONITOR")),
        *((f"FS_{name}",) for name in ("GCS_ENABLE", "GCS_TIMEOUT", "OPTIONS", "THR_ENABLE")),
        ("FS_EKF_ACTION",),
    )
    # Those of a feature exist only while it is on, or in some versions.
    optional_parameters = (
        *("MAV_GCS_SYSID_HI", "GUID_OPTIONS", "OA_TYPE", "FS_DR_ENABLE", "DISARM_DELAY"),
        *("LAND_SPEED", "LAND_SPEED_HIGH", "WPNAV_SPEED_DN"),
        *(f"BATT_{name}" for name in ("FS_LOW_ACT", "FS_CRT_ACT", "CAPACITY")),
        *(f"BATT_{name}" for name in ("LOW_MAH", "CRT_MAH", "LOW_VOLT", "CRT_VOLT")),
        *(f"FENCE_{name}" for name in ("ENABLE", "AUTOENABLE", "TYPE", "ACTION", "RADIUS")),
        *(f"FENCE_ALT_{name}" for name in ("MAX", "MAX_TP", "MIN")),
    )
    parameter_file_suffix = ".param"
    lives_on_setpoints = sends_events = False
    counts_charge_from_boot = True

    def mode_name(self, custom_mode: int) -> str:
        return str(mavutil.mode_mapping_acm.get(custom_mode, custom_mode))

    def mode_arguments(self, mode: Mode) -> tuple[float, ...]:
        return mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, self.modes[mode]

    def hold_height(self, link: Link, velocity_xy: Array, altitude_m: float) -> None:
        # It sums our velocities into a position that it holds, so no climb means this height.
        link.send_setpoint(np.append(velocity_xy, 0.0))

    def decode(self, parameter: Message) -> float:
        return float(parameter.param_value)

    def review(self, review: Review) -> None:
        _review_return(review)
        _review_failsafes(review)
        _review_battery(review)
        if _fence(review.values):
            _review_fence(review)

    def parameter_file(self, changes: Sequence[Change], link: Link) -> str:
        """Mission Planner's and MAVProxy's."""
        return "".join(f"# {each.reason}\n{each.name} {each.value:.8g}\n" for each in changes)

    def heeds_fence_shapes(self, values: Values) -> bool:
        return bool(_fence(values) & _FENCE_SHAPES)

    def has_fence_limits(self, values: Values) -> bool:
        return bool(_fence(values) & _FENCE_RADIUS)

    def return_speed_mps(self, values: Values) -> float:
        speeds = (_named(values, old) for old in ("RTL_SPEED", "WPNAV_SPEED"))
        return next((values[name] / per_metre for name, per_metre in speeds if values[name]), 0.0)

    def landing_speeds_mps(self, values: Values) -> tuple[float, float]:
        high = values.get("LAND_SPEED_HIGH") or values.get("WPNAV_SPEED_DN", 0)
        return high / 100, values.get("LAND_SPEED", 0) / 100

    def battery_failsafe_percent(self, values: Values) -> float:
        return 100 * values.get("BATT_LOW_MAH", 0) / (values.get("BATT_CAPACITY") or math.inf)

    def heartbeat_timeout_s(self, values: Values) -> float:
        return values["FS_GCS_TIMEOUT"]


def _named(values: Values, old_name: str) -> tuple[str, int]:
    """This firmware's name for a parameter, and its value for one metre."""
    return (old_name, 100) if old_name in values else (_IN_METRES[old_name], 1)


def _fence(values: Values) -> int:
    """The kinds of fence that will be on in flight."""
    enabled = values.get("FENCE_ENABLE") or values.get("FENCE_AUTOENABLE")
    return int(values.get("FENCE_TYPE", 0)) if enabled else 0


def _review_return(review: Review) -> None:
    values = review.values
    review.return_height(*_named(values, "RTL_ALT"))
    review.one_of(
        _named(values, "RTL_CLIMB_MIN")[0], (0,), "its return would climb out of its layer"
    )
    review.one_of("RTL_ALT_TYPE", (0,), "its return would follow the terrain out of its layer")
    review.one_of("OA_TYPE", (0,), "its return would not go straight home")
    review.wait_over_home("RTL_LOIT_TIME", per_unit=1000)
    review.one_of(_named(values, "RTL_ALT_FINAL")[0], (0,), "its return would hover and not land")
    if values.get("DISARM_DELAY"):  # zero never disarms it while it idles, but LAND does
        review.within("DISARM_DELAY", 8, math.inf, 10, "it would disarm before the fleet takes off")


def _review_failsafes(review: Review) -> None:
    # The other actions land where it is, hover, or retrace its path through the lower layers.
    review.one_of("FS_GCS_ENABLE", (1,), "it would not come home if the link failed")
    review.within("FS_GCS_TIMEOUT", 4, 10, 5, "it would misjudge when the link has failed")
    for name in _STATION_ID:
        review.one_of(
            name, (review.needs.our_system_id,), "its link failsafe watches another station"
        )
    review.one_of("MAV_GCS_SYSID_HI", (0,), "its link failsafe watches another station")
    reason = "its link failsafe would take it from the pilot, or out of a landing"
    review.bits("FS_OPTIONS", reason, on=_KEEP_LANDING | _KEEP_PILOT)
    review.within(
        "GUID_TIMEOUT", 0.5, LONGEST_RUN_ON_S, 1, "it would misjudge when the link has failed"
    )
    review.bits("GUID_OPTIONS", "it would drift with the wind", off=_UNSTABILISED)
    review.one_of("FS_THR_ENABLE", (1, 0), "it would not come home if the pilot's radio failed")
    review.one_of("FS_EKF_ACTION", (1, 3), "it would not land without a position")
    review.one_of("FS_DR_ENABLE", (2, 0, 1), "it would leave its layer without a GPS")


def _review_battery(review: Review) -> None:
    review.one_of("BATT_FS_LOW_ACT", (2,), "it has no safe battery failsafe")
    review.one_of("BATT_FS_CRT_ACT", (1,), "it would not land on a nearly empty battery")
    late = "its battery failsafe would act too late"
    capacity = review.values.get("BATT_CAPACITY", 0)
    # It will not arm unless each critical threshold is below the low one.
    review.within("BATT_LOW_MAH", 0.12 * capacity, 0.45 * capacity, round(0.2 * capacity), late)
    review.within("BATT_CRT_MAH", 0.03 * capacity, 0.119 * capacity, round(0.1 * capacity), late)
    # The charge is counted only since boot, so on a used pack these are the ones that act.
    if cells := review.needs.cells:
        low = review.values.get("BATT_LOW_VOLT", 0)
        if not 3.0 * cells <= low < review.needs.volts:
            low = round(3.5 * cells, 1)
        review.within("BATT_LOW_VOLT", low, low, low, late)
        review.within("BATT_CRT_VOLT", 2.7 * cells, low - 0.05, round(low - 0.2 * cells, 1), late)


def _review_fence(review: Review) -> None:
    kinds = _fence(review.values)
    review.one_of("FENCE_ACTION", (1,), "its fence would not bring it home")
    if kinds & _FENCE_RADIUS:
        review.fence_radius("FENCE_RADIUS")
    if kinds & _FENCE_CEILING:
        review.one_of("FENCE_ALT_MAX_TP", (1,), "its fence's height is not measured from its home")
        review.fence_height("FENCE_ALT_MAX")
    if kinds & _FENCE_FLOOR:
        review.fence_floor("FENCE_ALT_MIN")
