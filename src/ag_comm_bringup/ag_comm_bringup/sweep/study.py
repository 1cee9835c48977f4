"""A study file, and the runs that it stands for."""

import hashlib
import itertools
import json
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from ag_comm_agents.catalogue import find_policy, is_class_name, policy_names
from ag_comm_agents.evaluation import MAX_EPISODES
from ag_comm_agents.training.training_spec import Limit, TrainingSpec
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario, shipped_scenarios
from ag_comm_sim.settings import Settings, override, read_yaml, validate
from ag_comm_sim.support.errors import InputError, suggest
from ag_comm_sim.support.plugins import plugin_modules

SHIPPED = Path(__file__).parents[1] / "studies"
MAX_RUNS = 20_000


class Axes(Settings):
    """`set` fixes keys; `vary` tries every combination of its lists."""

    set: dict[str, Any] = Field(default_factory=dict)
    vary: dict[str, list[Any]] = Field(default_factory=dict)

    @property
    def count(self) -> int:
        return math.prod(map(len, self.vary.values()))

    @model_validator(mode="after")
    def _no_empty_axis(self) -> "Axes":
        if not self.count:
            raise ValueError("each key under vary needs at least one value")
        return self

    def combinations(self) -> Iterator[list[str]]:
        """Each as `key=value` assignments."""
        for values in itertools.product(*self.vary.values()):
            chosen = self.set | dict(zip(self.vary, values, strict=True))
            yield [f"{key}={_flow(value)}" for key, value in chosen.items()]


def _flow(value: Any) -> str:
    plain = (
        isinstance(value, str)
        and value.replace(".", "").replace("-", "").replace("_", "").isalnum()
    )
    return value if plain else json.dumps(value)


class ScenarioAxes(Axes):
    scenario: str = "paper"

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, data: Any) -> Any:
        return {"scenario": data} if isinstance(data, str) else data


class AlgorithmAxes(Axes):
    algo: str = "pmaddpg"
    limit: Limit | None = None  # in place of the study's

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, data: Any) -> Any:
        return {"algo": data} if isinstance(data, str) else data


class Goal(Settings):
    figure: Literal["p5_rate_kbps", "min_user_mbit", "fair_mbit", "total_mbit", "jain"]
    at_least: float


class Study(Settings):
    scenarios: tuple[ScenarioAxes, ...] = Field((ScenarioAxes(),), min_length=1)
    algorithms: tuple[AlgorithmAxes, ...] = ()
    policies: tuple[str, ...] = ()  # evaluated as they are
    seeds: tuple[int, ...] = Field((0, 1, 2), min_length=1)
    limit: Limit = Limit()
    episodes: int = Field(200, ge=2, le=MAX_EPISODES)
    eval_seed: int = Field(0, ge=0)
    curve_episodes: int = Field(32, ge=0, le=MAX_EPISODES)  # for each point of a learning curve
    fewest_uavs: Goal | None = None  # find the smallest fleet that meets it
    figures: Literal["general", "paper"] = "general"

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


@dataclass(frozen=True)
class Run:
    """One method on one scenario. It carries all that a worker on another machine needs."""

    point: str  # labels the scenario
    method: str  # labels the algorithm with its settings, or the policy
    scenario: Scenario
    job: TrainingSpec | None  # None for a policy that is only evaluated
    policy: str
    files: dict[str, bytes]  # the user's own modules and policy file
    episodes: int
    eval_seed: int
    curve_episodes: int
    plugins: list[str] = field(default_factory=plugin_modules)

    @property
    def seed(self) -> int | None:
        return self.job.seed if self.job else None

    @property
    def key(self) -> str:
        """Changes with whatever changes the result, so a finished run is found and never redone."""
        what = self.job.model_dump_json(exclude_defaults=True) if self.job else self.policy
        digest = hashlib.sha256(
            f"{self.scenario.model_dump_json(exclude_defaults=True)}{what}".encode()
        )
        digest.update(
            f"{self.episodes} {self.eval_seed} {self.curve_episodes if self.job else 0}".encode()
        )
        for content in self.files.values():
            digest.update(content)
        return digest.hexdigest()[:16]

    def __str__(self) -> str:
        return f"{self.method} on {self.point}" + (f", seed {self.seed}" if self.job else "")


