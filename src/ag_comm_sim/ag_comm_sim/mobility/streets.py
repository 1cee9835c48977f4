"""Keeping simulated people on a site's open ground."""

import math

from ag_comm_sim.arrays import Array, namespace
from ag_comm_sim.noise import Noise, direction
from ag_comm_sim.site.grid import Grid
from ag_comm_sim.support.errors import InputError

_FIRST_REACH_M = 15.0
_GROWTH = 1.3
_MOST_TRIES = 200


def step_outside(indoors: Grid, xy: Array, edge_m: float, noise: Noise) -> Array:
    """Places [2, K, E], with those indoors drawn again nearby, and then further and further off."""
    xp = namespace(xy)
    first = xy
    reach_m = _FIRST_REACH_M
    for _ in range(_MOST_TRIES):
        inside = indoors.at(xy)
        if not inside.any():
            return xy
        tried = first + direction(noise, "doorway") * (reach_m * noise.uniform("doorway_reach"))
        xy = xp.where(inside, tried.clip(-edge_m, edge_m), xy)
        reach_m = min(reach_m * _GROWTH, 3 * edge_m)
    raise InputError("the site has next to no open ground for users; give users.positions")


def walk(indoors: Grid, xy: Array, wanted: Array) -> tuple[Array, Array]:
    """Where users get to on their way to `wanted` [2, K, E], and on which axes a wall stopped them.

    They go a cell at a time, east and then north, so they slide along walls and never cross one.
    """
    xp = namespace(xy)
    step = wanted - xy
    length = xp.max(abs(step), axis=0)
    if (steps := math.ceil(xp.max(length).item() / indoors.cell_m)) <= 1:
        return _step(indoors, xy, wanted)
    # Each user's steps follow from its own stride, so that the batch makes no difference.
    own_steps = xp.ceil(length / indoors.cell_m).clip(min=1.0)
    stopped = step > math.inf
    for index in range(steps):
        goal = xp.where(own_steps > 1, xy + step / own_steps, wanted)
        xy, now = _step(indoors, xy, xp.where(own_steps > index, goal, xy))
        stopped = stopped | now
    return xy, stopped


def _step(indoors: Grid, xy: Array, goal: Array) -> tuple[Array, Array]:
    xp = namespace(xy)
    here = indoors.cell_of(xy)
    there = indoors.cell_of(goal)
    wall_east = indoors.in_cells(there[0], here[1])
    wall_north = indoors.in_cells(xp.where(wall_east, here[0], there[0]), there[1])
    stopped = xp.stack([wall_east, wall_north])
    return xp.where(stopped, xy, goal), stopped
