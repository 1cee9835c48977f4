"""One UAV's actor: everyone's positions in, its own velocity out."""

from typing import ClassVar

from ag_comm_msgs.msg import Positions

from ag_comm_agents.catalogue import PolicySource
from ag_comm_agents.nodes.base import PolicyNode
from ag_comm_sim import state
from ag_comm_sim.arrays import Array
from ag_comm_sim.ros import messages, topics


class UavPolicyNode(PolicyNode):
    agent = "uav"
    _latest: ClassVar[tuple[Positions, PolicySource, Array] | None] = None

    def configure(self) -> None:
        super().configure()
        self._command = self.advertise(topics.CMD_VEL)
        self.listen(topics.POSITIONS, self._on_positions)

    def _on_positions(self, message: Positions) -> None:
        positions = messages.read_positions(message, self.scenario)
        if self.accepts(message, positions is not None):
            self.begin(message, users=[])
            velocity = self._steer(message, positions)[:, self.index, 0]
            messages.publish_twist(self._command, message.header, velocity)

    def _steer(self, message: Positions, positions: state.Positions | None) -> Array:
        """Trained actors keep no state, so the UAVs of one process can share one calculation."""
        latest = UavPolicyNode._latest
        if not (
            self._source.file and latest and latest[0] is message and latest[1] is self._source
        ):
            latest = UavPolicyNode._latest = (message, self._source, self.policy.steer(positions))
        return latest[2]
