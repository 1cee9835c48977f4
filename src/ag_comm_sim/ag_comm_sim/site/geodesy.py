"""Where the field lies on the Earth."""

from pydantic import Field
from pymap3d import enu2geodetic, geodetic2enu

from ag_comm_sim.arrays import Array
from ag_comm_sim.settings import Settings


class Origin(Settings):
    """The field's centre. Heights are above mean sea level, as autopilots report them."""

    latitude_deg: float = Field(ge=-85, le=85)
    longitude_deg: float = Field(ge=-180, le=180)
    altitude_m: float = Field(0.0, ge=-500, le=9_000)

    def to_field(self, latitude_deg: Array, longitude_deg: Array) -> tuple[Array, Array]:
        """Metres east and north. A point on the far side of the Earth stays far away."""
        here = (self.latitude_deg, self.longitude_deg, self.altitude_m)
        east, north, up = geodetic2enu(latitude_deg, longitude_deg, self.altitude_m, *here)
        return east, north + (up < -1e6) * 1e7

    def to_earth(self, east_m: float, north_m: float) -> tuple[float, float]:
        here = (self.latitude_deg, self.longitude_deg, self.altitude_m)
        latitude, longitude, _ = enu2geodetic(east_m, north_m, 0.0, *here)
        return float(latitude), float(longitude)
