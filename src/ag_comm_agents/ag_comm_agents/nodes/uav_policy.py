"""One UAV's actor: what it knows of everyone's positions in, its own velocity out."""

from ag_comm_msgs.msg import Positions

from ag_comm_agents.nodes.base import PolicyNode
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.episodes.sensing import Sensors
from ag_comm_sim.ros import messages, topics


class UavPolicyNode(PolicyNode):
    agent = "uav"
    policy: DecentralisedPolicy

    def configure(self) -> None:
        super().configure()
        self._answered: Positions | None = None
        self._command = self.advertise(topics.CMD_VEL)
        self.listen(topics.POSITIONS, self._on_positions)

    def _on_positions(self, message: Positions) -> None:
        positions = messages.read_positions(message, self.scenario)
        if not self.accepts(message, positions is not None) or positions is None:
            return
        if message.slot > 0 or message != self._answered:  # searching again for each repeat is slow
            self.begin(message, users=range(self.scenario.users.count))
            if message.slot == 0 or self._answered is None:
                self._sensors = Sensors(self.scenario, self.noise)
            self._sensors.next_slot(positions)
            self._velocity = self.policy.steer(self._sensors.view(self.index))[:, self.index, 0]
            self._answered = message
        messages.publish_twist(self._command, message.header, self._velocity)
