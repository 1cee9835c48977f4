"""A QGroundControl plan for each drone and each station that it flies to."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ag_comm_agents.planning.deployment import Deployment
from ag_comm_agents.planning.task import with_keys
from ag_comm_bringup.exports.mission_plan import LONGEST_HOLD_S, write_mission_plan
from ag_comm_sim.flight.rota import reach, way_home
from ag_comm_sim.flight.transit import Transit
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError, note


def write_missions(folder: Path, plan: Deployment) -> Iterator[Path]:
    """A mission that cannot be made is left out with a note, since the rest of the plan holds."""
    duration_s = plan.task.duration_s
    for uav, station in _flights(plan):
        path = folder / f"uav_{uav}-station_{station}.plan"
        xyz = plan.verdict.stations.xyz[:, station]
        try:
            if plan.rota:
                _write(path, plan.scenario, uav, xyz, duration_s)
            else:
                _write(path, _launched_from_beneath(plan.scenario, xyz), 0, xyz, duration_s)
        except InputError as error:
            note(f"there is no mission for station {station}: {error}")
        else:
            yield path


def _flights(plan: Deployment) -> list[tuple[int, int]]:
    if plan.rota and plan.task.hours:
        return sorted({(sortie.uav, sortie.post) for sortie in plan.rota.sorties})
    return [(uav, uav) for uav in range(len(plan.stations))]


def _launched_from_beneath(scenario: Scenario, station: np.ndarray) -> Scenario:
    note("the scenario has no base, so each mission starts from open ground near its station")
    alone = {"uavs.count": 1, "uavs.start": None, "uavs.start_heights_m": None, "backhaul": None}
    base = {"at": station[:2].tolist(), "spare_uavs": 0}
    return with_keys(scenario, {**alone, "events": (), "base": base})


def _write(path: Path, scenario: Scenario, uav: int, xyz: np.ndarray, duration_s: float) -> None:
    corners = way_home(scenario, Transit(scenario), xyz, uav)
    stay_s = reach(scenario, xyz, duration_s=0.0)
    if not (corners and stay_s):
        raise InputError(f"uav_{uav} cannot get there and back")
    hold_s = min(stay_s, duration_s, LONGEST_HOLD_S)
    write_mission_plan(path, scenario, np.stack(corners[::-1], axis=1), hold_s)
