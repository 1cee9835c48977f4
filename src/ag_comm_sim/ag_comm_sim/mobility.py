"""Where users start and how they move."""

import math

from ag_comm_sim.arrays import Array, like, namespace
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario


class Crowd:
    """The users of a batch of episodes, at `xy` [2, K, E]."""

    def __init__(self, scenario: Scenario, noise: Noise, users: slice = slice(None)) -> None:
        """`users` picks the ones that `noise` draws for, when those are not all."""
        self._noise, self._edge_m = noise, scenario.edge_m
        slowest, fastest = scenario.users.mobility.speed_mps
        self._walks = scenario.users.mobility.model == "random_walk"
        self._stride_m = (
            slowest + (fastest - slowest) * noise.uniform("speed")
        ) * scenario.time.slot_s
        xp = namespace(self._stride_m)
        if scenario.users.positions is None:
            draws = xp.stack([noise.uniform("start_x"), noise.uniform("start_y")])
            self.xy = (draws - 0.5) * scenario.area.size_m
        else:
            places = like(scenario.users.positions[users], self._stride_m)
            self.xy = places.T[:, :, None] + xp.zeros_like(self._stride_m)

    def advance(self) -> None:
        """Walk for one slot, in a fresh direction."""
        if self._walks:
            xp = namespace(self.xy)
            heading = self._noise.uniform("heading") * math.tau
            step = xp.stack([xp.cos(heading), xp.sin(heading)]) * self._stride_m
            self.xy = reflect(self.xy + step, self._edge_m)


class RecordedCrowd:
    """Users who retrace `paths` [T, 2, K, E], and then stay where they ended."""

    def __init__(self, paths: Array) -> None:
        self._paths = iter(paths)
        self.xy = next(self._paths)

    def advance(self) -> None:
        self.xy = next(self._paths, self.xy)


def reflect(xy: Array, edge_m: float) -> Array:
    """Mirror what lies past ±edge_m back inside. A stride longer than the field stops at its edge."""
    xp = namespace(xy)
    inside = xp.clip(xy, -edge_m, edge_m)
    return xp.clip(inside + inside - xy, -edge_m, edge_m)
