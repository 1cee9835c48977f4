"""The `sensing` section: what a downlink UAV knows about users."""

from pydantic import Field

from ag_comm_sim.settings import Settings


class Sensing(Settings):
    range_m: float | None = Field(None, gt=0)  # over the ground; or without limit
    noise_m: float = Field(0.0, ge=0, le=1e4)  # the deviation of the error, east and north alike
    delay_s: float = Field(0.0, ge=0, le=600)
