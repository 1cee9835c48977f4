"""The `time` section: the episode and its slots."""

import math

from pydantic import Field, model_validator

from ag_comm_sim.settings import Settings

MAX_SLOTS = 1_000_000


class Time(Settings):
    duration_s: float = Field(200.0, gt=0, le=1e9)
    slot_s: float = Field(0.2, ge=1e-3, le=3600)

    @property
    def slots(self) -> int:
        return round(self.duration_s / self.slot_s)

    def slots_in(self, seconds: float) -> int:
        """The nearest whole number of slots, and at least one."""
        return max(1, round(seconds / self.slot_s))

    @model_validator(mode="after")
    def _whole_slots(self) -> "Time":
        if not math.isclose(self.slots * self.slot_s, self.duration_s):
            nearest = max(self.slots, 1) * self.slot_s
            raise ValueError(
                f"duration_s {self.duration_s:g} is not a whole number of slots of "
                f"{self.slot_s:g} s; try {nearest:g}"
            )
        if self.slots > MAX_SLOTS:
            raise ValueError(f"{self.slots:,} slots is past the limit of {MAX_SLOTS:,}")
        return self
