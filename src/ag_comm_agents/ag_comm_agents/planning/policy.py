"""A plan as a policy: each UAV keeps its station, and each user joins a cell as a handset would."""

from pathlib import Path

import numpy as np

from ag_comm_agents.navigation import Navigator
from ag_comm_agents.planning.plan_file import StoredPlan
from ag_comm_agents.planning.stations import strongest_with_offsets
from ag_comm_agents.policy import DecentralisedPolicy, require_kind
from ag_comm_sim.arrays import Array
from ag_comm_sim.episodes.state import Positions, Reception
from ag_comm_sim.flight.starts import require_start, start_points
from ag_comm_sim.noise import Noise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError


class StationKeeper(DecentralisedPolicy):
    """The stations are the start points of a scenario that has the plan's fleet."""

    def __init__(self, scenario: Scenario, plan: StoredPlan) -> None:
        super().__init__(scenario)
        if scenario.uav_start_xy != [(station.x, station.y) for station in plan.stations]:
            raise InputError("a plan needs its own fleet; fly it with `ag-comm eval` or `run`")
        self._offset_db = np.array([[station.offset_db] for station in plan.stations])
        self._navigator: Navigator | None = None  # a user's node never needs one

    def steer(self, positions: Positions) -> Array:
        if self._navigator is None:
            self._navigator = Navigator(self.scenario)
            self._stations = start_points(self.scenario)[:, :, None]
        xyz = np.asarray(positions.uav_xyz)
        goals = self._stations + np.zeros_like(xyz)
        if np.allclose(xyz, goals, rtol=0, atol=1e-6):  # as for most of a long flight
            return np.zeros_like(xyz)
        return self._navigator.velocity(positions, goals)

    def choose(self, reception: Reception, noise: Noise) -> Array:
        return strongest_with_offsets(np.asarray(reception.power), self._offset_db)


def with_fleet_of(plan: StoredPlan, folder: Path, scenario: Scenario) -> Scenario:
    """It refuses a scenario in which the stations would be other places, or forbidden ones."""
    require_kind("a plan", "downlink", scenario)
    planned = plan.scenario
    origins = (planned.field_origin, scenario.field_origin)
    has_moved = origins[0] and origins[1] and not origins[0].is_at(origins[1])
    if has_moved or bool(planned.site) != bool(scenario.site):
        raise InputError(
            f"{folder} was planned for another place; give the scenario that it was made from, "
            "or the folder itself as the scenario"
        )
    try:
        fitted = plan.fit(scenario)
        require_start(fitted)
    except InputError as error:
        problem = str(error).partition("; ")[0]
        raise InputError(f"{folder} does not fit this scenario ({problem}); plan again") from None
    return fitted


def plan_caveats(plan: StoredPlan, scenario: Scenario) -> list[str]:
    found = []
    if _site_of(plan.scenario) != _site_of(scenario):
        found.append("The plan was made on another site.")
    if plan.hours and scenario.time.duration_s > plan.hours * 3600 + scenario.time.slot_s:
        found.append(f"The plan's spares and packs were counted for {plan.hours:g} h only.")
    return found


def _site_of(scenario: Scenario) -> str | None:
    return scenario.site.identity if scenario.site else None
