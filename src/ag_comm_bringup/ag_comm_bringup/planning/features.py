"""All that a plan puts on a map, once for every format."""

from collections.abc import Iterator

import numpy as np

from ag_comm_agents.planning.deployment import Deployment
from ag_comm_bringup.exports.features import Feature
from ag_comm_bringup.exports.tables import Row
from ag_comm_bringup.planning.figures import people_rows, station_rows
from ag_comm_sim.flight.pads import pad_points
from ag_comm_sim.radio.backhaul import gateway_xyz

_IN_THE_GEOMETRY = ("x", "y", "z", "x_m", "y_m", "z_m", "latitude_deg", "longitude_deg", "name")


def plan_features(plan: Deployment) -> Iterator[Feature]:
    scenario, xyz = plan.scenario, plan.verdict.stations.xyz
    for uav, row in enumerate(station_rows(plan)):
        yield Feature("station", f"station {uav}", "point", xyz[:, uav, None], _about(row))
    user_xy = plan.task.user_xy[..., 0]
    for user, row in enumerate(people_rows(plan)):
        yield Feature("person", str(row["name"]), "point", user_xy[:, user, None], _about(row))
    if scenario.backhaul:
        for index, place in enumerate(gateway_xyz(scenario).T):
            yield Feature("gateway", f"gateway {index}", "point", place[:, None])
    for uav, ends in backhaul_links(plan).items():
        yield Feature("link", f"link to station {uav}", "line", ends)
    if plan.rota:
        for uav, pad in enumerate(pad_points(scenario).T):
            yield Feature("pad", f"pad of uav_{uav}", "point", pad[:2, None])
        for uav, route in enumerate(plan.rota.routes):
            yield Feature("route", f"route to station {uav}", "line", route)
    for index, zone in enumerate(scenario.zones):
        yield Feature("no_fly", f"zone {index}", "area", zone.outline.T)


def backhaul_links(plan: Deployment) -> dict[int, np.ndarray]:
    """For each station that has a route, the ends [3, 2] of the link that feeds it."""
    if (flows := plan.verdict.service.backhaul) is None:
        return {}
    nodes = np.hstack([plan.verdict.stations.xyz, gateway_xyz(plan.scenario)])
    parents = flows.parent[:, 0].tolist()
    return {uav: nodes[:, [parent, uav]] for uav, parent in enumerate(parents) if parent >= 0}


def _about(row: Row) -> Row:
    return {key: value for key, value in row.items() if key not in _IN_THE_GEOMETRY}
