"""ag-comm plan"""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from ag_comm_bringup.cli import options


def plan(
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, which is then a policy too.")],
    scenario: options.Scenario = "flood-relief",
    share: Annotated[
        float, Option(metavar="S", help="The share of the people who must get their rate.")
    ] = 0.95,
    uavs: Annotated[
        int | None,
        Option(metavar="N", help="Do the best that N in the air can.  [default: the fewest]"),
    ] = None,
    hours: Annotated[
        float | None,
        Option(metavar="H", help="Add the rota, and the airframes, packs and chargers to bring."),
    ] = None,
    margin: Annotated[
        float, Option(metavar="DB", help="The channel's error, as a standard deviation.")
    ] = 5.0,
    cell: options.Cell = None,
    seed: Annotated[
        int, Option(min=0, max=2**63 - 1, metavar="N", help="Seeds the search and its draws.")
    ] = 0,
    overrides: options.Overrides = None,
    force: Annotated[bool, Option("--force", help="Replace an earlier plan in DIR.")] = False,
    as_json: options.Json = False,
) -> None:
    """Find the fewest drones that give people their rate, where they hover, and what to bring."""
    from ag_comm import planning
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.planning import words

    made = planning.plan(
        scenario,
        out=out,
        share=share,
        uavs=uavs,
        hours=hours,
        margin_db=margin,
        cell_m=cell,
        seed=seed,
        overrides=overrides or (),
        force=force,
        progress=console.TERMINAL,
    )
    if as_json:
        print(json.dumps(made.result, indent=2))
        return
    print(*words.headline(made.deployment), "", sep="\n")
    console.print_table(*words.station_table(made.deployment))
    print("", *words.details(made.deployment), sep="\n")
    if made.deployment.remedies:
        print()
        console.print_table(*words.remedy_table(made.deployment))
