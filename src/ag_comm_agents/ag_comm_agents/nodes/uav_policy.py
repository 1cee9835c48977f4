"""One UAV's actor: what it knows of everyone's positions in, its own velocity out."""

from collections.abc import Sequence

from ag_comm_agents.nodes.base import PolicyNode
from ag_comm_agents.policy import DecentralisedPolicy
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.sensing import Sensors
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.plain import Opening, Velocity


class UavPolicyNode(PolicyNode):
    agent = "uav"
    policy: DecentralisedPolicy

    def configure(self) -> None:
        super().configure()
        self._thinker = self
        self._answered: Opening | None = None
        self._command = self.advertise(topics.CMD_VEL)
        self.follow(topics.POSITIONS, self._on_positions)

    @classmethod
    def share_work(cls, nodes: Sequence["UavPolicyNode"]) -> None:
        """UAVs that know the same work out the same, so one calculation does for all, as in `eval`."""
        for node in () if nodes[0].scenario.sensing else nodes:
            node._thinker = nodes[0]

    def _on_positions(self, opening: Opening) -> None:
        if self.accepts(opening, opening.positions is not None, opening.stamp):
            velocity = self._thinker._velocities(opening)[:, self.index, 0]
            self._command.publish(Velocity(opening.stamp, messages.as_xyz(velocity.tolist())))

    def _velocities(self, opening: Opening) -> Array:
        """Those of all UAVs [2 or 3, M, 1], as this one sees it."""
        last = self._answered
        if last is None or opening.stamp > last.stamp or (opening.slot == 0 < last.slot):
            assert opening.positions
            self.begin(opening, users=range(self.scenario.users.count))
            if opening.slot == 0 or last is None:
                self._sensors = Sensors(self.scenario, self.noise)
            self._sensors.next_slot(opening.positions)
            self._velocity = self.policy.steer(self._sensors.view(self.index))
            self._answered = opening
        return self._velocity
