"""A scenario as a PettingZoo ParallelEnv, with the papers' observations and rewards."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.downlink import uav_vector
from ag_comm_sim.episodes.engine import rules_of
from ag_comm_sim.episodes.figures import Tally
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario

_FIRST_EPISODE = 2**31  # far past any that `ag-comm eval` plays, so those stay unseen

Vectors: TypeAlias = dict[str, np.ndarray]
Infos: TypeAlias = dict[str, dict[str, float]]


class AgCommEnv(ParallelEnv):
    """A UAV's action is its velocity as a share of full speed; a user's is the UAV to join."""

    metadata: ClassVar = {"name": "ag_comm_v0", "render_modes": []}
    render_mode = None

    def __init__(self, scenario: Scenario | str = "paper", overrides: Sequence[str] = ()) -> None:
        self.scenario = (
            load_scenario(scenario, overrides)
            if isinstance(scenario, str)
            else load_scenario(scenario.model_dump_json(), overrides)
        )
        uavs, users = self.scenario.uavs, self.scenario.users
        self._rules = rules_of(self.scenario)
        self._uavs = [f"uav_{index}" for index in range(uavs.count)]
        self._users = [f"user_{index}" for index in self.scenario.choosing_users]
        self._seed = int(np.random.default_rng().integers(2**63))
        self._episode = 0
        self._top_speeds = [uavs.speed_mps] * 2 + ([uavs.climb_mps] if uavs.climb_mps else [])
        self.possible_agents = self._uavs + self._users
        self.agents: list[str] = []
        self.action_spaces: dict[str, Box | Discrete[np.int64]] = {
            **{name: Box(-1, 1, (len(self._top_speeds),)) for name in self._uavs},
            **{name: Discrete(uavs.count) for name in self._users},
        }
        bounds = zip(self.possible_agents, self._rules.paper_task().bounds(), strict=True)
        self.observation_spaces = {
            name: Box(low, high, (length,)) for name, (low, high, length) in bounds
        }
        self.state_space = Box(0, 1, (2 * (uavs.count + users.count),))

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "Box | Discrete[np.int64]":
        return self.action_spaces[agent]

    def state(self) -> np.ndarray:
        return np.asarray(uav_vector(self.scenario, self._episodes.positions)[:, 0], np.float32)

    def reset(self, seed: int | None = None, options: object = None) -> tuple[Vectors, Infos]:
        if seed is None:
            self._episode += 1
        else:
            self._seed = seed
            self._episode = 0
        users = range(self.scenario.users.count)
        noise = NamedNoise(self._seed, [_FIRST_EPISODE + self._episode], users)
        self._episodes = Episodes(self.scenario, noise)
        self._tally = Tally(self.scenario, 1)
        self._task = self._rules.paper_task()
        self.agents = list(self.possible_agents)
        return self._observe(), {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[Vectors, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """The last step's infos hold the episode's figures."""
        velocity, access = self._joint(actions)
        positions = self._episodes.positions
        service = self._episodes.serve(access)
        moves = self._episodes.move(velocity)
        slot = Slot(positions, service, moves.cancelled)
        self._tally.add(slot)
        rewards = self._task.rewards(slot, moves)[:, 0].tolist()

        agents = self.agents
        over = self._tally.slots == self.scenario.time.slots
        figures = {}
        if over:
            figures = {name: value.item() for name, value in self._tally.figures().items()}
            self.agents = []
        return (
            self._observe(),
            dict(zip(agents, rewards, strict=True)),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, over),
            {agent: dict(figures) for agent in agents},
        )

    def _joint(self, actions: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray]:
        """The velocities [2 or 3, M, 1] and the choices [K, 1]."""
        velocity = np.array([actions[name] for name in self._uavs], dtype=float) * self._top_speeds
        access = np.array(
            [actions[name] for name in self._users] or [0] * self.scenario.users.count
        )
        if not (np.isfinite(velocity).all() and 0 <= access.min() <= access.max() < len(velocity)):
            raise ValueError("an action is outside its space")
        return velocity.T[:, :, None], access[:, None]

    def _observe(self) -> Vectors:
        vectors = self._task.vectors(self._episodes.observe())
        return {
            agent: np.asarray(vector[:, 0], np.float32)
            for agent, vector in zip(self.possible_agents, vectors, strict=True)
        }