def load_study(source: str) -> tuple[Study, list[Run]]:
    """Checks every scenario, setting and policy. Paths are relative to the study file."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}
    path = shipped.get(source, Path(source).expanduser())
    if not path.exists():
        raise InputError(f"{source}: no such file or study; {suggest(source, shipped)}")
    study = validate(Study, read_yaml(path), source)
    sys.path.append(str(path.parent))  # for the user's own modules
    try:
        runs = {(run.key, run.method): run for run in _runs(study, path.parent)}
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return study, list(runs.values())


def _runs(study: Study, folder: Path) -> Iterator[Run]:
    points: dict[str, tuple[Scenario, str]] = {}
    for axes in study.scenarios:
        source = axes.scenario if axes.scenario in shipped_scenarios() else folder / axes.scenario
        for assignments in axes.combinations():
            scenario = load_scenario(source, assignments)
            points.setdefault(
                scenario.model_dump_json(), (scenario, " ".join([axes.scenario, *assignments]))
            )
    shared: Any = (study.episodes, study.eval_seed, study.curve_episodes)
    for scenario, point in points.values():
        carried = _carried(scenario, folder)
        for method, job in _jobs(study, scenario):
            yield Run(
                point, method, scenario, job, "", carried | _own_modules(job.algo, folder), *shared
            )
        for name in study.policies:
            named = name in policy_names() or is_class_name(name)
            found = find_policy(name if named else str(folder / name))
            found.make(scenario)
            files = (
                _own_modules(name, folder)
                if named
                else {"policy.safetensors": Path(found.name).read_bytes()}
            )
            yield Run(
                point,
                name,
                scenario,
                None,
                name if named else "policy.safetensors",
                carried | files,
                *shared,
            )


def _jobs(study: Study, scenario: Scenario) -> Iterator[tuple[str, TrainingSpec]]:
    for axes in study.algorithms:
        from ag_comm_agents.training.trainer import resolve

        for assignments in axes.combinations():
            settings = override({}, [each.removeprefix("algo.") for each in assignments])
            own_limit = axes.limit.model_dump(exclude_none=True) if axes.limit else {}
            method = " ".join(
                [axes.algo, *assignments, *(f"{key}={value:g}" for key, value in own_limit.items())]
            )
            tree = {"scenario": scenario, "algo": axes.algo, "limit": axes.limit or study.limit}
            _, checked = resolve(validate(TrainingSpec, tree | {"settings": settings}, method))
            for seed in study.seeds:
                yield (
                    method,
                    validate(
                        TrainingSpec,
                        tree | {"settings": checked.model_dump(mode="json"), "seed": seed},
                        "seeds",
                    ),
                )


def _carried(scenario: Scenario, folder: Path) -> dict[str, bytes]:
    """The track file and plug-ins that a worker on another machine would lack."""
    files = {}
    if track := scenario.users.mobility.file:
        files[Path(track).name] = Path(track).read_bytes()
    for module in plugin_modules():
        files |= _own_modules(f"{module}:_", folder)
    return files


def _own_modules(name: str, folder: Path) -> dict[str, bytes]:
    """The source of `module:Class`, if it lies beside the study or here, and is not installed."""
    top = name.partition(":")[0].partition(".")[0]
    for root in (Path(), folder) if is_class_name(name) else ():
        if sources := [*root.glob(f"{top}.py"), *sorted(root.glob(f"{top}/**/*.py"))]:
            return {str(path.relative_to(root)): path.read_bytes() for path in sources}
    return {}
