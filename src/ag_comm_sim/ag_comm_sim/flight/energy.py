"""What flying costs: the rotary-wing model of Zeng, Xu and Zhang."""

from ag_comm_sim.arrays import Array, masked, namespace, squared_norm
from ag_comm_sim.state import Positions

_BLADE_W, _INDUCED_W = 79.86, 88.63  # in hover
_TIP_SPEED_MPS, _INDUCED_SPEED_MPS = 120.0, 4.03
_PARASITE = 0.5 * 0.6 * 1.225 * 0.05 * 0.503  # ½ × drag ratio × air density × solidity × disc area


def propulsion_w(speed_mps: Array) -> Array:
    xp = namespace(speed_mps)
    ratio = speed_mps**2 / (2 * _INDUCED_SPEED_MPS**2)
    # As printed, without its cancellation.
    induced = _INDUCED_W / xp.sqrt(xp.sqrt(1 + ratio**2) + ratio)
    return (
        _BLADE_W * (1 + 3 * speed_mps**2 / _TIP_SPEED_MPS**2) + induced + _PARASITE * speed_mps**3
    )


class EnergyMeter:
    """Each UAV's energy so far [M, E]. A slot is charged at the speed of the move that led to it."""

    def __init__(self, slot_s: float) -> None:
        self._slot_s = slot_s
        self._last_xy: Array = None
        self.joules: Array = 0.0

    def add(self, positions: Positions) -> None:
        xy = positions.uav_xyz[:2]
        moved = xy - (xy if self._last_xy is None else self._last_xy)
        watts = propulsion_w(namespace(xy).sqrt(squared_norm(moved)) / self._slot_s)
        self._last_xy, self.joules = (
            xy,
            self.joules + masked(watts, positions.uav_active) * self._slot_s,
        )
