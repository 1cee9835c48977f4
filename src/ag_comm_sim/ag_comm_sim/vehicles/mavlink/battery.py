"""How much charge a real drone has, and when that is only just enough to get home."""

import math

import numpy as np

from ag_comm_sim.vehicles.mavlink.autopilots.profile import AutopilotProfile, Values
from ag_comm_sim.vehicles.mavlink.link import Link

# The volts of a lithium polymer cell at rest, and its charge in percent.
_RESTING_VOLTS = (3.3, 3.7, 3.75, 3.8, 3.85, 3.95, 4.1, 4.2)
_RESTING_PERCENT = (0, 10, 25, 40, 55, 70, 90, 100)
_USUAL_CELLS = (1, 2, 3, 4, 6, 8, 10, 12, 14)
_LEAST_LANDING_PERCENT = 15.0
CAUTION = 1.25  # on the charge that the way home takes
_SHORTEST_TIMING_S = 30.0  # the percentage is a whole number, so an early drop says little


def count_cells(volts: float) -> int:
    """Where two counts fit, the larger, which makes the pack the emptier. Zero without a voltage."""
    fitting = [cells for cells in _USUAL_CELLS if 3.3 <= volts / cells <= 4.4]
    return max(fitting, default=math.ceil(volts / 4.2))


def cells_of(link: Link) -> int:
    """As the fleet file says, or else as the voltage suggests. Zero without a voltage."""
    volts = link.battery_volts
    return (link.drone.cells or count_cells(volts)) if volts else 0


def _used_before_boot_percent(link: Link) -> float:
    """By how much the autopilot's count is above what the resting voltage shows."""
    if not (cells := cells_of(link)):
        return 0.0
    resting = float(np.interp(link.battery_volts / cells, _RESTING_VOLTS, _RESTING_PERCENT))
    return max(link.battery_percent - resting, 0.0)


class Battery:
    """It is made on the ground, while the pack is at rest."""

    def __init__(self, link: Link, profile: AutopilotProfile, values: Values) -> None:
        self._link = link
        self._unseen_percent = (
            _used_before_boot_percent(link) if profile.counts_charge_from_boot else 0.0
        )
        # It should be down before the autopilot's own failsafe takes it from the safety stage.
        self._landing_percent = max(
            profile.battery_failsafe_percent(values), _LEAST_LANDING_PERCENT
        )
        self.take_off()

    @property
    def percent(self) -> float:
        return self._link.battery_percent - self._unseen_percent

    def take_off(self) -> None:
        self._first_percent = self.percent
        self._first_at = self._link.now

    @property
    def percent_per_s(self) -> float:
        """Since it took off."""
        flown_s = max(self._link.now - self._first_at, _SHORTEST_TIMING_S)
        return (self._first_percent - self.percent) / flown_s

    def is_low(self, least_percent: float, way_home_s: float) -> bool:
        reserve = self._landing_percent + CAUTION * self.percent_per_s * way_home_s
        return self._link.battery_percent >= 0 and self.percent <= max(least_percent, reserve)
