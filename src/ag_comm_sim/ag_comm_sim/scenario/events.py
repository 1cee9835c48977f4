"""The `events` section: who leaves or joins, and when."""

from typing import Annotated, Literal

from pydantic import Field

from ag_comm_sim.settings import Settings


class Event(Settings):
    at_s: float = Field(ge=0)
    action: Literal["leave", "join"] = "leave"
    uavs: tuple[Annotated[int, Field(ge=0)], ...] = ()
    users: tuple[Annotated[int, Field(ge=0)], ...] = ()
