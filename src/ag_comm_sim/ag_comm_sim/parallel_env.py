"""A scenario as a PettingZoo ParallelEnv, with the papers' observations and rewards."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from pettingzoo import ParallelEnv

from ag_comm_sim.arrays import Array, headcount
from ag_comm_sim.episodes import Episodes, Slot, observations
from ag_comm_sim.episodes.figures import Tally, sum_rate
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.radio import watts_to_dbm
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario

_FIRST_EPISODE = 2**31  # far past any that `ag-comm eval` plays, so those stay unseen


class AgCommEnv(ParallelEnv):
    """A UAV's action is its velocity as a share of full speed; a user's is the UAV to join."""

    metadata: ClassVar = {"name": "ag_comm_v0", "render_modes": []}
    render_mode = None

    def __init__(self, scenario: Scenario | str = "paper", overrides: Sequence[str] = ()) -> None:
        self.scenario = (
            load_scenario(scenario, overrides)
            if isinstance(scenario, str)
            else scenario.changed(*overrides)
        )
        uavs, users = self.scenario.uavs.count, self.scenario.users.count
        self._uplink = self.scenario.kind == "uplink"
        self._uavs = [f"uav_{index}" for index in range(uavs)]
        self._users = [] if self._uplink else [f"user_{index}" for index in range(users)]
        self.possible_agents = self._uavs + self._users
        self.agents: list[str] = []
        self._seed, self._episode = int(np.random.default_rng().integers(2**63)), 0
        self.action_spaces: dict[str, Space[Any]] = {name: Box(-1, 1, (2,)) for name in self._uavs}
        self.action_spaces |= {name: Discrete(uavs) for name in self._users}
        sensed = self.scenario.uplink.history * (users + 2)
        self.observation_spaces = {
            name: Box(-np.inf, np.inf, (sensed,))
            if self._uplink
            else Box(0, 1, (2 * (uavs + users),))
            for name in self._uavs
        } | {name: Box(0, np.inf, (4 * uavs + 1,)) for name in self._users}
        self.state_space = Box(0, 1, (2 * (uavs + users),))

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> Array:
        return observations.uav_observation(self.scenario, self._episodes.positions)[:, 0].astype(
            np.float32
        )

    def reset(
        self, seed: int | None = None, options: Any = None
    ) -> tuple[dict[str, Array], dict[str, Any]]:
        self._seed, self._episode = (self._seed, self._episode + 1) if seed is None else (seed, 0)
        noise = NamedNoise(
            self._seed, [_FIRST_EPISODE + self._episode], range(self.scenario.users.count)
        )
        self._episodes, self._tally = Episodes(self.scenario, noise), Tally(self.scenario, 1)
        self._history = observations.History(self.scenario)
        self.agents = list(self.possible_agents)
        return self._observe(), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        """The last step's infos hold the episode's figures."""
        scenario, positions = self.scenario, self._episodes.positions
        velocity = np.array([actions[name] for name in self._uavs], dtype=float).T[:, :, None]
        access = np.array([[actions[name]] for name in self._users] or [[0]] * scenario.users.count)
        if (
            not np.isfinite(velocity).all()
            or not 0 <= access.min() <= access.max() < scenario.uavs.count
        ):
            raise ValueError("an action is outside its space")
        service, moves = (
            self._episodes.serve(access),
            self._episodes.move(velocity * scenario.uavs.speed_mps),
        )
        self._tally.add(Slot(positions, service, moves.cancelled))
        if self._uplink:
            rewards = sum_rate(
                scenario, service.total_bits, headcount(positions.user_active, scenario.users.count)
            )
        else:
            rewards = observations.rewards(service, moves)[:, 0]
        agents, over = self.agents, self._tally.slots == scenario.time.slots
        figures = (
            {name: value.item() for name, value in self._tally.figures().items()} if over else {}
        )
        self.agents = [] if over else agents
        return (
            self._observe(),
            dict(zip(agents, rewards.tolist(), strict=True)),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, over),
            {agent: dict(figures) for agent in agents},
        )

    def _observe(self) -> dict[str, Array]:
        episodes, history = self._episodes, self._history
        if self._uplink:
            history.add(
                episodes.positions.uav_xyz[:, 0], watts_to_dbm(episodes.reception.power[:, 0])
            )
            moves = history.moves[:, :2] / (
                self.scenario.uavs.speed_mps * self.scenario.time.slot_s
            )
            return {
                "uav_0": np.concatenate(
                    [history.differences.ravel(), moves.ravel()], dtype=np.float32
                )
            }
        users = observations.user_observation(self.scenario, episodes.radio, episodes.reception)[
            ..., 0
        ]
        return {name: self.state() for name in self._uavs} | dict(
            zip(self._users, users.astype(np.float32), strict=True)
        )
