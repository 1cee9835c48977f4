"""One node that answers for all agents, for policies that need to know everything."""

from ag_comm_msgs.msg import Positions

from ag_comm_agents.nodes.base import PolicyNode, PolicyParameters
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.state import State
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.run_options import shared


class CoordinatorParameters(PolicyParameters):
    without: tuple[str, ...] = shared("without")


class CoordinatorNode(PolicyNode):
    """It works out what users receive from the model, and takes its own choices as followed."""

    node_name = "coordinator"
    parameters_model = CoordinatorParameters
    parameters: CoordinatorParameters

    def configure(self) -> None:
        super().configure()
        without = self.parameters.without
        uavs = (uav for uav in range(self.scenario.uavs.count) if f"uav_{uav}" not in without)
        users = (user for user in self.scenario.choosing_users if f"user_{user}" not in without)
        self._commands = {uav: self.advertise(topics.CMD_VEL, uav) for uav in uavs}
        self._requests = {user: self.advertise(topics.ACCESS_REQUEST, user) for user in users}
        self._answered: Positions | None = None
        self._state: State | None = None
        self.listen(topics.POSITIONS, self._on_positions)

    def _on_positions(self, message: Positions) -> None:
        positions = messages.read_positions(message, self.scenario)
        if not self.accepts(message, positions is not None) or positions is None:
            return
        if message.slot > 0 or message != self._answered:  # planning again for each repeat is slow
            self.begin(message, users=range(self.scenario.users.count))
            if message.slot == 0 or self._answered is None:
                self._engine = Engine(self.scenario, self.noise)
                self._state = None
            state = self._engine.open(positions, self._state, slot=message.slot)
            observations = self._engine.observe(state)
            self._velocity, self._access = self.policy.answer(observations, self.noise)
            self._state, _ = self._engine.serve(state, self._access)
            self._answered = message
        for uav, publisher in self._commands.items():
            messages.publish_twist(publisher, message.header, self._velocity[:, uav, 0])
        for user, publisher in self._requests.items():
            messages.publish_request(publisher, message.header, self._access[user, 0].item())
