"""Real users: positions from satellite fixes, and measured power in place of the model's."""

import math
import time
from functools import partial

import numpy as np
from ag_comm_msgs.msg import MeasuredPower, Tick
from pydantic import Field
from sensor_msgs.msg import NavSatFix

from ag_comm_sim.nodes.terminal import TerminalNode
from ag_comm_sim.radio import dbm_to_watts
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.messages import as_xyz
from ag_comm_sim.ros.node import GraphNode, NodeParameters
from ag_comm_sim.ros.plain import Xyz
from ag_comm_sim.scenario.fleet import RealUser, load_fleet
from ag_comm_sim.scenario_files import require_origin
from ag_comm_sim.support.errors import InputError

_POWER_FRESH_S = 2.0


class FixParameters(NodeParameters):
    fleet: str = Field(description="The fleet file, or inline YAML in braces")


class FixTerminalNode(TerminalNode):
    """Without a new fix, its user stays at the last one. Fixes far outside the field are rejected."""

    parameters_model = FixParameters
    parameters: FixParameters

    def configure(self) -> None:
        super().configure()
        fleet = load_fleet(self.parameters.fleet, self.scenario)
        require_origin(self.scenario, fleet.origin)
        self._origin = fleet.origin
        self._xy: list[float] = []
        self._topic = next((user.fix_topic for user in fleet.users if user.user == self.index), "")
        if not self._topic:
            raise InputError(f"the fleet file gives no fix_topic for user {self.index}")
        self.listen(topics.Topic(self._topic, NavSatFix), self._on_fix, qos=topics.NEWEST)

    def waiting_for(self) -> list[str]:
        return [] if self._xy else [f"a fix near the field on {self._topic}"]

    def _on_fix(self, fix: NavSatFix) -> None:
        valid = fix.status.status >= 0 and abs(fix.latitude) <= 90 and abs(fix.longitude) <= 360
        xy = [math.inf]
        if valid:
            xy = [float(each) for each in self._origin.to_field(fix.latitude, fix.longitude)]
        if max(map(abs, xy)) <= 3 * self.scenario.edge_m:
            self._xy = xy
        else:
            self.rejected += 1

    def locate(self, tick: Tick) -> Xyz | None:
        if not self._xy:
            return None
        return as_xyz([*self._xy, self.scenario.allowed_airspace.ground_z(np.array(self._xy))])


class Receivers:
    """The channel's measured links."""

    def __init__(self, node: GraphNode, fleet: str) -> None:
        self._node = node
        self._users = [user for user in load_fleet(fleet, node.scenario).users if user.power_topic]
        self._latest: dict[int, tuple[float, np.ndarray]] = {}
        for user in self._users:
            node.listen(
                topics.Topic(user.power_topic, MeasuredPower),
                partial(self._on_power, user),
                qos=topics.NEWEST,
            )

    def unheard(self) -> list[str]:
        return [user.power_topic for user in self._users if user.user not in self._latest]

    def _on_power(self, user: RealUser, message: MeasuredPower) -> None:
        dbm = np.array(message.power_dbm) + user.power_offset_db
        if len(dbm) == self._node.scenario.uavs.count and not (dbm > 60).any():
            self._latest[user.user] = time.monotonic(), dbm_to_watts(dbm)
        else:
            self._node.rejected += 1

    def overwrite(self, power: np.ndarray) -> list[int]:
        """Put measurements into the model's power [K, M, 1]; return the users whose rows changed."""
        measured = []
        for user in self._users:
            heard_at, watts = self._latest.get(user.user, (-math.inf, np.nan))
            known = ~np.isnan(watts) & (time.monotonic() - heard_at < _POWER_FRESH_S)
            if user.missing_link == "unheard" or known.any():
                row = power[user.user, :, 0]
                row[:] = np.where(known, watts, row * (user.missing_link == "model")) * (row > 0)
                measured.append(user.user)
        return measured
