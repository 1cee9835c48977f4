"""Watching a drone in flight for what should end its service."""

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.scenario.base import Base
from ag_comm_sim.scenario.fleet import Fleet
from ag_comm_sim.vehicles.mavlink.clearance import Clearance
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.link_checks import hears_masking_station

_LASTING_S = 2.0  # a shorter trouble is ridden out
_SENSORS = {
    mavlink.MAV_SYS_STATUS_SENSOR_3D_GYRO: "gyroscope",
    mavlink.MAV_SYS_STATUS_SENSOR_3D_ACCEL: "accelerometer",
    mavlink.MAV_SYS_STATUS_SENSOR_3D_MAG: "compass",
    mavlink.MAV_SYS_STATUS_SENSOR_ABSOLUTE_PRESSURE: "barometer",
    mavlink.MAV_SYS_STATUS_SENSOR_MOTOR_OUTPUTS: "motors",
    mavlink.MAV_SYS_STATUS_AHRS: "attitude estimate",
}


class Health:
    def __init__(self, link: Link, fleet: Fleet, clearance: Clearance, base: Base | None) -> None:
        self._link = link
        self._fleet = fleet
        self._clearance = clearance
        self._fix_at = self._well_at = link.now
        self._least_percent = fleet.safety.return_battery_percent
        if base:  # the world calls it home so as to land with the reserve
            self._least_percent = min(self._least_percent, 100 * base.reserve)

    def lost_fix(self) -> bool:
        link = self._link
        if link.has_fix:
            self._fix_at = link.now
        return link.now > self._fix_at + _LASTING_S

    def reason_to_return(self) -> str:
        trouble = self._trouble()
        if not trouble:
            self._well_at = self._link.now
        return trouble if self._link.now > self._well_at + _LASTING_S else ""

    def battery_low(self, way_home_s: float) -> bool:
        return self._clearance.battery.is_low(self._least_percent, way_home_s)

    def _trouble(self) -> str:
        link = self._link
        limits = self._fleet.safety
        body = self._link.body
        if body and link.has_fix and body.error_m > limits.degraded_error_m:
            return f"its position is only good to {body.error_m:.0f} m"
        if ailing := [name for bit, name in _SENSORS.items() if link.unhealthy_sensors & bit]:
            return f"the autopilot reports a fault in its {' and '.join(ailing)}"
        if link.battery_percent < 0:
            return "it no longer knows its battery's charge"
        if link.delay_s > 2 * limits.longest_delay_s:
            return f"its link takes {link.delay_s:.1f} s there and back"
        if hears_masking_station(link, self._fleet, self._clearance.profile):
            return "a ground station with our system id keeps its link failsafe from acting"
        return ""
