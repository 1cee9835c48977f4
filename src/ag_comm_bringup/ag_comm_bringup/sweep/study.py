"""A study file, and the runs that it stands for."""

import itertools
import json
import math
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from ag_comm_agents.catalogue import find_policy, is_class_name, policy_names
from ag_comm_agents.evaluation import MAX_EPISODES
from ag_comm_agents.storage.policy_file import POLICY_NAME
from ag_comm_agents.training.training_spec import Limit, TrainingSpec
from ag_comm_bringup.sweep.dependencies import (
    Dependencies,
    ag_comm_digest,
    on_file,
    on_modules,
    on_packages,
)
from ag_comm_bringup.sweep.run import GridPoint, Run
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import SITE_NAME
from ag_comm_sim.scenario_files import load_scenario, shipped_scenarios
from ag_comm_sim.settings import Settings, Tree, override, parse_yaml, read_yaml, validate
from ag_comm_sim.support.errors import InputError, suggest
from ag_comm_sim.support.plugins import plugin_modules

SHIPPED = Path(__file__).parents[1] / "studies"
MAX_RUNS = 20_000


class Axes(Settings):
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
            yield GridPoint(name, {key: _flow(value) for key, value in chosen.items()})


def _flow(value: Tree) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, str) and re.sub("[._-]", "", value).isalnum():
        return value
    return json.dumps(value)


class ScenarioAxes(Axes):
    scenario: str = "paper"

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, data: Tree) -> Tree:
        return {"scenario": data} if isinstance(data, str) else data


class AlgorithmAxes(Axes):
    algo: str = "pmaddpg"
    limit: Limit | None = None  # in place of the study's

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, data: Tree) -> Tree:
        return {"algo": data} if isinstance(data, str) else data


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
    roots = [Path.cwd(), folder.absolute()]
    shared = Dependencies({"ag-comm": ag_comm_digest()}) | on_packages("numpy", "scipy")
    shared |= on_modules(plugin_modules(), roots)

    @cache
    def on_class(name: str) -> Dependencies:
        return on_modules([name.partition(":")[0]] if is_class_name(name) else [], roots)

    def methods(scenario: Scenario) -> Iterator[tuple[str, TrainingSpec | None, str, Dependencies]]:
        """Each one's label, its training or its policy, and what it depends on."""
        for label, job in _jobs(study, scenario):
            yield label, job, "", on_class(job.algo) | on_packages("torch")
        for name in study.policies:
            named = name in policy_names() or is_class_name(name)
            found = find_policy(name if named else str(folder / name))
            found.make(scenario)
            if named:
                yield name, None, name, on_class(name)
            else:
                yield name, None, POLICY_NAME, on_file(Path(found.name), POLICY_NAME)

    @cache
    def on_site(file: str) -> Dependencies:
        return on_file(Path(file), SITE_NAME)

    for scenario, grid_points in _scenarios(study, folder):
        # A made-up town needs no file, since every worker must have the same generator.
        site = (
            on_site(scenario.site.file) if scenario.site and scenario.site.file else Dependencies()
        )
        tracks = Dependencies()
        if file := scenario.users.mobility.file:
            tracks = on_file(Path(file), Path(file).name)
        for label, job, policy, own in methods(scenario):
            yield Run(
                grid_points=grid_points,
                method=label,
                scenario=scenario,
                job=job,
                policy=policy,
                episodes=study.episodes,
                eval_seed=study.eval_seed,
                curve_episodes=study.curve_episodes,
                plugins=plugin_modules(),
                dependencies=shared | own | site | tracks,
                roots=roots,
            )


def _scenarios(study: Study, folder: Path) -> list[tuple[Scenario, list[GridPoint]]]:
    """Each different scenario, with the points of the grid that spell it."""
    scenarios: dict[str, tuple[Scenario, list[GridPoint]]] = {}
    for axes in study.scenarios:
        source = axes.scenario if axes.scenario in shipped_scenarios() else folder / axes.scenario
        for point in axes.combinations(axes.scenario):
            scenario = load_scenario(source, list(_assignments(point, folder)))
            _, points = scenarios.setdefault(scenario.model_dump_json(), (scenario, []))
            if point not in points:
                points.append(point)
    return list(scenarios.values())


def _assignments(point: GridPoint, folder: Path) -> Iterator[str]:
    """`--set` finds files from the current folder, but a study looks beside itself first."""
    for key, text in point.values.items():
        value = parse_yaml(text, key)
        located = _with_files_in(folder, key.rpartition(".")[2], value)
        yield f"{key}={text if located == value else json.dumps(located, ensure_ascii=False)}"


def _with_files_in(folder: Path, key: str, value: Tree) -> Tree:
    if isinstance(value, dict):
        return {name: _with_files_in(folder, name, each) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_files_in(folder, key, each) for each in value]
    if key in ("site", "file") and isinstance(value, str) and (folder / value).exists():
        return str(folder / value)
    return value


def _jobs(study: Study, scenario: Scenario) -> Iterator[tuple[str, TrainingSpec]]:
    for axes in study.algorithms:
        from ag_comm_agents.training.checks import resolve

        for point in axes.combinations(axes.algo):
            settings = override({}, [each.removeprefix("algo.") for each in point.assignments])
            own_limit = axes.limit.model_dump(exclude_none=True) if axes.limit else {}
            method = " ".join(
                [str(point), *(f"{key}={value:g}" for key, value in own_limit.items())]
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
