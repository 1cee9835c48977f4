"""A PettingZoo environment in which only the UAVs are agents, so that all have the same spaces."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ag_comm_agents.environments.users import DEFAULT_USERS, users_policy
from ag_comm_sim.parallel_env import AgCommEnv, Infos, Step, Vectors
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides


class UavEnv(AgCommEnv):
    """Users choose by the policy `users`. SuperSuit and Stable-Baselines3 accept this form."""

    metadata: ClassVar = AgCommEnv.metadata | {"name": "ag_comm_uavs_v0"}

    def __init__(
        self,
        scenario: Scenario | str | Path = "paper",
        overrides: Overrides = (),
        view: str = "own",
        render_mode: str | None = None,
        users: str = DEFAULT_USERS,
    ) -> None:
        super().__init__(scenario, overrides, view, render_mode)
        self.users = users
        if self.scenario.choosing_users:
            users_policy(self.scenario, users)  # refuses a wrong name now

    def reset(
        self, seed: int | None = None, options: Mapping[str, int] | None = None
    ) -> tuple[Vectors, Infos]:
        if self.scenario.choosing_users:
            self._policy = users_policy(self.scenario, self.users)
        return super().reset(seed, options)

    def step(self, actions: Mapping[str, ArrayLike]) -> Step:
        observations, rewards, terminations, truncations, infos = super().step(actions)
        # SuperSuit hides truncations from Stable-Baselines3, which looks for them under this key.
        for agent, info in infos.items():
            if truncations[agent]:
                info["TimeLimit.truncated"] = True
        return observations, rewards, terminations, truncations, infos

    def _user_agents(self) -> range:
        return range(0)

    def _access(self, actions: Mapping[str, ArrayLike]) -> np.ndarray:
        if not self.scenario.choosing_users:
            return super()._access(actions)
        return np.asarray(self._policy.choose(self._episodes.reception, self._episodes.noise))
