"""The `backhaul` section: the gateways, and the radio that links UAVs to them and to each other."""

from typing import Annotated, Literal

from pydantic import Field

from ag_comm_sim.settings import Settings
from ag_comm_sim.site.geodesy import Origin, Point, all_in_metres

MAX_GATEWAYS = 64

_FURTHEST_M = 100_000.0  # outside the field, without a site


class Gateway(Settings):
    at: Point
    height_m: float = Field(5.0, ge=0.5, le=1_000)  # of its antenna, above the ground beneath
    capacity_bps: float = Field(100e6, ge=1, le=1e13)  # of its own line to the outside


class Backhaul(Settings):
    gateways: tuple[Gateway, ...] = Field(min_length=1, max_length=MAX_GATEWAYS)
    carrier_hz: float = Field(5.8e9, ge=1e7, le=1e11)
    bandwidth_hz: float = Field(20e6, ge=1, le=1e11)  # of each link
    tx_power_dbm: float = Field(23.0, ge=-50, le=100)
    antenna_gain_dbi: float = Field(0.0, ge=-30, le=50)  # at each end
    noise_figure_db: float = Field(7.0, ge=0, le=100)
    rate: Literal["shannon", "lte", "nr"] = "nr"
    relays: tuple[Annotated[int, Field(ge=0)], ...] = ()  # UAVs that carry no base station

    def gateway_xy(self, origin: Origin | None) -> list[tuple[float, float]]:
        return all_in_metres([gateway.at for gateway in self.gateways], origin)

    def check(self, origin: Origin | None, edge_m: float, has_site: bool, uavs: int) -> None:
        """Raise a ValueError if it does not fit the rest of its scenario."""
        for index, (x, y) in enumerate(self.gateway_xy(origin)):
            outside_m = max(abs(x), abs(y)) - edge_m
            where = f"backhaul.gateways.{index} [{x:g}, {y:g}] is {outside_m:,.0f} m outside"
            if has_site and outside_m > 0:
                raise ValueError(f"{where} the site, where the ground is not known; widen the site")
            if outside_m > _FURTHEST_M:
                raise ValueError(f"{where} the field, past the limit of {_FURTHEST_M:,.0f} m")
        if max(self.relays, default=0) >= uavs:
            raise ValueError(f"backhaul.relays goes past {uavs - 1}; numbering starts at 0")
        if len(set(self.relays)) == uavs:
            raise ValueError("backhaul.relays names every UAV, which leaves none to serve users")
