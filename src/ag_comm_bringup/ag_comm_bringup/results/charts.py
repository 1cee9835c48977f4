"""The picture of a flight, and the style of all matplotlib figures."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ag_comm_bringup.results.backdrop import draw_field, draw_names, draw_site, draw_zones
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.results.series import over_time
from ag_comm_bringup.results.summary import columns_of
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.colours import NO_FLY, uav_colour
from ag_comm_sim.support.files import write_atomically

STYLE: Any = {
    "text.parse_math": False,  # users' names stay text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
_MOST_POINTS = 1_000


def save_png(figure: Figure, path: Path) -> None:
    with mpl.rc_context(STYLE), write_atomically(path) as file:
        figure.savefig(file, format="png", dpi=130)


def _plot_series(axes: Axes, flight: Flight, name: str, **style: object) -> None:
    slots = np.arange(0, len(flight.recorded), len(flight.recorded) // _MOST_POINTS + 1)
    axes.plot(slots * flight.scenario.time.slot_s, over_time(flight, slots)[name], **style)  # type: ignore[arg-type]
    axes.set_xlabel("time (s)")
    axes.update_datalim([(0, 0), (slots[-1] * flight.scenario.time.slot_s, 0)], updatey=False)


def draw_map(axes: Axes, flight: Flight) -> None:
    uav_xy, user_xy, access = (flight.trace[name][0] for name in ("uav_xy", "user_xy", "access"))
    scenario = flight.scenario
    step = len(uav_xy) // _MOST_POINTS + 1
    draw_site(axes, scenario)
    draw_zones(axes, scenario)
    draw_names(axes, scenario.users.names or (), user_xy[-1])
    few = len(access[-1]) <= 50
    for user, uav in enumerate(access[-1]):
        if few and uav >= 0:
            axes.plot(*user_xy[::step, user].T, color=uav_colour(uav), linewidth=0.5, alpha=0.5)
            axes.plot(
                *np.stack([user_xy[-1, user], uav_xy[-1, uav]]).T,
                ":",
                color=uav_colour(uav),
                linewidth=0.7,
            )
    axes.scatter(
        user_xy[-1, :, 0],
        user_xy[-1, :, 1],
        c=[uav_colour(uav) for uav in access[-1]],
        s=26 if few else 10,
        edgecolors="white",
        linewidths=0.5,
        zorder=5,  # a UAV often hovers right over one
    )
    for uav in range(uav_xy.shape[1]):
        axes.plot(*uav_xy[::step, uav].T, color=uav_colour(uav), linewidth=2)
        axes.plot(*uav_xy[0, uav], "o", color=uav_colour(uav), markerfacecolor="white")
        axes.plot(
            *uav_xy[-1, uav],
            "^",
            color=uav_colour(uav),
            markersize=11,
            markerfacecolor=uav_colour(uav if flight.trace["uav_present"][0, -1, uav] else -1),
            markeredgecolor="black",
            zorder=4,
        )
    draw_field(axes, scenario)
    zones = "; no-fly zones in red" if scenario.zones else ""
    axes.set_title(f"UAVs from ○ to △; users ● in their UAV's colour{zones}", fontsize=9)


def shows_heights(scenario: Scenario) -> bool:
    """Whether UAVs' heights above the ground can change: they climb, or the ground does."""
    site = scenario.surface
    return bool(scenario.uavs.climb_mps or (site and np.ptp(site.ground_m) >= 1))


def draw_heights(axes: Axes, flight: Flight) -> None:
    scenario = flight.scenario
    slots = np.arange(0, len(flight.recorded), len(flight.recorded) // _MOST_POINTS + 1)
    xy, z, present = (flight.trace[name][0, slots] for name in ("uav_xy", "uav_z", "uav_present"))
    heights = z - scenario.allowed_airspace.ground_z(xy.transpose(2, 0, 1))
    for uav, height in enumerate(np.where(present, heights, np.nan).T):
        axes.plot(slots * scenario.time.slot_s, height, color=uav_colour(uav))
    for limit_m in filter(None, (scenario.airspace.floor_m, scenario.airspace.ceiling_m)):
        axes.axhline(limit_m, color=NO_FLY, linestyle="--", linewidth=0.8)
    axes.set(xlabel="time (s)", ylim=(0, None))
    axes.set_title("UAVs' height above the ground (m)")


@mpl.rc_context(STYLE)
def flight_picture(flight: Flight) -> Figure:
    panels = ["rate", "jain", *(["height"] if shows_heights(flight.scenario) else [])]
    figure = Figure((11, 6.6) if "height" in panels else (10, 5.2))
    axes = figure.subplot_mosaic(
        [["map", panel] for panel in panels], width_ratios=[1.4 if "height" in panels else 1.1, 1]
    )
    if "height" in panels:
        axes["height"].sharex(axes["rate"])
        draw_heights(axes["height"], flight)
    draw_map(axes["map"], flight)
    _plot_series(axes["rate"], flight, "total", color="#999999", label="total")
    _plot_series(axes["rate"], flight, "fair", color="black", label="fair")
    axes["rate"].set_title("Throughput (Mbit/s)")
    axes["rate"].legend()
    _plot_series(axes["jain"], flight, "jain", color="black")
    axes["jain"].set_title("Jain's fairness index")
    result, scenario = flight.result, flight.scenario
    headline = columns_of(scenario, result)[0]
    figure.suptitle(
        f"{result['policy'][-50:]}, {scenario.size}, "
        f"seed {result['seed']}: {headline.title} {headline.text(result[headline.key])}"
    )
    return figure
