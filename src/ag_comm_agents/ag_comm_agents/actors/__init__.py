"""The architectures that a policy file can hold. Each is a function of its weights."""

from typing import Annotated

from pydantic import Field

from ag_comm_agents.actors.circling import Circling, QValues
from ag_comm_agents.actors.printed import Printed
from ag_comm_agents.actors.sensing import Locating, Slides
from ag_comm_agents.actors.structured import Structured

AnyArchitecture = Annotated[
    Structured | Circling | QValues | Printed | Locating | Slides, Field(discriminator="name")
]
