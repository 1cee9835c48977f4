"""The joint motion rules: the speed limit, the field's edge and the safe distance."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ag_comm_sim.arrays import Array, like, limit_norm, masked, namespace, squared_norm
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions


@dataclass(frozen=True, slots=True)
class Moves:
    """The UAVs' wishes after the rules. A cancelled move has zero velocity."""

    velocity: Array  # [2, M, E], m/s
    at_edge: Array  # [M, E], cancelled by the field's edge
    too_close: Array  # [M, E], cancelled by the safe distance

    @property
    def cancelled(self) -> Array:
        return self.at_edge | self.too_close


def start_xyz(scenario: Scenario, noise: Noise) -> Array:
    """Where UAVs start [3, M, E]: on their circle or, for an uplink, anywhere."""
    x, y = (
        (noise.uniform(name, shared=True) - 0.5) * scenario.area.size_m
        for name in ("uav_x", "uav_y")
    )
    xp = namespace(x)
    if scenario.kind == "uplink":
        return xp.stack([x, y, xp.full_like(x, scenario.uavs.altitude_m)])
    points = [(*xy, scenario.uavs.altitude_m) for xy in scenario.uavs.start_xy]
    return like(points, x).T[:, :, None] + xp.zeros_like(x)


def apply_rules(scenario: Scenario, positions: Positions, wanted: Array) -> Moves:
    """Judge simultaneous moves at the `wanted` velocities [2, M, E].

    A move that mends a breach is always let through, since wind can push a real drone into one.
    """
    xp = namespace(wanted)
    xy, slot_s = positions.uav_xyz[:2], scenario.time.slot_s
    velocity = masked(limit_norm(wanted, scenario.uavs.speed_mps), positions.uav_active)
    if scenario.kind == "uplink":  # its one UAV slides along the edge
        velocity = (
            xp.clip(xy + velocity * slot_s, -scenario.edge_m, scenario.edge_m) - xy
        ) / slot_s
        never = xp.zeros_like(xy[0]) > 0
        return Moves(velocity, never, never)
    outside = xp.abs(xy + velocity * slot_s) > xp.clip(xp.abs(xy), min=scenario.edge_m)
    at_edge = outside[0] | outside[1]
    velocity = velocity * xp.astype(~at_edge, xy.dtype)

    too_close, pairing = xp.zeros_like(at_edge), like(_pairing(xy.shape[1]), xy)
    gap, involved = pairing @ xy, xp.abs(pairing)
    present = True if positions.uav_active is None else involved @ positions.uav_active == 2
    while True:  # a UAV that stays can block a third
        conflict = (
            _conflicts(gap, pairing @ velocity * slot_s, scenario.uavs.safe_distance_m) & present
        )
        if not xp.any(conflict):
            return Moves(velocity, at_edge, too_close)
        too_close = too_close | (involved.T @ xp.astype(conflict, xy.dtype) > 0)
        velocity = velocity * xp.astype(~too_close, xy.dtype)


@cache
def _pairing(uavs: int) -> Array:
    """[P, M]: for each pair of UAVs, a row that takes one's value from the other's."""
    one, other = np.triu_indices(uavs, 1)
    return np.eye(uavs)[one] - np.eye(uavs)[other]


def _conflicts(gap: Array, change: Array, safe_m: float) -> Array:
    """Which pairs [P, E] close to within `safe_m` at any moment, as their gap [2, P, E] changes."""
    closing = -(gap[0] * change[0] + gap[1] * change[1])
    nearest_at = namespace(gap).clip(closing / (squared_norm(change) + 1e-30), 0.0, 1.0)
    return (squared_norm(gap + nearest_at * change) < safe_m * safe_m) & (closing > 0)


def fly(xyz: Array, velocity: Array, seconds: float) -> Array:
    """Where level flight at `velocity` [2, ...] leads from `xyz` [3, ...]."""
    return namespace(xyz).concat([xyz[:2] + velocity * seconds, xyz[2:]])
