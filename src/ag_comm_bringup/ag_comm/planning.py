"""`ag_comm.plan`"""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ag_comm.arguments import Place, as_path, as_typed, scenario_to_map
from ag_comm.progress import SILENT, Progress
from ag_comm_agents.planning.plan_file import PLAN_NAME
from ag_comm_agents.planning.task import USUAL_MARGIN_DB, USUAL_SHARE, make_task
from ag_comm_bringup.coverage.coverage_map import CoverageMap
from ag_comm_bringup.coverage.rates import map_cells, rate_map
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.assignments import Overrides
from ag_comm_sim.scenario.uavs import MAX_UAVS
from ag_comm_sim.scenario_files import name_of
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import require_unused

if TYPE_CHECKING:
    from ag_comm_agents.planning.deployment import Deployment

_USUAL_CELLS = 128  # along a side of the map; surveying more would take longer than planning


@dataclass(frozen=True)
class Plan:
    folder: Path  # a policy, and a scenario, for `evaluate` and `run`
    deployment: "Deployment"  # its `scenario` has the plan's fleet
    result: dict[str, object]  # what `ag-comm plan --json` prints


def plan(
    scenario: Scenario | Place,
    *,
    out: Place,
    share: float = USUAL_SHARE,
    uavs: int | None = None,
    hours: float | None = None,
    margin_db: float = USUAL_MARGIN_DB,
    cell_m: float | None = None,
    seed: int = 0,
    overrides: Overrides = (),
    force: bool = False,
    progress: Progress = SILENT,
) -> Plan:
    """Find the fewest drones that give `share` of the people their rate, and write the folder `out`.

    With `uavs`, it does the best that so many can. With `hours`, it adds the rota. A goal that
    cannot be met is no error: the result says so in `goal_met`, and what binds in `binds`.
    """
    from ag_comm_agents.planning.deployment import make_deployment
    from ag_comm_bringup.planning.files import write_folder

    folder = as_path(out)
    if not (folder / PLAN_NAME).is_file():
        require_unused(folder, "it holds no plan, so choose another folder", folder=True)
    elif not force:
        raise InputError(f"{folder} already holds a plan; choose another folder, or add --force")
    if uavs is not None and uavs not in range(1, MAX_UAVS + 1):
        raise InputError(f"uavs is {uavs}, but should be a whole number from 1 to {MAX_UAVS}")
    chosen = scenario_to_map(scenario, overrides)
    task = make_task(chosen, share, margin_db, hours, seed)
    cells = _USUAL_CELLS if cell_m is None else map_cells(chosen, cell_m)

    with progress.task("Planning") as show:
        deployment = make_deployment(task, uavs and int(uavs), show)
    with progress.task("Mapping") as show:
        flown, xyz = deployment.scenario, deployment.verdict.stations.xyz
        coverage = CoverageMap(flown, xyz, *rate_map(flown, xyz, cells, show), points=None)
    result = write_folder(folder, deployment, coverage, name_of(scenario))
    check = f"ag-comm eval {shlex.quote(as_typed(folder))} --episodes 1"
    progress.say(f"The plan is in {folder}. Check it with: {check}")
    return Plan(folder, deployment, result)
