"""The stand-in's body: inertia, wind and GPS noise, north-east-down from its own home."""

import math
import random
from collections.abc import Callable

Ned = tuple[float, float, float]

_EQUATOR_M = 6_378_137.0  # WGS 84
_ECCENTRICITY_SQ = 6.69437999014e-3
_RESPONSE_S = 0.5
_ACCELERATION_MPS2 = 3.0
_CLIMB_ACCELERATION_MPS2 = 1.5


class Airframe:
    def __init__(self, home: tuple[float, float, float], generator: random.Random) -> None:
        self.home = home
        self._random = generator
        self.position = [0.0, 0.0, 0.0]
        self.velocity = [0.0, 0.0, 0.0]
        self.wind_mps = 4.0
        self.gps_noise_m = 0.3
        # The ground's height above its home, by the metres north and east of that.
        self.ground: Callable[[float, float], float] = lambda north, east: 0.0
        self.satellites = 14
        self.height_offset_m = 0.0  # how much too high its receiver reads
        self.endurance_s = 1_500.0
        self.battery_percent = 100.0
        self.battery_volts = 0.0
        self._gust = [0.0, 0.0]
        self._gps_error = [0.0, 0.0]

    @property
    def height(self) -> float:
        return -self.position[2]

    @property
    def above_ground(self) -> float:
        return self.height - self.ground(*self.position[:2])

    @property
    def airborne(self) -> bool:
        return self.above_ground > 0.05

    def fly(self, wanted: Ned | None, seconds: float) -> None:
        """`wanted` is a velocity, or None with the motors off."""
        self._wander(self._gust, 2.0, 0.4, seconds)
        self._wander(self._gps_error, 20.0, self.gps_noise_m, seconds)
        if wanted is None:
            acceleration = [0.0, 0.0, 9.81]
        else:
            self.battery_percent -= 100 * seconds / self.endurance_s
            acceleration = [
                (goal - now) / _RESPONSE_S for goal, now in zip(wanted, self.velocity, strict=True)
            ]
            most = _CLIMB_ACCELERATION_MPS2
            acceleration[2] = min(max(acceleration[2], -most), most)
            share = _ACCELERATION_MPS2 / max(math.hypot(*acceleration[:2]), _ACCELERATION_MPS2)
            # The part of the wind that the controller misses.
            for axis, steady in enumerate((0.6, 0.8)):
                acceleration[axis] = acceleration[axis] * share + 0.04 * self.wind_mps * (
                    steady + self._gust[axis]
                )
        for axis in range(3):
            self.velocity[axis] += acceleration[axis] * seconds
        if self.above_ground <= 0 and self.velocity[2] >= 0:
            self.position[2] = -self.ground(*self.position[:2])
            self.velocity = [0.0, 0.0, 0.0]
        for axis in range(3):
            self.position[axis] += self.velocity[axis] * seconds

    def _wander(self, values: list[float], memory_s: float, spread: float, seconds: float) -> None:
        for axis, value in enumerate(values):
            kick = self._random.gauss(0, spread * math.sqrt(2 * seconds / memory_s))
            values[axis] = value * (1 - seconds / memory_s) + kick

    def fix(self) -> tuple[float, float, float]:
        """Latitude, longitude and height above sea level, as its receiver reports them."""
        north, east = (self.position[axis] + self._gps_error[axis] for axis in range(2))
        return *displaced(self.home, north, east), self.home[2] + self.height + self.height_offset_m

    def true_place(self) -> tuple[float, float, float]:
        return *displaced(self.home, *self.position[:2]), self.home[2] + self.height


def displaced(
    place: tuple[float, float, float], north_m: float, east_m: float
) -> tuple[float, float]:
    """Latitude and longitude, by the Earth's two radii of curvature."""
    latitude, longitude, height = place
    flattening = 1 - _ECCENTRICITY_SQ * math.sin(math.radians(latitude)) ** 2
    meridian = _EQUATOR_M * (1 - _ECCENTRICITY_SQ) / flattening**1.5 + height
    parallel = (_EQUATOR_M / math.sqrt(flattening) + height) * math.cos(math.radians(latitude))
    return latitude + math.degrees(north_m / meridian), (
        longitude + math.degrees(east_m / parallel) + 180
    ) % 360 - 180
