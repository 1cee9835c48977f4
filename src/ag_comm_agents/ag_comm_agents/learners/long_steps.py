"""Training on a few long steps an episode, at one fleet size or several in turn."""

from abc import abstractmethod

import numpy as np
import torch
from pydantic import Field

from ag_comm_agents.learners.base import Learner, score_name
from ag_comm_agents.learners.parts import ReplayBuffer, Stateful, TorchNoise, falling
from ag_comm_agents.learners.variety import VarietySettings, for_its_size, in_long_steps
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.radio import Service
from ag_comm_sim.scenario import FleetSize, Scenario
from ag_comm_sim.support.errors import InputError

_FIELDS = ("uav_xyz", "user_xy", "uav_active", "user_active")


class LongStepSettings(VarietySettings):
    steps: int = Field(40, ge=1, le=1_000)
    episodes: int = Field(256, ge=1, le=16_384)
    updates_per_collection: int = Field(100, ge=1)
    buffer: int = Field(30_000, ge=100, le=2_000_000)
    batch: int = Field(64, ge=1, le=16_384)
    final_rate_factor: float = Field(0.05, ge=0, le=1)
    handover_cost: float = Field(0.02, ge=0, le=1)
    user_width: int = Field(16, ge=1, le=256)


def recalled(power: torch.Tensor, last_choice: torch.Tensor) -> Reception:
    """An observation from the two parts that buffers keep. The users' features need no others."""
    return Reception(power, power, last_choice, last_choice.sum(0), torch.zeros_like(power[:, 0]))


def require_full_knowledge(scenario: Scenario) -> None:
    if scenario.sensing:
        raise InputError("the structured actors train on full knowledge; use --algo pmaddpg or apg")


class Task:
    """One fleet size, with the experience gathered at it."""

    def __init__(
        self,
        scenario: Scenario,
        size: FleetSize,
        settings: LongStepSettings,
        generator: torch.Generator,
    ) -> None:
        self.uavs, self.users = size
        self.scenario = in_long_steps(
            scenario, settings.steps, f"uavs.count={self.uavs}", f"users.count={self.users}"
        )
        slot_s = self.scenario.time.slot_s
        self._engine = Engine(self.scenario)  # without noise, so its channel is the mean one
        self.radio = self._engine.radio
        self.slot_bits = self.radio.best_slot_bits(self.uavs)
        self.objective = make_objective(self.scenario)
        perfect_bps = np.full((self.users, 1), self.slot_bits / self.users / slot_s)
        self.perfect_value = self.objective.smooth(perfect_bps).item()
        self.reward_per_share = float(self.radio.part_bits(*size)) * self.users / self.slot_bits
        self.batch = for_its_size(settings.batch, self.scenario)
        self._episodes = for_its_size(settings.episodes, self.scenario)
        self._capacity = for_its_size(settings.buffer, self.scenario)
        self._generator = generator
        self._variants = [
            self.scenario.changed(f"users.mobility.model={model}") for model in settings.mobility
        ] or [self.scenario]
        self._updates_per_round = settings.updates_per_collection * (len(settings.sizes) or 1)
        self._fields = _FIELDS[: 4 if scenario.has_absences else 2]
        self.buffers: dict[str, ReplayBuffer] = {}

    def add_buffer(self, name: str, **columns: tuple[int, ...]) -> None:
        self.buffers[name] = ReplayBuffer(columns, self._capacity, self._generator)

    def start(self, index: int) -> Episodes:
        """A batch of episodes for update number `index`."""
        scenario = self._variants[index // self._updates_per_round % len(self._variants)]
        return Episodes(scenario, TorchNoise(self._generator, self.users, self._episodes))

    def position_columns(self, prefix: str = "") -> dict[str, tuple[int, ...]]:
        shapes = {
            "uav_xyz": (3, self.uavs),
            "user_xy": (2, self.users),
            "uav_active": (self.uavs,),
            "user_active": (self.users,),
        }
        return {prefix + name: shapes[name] for name in self._fields}

    def stored(self, positions: Positions, prefix: str = "") -> dict[str, Array]:
        return {prefix + name: getattr(positions, name) for name in self._fields}

    def restored(self, batch: dict[str, torch.Tensor], prefix: str = "") -> Positions:
        uav_xyz, user_xy, uavs, users = (batch.get(prefix + name) for name in _FIELDS)
        assert uav_xyz is not None
        assert user_xy is not None
        return Positions(uav_xyz, user_xy, uavs, users)

    def mean_power(self, positions: Positions) -> torch.Tensor:
        return torch.as_tensor(self._engine.received_power(positions))

    def earned(self, episodes: Episodes) -> Array:
        """What the latest service adds to an episode's objective [E]."""
        assert episodes.state.service
        earned = self.objective.earned(episodes.state.service, episodes.positions.user_active)
        return self.objective.of_episode(earned, self.scenario.time.slots)

    def uav_reward(self, episodes: Episodes) -> Array:
        """The latest service [E], where 1 is a perfect slot."""
        assert episodes.state.service
        rate = episodes.state.service.bits / self.scenario.time.slot_s
        return self.objective.smooth(rate, episodes.positions.user_active) / self.perfect_value

    def user_reward(self, service: Service) -> Array:
        """Each user's bits [K, E], where 1 is an equal share of a perfect slot."""
        return service.bits * (self.users / self.slot_bits)


class LongStepLearner(Learner):
    settings: LongStepSettings

    def __init__(
        self, scenario: Scenario, settings: LongStepSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        sizes = settings.sizes or [(scenario.uavs.count, scenario.users.count)]
        self.tasks = [Task(scenario, size, settings, generator) for size in sizes]

    @abstractmethod
    def collect(self, task: Task, index: int, progress: float) -> list[Array]:
        """Play a batch of episodes into the task's buffers; return what each step earned [E]."""

    @abstractmethod
    def learn(self, task: Task, index: int, progress: float) -> dict[str, float]:
        """Update from the task's buffers; return the losses."""

    def update(self, index: int, progress: float) -> dict[str, float]:
        visit, turn = divmod(index, len(self.tasks))
        task, figures = self.tasks[turn], {}
        if visit % self.settings.updates_per_collection == 0:
            with torch.no_grad():
                steps = self.collect(task, index, progress)
            earned = torch.stack([torch.as_tensor(step) for step in steps])
            self.env_steps += earned.numel()
            figures[score_name(task.scenario)] = earned.sum(0).mean().item()
        return figures | self.learn(task, index, progress)

    def rate_factor(self, progress: float) -> float:
        return falling(self.settings.final_rate_factor, progress)

    def parts(self) -> dict[str, Stateful]:
        return {
            f"{name}_{index}": buffer
            for index, task in enumerate(self.tasks)
            for name, buffer in task.buffers.items()
        }
