"""The report of a run, a bag or a training folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ag_comm_agents.baselines.planner import Planner
from ag_comm_agents.training.training_spec import CurvePoint
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.results.summary import remarks
from ag_comm_bringup.web import Content
from ag_comm_bringup.web.account import Account, heading
from ag_comm_bringup.web.baseline_flights import fly_baselines
from ag_comm_bringup.web.coverage_layer import coverage_at
from ag_comm_bringup.web.document import write_page
from ag_comm_bringup.web.figures import headline_of
from ag_comm_bringup.web.frames import frame_slots, frame_stride, frames_of
from ag_comm_bringup.web.learning import learning_of
from ag_comm_bringup.web.methods import PLANNER_MOST_USERS, Method, baselines_for
from ag_comm_bringup.web.scene import scene_of
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario, shipped_scenarios

_COVERAGE_MOMENTS = 8


def write_report(
    path: Path,
    flight: Flight,
    curve: Sequence[CurvePoint] = (),
    baselines: Sequence[str] | None = None,
    show: Callable[[float, str], None] = lambda fraction, baseline: None,
) -> None:
    """`curve` is a training's. `baselines` defaults to all that suit the scenario."""
    scenario = flight.scenario
    result = flight.result
    spanned = len(flight.recorded)
    slots = frame_slots(spanned, frame_stride(scenario, spanned))
    names = baselines_for(scenario) if baselines is None else baselines
    others = fly_baselines(
        flight, [name for name in names if name != result["policy"]], slots, show
    )
    how = "One episode after training" if curve else f"Back end {result['backend']}"
    content = Account(scenario).of(flight, others) | heading(
        scenario,
        result.get("scenario_name") or _shipped_name(scenario),
        result["policy"],
        spanned * scenario.time.slot_s,
        f"{how}, seed {result['seed']}",
    )
    moments = np.unique(slots[np.linspace(0, len(slots) - 1, _COVERAGE_MOMENTS).astype(int)])
    # Real drones report theirs, whatever the scenario says.
    has_batteries = scenario.uavs.has_battery or bool(
        flight.trace["airframe_battery"][0, flight.recorded].min() < 1
    )
    content |= {
        "scene": scene_of(scenario) | {"has_batteries": has_batteries},
        "frames": frames_of(flight, slots),
        "coverage": [coverage_at(flight, slot) for slot in moments.tolist()],
        "remarks": remarks(flight),
        "baselines": [method.content for method in others],
        "ranking": _ranking(flight, others),
        "learning": learning_of(flight, curve, names) if curve else None,
    }
    write_page(path, content)


def _ranking(flight: Flight, others: Sequence[Method]) -> Content:
    """The headline figure of the policy, and then of each baseline."""
    headline = headline_of(flight)
    note = (
        "The baselines flew over the same users, without inertia and on modelled links. "
        "This is one episode; ag-comm eval gives means with intervals."
    )
    scenario = flight.scenario
    has_planner = "planner" in (flight.result["policy"], *(each.name for each in others))
    is_too_large = scenario.kind == Planner.kind and scenario.users.count > PLANNER_MOST_USERS
    if is_too_large and not has_planner:
        note += f" The planner is left out above {PLANNER_MOST_USERS} users, where it is slow."
    values = [flight.result[headline.key], *(each.result[headline.key] for each in others)]
    return {"values": values, "note": note}


def _shipped_name(scenario: Scenario) -> str:
    """For what was stored without a name."""
    same = (
        name for name in shipped_scenarios() if load_scenario(name, check_start=False) == scenario
    )
    return next(same, "")
