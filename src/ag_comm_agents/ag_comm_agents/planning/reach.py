"""Which of many places drones can hold from the base. The rota has the last word on the few chosen."""

from functools import cached_property

import numpy as np

from ag_comm_agents.planning.task import Task
from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.flight.rota import EXTRA_S, can_be_held
from ag_comm_sim.flight.transit import Transit
from ag_comm_sim.site.routes import reachable_from

_RISES_M = np.sinh(np.linspace(-5, 5, 21)) * 40  # from the top of a take-off; denser near it
_HALVINGS = 20


class Range:
    def __init__(self, task: Task, detour: float) -> None:
        self._task = task
        self._scenario = task.scenario
        self._detour = detour
        self._transit = Transit(task.scenario)

    def has_route(self, xyz: np.ndarray) -> np.ndarray:
        airspace = self._scenario.allowed_airspace
        if self._scenario.base is None or airspace.is_uniform:
            return np.ones(xyz.shape[1], bool)
        return reachable_from(airspace, tuple(self._over_pad.tolist()), True).at(xyz[:2])

    def is_within_battery(self, xyz: np.ndarray) -> np.ndarray:
        if not (self._scenario.base and self._scenario.uavs.has_battery):
            return np.ones(xyz.shape[1], bool)
        east, north, rise = xyz - self._over_pad[:, None]
        is_within: np.ndarray = self._detour * np.hypot(east, north) < np.interp(rise, *self._radii)
        return is_within

    @cached_property
    def _pad(self) -> np.ndarray:
        return pad_points(self._scenario)[:, 0]

    @cached_property
    def _over_pad(self) -> np.ndarray:
        return self._transit.over(self._pad)

    @cached_property
    def _radii(self) -> tuple[np.ndarray, list[float]]:
        """Some rises, and how far a straight trip to each can go."""
        return _RISES_M, [self._radius_m(rise_m) for rise_m in _RISES_M]

    def _radius_m(self, rise_m: float) -> float:
        near_m, far_m = 0.0, 4 * self._scenario.area.size_m
        for _ in range(_HALVINGS):
            middle_m = (near_m + far_m) / 2
            station = self._over_pad + np.array([middle_m, 0, rise_m])
            trip = self._transit.trip([station, self._over_pad, self._pad]).longer(EXTRA_S)
            if can_be_held(trip, self._task.duration_s, self._transit.margin_s):
                near_m = middle_m
            else:
                far_m = middle_m
        return near_m
