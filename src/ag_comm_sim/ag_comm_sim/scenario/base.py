"""The `base` section: where drones take off, land and get a fresh pack."""

from pydantic import Field

from ag_comm_sim.scenario.uavs import MAX_UAVS
from ag_comm_sim.settings import Settings
from ag_comm_sim.site.geodesy import Point

MAX_SPARES = 2 * MAX_UAVS


class Base(Settings):
    at: Point
    spare_uavs: int = Field(1, ge=0, le=MAX_SPARES)  # besides `uavs.count`
    swap_s: float = Field(120.0, ge=0, le=1e6)  # from touchdown until it can take off again
    charge_s: float = Field(3_600.0, ge=0, le=1e7)  # for a used pack
    reserve: float = Field(0.25, ge=0, le=0.9)  # the share of a pack that is left at touchdown
    # Besides the one in each drone. Both are unlimited unless they are given.
    spare_packs: int | None = Field(None, ge=0, le=10_000)
    chargers: int | None = Field(None, ge=0, le=10_000)
    spacing_m: float | None = Field(None, gt=0, le=1_000)  # between pads, and at a handover
