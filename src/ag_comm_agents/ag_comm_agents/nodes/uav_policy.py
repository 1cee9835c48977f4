"""One UAV's actor: what it knows of everyone's positions in, its own velocity out."""

from ag_comm_msgs.msg import Positions

from ag_comm_agents.nodes.base import PolicyNode
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.episodes.downlink import DownlinkRules
from ag_comm_sim.ros import messages, topics


class UavPolicyNode(PolicyNode):
    agent = "uav"
    policy: DecentralisedPolicy

    def configure(self) -> None:
        super().configure()
        self._rules = DownlinkRules(self.scenario)
        self._command = self.advertise(topics.CMD_VEL)
        self.listen(topics.POSITIONS, self._on_positions)

    def _on_positions(self, message: Positions) -> None:
        positions = messages.read_positions(message, self.scenario)
        if self.accepts(message, positions is not None) and positions is not None:
            self.begin(message, users=[])
            velocity = self.policy.steer(self._rules.uav_view(self.index, positions))
            messages.publish_twist(self._command, message.header, velocity[:, self.index, 0])
