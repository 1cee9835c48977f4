"""Loading a study, and the runs that it stands for."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ag_comm_agents.catalogue import find_policy, is_class_name, policy_names
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.storage.own_code import UNIMPORTABLE, modules_of_policy, modules_of_scenario
from ag_comm_agents.storage.policy_file import POLICY_NAME
from ag_comm_agents.training.training_spec import TrainingSpec
from ag_comm_bringup.sweep.dependencies import (
    Dependencies,
    ag_comm_digest,
    on_file,
    on_modules,
    on_packages,
)
from ag_comm_bringup.sweep.run import GridPoint, Run
from ag_comm_bringup.sweep.study import Goal, Study
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import as_plain_data
from ag_comm_sim.scenario.stored_site import SITE_NAME
from ag_comm_sim.scenario_files import load_scenario, shipped_scenarios
from ag_comm_sim.settings import Tree, override, parse_yaml, read_yaml, validate
from ag_comm_sim.support.errors import InputError, suggest
from ag_comm_sim.support.plugins import import_own, plugin_modules

SHIPPED = Path(__file__).parents[1] / "studies"


def load_study(source: str | Mapping[str, object]) -> tuple[Study, list[Run]]:
    """Checks every scenario, setting and policy. Paths are relative to the study file."""
    tree, name, folder = _read(source)
    study = validate(Study, tree, name)
    sys.path.append(str(folder))  # for the user's own modules
    try:
        for module in study.plugins:
            import_own(module)
        runs = list({(run.key, run.method): run for run in _runs(study, folder)}.values())
        _require_distinct_names(runs)
        _require_figures(study.journal.figures, runs)
        _require_goal(study.fewest_uavs, runs)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return study, runs


def _read(source: str | Mapping[str, object]) -> tuple[Tree, str, Path]:
    """The keys, their name in messages, and the folder that their paths start from."""
    if isinstance(source, Mapping):
        text = json.dumps(dict(source), ensure_ascii=False, default=as_plain_data)
        return parse_yaml(text, "study"), "study", Path()
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}
    path = shipped.get(source, Path(source).expanduser())
    if not path.exists():
        raise InputError(f"{source}: no such file or study; {suggest(source, shipped)}")
    return read_yaml(path), source, path.parent


def _require_distinct_names(runs: Sequence[Run]) -> None:
    """Two things under one name would be averaged as if they were seeds."""
    scenarios: dict[str, Scenario] = {}
    seeds: dict[tuple[str, str], list[int | None]] = {}
    for run in runs:
        if scenarios.setdefault(run.point, run.scenario) != run.scenario:
            raise InputError(f"two scenarios are called '{run.point}'; give each a name of its own")
        earlier = seeds.setdefault((run.point, run.method), [])
        if run.seed in earlier or (earlier and run.seed is None):
            raise InputError(f"two methods are called '{run.method}'; give each a name of its own")
        earlier.append(run.seed)


def _require_figures(names: Sequence[str], runs: Sequence[Run]) -> None:
    """One slot of each scenario shows which figures it has."""
    missing = set(names)
    known: dict[str, object] = {}
    for scenario in {run.point: run.scenario for run in runs}.values():
        if missing:
            brief = scenario.changed(f"time.duration_s={scenario.time.slot_s}")
            known |= evaluate(brief, find_policy(scenario.direction.policy).make, 1)
            missing -= known.keys()
    for name in missing:
        raise InputError(f"journal.figures: there is no figure '{name}'; {suggest(name, known)}")


def _require_goal(goal: Goal | None, runs: Sequence[Run]) -> None:
    """Of the figures that a goal can name, only this one is not in every scenario."""
    for run in runs if goal and goal.figure == "served_share" else ():
        if not run.scenario.users.required_rate_bps:
            raise InputError(
                f"fewest_uavs: served_share needs users.required_rate_bps, which '{run.point}' lacks"
            )


class _Method(NamedTuple):
    label: str
    training: TrainingSpec | None
    policy: str
    modules: list[str]  # of the user's own
    dependencies: Dependencies


def _methods(study: Study, scenario: Scenario, folder: Path) -> Iterator[_Method]:
    for label, training, libraries in _trainings(study, scenario):
        modules = _modules_in(training.algo, *training.own_networks.values())
        yield _Method(label, training, "", modules, on_packages(*libraries))
    for entry in study.policies:
        name, label = entry.policy, entry.name or entry.policy
        named = name in policy_names() or is_class_name(name)
        found = find_policy(name if named else str(folder / name))
        if not (named or found.file):
            raise InputError(f"{name}: a plan has its own fleet; score it with `ag-comm eval`")
        found.make(scenario)  # refuses a network of the user's own that they have not named
        if named:
            yield _Method(label, None, name, _modules_in(name), Dependencies())
        else:
            file = on_file(Path(found.name), POLICY_NAME)
            yield _Method(label, None, POLICY_NAME, modules_of_policy(found.file), file)


def _modules_in(*names: str) -> list[str]:
    return [name.partition(":")[0] for name in names if is_class_name(name)]


def _runs(study: Study, folder: Path) -> Iterator[Run]:
    roots = [Path.cwd(), folder.absolute()]
    shared = Dependencies({"ag-comm": ag_comm_digest()}) | on_packages("numpy", "scipy")

    @cache
    def on_own(*modules: str) -> Dependencies:
        if UNIMPORTABLE in modules:
            raise InputError(
                "its runs are made in other processes, which cannot see what a notebook or a script "
                "defines; move your classes and models into a module, and import that"
            )
        return on_modules(modules, roots)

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
        for method in _methods(study, scenario, folder):
            modules = [
                *plugin_modules(),
                *study.plugins,
                *modules_of_scenario(scenario),
                *method.modules,
            ]
            yield Run(
                grid_points=grid_points,
                method=method.label,
                scenario=scenario,
                training=method.training,
                policy=method.policy,
                episodes=study.episodes,
                eval_seed=study.eval_seed,
                curve_episodes=study.curve_episodes,
                plugins=modules,
                dependencies=shared | on_own(*modules) | method.dependencies | site | tracks,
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


def _trainings(
    study: Study, scenario: Scenario
) -> Iterator[tuple[str, TrainingSpec, tuple[str, ...]]]:
    """Each training with its label, and the libraries that its learner rests on."""
    for axes in study.algorithms:
        from ag_comm_agents.training.checks import make_learner, resolve

        for point in axes.combinations(axes.algo):
            settings = override({}, [each.removeprefix("algo.") for each in point.assignments])
            own_limit = axes.limit.model_dump(exclude_none=True) if axes.limit else {}
            limits = [f"{key}={value:g}" for key, value in own_limit.items() if not axes.name]
            method = " ".join([str(point), *limits])
            tree = {"scenario": scenario, "algo": axes.algo, "limit": axes.limit or study.limit}
            spec = validate(TrainingSpec, tree | {"settings": settings}, method)
            kind, checked = resolve(spec)
            if modules := _modules_in(spec.algo, *spec.own_networks.values()):
                for module in modules:
                    import_own(module)
                make_learner(spec)  # refuses now what could not be trained or saved
            for seed in study.seeds:
                seeded = tree | {"settings": checked.model_dump(mode="json"), "seed": seed}
                yield method, validate(TrainingSpec, seeded, "seeds"), kind.libraries
