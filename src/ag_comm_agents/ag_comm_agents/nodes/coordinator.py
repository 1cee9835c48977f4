"""One node that answers for all agents, for policies that need to know everything."""

from ag_comm_agents.nodes.base import PolicyNode, PolicyParameters
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.state import State
from ag_comm_sim.ros import messages, topics
from ag_comm_sim.ros.plain import Choice, Opening, Velocity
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
        self._answered: Opening | None = None
        self._state: State | None = None
        self.follow(topics.POSITIONS, self._on_positions)

    def _on_positions(self, message: Opening) -> None:
        positions = message.positions
        if not self.accepts(message, positions is not None, message.stamp) or positions is None:
            return
        if not message.repeats(self._answered):  # planning again for each repeat is slow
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
            publisher.publish(Velocity(message.stamp, messages.as_xyz(self._velocity[:, uav, 0])))
        choices = self._access[:, 0].tolist()
        for user, publisher in self._requests.items():
            publisher.publish(Choice(message.stamp, int(choices[user])))
