"""The architectures that a policy file can hold. Each is a function of its weights."""

from typing import Annotated

from pydantic import Field

from ag_comm_agents.actors.as_published import AsPublished
from ag_comm_agents.actors.circling import Circling, QValues
from ag_comm_agents.actors.locating import Locating
from ag_comm_agents.actors.probing import Probing
from ag_comm_agents.actors.searching import Searching
from ag_comm_agents.actors.structured import Structured
from ag_comm_agents.actors.tables import Tables
from ag_comm_agents.actors.yin import YinActor

AnyArchitecture = Annotated[
    Probing
    | Structured
    | Circling
    | QValues
    | AsPublished
    | Tables
    | Locating
    | Searching
    | YinActor,
    Field(discriminator="name"),
]
