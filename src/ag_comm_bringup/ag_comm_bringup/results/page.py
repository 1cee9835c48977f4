"""The HTML report of a run, a bag or a training folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ag_comm_agents.baselines import BASELINES
from ag_comm_agents.training.training_spec import CurvePoint
from ag_comm_bringup.results import charts
from ag_comm_bringup.results.backdrop import MOST_NAMED, backdrop_uri, short_name
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.results.summary import columns_of, remarks
from ag_comm_sim.support.colours import UNSERVED, uav_colour
from ag_comm_sim.support.files import write_atomically

_MOST_FRAMES = 1_000
_MOST_POINTS = 200_000  # over all frames, to keep the page light
_PLANNER_MOST_USERS = 60  # its search grows with the square of the users


def write_report(path: Path, flight: Flight, curve: Sequence[CurvePoint] = ()) -> None:
    with_planner = flight.scenario.users.count <= _PLANNER_MOST_USERS
    baselines = {
        name: flight.flown_by(name)
        for name in reversed(BASELINES)
        if BASELINES[name].kind == flight.scenario.kind and (with_planner or name != "planner")
    }
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    html = environment.get_template("report.html.jinja").render(
        result=flight.result,
        scenario=flight.scenario,
        spanned_slots=len(flight.recorded),
        scenario_yaml=yaml.safe_dump(
            flight.scenario.model_dump(mode="json", exclude_none=True),
            sort_keys=False,
            default_flow_style=None,
        ),
        remarks=remarks(flight),
        columns=columns_of(flight.scenario, flight.result),
        rows=[flight.result, *(other.result for other in baselines.values())],
        planner_limit=None if with_planner else _PLANNER_MOST_USERS,
        time_chart=charts.as_svg(charts.time_chart(flight, baselines)),
        user_chart=charts.as_svg(charts.user_chart(flight)),
        height_chart=charts.as_svg(charts.height_chart(flight))
        if charts.shows_heights(flight.scenario)
        else "",
        users=flight.users,
        backdrop=backdrop_uri(flight.scenario),
        learning_chart=charts.as_svg(charts.learning_chart(curve)) if curve else "",
        animation=_animation(flight),
    )
    with write_atomically(path) as file:
        file.write(html.encode())


def _animation(flight: Flight) -> dict[str, Any]:
    scenario, slots = flight.scenario, len(flight.recorded)
    count = min(slots, _MOST_FRAMES, _MOST_POINTS // (scenario.uavs.count + scenario.users.count))
    frames = np.linspace(0, slots - 1, count).round().astype(int)
    names = scenario.users.names or ()
    return {
        "size": scenario.area.size_m,
        "colours": [uav_colour(uav) for uav in range(scenario.uavs.count)],
        "unserved": UNSERVED,
        "names": [short_name(name) for name in names if len(names) <= MOST_NAMED],
        "seconds": (frames * scenario.time.slot_s).round(3).tolist(),
        "uavs": flight.trace["uav_xy"][0, frames].round(1).tolist(),
        "users": flight.trace["user_xy"][0, frames].round(1).tolist(),
        "recorded": flight.recorded[frames].astype(int).tolist(),
        "flying": flight.trace["uav_present"][0, frames].astype(int).tolist(),
        "access": flight.trace["access"][0, frames].tolist(),
    } | {
        name: np.nan_to_num(values[frames]).round(3).tolist()
        for name, values in charts.over_time(flight).items()
    }
