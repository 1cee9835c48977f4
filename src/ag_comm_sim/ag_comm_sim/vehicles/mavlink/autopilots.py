"""What differs between PX4 and ArduPilot Copter: their modes, and the settings that we rely on."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from pymavlink.dialects.v20 import common as mavlink

_LONGEST_RUN_ON_S = 2.0  # that a drone may keep its last velocity once setpoints stop


@dataclass(frozen=True)
class Needs:
    """What a flight asks of the autopilot's settings. Distances are from the drone's home."""

    height_m: float
    radius_m: float
    our_system_id: int


class AutopilotProfile(ABC):
    name: ClassVar[str]
    modes: ClassVar[dict[str, int]]  # custom_mode for ours, hold, return and land
    # Else it takes off on a command, and setpoints would end that.
    climbs_on_setpoints: ClassVar[bool]
    parameters: ClassVar[tuple[tuple[str, ...], ...]]  # each with the names that it has had

    def mode_arguments(self, mode: str) -> tuple[float, ...]:
        return mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, self.modes[mode]

    def decode(self, value: float, kind: int) -> float:
        return value

    @abstractmethod
    def problems(self, values: Mapping[str, float], needs: Needs) -> Iterator[str]:
        """Each setting that makes the flight unsafe, with its mend."""

    @abstractmethod
    def fenced(self, values: Mapping[str, float]) -> bool:
        """Whether it has a fence of its own, behind ours."""


def _too_high(name: str, value_m: float, needs: Needs, per_metre: int = 1) -> Iterator[str]:
    """A return climbs to this height if it is below it, which would leave the drone's own layer."""
    if value_m > needs.height_m + 0.5:
        yield f"its return would climb out of its layer; set {name} to {int(needs.height_m) * per_metre} or less"


def _too_tight(name: str, value_m: float, needed_m: float) -> Iterator[str]:
    if value_m < needed_m:
        yield f"its fence cuts through the flight; set {name} to {int(needed_m) + 1} or more"


class Px4(AutopilotProfile):
    name = "PX4"
    modes: ClassVar = {
        "ours": 6 << 16,
        "hold": 4 << 16 | 3 << 24,
        "return": 4 << 16 | 5 << 24,
        "land": 4 << 16 | 6 << 24,
    }
    climbs_on_setpoints = True
    parameters = tuple(
        (name,)
        for name in (
            "RTL_RETURN_ALT",
            "COM_OBL_RC_ACT",
            "COM_OF_LOSS_T",
            "COM_LOW_BAT_ACT",
            "GF_ACTION",
            "GF_MAX_HOR_DIST",
            "GF_MAX_VER_DIST",
        )
    )

    def mode_arguments(self, mode: str) -> tuple[float, ...]:
        return (
            mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED,
            self.modes[mode] >> 16 & 255,
            self.modes[mode] >> 24,
        )

    def decode(self, value: float, kind: int) -> float:
        """PX4 sends an integer's bytes in the float field."""
        return (
            value
            if kind == mavlink.MAV_PARAM_TYPE_REAL32
            else struct.unpack("<i", struct.pack("<f", value))[0]
        )

    def problems(self, values: Mapping[str, float], needs: Needs) -> Iterator[str]:
        yield from _too_high("RTL_RETURN_ALT", values["RTL_RETURN_ALT"], needs)
        if values["COM_OBL_RC_ACT"] not in (3, 4):
            yield "it would not come down if the link failed; set COM_OBL_RC_ACT to 3 (return)"
        if values["COM_OF_LOSS_T"] > _LONGEST_RUN_ON_S:
            yield "it would fly on too long if the link failed; set COM_OF_LOSS_T to 1"
        if not values["COM_LOW_BAT_ACT"]:
            yield "it has no battery failsafe; set COM_LOW_BAT_ACT to 3"
        if values["GF_ACTION"] == 4:
            yield "its fence would cut the motors; set GF_ACTION to 3 (return)"
        for name, needed_m in (
            ("GF_MAX_HOR_DIST", needs.radius_m),
            ("GF_MAX_VER_DIST", needs.height_m + 5),
        ):
            if values["GF_ACTION"] > 1 and values[name] > 0:
                yield from _too_tight(name, values[name], needed_m)

    def fenced(self, values: Mapping[str, float]) -> bool:
        return values["GF_ACTION"] > 1 and values["GF_MAX_HOR_DIST"] > 0


class ArduCopter(AutopilotProfile):
    name = "ArduPilot"
    modes: ClassVar = {"ours": 4, "hold": 17, "return": 6, "land": 9}  # GUIDED, BRAKE, RTL, LAND
    climbs_on_setpoints = False
    parameters = (
        ("RTL_ALT", "RTL_ALT_M"),  # in centimetres, and in metres since 4.7
        ("SYSID_MYGCS", "MAV_GCS_SYSID"),
        *((name,) for name in ("FS_GCS_ENABLE", "FS_OPTIONS", "GUID_TIMEOUT", "BATT_FS_LOW_ACT")),
        *((f"FENCE_{name}",) for name in ("ENABLE", "TYPE", "RADIUS", "ALT_MAX")),
    )

    def problems(self, values: Mapping[str, float], needs: Needs) -> Iterator[str]:
        if "RTL_ALT_M" in values:
            yield from _too_high("RTL_ALT_M", values["RTL_ALT_M"], needs)
        else:
            yield from _too_high("RTL_ALT", values["RTL_ALT"] / 100, needs, per_metre=100)
        station = "MAV_GCS_SYSID" if "MAV_GCS_SYSID" in values else "SYSID_MYGCS"
        if not values["FS_GCS_ENABLE"]:
            yield "it would not come down if the link failed; set FS_GCS_ENABLE to 1 (return)"
        if values[station] != needs.our_system_id:
            yield f"its link failsafe watches another station; set {station} to {needs.our_system_id}"
        if not int(values["FS_OPTIONS"]) & 16:
            yield "its link failsafe would take it from the pilot; set bit 4 (16) of FS_OPTIONS"
        if values["GUID_TIMEOUT"] > _LONGEST_RUN_ON_S:
            yield "it would fly on too long if the link failed; set GUID_TIMEOUT to 1"
        if values["BATT_FS_LOW_ACT"] in (0, 5):
            yield "it has no safe battery failsafe; set BATT_FS_LOW_ACT to 2 (return)"
        for bit, name, needed_m in (
            (1, "FENCE_ALT_MAX", needs.height_m + 5),
            (2, "FENCE_RADIUS", needs.radius_m),
        ):
            if values["FENCE_ENABLE"] and int(values["FENCE_TYPE"]) & bit:
                yield from _too_tight(name, values[name], needed_m)

    def fenced(self, values: Mapping[str, float]) -> bool:
        return bool(values["FENCE_ENABLE"])


PROFILES: dict[int, AutopilotProfile] = {
    mavlink.MAV_AUTOPILOT_PX4: Px4(),
    mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA: ArduCopter(),
}
