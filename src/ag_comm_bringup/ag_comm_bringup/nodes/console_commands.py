"""The console's commands, each of which is a call of one of the world's services."""

import threading
from typing import Annotated

from pydantic import Field

from ag_comm_bringup.web import Content
from ag_comm_sim.ros import topics
from ag_comm_sim.ros.node import GraphNode
from ag_comm_sim.settings import Settings, validate
from ag_comm_sim.support.errors import InputError, suggest

# None of them arms a drone.
SERVICES = {
    service.name: service
    for service in (
        *(topics.PAUSE, topics.RESUME, topics.STEP, topics.STOP),
        *(topics.ADD_CROWD, topics.MOVE_CROWD),
        *topics.COMMANDS.values(),
    )
}
_ANSWER_WITHIN_S = 3.0

_Number = Annotated[int, Field(ge=0, lt=2**31)]


class _Command(Settings):
    """The service's name, and the fields of its request."""

    service: str
    uavs: tuple[_Number, ...] = ()
    users: tuple[_Number, ...] = ()
    count: _Number = 0
    x: float = 0.0
    y: float = 0.0
    radius: float = 0.0


class CommandClients:
    def __init__(self, node: GraphNode) -> None:
        self._clients = {
            name: node.create_client(service.kind, f"{node.root}/{name}")
            for name, service in SERVICES.items()
        }

    @property
    def offered(self) -> list[str]:
        return [name for name, client in self._clients.items() if client.service_is_ready()]

    def send(self, body: object) -> Content:
        """Called in a thread of the server's, so the request leaves at once, whatever the node is doing."""
        command = validate(_Command, body, "command")
        if not (client := self._clients.get(command.service)):
            raise InputError(
                f"no command '{command.service}'; {suggest(command.service, SERVICES)}"
            )
        fields = command.model_dump(mode="json", exclude={"service"}, exclude_unset=True)
        if extra := fields.keys() - client.srv_type.Request.get_fields_and_field_types().keys():
            raise InputError(f"{command.service} takes no {', '.join(sorted(extra))}")
        if not client.service_is_ready():
            return {"success": False, "message": "the run is not taking commands"}

        answered = threading.Event()
        future = client.call_async(client.srv_type.Request(**fields))
        future.add_done_callback(lambda _: answered.set())
        if not answered.wait(_ANSWER_WITHIN_S):
            client.remove_pending_request(future)
            return {"success": False, "message": "the run has not answered, and may yet obey"}
        return {"success": future.result().success, "message": future.result().message}
