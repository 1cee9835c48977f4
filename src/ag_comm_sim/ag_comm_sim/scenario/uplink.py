"""The `uplink` section: what its UAV measures."""

from pydantic import Field

from ag_comm_sim.settings import Settings


class Uplink(Settings):
    history: int = Field(4, ge=1, le=64)
    measurement_noise_db: float = Field(0.0, ge=0, le=30)
