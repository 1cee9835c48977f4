"""PX4."""

import struct
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.arrays import Array
from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile, Mode, Values
from ag_comm_sim.vehicles.mavlink.autopilots.review import LONGEST_RUN_ON_S, Change, Review
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.port import Message
from ag_comm_sim.vehicles.mavlink.px4_events import NO_STATION

_AUTO = 4
_MAIN_MODES = {
    1: "Manual",
    2: "Altitude",
    3: "Position",
    5: "Acro",
    6: "Offboard",
    7: "Stabilized",
    10: "Termination",
    11: "Altitude Cruise",
}
_AUTO_MODES = {2: "Takeoff", 3: "Hold", 4: "Mission", 5: "Return", 6: "Land", 20: "Descend"}
_CELL_VOLTS = (2.8, 4.45)  # what a cell that is fit to fly can read


class Px4(AutopilotProfile):
    name = "PX4"
    modes: ClassVar = {
        "ours": 6 << 16,
        "return": _AUTO << 16 | 5 << 24,
        "land": _AUTO << 16 | 6 << 24,
    }
    streams_hz: ClassVar = {mavlink.MAVLINK_MSG_ID_ALTITUDE: 2.0}
    required_parameters = tuple(
        (name,)
        for name in (
            *("RTL_RETURN_ALT", "RTL_CONE_ANG", "RTL_TYPE", "RTL_DESCEND_ALT", "RTL_LAND_DELAY"),
            *("MPC_XY_CRUISE", "COM_DISARM_LAND", "COM_DISARM_PRFLT", "COM_HOME_EN"),
            *("COM_OBL_RC_ACT", "COM_OF_LOSS_T", "NAV_DLL_ACT", "NAV_RCL_ACT"),
            *("COM_LOW_BAT_ACT", "BAT_CRIT_THR"),
            *("GF_ACTION", "GF_MAX_HOR_DIST", "GF_MAX_VER_DIST"),
        )
    )
    optional_parameters = (
        *("RTL_PLD_MD", "COM_FAIL_ACT_T", "COM_POS_FS_ACT", "COM_GNSSLOSS_ACT"),
        *("COM_WIND_MAX_ACT", "BAT1_N_CELLS"),
        *("MPC_LAND_SPEED", "MPC_Z_VEL_MAX_DN", "MPC_Z_V_AUTO_DN"),
    )
    parameter_file_suffix = ".params"
    lives_on_setpoints = sends_events = True
    counts_charge_from_boot = False

    def mode_name(self, custom_mode: int) -> str:
        main = custom_mode >> 16 & 255
        sub = custom_mode >> 24
        known = _AUTO_MODES.get(sub) if main == _AUTO else _MAIN_MODES.get(main)
        return known or f"{main}.{sub}"

    def mode_arguments(self, mode: Mode) -> tuple[float, ...]:
        number = self.modes[mode]
        return mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, number >> 16 & 255, number >> 24

    def hold_height(self, link: Link, velocity_xy: Array, altitude_m: float) -> None:
        # PX4 holds a height only if it is told one, and takes it only in its local frame.
        heights = link.latest["ALTITUDE"]
        above_sea_m = altitude_m + link.origin.altitude_m
        local_m = above_sea_m - heights.altitude_amsl + heights.altitude_local
        link.send_setpoint(np.append(velocity_xy, 0.0), local_m if np.isfinite(local_m) else None)

    def decode(self, parameter: Message) -> float:
        """PX4 sends an integer's bytes in the float field."""
        if parameter.param_type == mavlink.MAV_PARAM_TYPE_REAL32:
            return float(parameter.param_value)
        return int(struct.unpack("<i", struct.pack("<f", parameter.param_value))[0])

    def review(self, review: Review) -> None:
        _review_return(review)
        _review_failsafes(review)
        _review_battery(review)
        values = review.values
        limited = values["GF_MAX_HOR_DIST"] > 0 or values["GF_MAX_VER_DIST"] > 0
        if values["GF_ACTION"] and (limited or review.needs.has_fence_shapes):
            review.one_of("GF_ACTION", (3,), "its fence would not bring it home")
            if values["GF_MAX_HOR_DIST"] > 0:
                review.fence_radius("GF_MAX_HOR_DIST")
            if values["GF_MAX_VER_DIST"] > 0:
                review.fence_height("GF_MAX_VER_DIST")

    def parameter_file(self, changes: Sequence[Change], link: Link) -> str:
        """QGroundControl's."""
        system, component = link.target
        lines = ["# Vehicle-Id Component-Id Name Value Type"]
        for change in changes:
            kind = link.parameters[change.name].param_type
            lines.append(f"# {change.reason}")
            lines.append(f"{system}\t{component}\t{change.name}\t{change.value:.8g}\t{kind}")
        return "\n".join([*lines, ""])

    def heeds_fence_shapes(self, values: Values) -> bool:
        return bool(values["GF_ACTION"])

    def has_fence_limits(self, values: Values) -> bool:
        return bool(values["GF_ACTION"]) and values["GF_MAX_HOR_DIST"] > 0

    def return_speed_mps(self, values: Values) -> float:
        return values["MPC_XY_CRUISE"]

    def landing_speeds_mps(self, values: Values) -> tuple[float, float]:
        high = min(values.get(name, 0) for name in ("MPC_Z_VEL_MAX_DN", "MPC_Z_V_AUTO_DN"))
        return high, values.get("MPC_LAND_SPEED", 0)

    def battery_failsafe_percent(self, values: Values) -> float:
        return 100 * values["BAT_CRIT_THR"]


