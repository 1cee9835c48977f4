"""The `area` section: the field."""

from pydantic import Field

from ag_comm_sim.settings import Settings


class Area(Settings):
    size_m: float = Field(2000.0, ge=1, le=1e6)
