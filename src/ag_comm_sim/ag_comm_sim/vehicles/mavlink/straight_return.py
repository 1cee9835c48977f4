"""What an autopilot's own return would meet. It flies straight home, level, and sees nothing."""

import math

import numpy as np

from ag_comm_sim.site.grid import Grid


def highest_on_the_way(tops: Grid, home_xy: np.ndarray) -> np.ndarray:
    """For each cell, the largest of `tops` on the straight line from it to home [N, N].

    The line is sampled once a cell, so `tops` should have been widened by one.
    """
    east, north = np.meshgrid(*(tops.centres_m - each for each in home_xy), sparse=True)
    rings = np.rint(np.hypot(east, north) / tops.cell_m).astype(int)
    rays = math.ceil(2 * math.pi * (rings.max() + 1))
    angles = np.arange(rays) * (2 * math.pi / rays)
    step = tops.cell_m * np.stack([np.cos(angles), np.sin(angles)])
    highest = np.empty((rings.max() + 1, rays), dtype=np.float32)
    for ring in range(len(highest)):
        highest[ring] = tops.at(home_xy[:, None] + ring * step)
    np.maximum.accumulate(highest, axis=0, out=highest)
    ray = np.rint(np.arctan2(north, east) * (rays / (2 * math.pi))).astype(int) % rays
    on_the_way: np.ndarray = highest[rings, ray]
    return on_the_way
