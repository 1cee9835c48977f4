"""ag-comm eval"""

from pathlib import Path
from typing import Annotated

from typer import Option

from ag_comm_bringup.cli import options


def evaluate(
    scenario: options.Scenario = "paper",
    policy: Annotated[
        list[str] | None,
        Option(metavar="P", help=f"{options.POLICY_HELP} Repeatable."),
    ] = None,
    episodes: Annotated[
        int | None,
        Option(
            min=1,
            max=1_000_000,
            metavar="N",
            help="How many episodes to play.  [default: 200, or 1 for hours from a base]",
        ),
    ] = None,
    seed: options.Seed = 0,
    overrides: options.Overrides = None,
    game: Annotated[
        bool, Option("--game", help="Add how far users are from an equilibrium and the optimum.")
    ] = False,
    workers: options.Workers = None,
    trace: options.Trace = None,
    users: Annotated[
        Path | None, Option(metavar="F.csv", help="Save each user's name, place and service.")
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Compare policies on the same unseen episodes, with 95% intervals."""
    import ag_comm
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.results.summary import service_ended

    evaluations = ag_comm.evaluate(
        scenario,
        policy or (),
        episodes=episodes,
        seed=seed,
        overrides=overrides or (),
        game=game,
        workers=workers,
        trace=trace,
        users=users,
        force=force,
        progress=console.TERMINAL,
    )
    chosen = evaluations[0].scenario
    console.print_results(chosen, [each.result for each in evaluations], as_json)
    for each in evaluations:
        for remark in filter(None, [*each.caveats, service_ended(each.scenario, each.result)]):
            console.say(f"{each.policy}: {remark}")
    if not as_json:
        played = evaluations[0].result["episodes"]
        sizes = ", ".join(dict.fromkeys(each.scenario.size for each in evaluations))
        console.say(
            f"Means ± 95% intervals. Episodes: {played:,}. Seed: {seed}. UAVs × users: {sizes}."
        )