def _review_return(review: Review) -> None:
    review.return_height("RTL_RETURN_ALT")
    # With a cone, RTL_RETURN_ALT is also the highest that it returns at.
    review.one_of("RTL_CONE_ANG", (0,), "its return would sink out of its layer")
    review.one_of("RTL_TYPE", (0,), "its return would not go straight home")
    review.one_of("COM_HOME_EN", (1,), "its return would not go straight home")
    review.one_of("RTL_PLD_MD", (0,), "its return would climb to search for a landing target")
    review.wait_over_home("RTL_LAND_DELAY")
    if review.needs.wait_s:
        review.at_least_height("RTL_DESCEND_ALT", "its return would wait below its layer")
    review.within("COM_DISARM_LAND", 0.1, 20, 2, "it would not disarm after landing")
    review.within("COM_DISARM_PRFLT", 8, 60, 10, "it would not idle, then disarm, before take-off")


def _review_failsafes(review: Review) -> None:
    review.one_of("COM_OBL_RC_ACT", (3,), "it would not come home if the link failed")
    review.within(
        "COM_OF_LOSS_T", 0.5, LONGEST_RUN_ON_S, 1, "it would misjudge when the link has failed"
    )
    review.within("COM_FAIL_ACT_T", 0, 10, 5, "its failsafes would wait too long")
    review.one_of("NAV_RCL_ACT", (2, 0), "it would not come home if the pilot's radio failed")
    if NO_STATION in review.needs.objections:
        review.one_of("NAV_DLL_ACT", (0,), "it arms only with a ground station, and has none")
    else:
        review.one_of("NAV_DLL_ACT", (2, 0), "it would not come home if its ground station failed")
    review.one_of("COM_POS_FS_ACT", (0,), "it would cut its motors without a position")
    review.one_of("COM_GNSSLOSS_ACT", (1, 0), "it would not come home if one of its GPSs failed")
    review.one_of("COM_WIND_MAX_ACT", (3, 0, 1), "it would not come home in too much wind")


def _review_battery(review: Review) -> None:
    # 1 is an old name for returning. 4 returns too, but then cuts the motors.
    review.one_of("COM_LOW_BAT_ACT", (3, 1), "it has no safe battery failsafe")
    review.within("BAT_CRIT_THR", 0.05, 1, 0.07, "its battery failsafe would act too late")
    # Its percentage comes from the volts of a cell, so a wrong count makes any pack look full.
    volts = review.needs.volts
    stated = review.values.get("BAT1_N_CELLS", 0)
    if volts and stated and not _CELL_VOLTS[0] < volts / stated < _CELL_VOLTS[1]:
        reason = f"{volts:.1f} V is not a pack of {stated:g} cells"
        review.one_of("BAT1_N_CELLS", (review.needs.cells,), reason)
