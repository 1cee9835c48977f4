"""What the report page shows of a plan."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ag_comm_agents.planning.deployment import Deployment
from ag_comm_agents.planning.judge import CONFIDENCE
from ag_comm_bringup.planning import words
from ag_comm_bringup.planning.features import backhaul_links
from ag_comm_bringup.web.figures import Figure
from ag_comm_bringup.web.plan_report import PlanSheet, Shift, Table, write_plan_report
from ag_comm_sim.site.grid import Grid


def write_report(path: Path, plan: Deployment, coverage: Grid, name: str) -> None:
    verdict = plan.verdict
    links = [ends[:2].T.tolist() for ends in backhaul_links(plan).values()]
    sheet = PlanSheet(
        scenario=plan.scenario,
        name=name,
        sentences=[*words.headline(plan), *words.details(plan)],
        figures=list(_figures(plan)),
        station_xyz=verdict.stations.xyz,
        roles=[station.role for station in plan.stations],
        user_xy=plan.task.user_xy[..., 0],
        access=np.asarray(verdict.service.access)[:, 0],
        rate_bps=verdict.rate_bps.mean(axis=1),
        coverage=coverage,
        links=[(one, other) for one, other in links],
        user_notes=plan.why_not,
        rota=list(_shifts(plan)),
        tables=list(_tables(plan)),
    )
    write_plan_report(path, sheet)


def _figures(plan: Deployment) -> Iterator[Figure]:
    task, verdict = plan.task, plan.verdict
    yield Figure("Drones in the air", str(len(plan.stations)), "One at each station.")
    goal = f"The goal is {words.percent(task.share)}."
    yield Figure("People served", words.percent(verdict.served_share), goal)
    meaning = f"At the least, in {CONFIDENCE:.0%} of cases with {task.margin_db:g} dB of error."
    yield Figure("With the margin", words.percent(verdict.assured_share), meaning)
    if plan.rota and task.hours:
        yield Figure("Airframes", str(plan.rota.airframes), f"To bring for {task.hours:g} h.")
        yield Figure("Packs", str(plan.rota.packs), "With those in the drones.")
        yield Figure("Chargers", str(plan.rota.chargers), "Each takes one pack at a time.")


def _tables(plan: Deployment) -> Iterator[Table]:
    about = "A handset adds each cell's offset to its signal, and joins the strongest."
    yield Table("Cells", about, *words.station_table(plan, with_places=False))
    if plan.remedies:
        about = "The best plan that was found with each limit eased."
        yield Table("What would help", about, *words.remedy_table(plan))


def _shifts(plan: Deployment) -> Iterator[Shift]:
    if not (plan.rota and plan.task.hours):
        return
    for sortie in sorted(plan.rota.sorties, key=lambda sortie: sortie.uav):
        row = f"uav_{sortie.uav}"
        yield Shift(row, "outbound", sortie.take_off_s, sortie.on_station_s)
        yield Shift(row, "at station", sortie.on_station_s, sortie.off_station_s, sortie.post)
        yield Shift(row, "returning", sortie.off_station_s, sortie.landed_s)
