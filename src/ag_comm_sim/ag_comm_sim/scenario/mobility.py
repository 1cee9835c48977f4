"""The `users.mobility` section: how users move."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from ag_comm_sim.settings import Settings
from ag_comm_sim.site.geodesy import Origin

Speed = Annotated[float, Field(ge=0, le=1_000)]


class Mobility(Settings):
    model: str = "random_walk"
    speed_mps: tuple[Speed, Speed] = (1.0, 5.0)
    memory_s: float = Field(20.0, gt=0)  # gauss_markov: how long speed and heading persist
    hotspots: int = Field(3, ge=1, le=100)
    # hotspots: users' distance from theirs, as a deviation.
    spread_m: float = Field(100.0, ge=0, le=1e6)
    drift_mps: Speed = 1.0  # hotspots: how fast each moves
    file: str | None = None  # tracks: a GPX or CSV file
    origin: Origin | None = None  # tracks in degrees: the field's centre
    start_s: float = Field(0.0, ge=0)  # tracks: how far into them the episode starts
    align: Literal["clock", "start"] = "clock"  # tracks: share one clock, or each begin at once
    options: dict[str, float] = Field(default_factory=dict)  # for a user's own model

    @field_validator("speed_mps", mode="before")
    @classmethod
    def _one_speed_for_all(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else (value, value)

    @model_validator(mode="after")
    def _consistent(self) -> "Mobility":
        if self.speed_mps[0] > self.speed_mps[1]:
            raise ValueError("speed_mps is [slowest, fastest]; swap the two")
        if (self.model == "tracks") != (self.file is not None):
            raise ValueError("the model 'tracks' and a file go together; give both or neither")
        return self
