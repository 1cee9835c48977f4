"""The services through which an operator commands drones, and adds or moves simulated users."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from ag_comm_msgs.srv import Command, Crowd

from ag_comm_sim.flight.airframes import FlightEvent
from ag_comm_sim.flight.backends import Backend
from ag_comm_sim.nodes.slot_cycle import SlotCycle
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.node import GraphNode

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_USUAL_RADIUS = 0.02  # of the field's size


class OperatorServices:
    def __init__(
        self, node: GraphNode, cycle: SlotCycle, backend: Backend, not_now: Callable[[], str | None]
    ) -> None:
        """`not_now` gives the reason why no command can be taken, if there is one."""
        self._scenario = node.scenario
        self._cycle = cycle
        self._backend = backend
        self._not_now = not_now
        for command, service in topics.COMMANDS.items():
            node.serve(service, partial(self._command, command))
        node.serve(topics.ADD_CROWD, partial(self._gather, "add_crowd"))
        node.serve(topics.MOVE_CROWD, partial(self._gather, "move_crowd"))

    def _command(self, command: str, request: Command.Request, _: Command.Response) -> str | None:
        return self._not_now() or self._cycle.command(command, request.uavs)

    def _gather(self, kind: str, request: Crowd.Request, response: Crowd.Response) -> str | None:
        if refusal := self._not_now() or self._unfit_place(request):
            return refusal
        absent = self._cycle.presence.absent_users
        if kind == "add_crowd":
            users = absent[::-1][: request.count][::-1]  # users on standby come last
            refusal = _too_few(request.count, len(absent))
        else:
            users = sorted(set(request.users))
            refusal = self._unknown(users)
        if not refusal:
            radius_m = request.radius or _USUAL_RADIUS * self._scenario.area.size_m
            xy = np.array([[request.x], [request.y]]) + radius_m * _even_disc(len(users))
            event = FlightEvent(0.0, kind, users=tuple(users), xy=(request.x, request.y))
            self._cycle.gather(event, xy.clip(-self._scenario.edge_m, self._scenario.edge_m))
            response.users = users
        return refusal

    def _unfit_place(self, request: Crowd.Request) -> str | None:
        edge_m = self._scenario.edge_m
        if self._backend.has_autopilots:
            return "crowds can be added and moved only in simulation"
        if not (abs(request.x) <= edge_m and abs(request.y) <= edge_m):
            return f"that is outside the field, which spans ±{edge_m:g} m from its centre"
        if not 0 <= request.radius <= 2 * edge_m:
            return f"the radius should be from 0 to {2 * edge_m:g} m"
        return None

    def _unknown(self, users: list[int]) -> str | None:
        last = self._scenario.users.count - 1
        if not users:
            return "name the users who are to move"
        return (
            f"there is no user_{users[-1]}; the last is user_{last}" if users[-1] > last else None
        )


def _too_few(wanted: int, absent: int) -> str | None:
    if not wanted:
        return "say how many users are to join"
    if wanted > absent:
        return (
            f"only {absent} users are on standby; to add more, start the run with "
            f"--standby-users {wanted} or more"
        )
    return None


def _even_disc(count: int) -> np.ndarray:
    """Places [2, count] that fill the unit disc evenly, as a sunflower's seeds do."""
    index = np.arange(count)
    radius = np.sqrt(index / max(count - 1, 1))
    return np.stack(
        [radius * np.cos(index * _GOLDEN_ANGLE), radius * np.sin(index * _GOLDEN_ANGLE)]
    )
