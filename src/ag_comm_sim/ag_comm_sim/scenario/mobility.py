"""The `users.mobility` section: how users move."""

from typing import Annotated, Literal

from pydantic import Field, field_validator, model_validator

from ag_comm_sim.settings import Settings, Tree
from ag_comm_sim.site.geodesy import Origin

Speed = Annotated[float, Field(ge=0, le=1_000)]
TimeUnit = Literal["s", "ms", "us", "ns", "min", "h", "days"]

FASTEST_MPS = 100.0  # a high-speed train


class Columns(Settings):
    """The headings of a CSV file's columns, for those that are not found by themselves."""

    user: str | None = None
    time: str | None = None
    date: str | None = None
    x: str | None = None
    y: str | None = None
    latitude: str | None = None
    longitude: str | None = None


class Mobility(Settings):
    model: str = "random_walk"
    speed_mps: tuple[Speed, Speed] = (1.0, 5.0)
    memory_s: float = Field(20.0, gt=0)  # gauss_markov: how long speed and heading persist
    hotspots: int = Field(3, ge=1, le=100)
    # hotspots: users' distance from theirs, as a deviation.
    spread_m: float = Field(100.0, ge=0, le=1e6)
    drift_mps: Speed = 1.0  # hotspots: how fast each moves
    # The keys from here to `options` are for tracks.
    file: str | None = None  # GPX or CSV
    columns: Columns | None = None
    time_unit: TimeUnit | None = None  # of times that are bare numbers
    fastest_mps: float = Field(FASTEST_MPS, gt=0)  # faster is a fault in the file
    # Where the tracks' [0, 0] lies. It is the field's centre unless something else gives that.
    origin: Origin | None = None
    start_s: float = Field(0.0, ge=0)  # how far into them the episode starts
    align: Literal["clock", "start"] = "clock"  # share one clock, or each begin at once
    options: dict[str, float] = Field(default_factory=dict)  # for a user's own model

    @model_validator(mode="before")
    @classmethod
    def _a_file_means_tracks(cls, data: Tree) -> Tree:
        if isinstance(data, dict) and data.get("file") and not data.get("model"):
            return data | {"model": "tracks"}
        return data

    @field_validator("speed_mps", mode="before")
    @classmethod
    def _one_speed_for_all(cls, value: Tree) -> Tree:
        return value if isinstance(value, list | tuple) else (value, value)

    @model_validator(mode="after")
    def _consistent(self) -> "Mobility":
        if self.speed_mps[0] > self.speed_mps[1]:
            raise ValueError("speed_mps is [slowest, fastest]; swap the two")
        if self.model == "tracks" and self.file is None:
            raise ValueError("the model 'tracks' needs a file")
        if self.model != "tracks" and self.file is not None:
            raise ValueError(f"the model '{self.model}' reads no file; leave one of the two out")
        return self
