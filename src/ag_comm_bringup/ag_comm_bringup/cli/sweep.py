"""ag-comm sweep"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ag_comm_bringup.cli import options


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
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.sweep import pools
    from ag_comm_bringup.sweep.figures import draw_general
    from ag_comm_bringup.sweep.paper_figures import draw_paper
    from ag_comm_bringup.sweep.statistics import overall
    from ag_comm_bringup.sweep.store import Store
    from ag_comm_bringup.sweep.study import load_study
    from ag_comm_bringup.sweep.tables import gather, write_fewest, write_tables
    from ag_comm_sim.support.errors import RunError
    from ag_comm_sim.support.files import exclusive
    from ag_comm_sim.support.workers import usable_cores

    plan, runs = load_study(study)
    folder = out or Path("runs") / f"study-{Path(study).stem}"
    store, failures = Store(folder), []
    with exclusive(folder):
        waiting = store.unfinished(runs)
        console.say(f"{len(runs)} runs, {len(waiting)} still to do, in {folder}")
        pool = (
            pools.on_ray(waiting, ray)
            if ray
            else pools.on_cores(waiting, workers or usable_cores())
        )
        with closing(pool):
            for count, (run, outcome) in enumerate(pool, start=1):
                if outcome.error:
                    failures.append(f"{run}: {outcome.error}")
                else:
                    store.save(run, outcome)
                console.say(
                    f"[{count}/{len(waiting)}] {run}"
                    + (f" FAILED: {outcome.error}" if outcome.error else "")
                )

        if cells := gather(runs, store):
            write_tables(folder, cells, store)
            draw_general(folder, plan, cells)
            if plan.figures == "paper" and not failures:
                draw_paper(folder, cells, store)
            scores = [(cell, overall(cell.samples(cell.scenario.headline))) for cell in cells]
            console.print_table(
                ["Scenario", "Method", cells[0].scenario.headline],
                [
                    [cell.runs[0].point, cell.method, f"{each.mean:,.1f} ±{each.ci95:,.1f}"]
                    for cell, each in scores
                ],
            )
            for row in write_fewest(folder, cells, plan.fewest_uavs) if plan.fewest_uavs else ():
                answer = (
                    f"{row['fewest_uavs']} UAVs"
                    if row["fewest_uavs"]
                    else "more UAVs than were tried"
                )
                print(f"{row['scenario']} needs {answer} under {row['method']}.")
            console.say(f"Tables and figures: {folder}")
    if failures:
        raise RunError(
            "\n  ".join(
                [f"{len(failures)} runs failed; run the study again to retry them:", *failures]
            )
        )
