"""The joint motion rules: the speed limits, the airspace and the safe distance."""

from dataclasses import dataclass

from ag_comm_sim.arrays import A, Array, compiling, limit_norm, masked, namespace, squared_norm
from ag_comm_sim.scenario import Scenario

LOWEST_M = 1.0
_MOST_UNROLLED_UAVS = 8


@dataclass(frozen=True, slots=True)
class Moves:
    """The UAVs' wishes after the rules. A cancelled move has zero velocity."""

    velocity: Array  # [3, M, E], m/s
    at_edge: Array  # [M, E], cancelled by the field's edge
    too_close: Array  # [M, E], cancelled by the safe distance

    @property
    def cancelled(self) -> Array:
        return namespace(self.at_edge).logical_or(self.at_edge, self.too_close)


def in_three_dimensions(velocity: A) -> A:
    """Velocities [3, ...]. Two components mean level flight."""
    xp = namespace(velocity)
    return velocity if len(velocity) == 3 else xp.concat([velocity, xp.zeros_like(velocity[:1])])


def fly(xyz: A, velocity: A, seconds: float) -> A:
    """Where flight at `velocity` [2 or 3, ...] leads from `xyz` [3, ...]."""
    return xyz + in_three_dimensions(velocity) * seconds


def within_limits(scenario: Scenario, xyz: Array, active: Array | None, wanted: Array) -> Array:
    """The `wanted` velocities [2 or 3, M, E], cut to what each UAV can do alone [3, M, E]."""
    uavs = scenario.uavs
    velocity = limit_norm(wanted[:2], uavs.speed_mps)
    if len(wanted) == 3 and uavs.climb_mps:
        to_lowest = ((LOWEST_M - xyz[2:]) / scenario.time.slot_s).clip(max=0.0)
        climb = wanted[2:].clip(min=to_lowest).clip(-uavs.climb_mps, uavs.climb_mps)
        if ceiling_m := scenario.airspace.ceiling_m:
            climb = climb.clip(max=((ceiling_m - xyz[2:]) / scenario.time.slot_s).clip(min=0.0))
        velocity = namespace(xyz).concat([velocity, climb])
    return masked(in_three_dimensions(velocity), active)


def cancel_breaches(scenario: Scenario, xyz: Array, active: Array | None, velocity: Array) -> Moves:
    """Cancel those simultaneous moves that would leave the field or come within the safe distance.

    A move that mends a breach is always let through, since wind can push a real drone into one.
    """
    xp, xy = namespace(xyz), xyz[:2]
    step = velocity[:2] * scenario.time.slot_s
    outside = xp.abs(xy + step) > xp.abs(xy).clip(min=scenario.edge_m)
    at_edge = outside[0] | outside[1]
    inside = xp.astype(~at_edge, xy.dtype)
    free = _free_to_move(xy, step * inside, active, scenario.uavs.safe_distance_m)
    return Moves(velocity * (inside * free), at_edge, free < 1)


def slide_along_edge(scenario: Scenario, xyz: Array, velocity: Array) -> Moves:
    """Shorten the moves that would leave the field, and cancel none."""
    xp, xy, slot_s = namespace(xyz), xyz[:2], scenario.time.slot_s
    goal = (xy + velocity[:2] * slot_s).clip(-scenario.edge_m, scenario.edge_m)
    never = xp.zeros_like(xy[0]) > 0
    return Moves(xp.concat([(goal - xy) / slot_s, velocity[2:]]), never, never)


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
