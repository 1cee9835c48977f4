"""One user's actor. It reads nothing outside its own namespace."""

from ag_comm_msgs.msg import ReceivedPower

from ag_comm_agents.nodes.base import PolicyNode
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.ros import messages, topics


class UserPolicyNode(PolicyNode):
    agent = "user"
    policy: DecentralisedPolicy

    def configure(self) -> None:
        super().configure()
        self._request = self.advertise(topics.ACCESS_REQUEST)
        self.listen(topics.RECEIVED_POWER, self._on_received_power)

    def _on_received_power(self, message: ReceivedPower) -> None:
        reception = messages.read_reception(message, self.scenario, self.index)
        if self.accepts(message, reception is not None) and reception is not None:
            self.begin(message, users=[self.index])
            choice = self.policy.choose(reception, self.noise)
            messages.publish_request(self._request, message.header, choice.item())
