"""What lies under every map: the site and the no-fly zones, with users' names on top."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.patheffects import withStroke

from ag_comm_bringup.results.site_picture import site_image
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.colours import NO_FLY

MOST_NAMED = 30  # more names would hide the map

_PIXELS = 1_000
_MOST_PIXELS = 2_500  # of a whole site, when the field is a small part of it
_LABEL_SIZE = (0.12, 0.025)  # as shares of the map's width
_LONGEST_LABEL = 24


def draw_field(axes: Axes, scenario: Scenario) -> None:
    """Set the axes to the field, in metres."""
    edge = scenario.edge_m
    axes.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal")
    axes.set(xlabel="east (m)", ylabel="north (m)")
    axes.spines[:].set_visible(True)


def draw_site(axes: Axes, scenario: Scenario, alpha: float = 0.7) -> None:
    if site := scenario.surface:
        pixels = min(round(_PIXELS * site.size_m / scenario.area.size_m), _MOST_PIXELS)
        edge = site.size_m / 2
        extent = (-edge, edge, -edge, edge)
        axes.imshow(site_image(site, pixels), extent=extent, alpha=alpha, zorder=0)


def draw_zones(axes: Axes, scenario: Scenario) -> None:
    outlines = [zone.outline for zone in scenario.zones]
    zones = PolyCollection(outlines, facecolor=(NO_FLY, 0.15), edgecolor=NO_FLY, hatch="//")
    axes.add_collection(zones, autolim=False)


def draw_names(axes: Axes, names: Sequence[str], xy: np.ndarray, below: bool = False) -> None:
    """Label places [N, 2], if they are few."""
    if len(names) > MOST_NAMED:
        return
    font = get_font(findfont(FontProperties()))
    label_m = np.ptp(axes.get_xlim()) * np.array(_LABEL_SIZE)
    labelled: list[int] = []
    for number, (name, (x, y)) in enumerate(zip(names, xy, strict=False)):
        if (np.abs(xy[labelled] - (x, y)) < label_m).all(axis=1).any():
            continue  # it would overprint another
        labelled.append(number)
        is_in_font = all(font.get_char_index(ord(letter)) for letter in name)
        axes.annotate(
            short_name(name) if is_in_font else f"no. {number}",
            (x, y),
            xytext=(
                -5 if x > 0 else 5,
                -13 if below else 3,
            ),  # toward the middle, so that it stays on the map
            textcoords="offset points",
            horizontalalignment="right" if x > 0 else "left",
            fontsize=7,
            parse_math=False,
            path_effects=[withStroke(linewidth=2, foreground="white")],
            zorder=5,
            in_layout=False,
        )


def short_name(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
