"""The `users` section: who is served."""

import re

import numpy as np
from pydantic import Field, model_validator

from ag_comm_sim.scenario.mobility import Mobility
from ag_comm_sim.settings import Settings, Tree, value_at
from ag_comm_sim.site.geodesy import Degrees, Point, look_like_degrees
from ag_comm_sim.support.errors import InputError

MAX_USERS = 2_000


def standby_in(section: Tree) -> int:
    """The key `standby` before it is checked. One that will be refused counts as zero."""
    text = str(value_at(section, "standby"))
    return min(int(text), MAX_USERS) if re.fullmatch(r"[0-9]{1,9}", text) else 0


class Users(Settings):
    count: int = Field(10, ge=1, le=MAX_USERS)
    mobility: Mobility = Mobility()
    positions: tuple[Point, ...] | None = None
    names: tuple[str, ...] | None = None
    file: str | None = None  # loading turns it into positions and names, or into tracks
    # The last ones of `count`. They have no position or track, and are absent until they are added.
    standby: int = Field(0, ge=0, lt=MAX_USERS)
    required_rate_bps: float | None = Field(None, gt=0)

    @property
    def from_the_start(self) -> int:
        """How many are not on standby."""
        return self.count - self.standby

    def with_standby(self, more: int) -> "Users":
        numbered = tuple(f"user_{index}" for index in range(self.count, self.count + more))
        grown = {"count": self.count + more, "standby": self.standby + more}
        return self.model_copy(update=grown | {"names": self.names and self.names + numbered})

    @property
    def all_names(self) -> tuple[str, ...]:
        return self.names or tuple(f"user_{index}" for index in range(self.count))

    @model_validator(mode="before")
    @classmethod
    def _placed_users_stand_still(cls, data: Tree) -> Tree:
        if isinstance(data, dict) and isinstance(data.get("positions"), list | tuple):
            given = {key: value for key, value in data.items() if value is not None}
            count = len(data["positions"]) + standby_in(data)
            return data | {"count": count, "mobility": {"model": "still"}} | given
        return data

    @model_validator(mode="after")
    def _one_position_each(self) -> "Users":
        if self.standby >= self.count:
            raise ValueError(f"standby is {self.standby}, and should be less than count")
        if self.positions is not None and len(self.positions) != self.from_the_start:
            raise ValueError(
                f"count is {self.count}{f' with {self.standby} on standby' if self.standby else ''} "
                f"but {len(self.positions)} positions are given; "
                "make them agree, or leave count out"
            )
        if self.names is not None and len(self.names) != self.count:
            raise ValueError(f"count is {self.count} but {len(self.names)} names are given")
        return self

    def require_metres(self) -> None:
        """Refuse typed positions that look like degrees. Those of a stored run open as they are."""
        pairs = [point for point in self.positions or () if not isinstance(point, Degrees)]
        if pairs and look_like_degrees(np.array(pairs).T):
            first, second = pairs[0]
            latitude, longitude = (first, second) if abs(first) <= 90 else (second, first)
            raise InputError(
                "users.positions look like degrees, but [x, y] is in metres; write each as "
                f"{{latitude_deg: {latitude}, longitude_deg: {longitude}}}, "
                "or round them to 0.1 if they are metres"
            )
