"""What an operator wants to know of a real drone, as the fields of a VehicleReport."""

from ag_comm_msgs.msg import Check

from ag_comm_sim.vehicles.mavlink.battery import CAUTION
from ag_comm_sim.vehicles.mavlink.mission import Mission

# By GPS_FIX_TYPE
_FIXES = ("no GPS", "no fix", "2D", "3D", "DGPS", "RTK float", "RTK fixed", "static", "PPP")


def readings(mission: Mission) -> dict[str, object]:
    link = mission.link
    preflight = mission.preflight
    fields: dict[str, object] = {
        "link_age": link.silent_s,
        "armed": link.armed,
        "checks": [_check(name, problems) for name, problems in preflight.checks.found.items()],
        "notices": [text for _, text in link.messages.latest],
        "notice_severities": [severity for severity, _ in link.messages.latest],
        "notice_count": link.messages.count,
    }
    if preflight.profile:
        fields["mode"] = preflight.profile.mode_name(link.mode)
    if gps := link.latest.get("GPS_RAW_INT"):
        fields["gps_fix"] = _FIXES[gps.fix_type] if gps.fix_type < len(_FIXES) else "unknown"
        fields["satellites"] = gps.satellites_visible % 255  # which stands for unknown
    if "SYS_STATUS" in link.latest:
        fields |= _battery(mission)
    return fields


def _check(name: str, problems: list[str] | None) -> Check:
    if problems is None:
        return Check(name=name, state=Check.PENDING)
    state = Check.FAILED if problems else Check.PASSED
    return Check(name=name, state=state, detail="\n".join(problems))


def _battery(mission: Mission) -> dict[str, float]:
    link = mission.link
    battery = mission.preflight.battery
    fields = {"voltage": link.battery_volts} if link.battery_volts else {}
    if link.battery_percent >= 0:
        fields["battery"] = max(battery.percent if battery else link.battery_percent, 0) / 100
    if battery and mission.sortie and mission.flying:
        fields["drain"] = battery.percent_per_s / 100
        fields["way_home"] = CAUTION * mission.way_home_s
    return fields
