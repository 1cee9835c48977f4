"""ag-comm report"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ag_comm_bringup.cli import options
from ag_comm_bringup.results import PICTURE_NAME, REPORT_NAME

if TYPE_CHECKING:
    from ag_comm_bringup.results.flight import Flight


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
    from ag_comm_agents.storage.policy_file import POLICY_NAME, read_policy
    from ag_comm_agents.training.training_spec import read_curve
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.results.flight import RESULT_NAME, Flight, simulate
    from ag_comm_bringup.results.page import write_report
    from ag_comm_sim.support.errors import InputError

    console.require_writable(out, force)
    curve = []
    if (source / RESULT_NAME).exists():
        flight = Flight.load(source)
        if out is None:
            console.print_flights([flight], as_json=False)
            illustrate(flight, source)
            return
    elif (source / POLICY_NAME).exists():
        flight = simulate(read_policy(source / POLICY_NAME)[1].scenario, str(source))
        curve = read_curve(source)
    elif source.is_file() or any(source.glob("*.mcap*")) or any(source.glob("*.db3*")):
        from ag_comm_bringup.bags.recording import Recording

        flight = Recording(source).flight()
    else:
        raise InputError(f"{source}: not a run folder, a training folder or a bag")
    path = out or (source if source.is_dir() else source.parent) / REPORT_NAME
    write_report(path, flight, curve)
    console.say(f"Report:  {path}")


def illustrate(flight: "Flight", folder: Path) -> None:
    """Add the picture and the report to a run folder."""
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.results import charts
    from ag_comm_bringup.results.page import write_report

    charts.save_png(charts.flight_picture(flight), folder / PICTURE_NAME)
    console.say(f"Picture: {folder / PICTURE_NAME}")
    write_report(folder / REPORT_NAME, flight)
    console.say(f"Report:  {folder / REPORT_NAME}")
