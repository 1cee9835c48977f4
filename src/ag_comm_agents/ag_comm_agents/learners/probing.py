"""What the two learners of the probing actors share: gathering experience, and the actors' updates.

An action is a vector of probabilities, or a speed. An actor follows the gradient of that action's value.
"""

import math
from abc import abstractmethod
from functools import lru_cache

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ag_comm_agents.actors.base import sample
from ag_comm_agents.actors.handset import (
    JOINED,
    WEARINESS,
    handover_scores,
    handset_shapes,
)
from ag_comm_agents.actors.pilot import (
    PROBE_SCALES,
    learned_pace,
    pilot_shapes,
    probe_weights,
)
from ag_comm_agents.actors.probing import Probing
from ag_comm_agents.baselines.access import gains_from_moves
from ag_comm_agents.baselines.stakes import Stakes
from ag_comm_agents.family import draw_scenario
from ag_comm_agents.learners.base import Learner, score_name
from ag_comm_agents.learners.handset_experience import (
    ROUND_COLUMNS,
    HandoverBuffer,
    imbalance_from_moves,
)
from ag_comm_agents.learners.parts import (
    Network,
    ReplayBuffer,
    Schedule,
    Stateful,
    drawn_seed,
    fading,
    falling,
)
from ag_comm_agents.learners.pilot_experience import PILOT_TABLES
from ag_comm_agents.learners.rollouts import roll_out
from ag_comm_agents.learners.variety import VarietySettings, for_its_size, in_long_steps
from ag_comm_agents.probes.model import Model
from ag_comm_sim.scenario import Scenario

_SCENARIOS_PER_UPDATE = 3
_UAV_TURN = 3  # the UAVs' small networks need only one update in this many
_SHARE_OF_TOWNS, _SHARE_WITH_SENSING = 0.25, 0.1
_SMALL_STAKES, _USUAL_STAKES = 0.01, 0.05  # of a user's part of the objective
_FIRST_TRAINING_SEED = 2**32  # of the family's scenarios; those below it stay unseen


class ProbingSettings(VarietySettings):
    family: bool = False  # train on random scenarios, in place of the given one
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


class ProbingLearner(Learner):
    settings: ProbingSettings

    def __init__(
        self, scenario: Scenario, settings: ProbingSettings, generator: torch.Generator
    ) -> None:
        super().__init__(scenario, settings, generator)
        self.architecture = Probing(uav_width=settings.uav_width, user_width=settings.user_width)
        self._pilot = Network(pilot_shapes(settings.uav_width), settings.actor_rate, generator)
        self._handset = Network(handset_shapes(settings.user_width), settings.actor_rate, generator)
        self.buffers = {
            name: ReplayBuffer(columns, settings.buffer, generator)
            for name, columns in (PILOT_TABLES | {"rounds": ROUND_COLUMNS}).items()
        }
        self._handovers = HandoverBuffer(settings.collections)
        self._first_seed = _FIRST_TRAINING_SEED + generator.initial_seed() % 2**30 * 2**20
        self._task = lru_cache(maxsize=settings.collections + 1)(self._make_task)
        for turn in range(len(settings.sizes)):  # refuses now a size that does not fit the scenario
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
        rate_factor = falling(self.settings.final_rate_factor, progress)
        is_uavs_turn = index % _UAV_TURN == 0
        if is_uavs_turn:
            figures |= self.update_critics(rate_factor)
        if index >= self.actors_wait:
            if is_uavs_turn and len(self.buffers["choices"]) and len(self.buffers["paces"]):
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
        scenario = in_long_steps(scenario, settings.steps, *changes)
        return scenario, Model(scenario, prefers_margin=False)

    def _collect(self, turn: int) -> dict[str, float]:
        settings, (scenario, _) = self.settings, self._task(turn)
        episodes = for_its_size(settings.episodes, scenario)
        weights = {name: each.cpu().numpy() for name, each in self.actor_weights().items()}
        noises = (settings.heading_noise, settings.access_noise)
        experience = roll_out(scenario, weights, episodes, self._numpy_generator(), *noises)
        self.env_steps += episodes * scenario.time.slots
        features = experience.handovers["features"].astype(np.float16)
        self._handovers.held.append(
            experience.handovers | {"features": features, "turn": np.array([turn])}
        )
        for name, columns in experience.tables.items():
            self.buffers[name].add(**{key: self._tensor(each) for key, each in columns.items()})
        if settings.family:  # scores of unlike scenarios make no curve
            return {"users_shortfall": float(experience.tables["rounds"]["shortfalls"].mean())}
        return {score_name(scenario): experience.objective}

    def _numpy_generator(self) -> np.random.Generator:
        return np.random.default_rng(drawn_seed(self.generator))

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.generator.device)

    # The actors' losses

    def _choice_loss(self) -> Tensor:
        settings, batch = self.settings, self.buffers["choices"].sample(4 * self.settings.batch)
        gain, on_the_way, at_the_start, travel, change = batch["true_probes"]
        way_weight, start_weight = self.flight_weights(batch["context"])
        value = gain + way_weight * on_the_way + start_weight * at_the_start
        value = value - settings.travel_cost * travel - settings.change_cost * change
        value = value.clip(-0.05, 0.05)
        weights = probe_weights(self._pilot.weights, batch["context"])
        weights = weights / weights.norm(dim=0)  # in flight only the best score counts
        scores = (weights[:, None] * self._tensor(PROBE_SCALES) * batch["probes"]).sum(0)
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
        features = self._tensor(batch["features"].astype(np.float32))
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
            -imbalance_from_moves(access, stakes, batch["best_load"]),
        ]
        value = users * self._tensor(np.tensordot(self.handover_weights(), gains, axes=1))
        # A user who has moved lately pays more, which bounds its handovers.
        value += settings.handover_cost * (1 + 12 * features[WEARINESS] ** 2) * features[JOINED]
        value -= fading(settings.entropy_bonus, progress) * log_chances.detach().clip(min=-30)
        chances = chances.detach()
        present = self._tensor(batch["present"])[:, None]
        advantage = (value - (chances * value).sum(1, keepdim=True)) * present
        # Between the plain gradient and the natural one: a move that is seldom made can still be learned.
        boost = (1 - chances.max(1, keepdim=True).values + 1e-4).rsqrt()
        pull = boost * chances * advantage
        # Stakes differ a hundredfold between scenarios, and each should teach about as much.
        scale = pull.square().sum(1).mean().sqrt() + _SMALL_STAKES
        return -(_USUAL_STAKES * pull / scale * log_chances).sum(1).mean()
