"""What each real drone last said of itself, and how long ago."""

import math
import time
from functools import partial

import numpy as np
from ag_comm_msgs.msg import Check, VehicleReport, VehicleState

from ag_comm_bringup.web import Content
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.node import GraphNode

_STALE_AFTER_S = 2.0
_CHECK_STATES = {Check.PASSED: "passed", Check.FAILED: "failed"}
_MAV_SEVERITY_WARNING = 4


class DroneWatch:
    def __init__(self, node: GraphNode) -> None:
        self._airspace = node.scenario.allowed_airspace
        self._drones = range(node.scenario.airframes)
        self._reports: dict[int, VehicleReport] = {}
        self._states: dict[int, VehicleState] = {}
        self._heard_at: dict[int, float] = {}
        for drone in self._drones:
            node.listen(topics.REPORT, partial(self._on_report, drone), drone)
            node.listen(topics.UAV_STATE, partial(self._on_state, drone), drone, topics.NEWEST)

    def _on_report(self, drone: int, report: VehicleReport) -> None:
        self._reports[drone] = report
        self._heard_at[drone] = time.monotonic()

    def _on_state(self, drone: int, state: VehicleState) -> None:
        self._states[drone] = state

    @property
    def any_flying(self) -> bool:
        return any(
            state.flying and self._age_s(drone) < _STALE_AFTER_S
            for drone, state in self._states.items()
        )

    def now(self) -> list[Content | None]:
        """None for a drone that has not been heard."""
        return [self._content(drone) if drone in self._reports else None for drone in self._drones]

    def _age_s(self, drone: int) -> float:
        return time.monotonic() - self._heard_at.get(drone, -math.inf)

    def _content(self, drone: int) -> Content:
        report = self._reports[drone]
        state = self._states.get(drone)
        # The news is as old as the report, and the autopilot's silence before it.
        age_s = self._age_s(drone)
        is_silent = age_s > _STALE_AFTER_S
        link_age_s = report.link_age + (age_s if is_silent else 0.0)
        severities = report.notice_severities
        return {
            "is_stale": link_age_s > _STALE_AFTER_S,
            "link_age_s": _if_known(link_age_s),
            "step": state.phase if state else "",
            "fault": state.fault if state else "",
            "place": self._place(state) if state and math.isfinite(report.link_age) else None,
            "battery": _if_known(report.battery),
            "voltage": _if_known(report.voltage),
            "gps_fix": report.gps_fix,
            "satellites": report.satellites,
            "mode": report.mode,
            "armed": report.armed,
            "checks": [
                {
                    "name": check.name,
                    "state": _CHECK_STATES.get(check.state, "pending"),
                    "detail": check.detail,
                }
                for check in report.checks
            ],
            "notices": [
                {"text": text, "is_warning": severity <= _MAV_SEVERITY_WARNING}
                for text, severity in zip(report.notices, severities, strict=False)
            ],
        }

    def _place(self, state: VehicleState) -> list[float] | None:
        """East, north, and the height above the ground."""
        if not (xyz := messages.read_xyz(state.position)):
            return None
        x, y, z = xyz
        return [x, y, z - self._airspace.ground_under(np.array(xyz))]


def _if_known(value: float) -> float | None:
    return value if math.isfinite(value) else None
