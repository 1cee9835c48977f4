"""`ag_comm.coverage`"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ag_comm.arguments import Place, as_path, scenario_to_map
from ag_comm.progress import SILENT, Progress
from ag_comm_bringup.coverage.coverage_map import CoverageMap, Points
from ag_comm_bringup.coverage.places import UavPlace, place_uavs, read_points
from ag_comm_bringup.coverage.rates import cut_off, links_to, map_cells, rate_map
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides
from ag_comm_sim.support.errors import InputError, note
from ag_comm_sim.support.files import require_unused


@dataclass(frozen=True)
class Coverage:
    folder: Path
    map: CoverageMap  # its `rate.values`, and with `at` its `points.links.gain_db`
    result: dict[str, object]  # what `ag-comm coverage --json` prints


def coverage(
    scenario: Scenario | Place,
    uavs: Sequence[UavPlace],
    *,
    out: Place,
    at: Place | None = None,
    cell_m: float | None = None,
    overrides: Overrides = (),
    force: bool = False,
    progress: Progress = SILENT,
) -> Coverage:
    """Map the rate from UAVs that hover at `(x, y, height above the ground)`, into the folder `out`.

    `at` is a file of points, each of which also gets its gain from every UAV.
    """
    from ag_comm_bringup.coverage.files import FILE_NAMES, write_coverage

    folder = as_path(out)
    if not (force and folder.is_dir()):
        require_unused(folder, "choose another folder, or add --force", folder=True)
    earlier = [folder / name for name in FILE_NAMES]
    source = None if at is None else as_path(at)
    if source and source.resolve() in [each.resolve() for each in earlier]:
        raise InputError(f"{source} would be written over; choose another folder for --out")
    chosen = scenario_to_map(scenario, overrides)
    cells = map_cells(chosen, cell_m)
    uav_xyz = place_uavs(chosen, uavs)

    for uav in cut_off(chosen, uav_xyz):
        note(f"UAV {uav} has no route to a gateway, so it serves nobody")

    points = None
    if source:
        names, xy = read_points(chosen, source)
        with progress.task("Points") as show:
            points = Points(names, xy, links_to(chosen, uav_xyz, xy, show))
    with progress.task("Mapping") as show:
        found = CoverageMap(chosen, uav_xyz, *rate_map(chosen, uav_xyz, cells, show), points)

    for path in earlier:  # one that is not written again would belong to other UAVs
        path.unlink(missing_ok=True)
    files = [str(path) for path in write_coverage(folder, found)]
    progress.say(f"Files: {', '.join(files)}")
    result = {"uavs": found.uavs, "cell_m": found.rate.cell_m, **found.figures, "files": files}
    return Coverage(folder, found, result)
