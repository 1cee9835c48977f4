"""Observations as arrays for a network: the papers' vectors, or each agent's own table.

docs/environments.md has the layouts.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from ag_comm_sim.arrays import Array, headcount, masked, namespace, squared_norm
from ag_comm_sim.episodes.downlink import uav_vector, user_vectors
from ag_comm_sim.episodes.engine import rules_of
from ag_comm_sim.episodes.state import Observations, Positions, Reception, UavObservation
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError, suggest

UAV_COLUMNS = ("own", "uav", "user", "east", "north", "up", "distance", "nearest")
USER_COLUMNS = ("heard", "joined", "efficiency", "others", "rate", "backhaul")
STATE_COLUMNS = ("uav", "user", "x", "y", "z", "efficiency", "load", "rate")


class Layout(NamedTuple):
    """The range and the shape of one agent's observation."""

    low: float
    high: float
    shape: tuple[int, ...]


class View(ABC):
    """One is made for each batch of episodes, so it may remember. Call it once in each slot."""

    uav_layout: Layout
    user_layout: Layout | None = None  # None where users have no choice to make

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.radio = RadioModel(scenario)

    @abstractmethod
    def of_uavs(self, seen: UavObservation, uavs: range) -> Array:
        """[len(uavs), ..., E], for UAVs who all know `seen`."""

    def of_users(self, reception: Reception) -> Array:
        """[K, ..., E]"""
        return user_vectors(self.scenario, self.radio, reception)

    def of_fleet(self, seen: Sequence[UavObservation]) -> Array:
        """[M, ..., E], each from what that UAV knows."""
        if all(each is seen[0] for each in seen):
            return self.of_uavs(seen[0], range(len(seen)))
        views = [self.of_uavs(each, range(uav, uav + 1)) for uav, each in enumerate(seen)]
        return namespace(views[0]).concat(views)


