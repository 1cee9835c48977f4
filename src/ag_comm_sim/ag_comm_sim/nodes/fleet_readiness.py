"""The world's view of vehicles with inertia: when they may arm, when they serve, who has left."""

import itertools
import math
from functools import partial

from ag_comm_msgs.msg import VehicleState

from ag_comm_sim.ros import topics
from ag_comm_sim.ros.node import GraphNode

_SPARE_M = 4.0  # the safety stage's margin, and room to count as arrived


class FleetReadiness:
    def __init__(self, node: GraphNode, listening: bool) -> None:
        self._scenario = node.scenario
        self._states: dict[int, VehicleState] = {}
        for uav in range(node.scenario.uavs.count if listening else 0):
            node.listen(
                topics.UAV_STATE, partial(self._states.__setitem__, uav), uav, topics.NEWEST
            )

    @property
    def interventions(self) -> int:
        return sum(state.interventions for state in self._states.values())

    @property
    def withdrawn(self) -> list[int]:
        return sorted(
            uav for uav, state in self._states.items() if state.duty >= VehicleState.WITHDRAWN
        )

    @property
    def busy(self) -> bool:
        """Whether one is in a step that has its own time limit."""
        return any(
            state.duty in (VehicleState.CHECKING, VehicleState.CLIMBING)
            for state in self._states.values()
        )

    def all_reached(self, duty: int) -> bool:
        return (
            sum(state.duty >= duty for state in self._states.values()) == self._scenario.uavs.count
        )

    def faults(self) -> str:
        return "\n".join(
            f"uav_{uav}: {state.fault}"
            for uav, state in sorted(self._states.items())
            if state.fault
        )

    def crowding(self) -> str:
        """Drones whose homes or start points are too close would push each other off them."""
        starts = self._scenario.uavs.start_xy
        for (one, first), (other, second) in itertools.combinations(
            sorted(self._states.items()), 2
        ):
            needed = (
                self._scenario.uavs.safe_distance_m
                + first.position_error
                + second.position_error
                + _SPARE_M
            )
            if (
                math.dist(
                    (first.position.x, first.position.y), (second.position.x, second.position.y)
                )
                < needed
            ):
                return f"uav_{one} and uav_{other} stand too close; put them {math.ceil(needed)} m apart or more"
            if math.dist(starts[one], starts[other]) < needed:
                return f"the start points must be {math.ceil(needed)} m apart or more; raise uavs.start_radius_m"
        return ""
