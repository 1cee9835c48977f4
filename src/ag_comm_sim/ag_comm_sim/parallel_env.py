"""A scenario as a PettingZoo ParallelEnv, with the papers' rewards."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.downlink import uav_vector
from ag_comm_sim.episodes.engine import rules_of
from ag_comm_sim.episodes.figures import Tally
from ag_comm_sim.episodes.snapshot import snapshot
from ag_comm_sim.episodes.views import make_view, top_speeds
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides, assignments
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError

_FIRST_EPISODE = 2**31  # far past any that `ag-comm eval` plays, so those stay unseen

Vectors: TypeAlias = dict[str, np.ndarray]
Infos: TypeAlias = dict[str, dict[str, float]]
Step: TypeAlias = tuple[Vectors, dict[str, float], dict[str, bool], dict[str, bool], Infos]


class AgCommEnv(ParallelEnv):
    """A UAV's action is its velocity as a share of full speed; a user's is the UAV to join."""

    metadata: ClassVar = {"name": "ag_comm_v0", "render_modes": ["rgb_array"]}

    def __init__(
        self,
        scenario: Scenario | str | Path = "paper",
        overrides: Overrides = (),
        view: str = "paper",
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(f"render_mode is '{render_mode}', but should be 'rgb_array' or None")
        source = scenario.model_dump_json() if isinstance(scenario, Scenario) else scenario
        self.scenario = load_scenario(source, assignments(overrides))
        self.view = view
        self.render_mode = render_mode
        uavs, users = self.scenario.uavs, self.scenario.users
        self._uavs = [f"uav_{index}" for index in range(uavs.count)]
        self._users = [f"user_{index}" for index in self._user_agents()]
        self._seed: int | None = None
        self._episode = 0
        self._top_speeds = top_speeds(self.scenario)
        self.possible_agents = self._uavs + self._users
        self.agents: list[str] = []
        self.action_spaces: dict[str, Box | Discrete[np.int64]] = {
            **{name: Box(-1, 1, (len(self._top_speeds),)) for name in self._uavs},
            **{name: Discrete(uavs.count) for name in self._users},
        }
        seen = make_view(self.scenario, view)
        self.observation_spaces = {name: Box(*seen.uav_layout) for name in self._uavs}
        if seen.user_layout:
            self.observation_spaces |= {name: Box(*seen.user_layout) for name in self._users}
        self.state_space = Box(0, 1, (2 * (uavs.count + users.count),))

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "Box | Discrete[np.int64]":
        return self.action_spaces[agent]

    def state(self) -> np.ndarray:
        """Everyone's true x, and then everyone's y, in [0, 1]. UAVs come before users."""
        return np.asarray(uav_vector(self.scenario, self._episodes.positions)[:, 0], np.float32)

    def render(self) -> np.ndarray | None:
        return snapshot(self.scenario, self._episodes.state) if self.render_mode else None

    def reset(
        self, seed: int | None = None, options: Mapping[str, int] | None = None
    ) -> tuple[Vectors, Infos]:
        """With `options={"eval_episode": n}`, it plays episode n of `ag-comm eval --seed SEED`."""
        if options and "eval_episode" in options:
            named = (seed or 0, options["eval_episode"])
        else:
            named = self._next_unseen(seed)
        noise = NamedNoise(named[0], [named[1]], range(self.scenario.users.count))
        self._episodes = Episodes(self.scenario, noise)
        self._tally = Tally(self.scenario, 1)
        self._task = rules_of(self.scenario).paper_task()
        self._view = make_view(self.scenario, self.view)
        self.agents = list(self.possible_agents)
        return self._observe(), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, ArrayLike]) -> Step:
        """The last step's infos hold the episode's figures."""
        if not self.agents:
            raise InputError("no episode is under way; call reset first")
        slot, moves = self._episodes.step_with_moves(self._velocity(actions), self._access(actions))
        self._tally.add(slot)
        agents = self.agents
        rewards = self._task.rewards(slot, moves)[: len(agents), 0].tolist()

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

    def _user_agents(self) -> range:
        return self.scenario.choosing_users

    def _next_unseen(self, seed: int | None) -> tuple[int, int]:
        """A seed and an episode. One is drawn only now, so that copies of an environment differ."""
        if seed is None and self._seed is not None:
            self._episode += 1
        else:
            self._seed = int(np.random.default_rng().integers(2**63)) if seed is None else seed
            self._episode = 0
        return self._seed, _FIRST_EPISODE + self._episode

    def _velocity(self, actions: Mapping[str, ArrayLike]) -> np.ndarray:
        """[2 or 3, M, 1]"""
        shares = [np.asarray(actions[name], dtype=float) for name in self._uavs]
        for name, share in zip(self._uavs, shares, strict=True):
            if share.shape != (len(self._top_speeds),) or not np.isfinite(share).all():
                raise self._outside_its_space(name, share)
        return (np.array(shares) * self._top_speeds).T[:, :, None]

    def _access(self, actions: Mapping[str, ArrayLike]) -> np.ndarray:
        """[K, 1]"""
        choices = [np.asarray(actions[name]).tolist() for name in self._users]
        for name, choice in zip(self._users, choices, strict=True):
            if choice not in range(len(self._uavs)):
                raise self._outside_its_space(name, choice)
        return np.array(choices or [0] * self.scenario.users.count, dtype=int)[:, None]

    def _outside_its_space(self, agent: str, action: object) -> InputError:
        return InputError(
            f"{agent}'s action {action} is outside its space, {self.action_space(agent)}"
        )

    def _observe(self) -> Vectors:
        observations = self._episodes.observe()
        groups = [self._view.of_fleet(observations.uavs)]
        if self._users:
            groups.append(self._view.of_users(observations.users))
        views = [view for group in groups for view in np.asarray(group[..., 0], np.float32)]
        return dict(zip(self.possible_agents, views, strict=True))