class PaperView(View):
    """The vectors of the direction's paper."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._task = rules_of(scenario).paper_task()
        layouts = [Layout(low, high, (length,)) for low, high, length in self._task.bounds()]
        self.uav_layout = layouts[0]
        self.user_layout = layouts[-1] if scenario.choosing_users else None

    def of_uavs(self, seen: UavObservation, uavs: range) -> Array:
        if isinstance(seen, Positions):
            vector = uav_vector(self.scenario, seen)
        else:  # an uplink's vector is made from the UAV's observation alone
            alone = Observations((seen,), cast(Reception, None), cast(Positions, None))
            (vector,) = self._task.vectors(alone)
        return namespace(vector).stack([vector] * len(uavs))


class OwnView(View):
    """A table for each agent, with a row for everyone that it knows of, as seen from its place."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        uavs, users = scenario.uavs.count, scenario.users.count
        self.uav_layout = Layout(-math.inf, math.inf, (uavs + users, len(UAV_COLUMNS)))
        self.user_layout = Layout(0, math.inf, (uavs, len(USER_COLUMNS)))
        self._airspace = scenario.allowed_airspace
        self._even_share_bits = self.radio.best_slot_bits(uavs) / users

    def of_uavs(self, seen: UavObservation, uavs: range) -> Array:
        """Its own row comes first, then the UAVs after it in turn, and then the users."""
        assert isinstance(seen, Positions)
        count, places = self.scenario.uavs.count, self._places(seen)  # [3, M + K, E]
        xp = namespace(places)
        offsets = places[:, None] - places[:, :count, None]  # [3, M, M + K, E]
        distance = xp.sqrt(squared_norm(offsets))
        reach = distance[:, count:]
        if seen.uav_active is not None:
            reach = reach + 1e3 * (1 - seen.uav_active[:, None])
        nearest = reach <= -xp.max(-reach, axis=0)  # [M, K, E]

        table = _blank((len(uavs), *self.uav_layout.shape), places)
        present = _presence(seen)
        for rows, uav in zip(table, uavs, strict=True):
            order = [*range(uav, count), *range(uav)]
            rows[0, 0] = 1
            rows[1:count, 1] = 1
            rows[count:, 2] = 1
            for column, values in enumerate([*offsets[:, uav], distance[uav]], start=3):
                rows[:count, column] = values[order]
                rows[count:, column] = values[count:]
            rows[0, 3:6] = places[:, uav]
            rows[count:, 7] = nearest[uav]
            if present is not None:
                rows *= present[[*order, *range(count, len(rows))], None]
        return cast(Array, table)

    def of_users(self, reception: Reception) -> Array:
        """A row for each UAV, in the order of their numbers."""
        scenario, power, joined = self.scenario, reception.power, reception.last_choice
        table = _blank((*power.shape[:2], len(USER_COLUMNS)), power)
        heard = power > 0
        table[:, :, 0] = heard
        table[:, :, 1] = joined
        table[:, :, 2] = self.radio.relative_efficiency(power, scenario.uavs.count)
        table[:, :, 3] = (reception.last_load - joined) * self._per_even_load
        table[:, :, 4] = joined * (reception.last_bits[:, None] / self._even_share_bits)
        table[:, :, 5] = heard
        if reception.backhaul_bps is not None:
            best_bps = self._even_share_bits / self._per_even_load / scenario.time.slot_s
            table[:, :, 5] *= (reception.backhaul_bps / best_bps).clip(max=1.0)
        return cast(Array, table)

    def state(self, positions: Positions, reception: Reception) -> Array:
        """The truth [M + K, len(STATE_COLUMNS), E], for a centralised critic: UAVs, then users."""
        count, places = self.scenario.uavs.count, self._places(positions)
        xp, joined = namespace(places), reception.last_choice
        table = _blank((places.shape[1], len(STATE_COLUMNS)), places)
        table[:count, 0] = 1
        table[count:, 1] = 1
        table[:, 2:5] = xp.moveaxis(places, 0, 1)
        strongest = xp.max(reception.power, axis=1, keepdims=True)
        uavs = headcount(positions.uav_active, count)
        table[count:, 5] = self.radio.relative_efficiency(strongest, uavs)[:, 0]
        load = reception.last_load * self._per_even_load
        table[:count, 6] = load
        table[count:, 6] = (joined * load).sum(axis=1)
        table[count:, 7] = reception.last_bits / self._even_share_bits
        present = _presence(positions)
        return masked(cast(Array, table), None if present is None else present[:, None])

    @property
    def _per_even_load(self) -> float:
        return self.scenario.uavs.count / self.scenario.users.count

    def _places(self, positions: Positions) -> Array:
        """Everyone's [3, M + K, E]: x and y in halves of the field, and z in starting altitudes."""
        xp, xy = namespace(positions.user_xy), positions.user_xy
        level = xp.concat([positions.uav_xyz[:2], xy], axis=1) / self.scenario.edge_m
        z = xp.concat([positions.uav_xyz[2], self._airspace.ground_z(xy)])
        return xp.concat([level, z[None] / self.scenario.uavs.altitude_m])


def _blank(shape: tuple[int, ...], model: Array) -> np.ndarray:
    """Zeros [*shape, E] to fill in, in the library of `model`. Tensors are filled in alike."""
    whole = (*shape, model.shape[-1])
    return np.zeros(whole, model.dtype) if isinstance(model, np.ndarray) else model.new_zeros(whole)  # type: ignore[attr-defined]


def _presence(positions: Positions) -> Array | None:
    """One for each UAV and then each user who is there [M + K, E]; None if all are."""
    if positions.uav_active is None and positions.user_active is None:
        return None
    xp = namespace(positions.user_xy)
    uavs = masked(xp.ones_like(positions.uav_xyz[0]), positions.uav_active)
    return xp.concat([uavs, masked(xp.ones_like(positions.user_xy[0]), positions.user_active)])


VIEWS: dict[str, type[View]] = {"paper": PaperView, "own": OwnView}


def make_view(scenario: Scenario, name: str) -> View:
    """An uplink has one UAV, whose vector is its own already."""
    if name not in VIEWS:
        raise InputError(f"view '{name}' is not known; {suggest(name, VIEWS)}")
    return VIEWS[name](scenario) if scenario.direction.uavs_see_users else PaperView(scenario)


def top_speeds(scenario: Scenario) -> list[float]:
    """What a UAV's action is a share of, in m/s: east, north and, if it can climb, up."""
    uavs = scenario.uavs
    return [uavs.speed_mps, uavs.speed_mps, *([uavs.climb_mps] if uavs.climb_mps else [])]
