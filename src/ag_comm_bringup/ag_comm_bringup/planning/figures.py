"""A plan's figures as plain data: what `--json` prints, and the rows of its tables."""

from dataclasses import asdict

import numpy as np

from ag_comm_agents.planning.deployment import Deployment
from ag_comm_bringup.exports.tables import Row
from ag_comm_bringup.results.users import place_rows


def plan_result(plan: Deployment) -> dict[str, object]:
    task, verdict, names = plan.task, plan.verdict, plan.scenario.users.all_names
    result: dict[str, object] = {
        "uavs": len(plan.stations),
        "goal_met": verdict.meets_goal,
        "served_share": verdict.served_share,
        "assured_share": verdict.assured_share,
        "share": task.share,
        "required_rate_bps": task.rate_bps,
        "margin_db": task.margin_db,
        "stations": station_rows(plan),
        "unserved": [names[user] for user in plan.left_out],
        "unserved_reasons": [
            {"name": names[user], "limit": reason.limit, "reason": reason.text}
            for user, reason in plan.left_out.items()
        ],
        "one_more": plan.one_more
        and {
            "goal_met": plan.one_more.meets_goal,
            "served_share": plan.one_more.served_share,
            "assured_share": plan.one_more.assured_share,
        },
        "binds": plan.binds,
        "remedies": [asdict(remedy) for remedy in plan.remedies],
    }
    if plan.rota:
        result["ready_s"] = round(ready_s(plan), 1)
    if plan.rota and task.hours:
        result["hours"] = task.hours
        result["airframes"] = plan.rota.airframes
        result["packs"] = plan.rota.packs
        result["chargers"] = plan.rota.chargers
        result["schedule"] = schedule_rows(plan)
    return result


def ready_s(plan: Deployment) -> float:
    """From the first take-off until every station is held, at the latest."""
    assert plan.rota
    return max(each.on_station_s for each in plan.rota.sorties if each.take_off_s == 0)


def station_rows(plan: Deployment) -> list[Row]:
    origin, service = plan.scenario.field_origin, plan.verdict.service
    rows = []
    for uav, station in enumerate(plan.stations):
        degrees = origin and [round(each, 7) for each in origin.to_earth(station.x, station.y)]
        latitude, longitude = degrees or (None, None)
        row: Row = {"latitude_deg": latitude, "longitude_deg": longitude, **station.model_dump()}
        row["z"] = round(float(plan.verdict.stations.xyz[2, uav]), 2)
        row["users"] = round(float(np.mean(service.load[uav])))
        if service.backhaul:
            row["fed_by"] = feeder_name(plan, uav)
            row["backhaul_flow_bps"] = round(float(np.mean(service.backhaul.flow_bps[uav])))
            row["backhaul_capacity_bps"] = round(float(np.mean(service.backhaul.capacity_bps[uav])))
        row["served_share_if_lost"] = plan.shares_without[uav]
        rows.append(row)
    return rows


def feeder_name(plan: Deployment, uav: int) -> str | None:
    assert plan.verdict.service.backhaul
    parent, stations = int(plan.verdict.service.backhaul.parent[uav, 0]), len(plan.stations)
    if parent < 0:
        return None
    return f"station {parent}" if parent < stations else f"gateway {parent - stations}"


def people_rows(plan: Deployment) -> list[Row]:
    """People who move are at their first snapshot, with their mean rate over all."""
    verdict, users = plan.verdict, range(plan.scenario.users.count)
    return place_rows(
        plan.scenario,
        plan.scenario.users.all_names,
        plan.task.user_xy[..., 0],
        station=np.asarray(verdict.service.access)[:, 0],
        rate_bps=verdict.rate_bps.mean(axis=1).round(),
        served=~np.isin(users, list(plan.left_out)),
        why_not=np.array(plan.why_not),
    )


def schedule_rows(plan: Deployment) -> list[Row]:
    assert plan.rota
    return [
        {
            "uav": sortie.uav,
            "station": sortie.post,
            "take_off_s": round(sortie.take_off_s, 1),
            "on_station_s": round(sortie.on_station_s, 1),
            "off_station_s": round(sortie.off_station_s, 1),
            "landed_s": round(sortie.landed_s, 1),
            "battery_left": round(sortie.battery_left, 3),
        }
        for sortie in plan.rota.sorties
    ]
