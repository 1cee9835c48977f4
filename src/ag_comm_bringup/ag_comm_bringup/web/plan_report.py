"""The report of a plan: the same page, with drones that stand at their stations."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ag_comm_bringup.results.users import place_rows
from ag_comm_bringup.web.coverage_layer import coverage_layer
from ag_comm_bringup.web.document import write_page
from ag_comm_bringup.web.figures import Figure
from ag_comm_bringup.web.frames import packed_frames
from ag_comm_bringup.web.methods import about
from ag_comm_bringup.web.scene import scene_of
from ag_comm_bringup.web.words import counted
from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.grid import Grid


@dataclass(frozen=True)
class Shift:
    """One bar of the rota."""

    row: str  # whose it is, such as "airframe 1"
    activity: str
    start_s: float
    end_s: float
    station: int | None = None  # gives the bar its colour


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@dataclass(frozen=True)
class PlanSheet:
    """What a report shows of a plan of M stations for K users."""

    scenario: Scenario
    name: str  # the scenario's
    sentences: Sequence[str]
    figures: Sequence[Figure]
    station_xyz: np.ndarray  # [3, M]
    roles: Sequence[str]
    user_xy: np.ndarray  # [2, K]
    access: np.ndarray  # [K], each user's station; -1 for none
    rate_bps: np.ndarray  # [K]
    coverage: Grid  # bit/s
    links: Sequence[tuple[Sequence[float], Sequence[float]]] = ()  # the backhaul's hops, in x and y
    user_notes: Sequence[str] = ()
    rota: Sequence[Shift] = ()
    tables: Sequence[Table] = ()


def write_plan_report(path: Path, plan: PlanSheet) -> None:
    scenario = plan.scenario
    stations = len(plan.roles)
    xy = plan.station_xyz[:2]
    arrays = {
        "recorded": np.ones(1, dtype=bool),
        "user_xy": plan.user_xy.T.astype(float),
        "user_rate": plan.rate_bps.astype(float),
        "user_drone": plan.access.astype(int),
        "drone_xy": xy.T.astype(float),
        "drone_height": plan.station_xyz[2] - scenario.allowed_airspace.ground_z(xy),
        "drone_phase": np.full(stations, Phase.SERVING),
    }
    users = place_rows(
        scenario, scenario.users.all_names, plan.user_xy, mean_rate_bps=plan.rate_bps
    )
    for row, note in zip(users, plan.user_notes, strict=False):
        row["note"] = note
    names = [f"station {station}" for station in range(stations)]  # drones take turns at them
    links = np.array([(one[:2], other[:2]) for one, other in plan.links], dtype=float)
    write_page(
        path,
        {
            "title": f"A plan for {plan.name}" if plan.name else "A plan",
            "subtitle": (
                f"{counted(stations, 'station')} for {counted(len(users), 'user')} "
                f"on a field of {scenario.area.size_m:,g} m."
            ),
            "scene": scene_of(scenario, stations) | {"drone_names": names},
            "frames": packed_frames(np.zeros(1), arrays),
            "coverage": [coverage_layer(scenario, plan.coverage)],
            "story": [[sentence] for sentence in plan.sentences],
            "figures": [asdict(figure) for figure in plan.figures],
            "policy": about("the plan"),
            "users": users,
            "drones": place_rows(scenario, plan.roles, xy, role=np.array(plan.roles)),
            "plan": {
                "links": links.tolist(),
                "rota": [asdict(shift) for shift in plan.rota],
                "tables": [asdict(table) for table in plan.tables],
            },
        },
    )
