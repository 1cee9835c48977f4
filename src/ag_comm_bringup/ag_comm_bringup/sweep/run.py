"""One run of a study."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ag_comm_agents.training.training_spec import TrainingSpec
from ag_comm_bringup.sweep.dependencies import Dependencies, digest
from ag_comm_sim.scenario import Scenario


@dataclass(frozen=True)
class GridPoint:
    """A scenario as a study spells it: a name, and the keys that are set or varied."""

    name: str
    values: dict[str, str]
    title: str = ""  # stands for the name and for the keys that are not `varied`
    varied: tuple[str, ...] = ()

    @property
    def assignments(self) -> list[str]:
        return [f"{key}={value}" for key, value in self.values.items()]

    def without(self, key: str) -> "GridPoint":
        return replace(self, values={each: at for each, at in self.values.items() if each != key})

    def __str__(self) -> str:
        shown = (each for each in self.values if each in self.varied or not self.title)
        return " ".join([self.title or self.name, *(f"{key}={self.values[key]}" for key in shown)])


@dataclass(frozen=True)
class Run:
    """One method on one scenario. It carries all that a worker on another machine needs."""

    grid_points: list[GridPoint]  # several, where lines of the study's grid cross
    method: str  # labels the algorithm with its settings, or the policy
    scenario: Scenario
    training: TrainingSpec | None  # None for a policy that is only evaluated
    policy: str
    episodes: int
    eval_seed: int
    curve_episodes: int
    plugins: list[str]
    dependencies: Dependencies
    roots: list[Path]  # where the user's own modules were found

    @property
    def point(self) -> str:
        """Labels the scenario."""
        return str(self.grid_points[0])

    @property
    def seed(self) -> int | None:
        return self.training.seed if self.training else None

    @cached_property
    def settings_key(self) -> str:
        # A site's checksum is among the dependencies, so that a changed file makes a run stale.
        checksum = {"site": {"sha256"}}
        scenario = self.scenario.model_dump_json(exclude_defaults=True, exclude=checksum)
        method = self.policy
        if self.training:
            method = self.training.model_dump_json(
                exclude_defaults=True, exclude={"scenario": checksum}
            )
        episodes = f"{self.episodes} {self.eval_seed} {self.curve_episodes if self.training else 0}"
        return digest(f"{scenario}{method}{episodes}".encode())[:16]

    @cached_property
    def key(self) -> str:
        """Changes with whatever changes the result, so a finished run is found and never redone."""
        versions = json.dumps(self.dependencies.versions, sort_keys=True)
        return f"{self.settings_key}-{digest(versions.encode())[:12]}"

    def __str__(self) -> str:
        return f"{self.method} on {self.point}" + (f", seed {self.seed}" if self.training else "")
