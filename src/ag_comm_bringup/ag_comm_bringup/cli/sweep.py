"""ag-comm sweep"""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ag_comm_bringup.cli import options

if TYPE_CHECKING:
    from ag_comm import Sweep


def sweep(
    study: Annotated[
        str, Argument(metavar="STUDY", help="A YAML file, or a shipped name such as paper-quick.")
    ],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Finished runs in it are kept.  [default: runs/study-NAME]"),
    ] = None,
    workers: options.Workers = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use this running Ray cluster.")
    ] = None,
) -> None:
    """Train and evaluate a grid of scenarios, algorithms and seeds. Run it again to resume."""
    import ag_comm
    from ag_comm_bringup.cli import console

    try:
        _print(ag_comm.sweep(study, out, workers=workers, ray=ray, progress=console.TERMINAL))
    except ag_comm.SweepError as error:
        _print(error.sweep)
        raise


def _print(found: "Sweep") -> None:
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.sweep.panels import column_of
    from ag_comm_bringup.sweep.statistics import overall

    if not found.cells:
        return
    by_figure = defaultdict(list)  # scenarios may differ in their objective or their direction
    for cell in found.cells:
        score = overall(cell.samples(cell.scenario.headline))
        column = column_of(cell.scenario, cell.scenario.headline)
        text = f"{column.text(score.mean)} ±{column.text(score.ci95 or 0)}"
        by_figure[column.title].append([cell.point, cell.method, text])
    for number, (title, rows) in enumerate(by_figure.items()):
        if number:
            print()
        console.print_table(["Scenario", "Method", title], rows)
    for row in found.fewest_uavs:
        answer = f"{row['fewest_uavs']} UAVs" if row["fewest_uavs"] else "more UAVs than were tried"
        print(f"{row['scenario']} needs {answer} under {row['method']}.")
    console.say(f"Tables and figures: {found.folder}")
