"""The `radio` section, with its `antenna` and its `channel`."""

import math
from typing import Literal

from pydantic import Field, model_validator

from ag_comm_sim.settings import Settings

USUAL_CARRIER_HZ = 2e9
THERMAL_NOISE_DBM_PER_HZ = -174.0

_LIGHT_MPS = 299_792_458.0


def free_space_gain_db(carrier_hz: float) -> float:
    """At 1 m, between isotropic antennas."""
    return 20 * math.log10(_LIGHT_MPS / (4 * math.pi * carrier_hz))


class Antenna(Settings):
    """The UAV's, which points down."""

    beamwidth_deg: float | None = Field(None, ge=1, le=360)  # between its 3 dB points; or isotropic
    gain_dbi: float = Field(0.0, ge=-30, le=50)  # straight down


class Channel(Settings):
    model: str = "free_space"
    reference_gain_db: float = Field(-50.0, ge=-150, le=50)
    exponent: float = Field(2.0, ge=1, le=6)
    shadowing_db: float = Field(0.0, ge=0, le=30)
    shadowing_distance_m: float = Field(50.0, ge=0.1)
    rician_k_db: float | None = Field(None, ge=-100, le=100)  # without it, nothing fades
    indoor_loss_db: float = Field(15.0, ge=0, le=100)  # on a site, within a footprint
    options: dict[str, float] = Field(default_factory=dict)  # for a user's own model


class Radio(Settings):
    bandwidth_hz: float = Field(1e6, ge=1, le=1e11)
    tx_power_dbm: float = Field(10.0, ge=-50, le=100)
    carrier_hz: float | None = Field(None, ge=1e7, le=1e11)  # sets channel.reference_gain_db
    noise_figure_db: float | None = Field(None, ge=0, le=100)  # sets noise_dbm_per_hz
    noise_dbm_per_hz: float = Field(-170.0, ge=-220, le=-50)
    rate: Literal["shannon", "lte", "nr"] | None = None
    band: Literal["split", "by_load", "shared"] = "split"
    antenna: Antenna = Antenna()
    channel: Channel = Channel()

    @property
    def rate_name(self) -> str:
        """Someone who gives a carrier means a real radio."""
        return self.rate or ("lte" if self.carrier_hz else "shannon")

    @model_validator(mode="after")
    def _work_out_the_link_budget(self) -> "Radio":
        """Every model reads the gain at 1 m and the noise density, however they were given."""
        if self.carrier_hz:
            gain_db = free_space_gain_db(self.carrier_hz)
            _require_agreement(self.channel, "reference_gain_db", gain_db, "carrier_hz (or a site)")
            self.__dict__["channel"] = self.channel.model_copy(
                update={"reference_gain_db": gain_db}
            )
        if self.noise_figure_db is not None:
            density = THERMAL_NOISE_DBM_PER_HZ + self.noise_figure_db
            _require_agreement(self, "noise_dbm_per_hz", density, "noise_figure_db")
            self.__dict__["noise_dbm_per_hz"] = density
        return self


def _require_agreement(section: Settings, key: str, value: float, cause: str) -> None:
    if key in section.model_fields_set and abs(getattr(section, key) - value) > 0.05:
        raise ValueError(f"{cause} sets {key} to {value:.1f}; leave {key} out")
