"""The `ag-comm` command. Each subcommand imports what it needs when it runs, so help is instant."""

import os
import sys
from collections.abc import Sequence

import typer

from ag_comm_bringup.cli import (
    coverage,
    doctor,
    evaluate,
    node,
    plan,
    replay,
    report,
    run,
    site,
    stand_in,
    sweep,
    train,
)
from ag_comm_bringup.cli.options import with_run_options
from ag_comm_sim.allocator import keep_freed_memory
from ag_comm_sim.support.errors import InputError, RunError


def make_app(words: Sequence[str]) -> typer.Typer:
    """The command, with the options of whichever subcommand the command line's `words` name."""
    app = typer.Typer(
        help="Drones as base stations: train their policies, and fly them as ROS 2 nodes.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.command("run")(with_run_options(run.run, "RunOptions", wanted="run" in words))
    app.command("train")(train.train)
    app.command("eval")(evaluate.evaluate)
    app.command("replay")(with_run_options(replay.replay, "Playback", wanted="replay" in words))
    app.command("report")(report.report)
    app.command("sweep")(sweep.sweep)
    app.command("site")(site.site)
    app.command("coverage", cls=coverage.CoverageCommand)(coverage.coverage)
    app.command("plan")(plan.plan)
    app.command("node", context_settings={"ignore_unknown_options": True})(node.node)
    app.command("stand-in")(stand_in.stand_in)
    app.command("doctor")(doctor.doctor)
    return app


def main() -> None:
    # Our matrices are small; threads only contend.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    keep_freed_memory()
    try:
        make_app(sys.argv)(prog_name="ag-comm")
    except ModuleNotFoundError as error:
        if not (remedy := doctor.remedy_for(error.name or "")):
            raise
        _fail(f"this needs {error.name}, which is not installed. {remedy}", 2)
    except InputError as error:
        _fail(str(error), 2)
    except (RunError, OSError) as error:
        _fail(str(error), 1)


def _fail(message: str, code: int) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(code)
