"""The joint motion rules: the speed limits, the airspace and the safe distance."""

from dataclasses import dataclass

from ag_comm_sim.arrays import A, Array, compiling, limit_norm, masked, namespace, squared_norm
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.airspace import Airspace

_MOST_UNROLLED_UAVS = 8


@dataclass(frozen=True, slots=True)
class Moves:
    """The UAVs' wishes after the rules. A cancelled move has no horizontal velocity."""

    velocity: Array  # [3, M, E], m/s
    at_edge: Array  # [M, E], cancelled by the field's edge or the airspace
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


def within_limits(
    scenario: Scenario, airspace: Airspace, xyz: Array, active: Array | None, wanted: Array
) -> Array:
    """The `wanted` velocities [2 or 3, M, E], cut to what each UAV can do alone [3, M, E].

    One that can climb is steered toward the heights that are allowed where it is going.
    """
    level = limit_norm(wanted[:2], scenario.uavs.speed_mps)
    if not scenario.uavs.climb_mps:
        return masked(in_three_dimensions(level), active)
    ahead = xyz[:2] + level * scenario.time.slot_s
    climb = _climb_within(scenario, airspace.band(ahead), xyz[2], in_three_dimensions(wanted)[2])
    return masked(namespace(xyz).concat([level, climb[None]]), active)


def cancel_breaches(
    scenario: Scenario, airspace: Airspace, xyz: Array, active: Array | None, velocity: Array
) -> Moves:
    """Cancel the simultaneous moves that would leave the field or the airspace, or come too close.

    A move that mends a breach is always let through, since wind can push a real drone into one.
    """
    xp = namespace(xyz)
    xy = xyz[:2]
    outside = xp.abs(xy + velocity[:2] * scenario.time.slot_s) > xp.abs(xy).clip(
        min=scenario.edge_m
    )
    at_edge = outside[0] | outside[1]
    velocity = velocity * xp.astype(~at_edge, xy.dtype)
    if not airspace.is_uniform:
        velocity, blocked = _stop_at_obstacles(scenario, airspace, xyz, velocity)
        at_edge = at_edge | blocked
    step = velocity[:2] * scenario.time.slot_s
    free = free_to_move(xy, step, active, scenario.uavs.safe_distance_m)
    return Moves(velocity * free, at_edge, free < 1)


def slide_along_edge(scenario: Scenario, airspace: Airspace, xyz: Array, velocity: Array) -> Moves:
    """Shorten the moves that would leave the field, and cancel those that would leave the airspace."""
    xp = namespace(xyz)
    xy = xyz[:2]
    slot_s = scenario.time.slot_s
    goal = (xy + velocity[:2] * slot_s).clip(-scenario.edge_m, scenario.edge_m)
    velocity = xp.concat([(goal - xy) / slot_s, velocity[2:]])
    never = xp.zeros_like(xy[0]) > 0
    if airspace.is_uniform:
        return Moves(velocity, never, never)
    return Moves(*_stop_at_obstacles(scenario, airspace, xyz, velocity), never)


def _climb_within(scenario: Scenario, band: tuple[Array, Array], z: Array, climb: Array) -> Array:
    """The rate nearest to `climb` that ends the slot within `band`, or as near to it as a UAV can."""
    xp = namespace(z)
    most_mps = scenario.uavs.climb_mps
    least, most = ((limit - z) / scenario.time.slot_s for limit in band)
    steered = xp.minimum(xp.maximum(climb, least), most)
    return xp.where(least <= most, steered, climb).clip(-most_mps, most_mps)


def _stop_at_obstacles(
    scenario: Scenario, airspace: Airspace, xyz: Array, velocity: Array
) -> tuple[Array, Array]:
    """The velocities, and which were cancelled. Those may still climb, and so get over next time."""
    xp = namespace(xyz)
    allowed = airspace.allows(xyz, fly(xyz, velocity, scenario.time.slot_s))
    on_the_spot = xp.zeros_like(velocity)
    if scenario.uavs.climb_mps:
        climb = _climb_within(scenario, airspace.band(xyz[:2]), xyz[2], velocity[2])
        on_the_spot = xp.concat([on_the_spot[:2], climb[None]])
    return xp.where(allowed, velocity, on_the_spot), ~allowed  # type: ignore[operator]


def free_to_move(xy: Array, step: Array, active: Array | None, safe_m: float) -> Array:
    """One for each UAV [M, E] that the safe distance lets go, else zero."""
    xp = namespace(xy)
    uavs = xy.shape[1]
    gap = _between(xy)
    both_present = None if active is None else active[:, None] * active
    # Asking whether any conflict is left would cut a compiled slot into pieces.
    every_round = uavs <= _MOST_UNROLLED_UAVS and compiling()
    free = xp.ones_like(xy[0])
    # A UAV that stays can block a third. The first round stops two, and each further one another.
    for _ in range(uavs - 1):
        pairs = xp.astype(conflicts(gap, _between(step * free), safe_m), xy.dtype)
        clashes = masked(pairs, both_present).sum(axis=0)
        if not (every_round or xp.any(clashes > 0)):
            break
        free = xp.where(clashes > 0, 0.0, free)
    return free


def _between(vectors: Array) -> Array:
    """Each UAV's vector [2, M, E] less each other's: [2, M, M, E]."""
    return vectors[:, :, None] - vectors[:, None]


def conflicts(gap: Array, change: Array, safe_m: float) -> Array:
    """Which pairs close to within `safe_m` at any moment, as their gap [2, ...] changes."""
    closing = -(gap[0] * change[0] + gap[1] * change[1])
    nearest_at = (closing / (squared_norm(change) + 1e-30)).clip(0.0, 1.0)
    return (squared_norm(gap + nearest_at * change) < safe_m * safe_m) & (closing > 0)
