"""ag-comm eval"""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ag_comm_bringup.cli import options


def evaluate(
    scenario: options.Scenario = "paper",
    policy: Annotated[
        list[str] | None,
        Option(metavar="P", help=f"{options.POLICY_HELP} Repeatable."),
    ] = None,
    episodes: Annotated[
        int, Option(min=1, max=1_000_000, metavar="N", help="How many episodes to play.")
    ] = 200,
    seed: options.Seed = 0,
    overrides: options.Overrides = None,
    game: Annotated[
        bool, Option("--game", help="Add how far users are from an equilibrium and the optimum.")
    ] = False,
    workers: options.Workers = None,
    trace: options.Trace = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Compare policies on the same unseen episodes, with 95% intervals."""
    from ag_comm_agents import evaluation
    from ag_comm_agents.catalogue import find_policy, is_class_name
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.results.summary import service_ended
    from ag_comm_sim.episodes.trace import Trace, save_trace
    from ag_comm_sim.scenario_files import load_scenario
    from ag_comm_sim.support.workers import usable_cores

    chosen = load_scenario(scenario, overrides or ())
    names = policy or [chosen.policy]
    sources = [find_policy(name) for name in names]
    for source in sources:
        source.make(chosen)  # refuses a scenario that it does not fit
    paths = _trace_paths(trace, names)
    for path in paths:
        console.require_writable(path, force)

    results: list[dict[str, Any]] = []
    for name, source, path in zip(names, sources, paths, strict=True):
        recorded = Trace(chosen, episodes) if path else None
        # A user's own class may keep state between batches, or need a GPU to itself.
        cores = workers or (1 if is_class_name(name) else usable_cores())
        with console.progress(name) as show:
            figures = evaluation.evaluate(
                chosen, source.make, episodes, seed, recorded, show, game, cores
            )
        results.append(
            {"policy": name, "episodes": episodes, "seed": seed, "caveats": source.caveats(chosen)}
            | evaluation.summarise(figures)
        )
        if path and recorded:
            save_trace(path, recorded.arrays)
            console.say(f"Trace: {path}")
    console.print_results(chosen, results, as_json)
    for result in results:
        for remark in filter(None, [*result["caveats"], service_ended(chosen, result)]):
            console.say(f"{result['policy']}: {remark}")
    if not as_json:
        console.say(
            f"Means ± 95% intervals. Episodes: {episodes:,}. Seed: {seed}. UAVs × users: {chosen.size}."
        )


def _trace_paths(trace: Path | None, names: list[str]) -> list[Path | None]:
    """With several policies, each gets a file of its own."""
    if trace is None or len(names) == 1:
        return [trace] * len(names)
    labels = (re.sub(r"[^\w-]+", "_", Path(name).stem) for name in names)
    return [trace.with_stem(f"{trace.stem}-{index}-{label}") for index, label in enumerate(labels)]
