"""ag-comm report"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ag_comm_bringup.cli import options


def report(
    source: Annotated[
        Path, Argument(metavar="DIR|BAG", help="A run folder, a training folder or a bag.")
    ],
    out: Annotated[
        Path | None, Option(metavar="F.html", help="[default: report.html in that folder]")
    ] = None,
    force: options.Force = False,
) -> None:
    """Write one self-contained HTML report."""
    import ag_comm
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.results.flight import RESULT_NAME, Flight

    if out is None and (source / RESULT_NAME).exists():
        console.print_flights([Flight.load(source)], as_json=False)
    ag_comm.report(source, out, force=force, progress=console.TERMINAL)
