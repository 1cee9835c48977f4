"""Any outside policy as one of ours, for `eval`, studies and the graph."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ag_comm_agents.environments.users import DEFAULT_USERS, users_policy
from ag_comm_agents.policy import DecentralisedPolicy, SensingPolicy
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Positions, Reception, Strengths, UavObservation
from ag_comm_sim.episodes.views import make_view, top_speeds
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError


class _Adapter(ABC):
    view: ClassVar[str] = "own"  # that of the environment in which it was trained
    scenario: Scenario

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)  # type: ignore[call-arg]
        self._view = make_view(scenario, self.view)

    @abstractmethod
    def actions(self, agent: str, observations: np.ndarray) -> ArrayLike:
        """One agent's action in each of E episodes, as an environment takes it.

        `observations` is [E, ...], in float32. A UAV answers with [E, 2 or 3], and a user with [E].
        """

    def _ask(self, agent: str, observations: Array, shape: tuple[int, ...]) -> np.ndarray:
        """Our arrays have their episodes last, and other libraries' first."""
        batch = np.ascontiguousarray(np.moveaxis(np.asarray(observations), -1, 0), np.float32)
        actions = np.asarray(self.actions(agent, batch))
        if actions.shape != (len(batch), *shape):
            raise InputError(
                f"{type(self).__name__}.actions should give {agent} an array of shape "
                f"{[len(batch), *shape]} for observations of shape {list(batch.shape)}, "
                f"but gave {list(actions.shape)}"
            )
        return actions

    def _velocities(self, seen: UavObservation, uavs: range) -> np.ndarray:
        """[2 or 3, M, E], with zero for the UAVs that are not asked."""
        views, speeds = self._view.of_uavs(seen, uavs), top_speeds(self.scenario)
        velocity = np.zeros((len(speeds), self.scenario.uavs.count, views.shape[-1]))
        for uav, view in zip(uavs, views, strict=True):
            velocity[:, uav] = (self._ask(f"uav_{uav}", view, (len(speeds),)) * speeds).T
        return velocity


class OutsidePolicy(_Adapter, DecentralisedPolicy):
    """Define `actions`. It is asked for the users too if `users` is None."""

    users: ClassVar[str | None] = DEFAULT_USERS

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._users = None if self.users is None else users_policy(scenario, self.users)

    def steer(self, positions: Positions) -> Array:
        own = positions.observer
        uavs = range(self.scenario.uavs.count) if own is None else range(own, own + 1)
        return self._velocities(positions, uavs)

    def choose(self, reception: Reception, noise: Noise) -> Array:
        if self._users:
            return self._users.choose(reception, noise)
        views = enumerate(self._view.of_users(reception), start=reception.first_user)
        return np.stack([self._ask(f"user_{user}", view, ()) for user, view in views])


class OutsideUplinkPolicy(_Adapter, SensingPolicy):
    """Define `actions`, for the uplink's one UAV."""

    def steer(self, own_xyz: Array, strength_dbm: Array, noise: Noise) -> Array:
        return self._velocities(Strengths(own_xyz, strength_dbm), range(1))[:, 0]
