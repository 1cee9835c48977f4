"""Where UAVs may fly."""

from pydantic import Field

from ag_comm_sim.settings import Settings

_USUAL_LEGAL_CEILING_M = 120.0


class Airspace(Settings):
    ceiling_m: float | None = Field(None, ge=1, le=1e5)  # above the ground

    @property
    def real_ceiling_m(self) -> float:
        """Real drones always have one."""
        return self.ceiling_m or _USUAL_LEGAL_CEILING_M
