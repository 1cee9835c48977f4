"""One UAV's actor: everyone's positions in, its own velocity out."""

from ag_comm_msgs.msg import Positions

from ag_comm_agents.nodes.base import PolicyNode
from ag_comm_sim.nodes import messages, topics


class UavPolicyNode(PolicyNode):
    agent = "uav"

    def configure(self) -> None:
        super().configure()
        self._command = self.advertise(topics.CMD_VEL)
        self.listen(topics.POSITIONS, self._on_positions)

    def _on_positions(self, message: Positions) -> None:
        positions = messages.read_positions(message, self.scenario)
        if self.accepts(message, positions is not None):
            self.begin(message, users=[])
            velocity = self.policy.steer(positions)[:, self.index, 0]
            self._command.publish(messages.twist(message.header, velocity))
