"""A map of the rate, as a picture and as colours for an overlay."""

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ag_comm_bringup.coverage.coverage_map import CoverageMap
from ag_comm_bringup.coverage.rates import is_served
from ag_comm_bringup.results.backdrop import draw_field, draw_names, draw_site, draw_zones
from ag_comm_bringup.results.charts import STYLE
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.site.grid import Grid

MEANING = "Mean rate of a lone user, from its strongest UAV"

_OPACITY = 0.72
_MOST_DOTS = 2_000


def rate_colours(scenario: Scenario, rate: Grid) -> Grid:
    """RGBA bytes for each cell. One without service is clear."""
    colours = np.array(_scale(rate).to_rgba(rate.values / 1e6, _OPACITY, bytes=True))
    colours[~is_served(scenario, rate.values), 3] = 0
    return Grid(colours, rate.cell_m)


@mpl.rc_context(STYLE)
def coverage_picture(found: CoverageMap) -> Figure:
    """The rate over the site, with the zones, the UAVs and any named places."""
    scenario, rate, uav_xyz = found.scenario, found.rate, found.uav_xyz
    names, xy = found.named_places
    figure = Figure((9.4, 8.4))
    axes = figure.subplots()
    draw_site(axes, scenario, alpha=1.0)
    extent = (-rate.edge_m, rate.edge_m, -rate.edge_m, rate.edge_m)
    axes.imshow(rate_colours(scenario, rate).values, extent=extent, origin="lower")
    draw_zones(axes, scenario)
    if len(names) <= _MOST_DOTS:
        axes.scatter(xy[0], xy[1], s=14, color="black", edgecolors="white", linewidths=0.6)
        draw_names(axes, names, xy.T)
    axes.scatter(
        uav_xyz[0], uav_xyz[1], s=120, marker="^", color="white", edgecolors="black", zorder=4
    )
    labels = [f"uav_{uav}, {height:.0f} m" for uav, height in enumerate(found.heights_m)]
    draw_names(axes, labels, uav_xyz[:2].T, below=True)
    draw_field(axes, scenario)
    axes.set_title(MEANING)
    axes.set_title(_clear_means(scenario), loc="right", fontsize=9)
    figure.colorbar(_scale(rate), ax=axes, shrink=0.6, alpha=_OPACITY, label="Mbit/s")
    return figure


@mpl.rc_context(STYLE)
def colour_key(scenario: Scenario, rate: Grid) -> Figure:
    """The scale alone, for an overlay."""
    figure = Figure((2.8, 0.8))
    label = f"Mbit/s; {_clear_means(scenario)}"
    figure.colorbar(_scale(rate), cax=figure.subplots(), orientation="horizontal", label=label)
    return figure


def _scale(rate: Grid) -> ScalarMappable:
    return ScalarMappable(Normalize(0, float(rate.values.max()) / 1e6 or 1), "viridis")


def _clear_means(scenario: Scenario) -> str:
    required = scenario.users.required_rate_bps
    return f"uncoloured: under {required / 1e6:g} Mbit/s" if required else "uncoloured: no service"
