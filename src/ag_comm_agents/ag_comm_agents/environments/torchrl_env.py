"""A batch of episodes as a TorchRL environment, straight on the engine."""

import math
from dataclasses import fields, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from tensordict import TensorDict, TensorDictBase
from torch import Tensor
from torchrl.data import Bounded, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

from ag_comm_agents.environments.noises import AsArrays, AsTensors, FreshTensors
from ag_comm_agents.environments.users import users_policy
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.engine import rules_of
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.snapshot import snapshot
from ag_comm_sim.episodes.state import Reception
from ag_comm_sim.episodes.views import STATE_COLUMNS, Layout, OwnView, make_view, top_speeds
from ag_comm_sim.noise import NamedNoise, Noise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides, assignments
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError

_ENDINGS = ("done", "terminated", "truncated")

T = TypeVar("T")


class BatchedEnv(EnvBase):
    """`episodes` episodes that begin and end together, with the agents in the groups `uav` and `user`.

    With `users`, those follow that policy and are no agents. With `eval_seed`, every reset plays the
    first episodes of `ag-comm eval --seed`. With `state`, there is a table for a centralised critic.
    Without `penalties`, a cancelled move costs a UAV only its time.
    """

    def __init__(
        self,
        scenario: Scenario | str | Path = "paper",
        overrides: Overrides = (),
        *,
        episodes: int = 256,
        view: str = "own",
        users: str | None = None,
        state: bool = False,
        penalties: bool = True,
        eval_seed: int | None = None,
        device: torch.device | str = "cpu",
    ) -> None:
        if episodes < 1:
            raise InputError(f"episodes is {episodes}, but should be 1 or more")
        super().__init__(device=device, batch_size=[episodes])
        source = scenario.model_dump_json() if isinstance(scenario, Scenario) else scenario
        self.scenario = load_scenario(source, assignments(overrides))
        if eval_seed is not None and self.scenario.base:
            raise InputError(
                "only `eval` and AgCommEnv relieve drones from a base; leave eval_seed out"
            )
        self.generator = torch.Generator(device)
        self.generator.seed()
        self._view_name = view
        self._users = users if self.scenario.choosing_users else None
        if self._users:
            users_policy(self.scenario, self._users)  # refuses a wrong name now
        self._state_view = OwnView(self.scenario) if state else None
        self._penalties = penalties
        self._eval_seed = eval_seed
        self._objective = make_objective(self.scenario)
        self._top_speeds = torch.tensor(top_speeds(self.scenario), device=device)[:, None, None]
        self.group_sizes = {"uav": self.scenario.uavs.count}
        if self.scenario.choosing_users and not self._users:
            self.group_sizes["user"] = self.scenario.users.count
        self._make_specs()

    def _make_specs(self) -> None:
        (count,), uavs = self.batch_size, self.scenario.uavs.count
        view = make_view(self.scenario, self._view_name)
        observations, actions, rewards = (Composite(shape=[count]) for _ in range(3))
        for group, size in self.group_sizes.items():
            shape = (count, size)
            layout = view.uav_layout if group == "uav" else view.user_layout
            assert layout
            action = (
                Bounded(-1.0, 1.0, (*shape, len(self._top_speeds)))
                if group == "uav"
                else Categorical(uavs, shape)
            )
            observations[group] = Composite(observation=_spec(layout, shape), shape=shape)
            actions[group] = Composite(action=action, shape=shape)
            rewards[group] = Composite(reward=Unbounded((*shape, 1)), shape=shape)
        observations["objective"] = Unbounded((count, 1))
        if self._state_view:
            rows = uavs + self.scenario.users.count
            observations["state"] = Unbounded((count, rows, len(STATE_COLUMNS)))
        self.observation_spec = observations
        self.action_spec = actions
        self.reward_spec = rewards
        endings = {name: Categorical(2, (count, 1), dtype=torch.bool) for name in _ENDINGS}
        self.done_spec = Composite(endings, shape=[count])

    def render(self) -> np.ndarray:
        """The first episode, as a picture [512, 512, 3]."""
        state = self._episodes.state
        service = state.service and _in_numpy(state.service)
        on_cpu = replace(state, positions=_in_numpy(state.positions), service=service)
        return snapshot(self.scenario, on_cpu)

    def _set_seed(self, seed: int | None) -> None:
        if seed is not None:
            self.generator.manual_seed(seed)

    def _reset(self, tensordict: TensorDictBase | None = None) -> TensorDict:
        if tensordict is not None and not tensordict.get("_reset", torch.tensor(True)).all():
            raise InputError("the episodes of a batch begin together; reset all of them or none")
        scenario, (count,) = self.scenario, self.batch_size
        noise: Noise = FreshTensors(self.generator, scenario.users.count, count)
        if self._eval_seed is not None:
            named = NamedNoise(self._eval_seed, range(count), range(scenario.users.count))
            noise = AsTensors(named, self.device)
        self._episodes = Episodes(scenario, noise)
        self._task = rules_of(scenario).paper_task()
        self._view = make_view(scenario, self._view_name)
        self._policy = users_policy(scenario, self._users) if self._users else None
        self._slot = 0
        return self._observe(torch.zeros(count, device=self.device))

    def _step(self, tensordict: TensorDictBase) -> TensorDict:
        episodes = self._episodes
        positions = episodes.positions
        shares = tensordict["uav", "action"].detach().permute(2, 1, 0).to(positions.uav_xyz.dtype)
        velocity = shares.contiguous() * self._top_speeds
        slot, moves = episodes.step_with_moves(velocity, self._access(tensordict))
        self._slot += 1
        earned = self._objective.earned(slot.service, positions.user_active)
        outcome = self._observe(torch.as_tensor(earned))
        if not self._penalties:
            never = torch.zeros_like(torch.as_tensor(moves.at_edge))
            moves = replace(moves, at_edge=never, too_close=never)
        rewards = torch.as_tensor(self._task.rewards(slot, moves))
        first = 0
        for group, size in self.group_sizes.items():
            outcome[group, "reward"] = rewards[first : first + size].float().T[..., None]
            first += size
        return outcome

    def _access(self, tensordict: TensorDictBase) -> Array:
        """[K, E]"""
        if "user" in self.group_sizes:
            return tensordict["user", "action"].T.contiguous()
        reception: Reception = self._episodes.reception
        if self._policy is None:  # an uplink's users have one UAV to go to
            return torch.zeros_like(torch.as_tensor(reception.last_bits), dtype=torch.long)
        access = self._policy.choose(_in_numpy(reception), AsArrays(self._episodes.noise))
        return torch.as_tensor(access, device=self.device)

    def _observe(self, earned: Tensor) -> TensorDict:
        (count,), observations = self.batch_size, self._episodes.observe()
        views = {"uav": self._view.of_fleet(observations.uavs)}
        if "user" in self.group_sizes:
            views["user"] = self._view.of_users(observations.users)
        over = torch.full((count, 1), self._slot >= self.scenario.time.slots, device=self.device)
        entries = {
            group: TensorDict(observation=_batch_first(view), batch_size=[count, len(view)])
            for group, view in views.items()
        }
        entries["objective"] = earned.float()[:, None]
        entries |= {"done": over, "terminated": torch.zeros_like(over), "truncated": over.clone()}
        if self._state_view:
            table = self._state_view.state(self._episodes.positions, self._episodes.reception)
            entries["state"] = _batch_first(table)
        return TensorDict(entries, [count], device=self.device)


def _spec(layout: Layout, batch: tuple[int, ...]) -> Bounded | Unbounded:
    shape = (*batch, *layout.shape)
    return Bounded(layout.low, layout.high, shape) if layout.high < math.inf else Unbounded(shape)


def _batch_first(values: Array) -> Tensor:
    """A view of the engine's array, which costs no copy."""
    return torch.as_tensor(values).float().movedim(-1, 0)


def _in_numpy(record: T) -> T:
    """A dataclass of the engine's, with its tensors as arrays."""
    values = {field.name: getattr(record, field.name) for field in fields(record)}  # type: ignore[arg-type]
    arrays = {name: each.cpu().numpy() for name, each in values.items() if isinstance(each, Tensor)}
    return replace(record, **arrays)  # type: ignore[type-var]
