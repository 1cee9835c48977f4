"""The world's view of vehicles with inertia: when they may arm, when they serve, who has left."""

from functools import partial

from ag_comm_msgs.msg import VehicleState

from ag_comm_sim.flight.faults import list_faults
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.node import GraphNode


class FleetReadiness:
    def __init__(self, node: GraphNode, listening: bool) -> None:
        self._count = node.scenario.airframes
        self._states: dict[int, VehicleState] = {}
        for uav in range(self._count if listening else 0):
            node.listen(
                topics.UAV_STATE, partial(self._states.__setitem__, uav), uav, topics.NEWEST
            )

    @property
    def interventions(self) -> int:
        return sum(state.interventions for state in self._states.values())

    @property
    def withdrawn(self) -> dict[int, bool]:
        """The drones that have left the service, and whether each is still flying."""
        states = sorted(self._states.items())
        return {uav: state.flying for uav, state in states if state.duty >= VehicleState.WITHDRAWN}

    @property
    def retired(self) -> tuple[str, ...]:
        """The name prefixes of drones that are down for good. Their computers may be switched off."""
        return tuple(f"uav_{uav}/" for uav, flying in self.withdrawn.items() if not flying)

    @property
    def busy(self) -> bool:
        """Whether one is in a step that has its own time limit."""
        return any(
            state.duty in (VehicleState.CHECKING, VehicleState.CLIMBING)
            and state.phase != "wait for the fleet"
            for state in self._states.values()
        )

    def all_reached(self, duty: int) -> bool:
        return sum(state.duty >= duty for state in self._states.values()) == self._count

    def faults(self) -> str:
        return list_faults({uav: state.fault for uav, state in self._states.items()})
