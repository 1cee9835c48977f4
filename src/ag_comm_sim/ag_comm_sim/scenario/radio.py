"""The `radio` section, with its `channel`."""

from typing import Literal

from pydantic import Field

from ag_comm_sim.settings import Settings


class Channel(Settings):
    model: str = "free_space"
    reference_gain_db: float = Field(-50.0, ge=-150, le=50)
    exponent: float = Field(2.0, ge=1, le=6)
    shadowing_db: float = Field(0.0, ge=0, le=30)
    shadowing_distance_m: float = Field(50.0, ge=0.1)
    options: dict[str, float] = Field(default_factory=dict)  # for a user's own model


class Radio(Settings):
    bandwidth_hz: float = Field(1e6, ge=1, le=1e11)
    tx_power_dbm: float = Field(10.0, ge=-50, le=100)
    noise_dbm_per_hz: float = Field(-170.0, ge=-220, le=-50)
    band: Literal["split", "by_load", "shared"] = "split"
    channel: Channel = Channel()
