"""The keys of a study file."""

import itertools
import json
import math
import re
from collections.abc import Iterator
from typing import ClassVar, Literal

from pydantic import Field, model_validator

from ag_comm_agents.evaluation import MAX_EPISODES
from ag_comm_agents.training.training_spec import Limit
from ag_comm_bringup.sweep.run import GridPoint
from ag_comm_sim.settings import Settings, Tree

MAX_RUNS = 20_000


class _Entry(Settings):
    """One of a study's lists. A word alone stands for `{main_key: word}`."""

    main_key: ClassVar[str]

    name: str = ""  # what tables and figures call it; any varied keys are added

    @model_validator(mode="before")
    @classmethod
    def _word_alone(cls, data: Tree) -> Tree:
        return {cls.main_key: data} if isinstance(data, str) else data


class Axes(_Entry):
    """`set` fixes keys; `vary` tries every combination of its lists."""

    set: dict[str, Tree] = Field(default_factory=dict)
    vary: dict[str, list[Tree]] = Field(default_factory=dict)

    @property
    def count(self) -> int:
        return math.prod(map(len, self.vary.values()))

    @model_validator(mode="after")
    def _no_empty_axis(self) -> "Axes":
        if not self.count:
            raise ValueError("each key under vary needs at least one value")
        return self

    def combinations(self, name: str) -> Iterator[GridPoint]:
        for values in itertools.product(*self.vary.values()):
            chosen = self.set | dict(zip(self.vary, values, strict=True))
            texts = {key: _flow(value) for key, value in chosen.items()}
            yield GridPoint(name, texts, self.name, tuple(self.vary))


def _flow(value: Tree) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, str) and re.sub(r"[._-]|\b:\b", "", value).isalnum():
        return value
    return json.dumps(value)


class ScenarioAxes(Axes):
    main_key = "scenario"

    scenario: str = "paper"


class AlgorithmAxes(Axes):
    main_key = "algo"

    algo: str = "pmaddpg"
    limit: Limit | None = None  # in place of the study's


class NamedPolicy(_Entry):
    main_key = "policy"

    policy: str


class Journal(Settings):
    width_in: float = Field(3.5, ge=2.5, le=12)  # of a figure
    figures: tuple[str, ...] = ()  # the table's columns; default: the headline and Jain's index


class Goal(Settings):
    figure: Literal[
        "p5_rate_kbps",
        "min_user_mbit",
        "fair_mbit",
        "total_mbit",
        "jain",
        "objective",
        "served_share",
    ]
    at_least: float


class Study(Settings):
    scenarios: tuple[ScenarioAxes, ...] = Field((ScenarioAxes(),), min_length=1)
    algorithms: tuple[AlgorithmAxes, ...] = ()
    policies: tuple[NamedPolicy, ...] = ()  # evaluated as they are
    seeds: tuple[int, ...] = Field((0, 1, 2), min_length=1)
    limit: Limit = Limit()
    episodes: int = Field(200, ge=2, le=MAX_EPISODES)
    eval_seed: int = Field(0, ge=0)
    curve_episodes: int = Field(32, ge=0, le=MAX_EPISODES)  # for each point of a learning curve
    fewest_uavs: Goal | None = None  # find the smallest fleet that meets it
    figures: Literal["general", "paper"] = "general"
    journal: Journal = Journal()
    plugins: tuple[str, ...] = ()  # modules of the user's own to import

    @property
    def varied_keys(self) -> list[str]:
        return list(dict.fromkeys(key for axes in self.scenarios for key in axes.vary))

    @model_validator(mode="after")
    def _sized(self) -> "Study":
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds holds one twice; a repeat would narrow the intervals falsely")
        each = sum(axes.count for axes in self.algorithms) * len(self.seeds) + len(self.policies)
        if not each:
            raise ValueError("there is nothing to run; list some algorithms or policies")
        if each * sum(axes.count for axes in self.scenarios) > MAX_RUNS:
            raise ValueError(f"the grid has more than the limit of {MAX_RUNS:,} runs")
        return self
