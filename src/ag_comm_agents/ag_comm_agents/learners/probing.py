"""What the two learners of the probing actors share: gathering experience, and the actors' updates.

An action is a vector of probabilities, or a speed. An actor follows the gradient of that action's value.
"""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors.base import sample
from ag_comm_agents.actors.handset import (
    HANDSET_FEATURES,
    JOINED,
    WEARINESS,
    handover_scores,
    handset_shapes,
)
from ag_comm_agents.actors.pilot import (
    CONTEXT,
    PROBE_SCALES,
    learned_pace,
    pilot_shapes,
    probe_weights,
)
from ag_comm_agents.actors.probing import Probing
from ag_comm_agents.baselines.access import gains_from_moves
from ag_comm_agents.baselines.stakes import Stakes
from ag_comm_agents.family import draw_scenario
from ag_comm_agents.learners.base import Learner
from ag_comm_agents.learners.parts import Network, ReplayBuffer, Schedule, Stateful, fading
from ag_comm_agents.learners.rollouts import (
    LOOK_AHEAD,
    MOST_OPTIONS,
    Columns,
    Rollout,
    imbalance_from_moves,
)
from ag_comm_agents.probes.model import Model
from ag_comm_agents.probes.seeker import PROBES
from ag_comm_sim.mobility import MOBILITY_MODELS
from ag_comm_sim.scenario import FleetSize, Scenario
from ag_comm_sim.settings import Settings

_FULL_SIZE_PAIRS = 40  # larger fleets get fewer episodes, in proportion: each teaches more
_SCENARIOS_PER_UPDATE = 3
_UAV_TURN = 3  # the UAVs' small networks need only one update in this many
_SHARE_OF_TOWNS, _SHARE_WITH_SENSING = 0.25, 0.1
_SMALL_STAKES, _USUAL_STAKES = 0.01, 0.05  # of a user's part of the objective
_FIRST_TRAINING_SEED = 2**32  # of the family's scenarios; those below it stay unseen

_COLUMNS: dict[str, dict[str, tuple[int, ...]]] = {
    "choices": {
        "context": (CONTEXT,),
        "probes": (len(PROBES), MOST_OPTIONS),
        "true_probes": (len(PROBES), MOST_OPTIONS),
        "allowed": (MOST_OPTIONS,),
    },
    "paces": {"context": (CONTEXT,), "seconds": (), "to_gain": ()},
    "flights": {
        "context": (CONTEXT,),
        "probes": (3,),
        "value": (),
        "share": (),
        "next_context": (CONTEXT,),
        "next_probes": (3,),
    },
    "rounds": {"losses": (3,), "next_losses": (3,), "shortfalls": (LOOK_AHEAD,)},
}


class ProbingSettings(Settings):
    family: bool = False  # train on random scenarios, in place of the given one
    sizes: tuple[FleetSize, ...] = Field((), max_length=64)  # default: the scenario's own
    mobility: tuple[str, ...] = ()  # models to take turns with; default: the scenario's own
    steps: int = Field(80, ge=1, le=1_000)
    episodes: int = Field(24, ge=1, le=16_384)
    updates_per_collection: int = Field(100, ge=1)
    collections: int = Field(40, ge=1, le=1_000)  # that the users' buffer holds
    buffer: int = Field(20_000, ge=100, le=2_000_000)
    batch: int = Field(64, ge=1, le=16_384)
    actor_rate: float = Field(3e-3, gt=0)
    final_rate_factor: float = Field(0.05, ge=0, le=1)
    heading_noise: float = Field(0.1, ge=0, le=10)  # on the scores of a UAV's options
    access_noise: float = Field(0.0005, ge=0, le=1)
    entropy_bonus: Schedule = (3e-3, 2e-4)
    # Costs, as shares of the objective
    handover_cost: float = Field(0.003, ge=0, le=1)  # of one user's part of it
    travel_cost: float = Field(2e-3, ge=0, le=1)
    change_cost: float = Field(1e-5, ge=0, le=1)
    speed_cost: float = Field(2e-4, ge=0, le=1)
    uav_width: int = Field(16, ge=1, le=256)
    user_width: int = Field(32, ge=1, le=256)


