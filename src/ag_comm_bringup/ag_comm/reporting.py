"""`ag_comm.report`"""

from pathlib import Path

from ag_comm.arguments import Place, as_path, as_typed, writable
from ag_comm.progress import SILENT, Progress
from ag_comm_agents.storage.policy_file import POLICY_NAME, trained_scenario
from ag_comm_agents.training.training_spec import CurvePoint, read_curve
from ag_comm_bringup.results import PICTURE_NAME, REPORT_NAME
from ag_comm_bringup.results.flight import RESULT_NAME, Flight, simulate
from ag_comm_sim.support.errors import InputError


def report(
    source: Place, out: Place | None = None, *, force: bool = False, progress: Progress = SILENT
) -> Path:
    """Write the HTML report of a run folder, a training folder or a bag, by default into it."""
    source, path, curve = as_path(source), writable(out, force), []
    if (source / RESULT_NAME).exists():
        flight = Flight.load(source)
        if path is None:
            return illustrate(flight, source, progress)
    elif (source / POLICY_NAME).exists():
        flight = simulate(trained_scenario(source), as_typed(source))
        curve = read_curve(source)
    elif source.is_file() or any(source.glob("*.mcap*")) or any(source.glob("*.db3*")):
        from ag_comm_bringup.bags.recording import Recording

        flight = Recording(source).flight()
    else:
        raise InputError(f"{source}: not a run folder, a training folder or a bag")
    path = path or (source if source.is_dir() else source.parent) / REPORT_NAME
    return _write(path, flight, curve, progress)


def illustrate(flight: Flight, folder: Path, progress: Progress) -> Path:
    """Add the picture and the report to a run folder."""
    from ag_comm_bringup.results import charts

    charts.save_png(charts.flight_picture(flight), folder / PICTURE_NAME)
    progress.say(f"Picture: {folder / PICTURE_NAME}")
    return _write(folder / REPORT_NAME, flight, [], progress)


def _write(path: Path, flight: Flight, curve: list[CurvePoint], progress: Progress) -> Path:
    from ag_comm_bringup.web.report import write_report

    with progress.task("Flying the baselines") as show:
        write_report(path, flight, curve, show=show)
    progress.say(f"Report:  {path}")
    return path
