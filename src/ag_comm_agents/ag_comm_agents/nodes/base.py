"""What the policy nodes share."""

from collections.abc import Sequence

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.policy import Policy
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.ros.messages import SlotMessage
from ag_comm_sim.ros.node import GraphNode, NodeParameters
from ag_comm_sim.run_options import shared
from ag_comm_sim.support.errors import InputError


class PolicyParameters(NodeParameters):
    policy: str = shared("policy")


class PolicyNode(GraphNode):
    node_name = "policy"
    parameters_model = PolicyParameters
    parameters: PolicyParameters
    policy: Policy

    def configure(self) -> None:
        self._source = find_policy(self.parameters.policy or self.scenario.policy)
        if self.agent and not self._source.decentralised:
            raise InputError(
                f"{self.parameters.policy} decides for everyone at once; run it as the coordinator"
            )
        self._begun = False

    def begin(self, message: SlotMessage, users: Sequence[int]) -> None:
        """Start afresh in an episode's first slot, or on joining one that is under way."""
        if message.slot == 0 or not self._begun:
            self._begun = True
            self.policy = self._source.make(self.scenario)
            self.noise = NamedNoise(self.parameters.seed, [message.episode], users)