class _Collections:
    """The users' latest experience. Each collection has its own fleet size, and so its own shapes."""

    def __init__(self, capacity: int) -> None:
        self.held: deque[Columns] = deque(maxlen=capacity)

    def state(self) -> dict[str, Tensor]:
        return {
            f"{index}.{name}": torch.from_numpy(column)
            for index, columns in enumerate(self.held)
            for name, column in columns.items()
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        found: dict[int, Columns] = {}
        for key, column in state.items():
            index, name = key.split(".")
            found.setdefault(int(index), {})[name] = column.cpu().numpy()
        for _, columns in sorted(found.items()):
            users, uavs, rows = columns["link"].shape
            wanted = {
                "features": (HANDSET_FEATURES, users, uavs, rows),
                "regret": (users, uavs, rows),
            }
            wanted |= {
                "part_bps": (rows,),
                "present": (users, rows),
                "flying": (uavs, rows),
                "best_load": (uavs, rows),
                "turn": (1,),
            }
            if not rows or any(columns[name].shape != shape for name, shape in wanted.items()):
                raise ValueError("its handovers do not fit together")
            self.held.append(columns)


class ProbingLearner(Learner):
    settings: ProbingSettings

    def __init__(
        self, scenario: Scenario, settings: ProbingSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        for model in settings.mobility:  # refuse a typo now, and not when its turn comes
            MOBILITY_MODELS.find(model)
        self.architecture = Probing(uav_width=settings.uav_width, user_width=settings.user_width)
        self._pilot = Network(pilot_shapes(settings.uav_width), settings.actor_rate, generator)
        self._handset = Network(handset_shapes(settings.user_width), settings.actor_rate, generator)
        self.buffers = {
            name: ReplayBuffer(columns, settings.buffer, generator)
            for name, columns in _COLUMNS.items()
        }
        self._handovers = _Collections(settings.collections)
        self._first_seed = _FIRST_TRAINING_SEED + generator.initial_seed() % 2**30 * 2**20
        self._task = lru_cache(maxsize=settings.collections + 1)(self._make_task)
        for turn in range(len(settings.sizes)):
            self._task(turn)

    @abstractmethod
    def flight_weights(self, context: Tensor) -> Tensor:
        """What a plan's losses on the way and at the start count for [2, B]."""

    @abstractmethod
    def handover_weights(self) -> list[float]:
        """What it counts for that a handover gains at once, lessens the user's regret, and evens the loads."""

    def update_critics(self, rate_factor: float) -> dict[str, float]:
        return {}

    def actor_weights(self) -> dict[str, Tensor]:
        return self._pilot.frozen | self._handset.frozen

    def parts(self) -> dict[str, Stateful]:
        return {
            "pilot": self._pilot,
            "handset": self._handset,
            "handovers": self._handovers,
            **self.buffers,
        }

    def update(self, index: int, progress: float) -> dict[str, float]:
        turn, step = divmod(index, self.settings.updates_per_collection)
        figures = {} if step else self._collect(turn)
        rate_factor = 1 - (1 - self.settings.final_rate_factor) * progress
        if index % _UAV_TURN == 0:
            figures |= self.update_critics(rate_factor)
        if index >= self.actors_wait:
            if (
                index % _UAV_TURN == 0
                and len(self.buffers["choices"])
                and len(self.buffers["paces"])
            ):
                self._pilot.descend(self._choice_loss() + self._pace_loss(), rate_factor)
            losses = [self._handover_loss(progress) for _ in range(_SCENARIOS_PER_UPDATE)]
            loss = torch.stack(losses).mean()
            self._handset.descend(loss, rate_factor)
            figures["loss/users"] = loss.item()
        return figures

    # Experience

    def _make_task(self, turn: int) -> tuple[Scenario, Model]:
        """The scenario of one collection, with long steps."""
        settings, scenario, changes = self.settings, self.scenario, []
        if settings.family:
            scenario = draw_scenario(self._first_seed + turn, _SHARE_OF_TOWNS, _SHARE_WITH_SENSING)
        elif settings.sizes:
            uavs, users = settings.sizes[turn % len(settings.sizes)]
            changes += [f"uavs.count={uavs}", f"users.count={users}"]
        if settings.mobility:
            model = settings.mobility[turn // (len(settings.sizes) or 1) % len(settings.mobility)]
            changes.append(f"users.mobility.model={model}")
        slot_s = scenario.time.duration_s / min(settings.steps, scenario.time.slots)
        scenario = scenario.changed(*changes, f"time.slot_s={slot_s}")
        return scenario, Model(scenario, prefers_margin=False)

    def _collect(self, turn: int) -> dict[str, float]:
        settings, (scenario, _) = self.settings, self._task(turn)
        pairs = scenario.uavs.count * scenario.users.count
        episodes = math.ceil(settings.episodes * min(1.0, _FULL_SIZE_PAIRS / pairs))
        weights = {name: each.cpu().numpy() for name, each in self.actor_weights().items()}
        noises = (settings.heading_noise, settings.access_noise)
        experience = Rollout(scenario, weights, episodes, self._numpy_generator(), *noises).play()
        self.env_steps += experience.env_steps
        handovers = experience.tables.pop("handovers")
        handovers["features"] = handovers["features"].astype(np.float16)
        self._handovers.held.append(handovers | {"turn": np.array([turn])})
        for name, columns in experience.tables.items():
            self.buffers[name].add(**{key: self.tensor(each) for key, each in columns.items()})
        if settings.family:  # scores of unlike scenarios make no curve
            return {"users_shortfall": float(experience.tables["rounds"]["shortfalls"].mean())}
        return {
            f"{scenario.headline}/{scenario.uavs.count}x{scenario.users.count}": experience.objective
        }

    def _numpy_generator(self) -> np.random.Generator:
        seed = torch.randint(2**62, (), generator=self.generator, device=self.generator.device)
        return np.random.default_rng(int(seed))

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.generator.device)

    # The actors' losses

    def _choice_loss(self) -> Tensor:
        settings, batch = self.settings, self.buffers["choices"].sample(4 * self.settings.batch)
        gain, on_the_way, at_the_start, travel, change = batch["true_probes"]
        way_weight, start_weight = self.flight_weights(batch["context"])
        value = gain + way_weight * on_the_way + start_weight * at_the_start
        value = (value - settings.travel_cost * travel - settings.change_cost * change).clip(
            -0.05, 0.05
        )
        weights = probe_weights(self._pilot.weights, batch["context"])
        weights = weights / weights.norm(dim=0)  # in flight only the best score counts
        scores = (weights[:, None] * self.tensor(PROBE_SCALES) * batch["probes"]).sum(0)
        # Gains span many powers of ten, and each should teach something.
        chances = (3 * torch.asinh(scores / 1e-5) + 1e4 * (batch["allowed"] - 1)).softmax(0)
        scale = (value * batch["allowed"]).max(0).values * (1 - batch["context"][2]) + 1e-3
        return -((chances * value).sum(0) / scale).mean()

    def _pace_loss(self) -> Tensor:
        """Flying slowly puts off what is to be gained; flying fast costs manoeuvres."""
        batch = self.buffers["paces"].sample(4 * self.settings.batch)
        pace = learned_pace(self._pilot.weights, batch["context"], batch["seconds"])
        urgency = self.flight_weights(batch["context"]).sum(0) * batch["to_gain"].clip(-0.01, 0.01)
        value = urgency * pace - self.settings.speed_cost * pace.square()
        return -(value * (batch["seconds"] > 0.05)).mean() / 0.01

    def _handover_loss(self, progress: float) -> Tensor:
        draws, settings = self._numpy_generator(), self.settings
        held = self._handovers.held[draws.integers(len(self._handovers.held))]
        users, uavs, count = held["link"].shape
        rows = draws.integers(count, size=math.ceil(settings.batch * 20 / max(users * uavs, 20)))
        batch = {name: each.take(rows, -1) for name, each in held.items() if name != "turn"}
        features = self.tensor(batch["features"].astype(np.float32))
        log_chances = handover_scores(self._handset.weights, features).log_softmax(1)
        chances = log_chances.exp()

        # The others' actions come from the present actors; stale ones would make users herd.
        access = np.asarray(
            sample(chances.detach().cpu().numpy(), draws.random((users, len(rows))))
        )
        model = self._task(int(held["turn"][0]))[1]
        stakes = Stakes(
            model.objective,
            model.radio.band.share,
            batch["part_bps"],
            batch["present"],
            batch["flying"] > 0,
        )
        gains = [
            gains_from_moves(batch["link"].astype(float), access, stakes).clip(-0.5, 0.5),
            -batch["regret"],
            -imbalance_from_moves(access, batch["present"], batch["best_load"]),
        ]
        value = users * self.tensor(np.tensordot(self.handover_weights(), gains, axes=1))
        # A user who has moved lately pays more, which bounds its handovers.
        value += settings.handover_cost * (1 + 12 * features[WEARINESS] ** 2) * features[JOINED]
        value -= fading(settings.entropy_bonus, progress) * log_chances.detach().clip(min=-30)
        chances = chances.detach()
        advantage = (value - (chances * value).sum(1, keepdim=True)) * self.tensor(
            batch["present"]
        )[:, None]
        # Between the plain gradient and the natural one: a move that is seldom made can still be learned.
        boost = (1 - chances.max(1, keepdim=True).values + 1e-4).rsqrt()
        pull = boost * chances * advantage
        # Stakes differ a hundredfold between scenarios, and each should teach about as much.
        scale = pull.square().sum(1).mean().sqrt() + _SMALL_STAKES
        return -(_USUAL_STAKES * pull / scale * log_chances).sum(1).mean()
