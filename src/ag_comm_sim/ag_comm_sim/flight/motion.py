"""The joint motion rules: the speed limit, the field's edge and the safe distance."""

from dataclasses import dataclass

from ag_comm_sim.arrays import Array, compiling, like, limit_norm, masked, namespace, squared_norm
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.state import Positions

_MOST_UNROLLED_UAVS = 8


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
        velocity = ((xy + velocity * slot_s).clip(-scenario.edge_m, scenario.edge_m) - xy) / slot_s
        never = xp.zeros_like(xy[0]) > 0
        return Moves(velocity, never, never)
    outside = xp.abs(xy + velocity * slot_s) > xp.abs(xy).clip(min=scenario.edge_m)
    at_edge = outside[0] | outside[1]
    velocity = velocity * xp.astype(~at_edge, xy.dtype)

    free = _free_to_move(xy, velocity * slot_s, positions.uav_active, scenario.uavs.safe_distance_m)
    return Moves(velocity * free, at_edge, free == 0)


def _free_to_move(xy: Array, step: Array, active: Array | None, safe_m: float) -> Array:
    """One for each UAV [M, E] that the safe distance lets go, else zero."""
    xp, uavs, gap = namespace(xy), xy.shape[1], _between(xy)
    both_present = None if active is None else active[:, None] * active
    # Asking whether any conflict is left would cut a compiled slot into pieces.
    every_round = uavs <= _MOST_UNROLLED_UAVS and compiling()
    free = xp.ones_like(xy[0])
    # A UAV that stays can block a third. The first round stops two, and each further one another.
    for _ in range(uavs - 1):
        pairs = xp.astype(_conflicts(gap, _between(step * free), safe_m), xy.dtype)
        conflicts = masked(pairs, both_present).sum(axis=0)
        if not (every_round or xp.any(conflicts > 0)):
            break
        free = xp.where(conflicts > 0, 0.0, free)
    return free


def _between(vectors: Array) -> Array:
    """Each UAV's vector [2, M, E] less each other's: [2, M, M, E]."""
    return vectors[:, :, None] - vectors[:, None]


def _conflicts(gap: Array, change: Array, safe_m: float) -> Array:
    """Which pairs close to within `safe_m` at any moment, as their gap [2, ...] changes."""
    closing = -(gap[0] * change[0] + gap[1] * change[1])
    nearest_at = (closing / (squared_norm(change) + 1e-30)).clip(0.0, 1.0)
    return (squared_norm(gap + nearest_at * change) < safe_m * safe_m) & (closing > 0)


def fly(xyz: Array, velocity: Array, seconds: float) -> Array:
    """Where level flight at `velocity` [2, ...] leads from `xyz` [3, ...]."""
    return namespace(xyz).concat([xyz[:2] + velocity * seconds, xyz[2:]])
