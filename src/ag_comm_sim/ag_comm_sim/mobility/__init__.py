"""Where users start and how they move."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from ag_comm_sim.arrays import (
    Array,
    like,
    limit_norm,
    namespace,
    one_hot,
    squared_norm,
    unit_vector,
)
from ag_comm_sim.mobility.streets import step_outside, walk
from ag_comm_sim.mobility.tracks import tracks_in_field
from ag_comm_sim.noise import Noise, direction, normal
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.plugins import Registry

_HEADING_SPREAD = 0.7  # rad, of a Gauss-Markov user about its mean heading


class Crowd(ABC):
    """The users of a batch of episodes, at `xy` [2, K, E].

    A user's path may depend on its own draws and on shared ones, but not on other users: in the
    graph each walks alone, in its own node. `users` says which ones `noise` draws for.
    """

    walks: ClassVar[bool] = True  # whether a site's walls stop it

    def __init__(self, scenario: Scenario, noise: Noise, users: slice = slice(None)) -> None:
        self.scenario = scenario
        self.noise = noise
        self.users = users
        self.settings = scenario.users.mobility
        slowest, fastest = self.settings.speed_mps
        self.stride_m = (
            slowest + (fastest - slowest) * noise.uniform("speed")
        ) * scenario.time.slot_s
        self.xp = namespace(self.stride_m)
        if scenario.users.positions is None:
            self.xy = self.anywhere("start")
        else:
            self.xy = self.at(scenario.user_start_xy[users])
        self.start()
        site = scenario.surface
        self._indoors = site.indoors if site else None
        if self._indoors and scenario.users.positions is None and not self.settings.file:
            self.xy = step_outside(self._indoors, self.xy, scenario.edge_m, noise)
            self.stop_at_walls(self.xy > math.inf)

    def next_slot(self) -> None:
        """`advance`, as far as walls allow."""
        before = self.xy
        self.advance()
        if self._indoors and self.walks:
            self.xy, stopped = walk(self._indoors, before, self.xy)
            self.stop_at_walls(stopped)

    def stop_at_walls(self, stopped: Array) -> None:  # noqa: B027
        """Hear that a site has changed `xy`. `stopped` [2, K, E] says on which axes a wall was met."""

    def start(self) -> None:  # noqa: B027
        """Draw whatever lasts for the episode."""

    @abstractmethod
    def advance(self) -> None:
        """Move for one slot, by giving `xy` a new array."""

    def anywhere(self, purpose: str, shared: bool = False) -> Array:
        draws = [self.noise.uniform(f"{purpose}_{axis}", shared) for axis in "xy"]
        return (self.xp.stack(draws) - 0.5) * self.scenario.area.size_m

    def at(self, places: Sequence[Sequence[float]]) -> Array:
        """Places [K, 2] as positions [2, K, E]."""
        return like(places, self.stride_m).T[:, :, None] + self.xp.zeros_like(self.stride_m)


MOBILITY_MODELS: Registry[type[Crowd]] = Registry("users.mobility.model")


def make_crowd(scenario: Scenario, noise: Noise, users: slice = slice(None)) -> Crowd:
    return MOBILITY_MODELS.find(scenario.users.mobility.model)(scenario, noise, users)


def reflect(xy: Array, edge_m: float) -> Array:
    """Mirror what lies past ±edge_m back inside. A stride longer than the field stops at its edge."""
    mirrored = xy.clip(-edge_m, edge_m)
    mirrored *= 2
    mirrored -= xy
    return mirrored.clip(-edge_m, edge_m)


def _bounce(xy: Array, step: Array, edge_m: float) -> tuple[Array, Array]:
    """The place after a step, and -1 for each axis on which it bounced, else 1."""
    xp = namespace(xy)
    return reflect(xy + step, edge_m), 1 - 2 * xp.astype(xp.abs(xy + step) > edge_m, xy.dtype)


def _mirrored(heading: Array, east: Array, north: Array) -> Array:
    """A heading after a bounce. `east` and `north` are the signs that `_bounce` gave."""
    return north * (east * heading + (1 - east) * math.pi / 2)


@MOBILITY_MODELS.register("still")
class Still(Crowd):
    walks = False

    def advance(self) -> None:
        """Nobody moves."""


@MOBILITY_MODELS.register("random_walk")
class RandomWalk(Crowd):
    """A fresh direction in every slot, as in the paper."""

    def advance(self) -> None:
        moved = direction(self.noise, "heading")
        moved *= self.stride_m  # in place, since batches are bound by memory traffic
        moved += self.xy
        self.xy = reflect(moved, self.scenario.edge_m)


@MOBILITY_MODELS.register("straight")
class Straight(Crowd):
    def start(self) -> None:
        self._step = direction(self.noise, "heading") * self.stride_m

    def advance(self) -> None:
        self.xy, mirror = _bounce(self.xy, self._step, self.scenario.edge_m)
        self._step = self._step * mirror

    def stop_at_walls(self, stopped: Array) -> None:
        self._step = self.xp.where(stopped, -self._step, self._step)


@MOBILITY_MODELS.register("waypoint")
class RandomWaypoint(Crowd):
    def start(self) -> None:
        self._goal = self.anywhere("goal")

    def advance(self) -> None:
        stride = self.stride_m + 1e-12
        remaining = (self._goal - self.xy) / stride
        self.xy = self.xy + limit_norm(remaining, 1.0) * stride
        self._goal = self.xp.where(squared_norm(remaining) <= 1, self.anywhere("goal"), self._goal)

    def stop_at_walls(self, stopped: Array) -> None:
        self._goal = self.xp.where(stopped.any(axis=0), self.anywhere("other_goal"), self._goal)


@MOBILITY_MODELS.register("gauss_markov")
class GaussMarkov(Crowd):
    """Speed and heading each wander about a mean. Both headings reflect at an edge."""

    def start(self) -> None:
        self._memory = math.exp(-self.scenario.time.slot_s / self.settings.memory_s)
        self._stride = self.stride_m
        self._heading = self._mean_heading = self.noise.uniform("heading") * math.tau

    def _wander(self, value: Array, mean: Array, spread: Array | float, purpose: str) -> Array:
        kick = spread * math.sqrt(1 - self._memory**2) * normal(self.noise, purpose)
        return self._memory * value + (1 - self._memory) * mean + kick

    def advance(self) -> None:
        stride = self._wander(self._stride, self.stride_m, self.stride_m / 4, "pace")
        self._stride = stride.clip(min=0.0)
        self._heading = self._wander(self._heading, self._mean_heading, _HEADING_SPREAD, "turn")
        self.xy, (east, north) = _bounce(
            self.xy, unit_vector(self._heading) * self._stride, self.scenario.edge_m
        )
        self._turn(east, north)

    def stop_at_walls(self, stopped: Array) -> None:
        self._turn(*(1 - 2 * self.xp.astype(stopped, self.xy.dtype)))

    def _turn(self, east: Array, north: Array) -> None:
        self._heading = _mirrored(self._heading, east, north)
        self._mean_heading = _mirrored(self._mean_heading, east, north)


@MOBILITY_MODELS.register("hotspots")
class Hotspots(Crowd):
    """Each user mills about in one of a few crowds, which drift in straight lines."""

    def start(self) -> None:
        xp = self.xp
        count = self.settings.hotspots
        mine = one_hot(xp.astype(self.noise.uniform("hotspot") * count, xp.int64), count, self.xy)
        centres = xp.stack(
            [0.8 * self.anywhere("hotspot_place", shared=True) for _ in range(count)], axis=2
        )
        drifts = xp.stack(
            [direction(self.noise, "hotspot_drift", shared=True) for _ in range(count)], axis=2
        )
        self._centre = xp.sum(centres * mine, axis=2)
        self._drift = xp.sum(drifts * mine, axis=2) * (
            self.settings.drift_mps * self.scenario.time.slot_s
        )
        if self.scenario.users.positions is None:
            scatter = xp.stack([normal(self.noise, f"scatter_{axis}") for axis in "xy"])
            self.xy = reflect(self._centre + self.settings.spread_m * scatter, self.scenario.edge_m)
        self._offset = self.xy - self._centre

    def advance(self) -> None:
        self._centre, mirror = _bounce(self._centre, self._drift, self.scenario.edge_m)
        self._drift = self._drift * mirror
        self._offset = self._offset + direction(self.noise, "heading") * self.stride_m
        self.xy = reflect(self._centre + self._offset, self.scenario.edge_m)

    def stop_at_walls(self, stopped: Array) -> None:
        self._offset = self.xy - self._centre


@MOBILITY_MODELS.register("tracks")
class Tracks(Crowd):
    """Recorded paths, the same in every episode. Before and after its track, a user stands still."""

    walks = False

    def start(self) -> None:
        users = self.scenario.users
        tracks = tracks_in_field(self.scenario).tracks[: users.from_the_start]
        self._tracks = [*tracks, *[tracks[0]] * users.standby][self.users]
        self._slot = -1
        self.advance()

    def advance(self) -> None:
        self._slot += 1
        time_s = self._slot * self.scenario.time.slot_s
        self.xy = self.at(
            [
                [np.interp(time_s, track.times_s, axis) for axis in track.places]
                for track in self._tracks
            ]
        )


class RecordedCrowd:
    """Users who retrace `paths` [T, 2, K, E], and then stay where they ended."""

    def __init__(self, paths: Array) -> None:
        self._paths = iter(paths)
        self.xy = next(self._paths)

    def next_slot(self) -> None:
        self.xy = next(self._paths, self.xy)
