"""The `users` section: who is served."""

from typing import Any

from pydantic import Field, model_validator

from ag_comm_sim.scenario.mobility import Mobility
from ag_comm_sim.settings import Settings

MAX_USERS = 2_000


class Users(Settings):
    count: int = Field(10, ge=1, le=MAX_USERS)
    mobility: Mobility = Mobility()
    positions: tuple[tuple[float, float], ...] | None = None
    required_rate_bps: float | None = Field(None, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _placed_users_stand_still(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("positions"), list | tuple):
            given = {key: value for key, value in data.items() if value is not None}
            return data | {"count": len(data["positions"]), "mobility": {"model": "still"}} | given
        return data

    @model_validator(mode="after")
    def _one_position_each(self) -> "Users":
        if self.positions is not None and len(self.positions) != self.count:
            raise ValueError(
                f"count is {self.count} but {len(self.positions)} positions are given; "
                "make them agree, or leave count out"
            )
        return self
