"""The overviews that suit any study."""

import math
import re
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ag_comm_bringup.results.charts import STYLE, save_png
from ag_comm_bringup.results.summary import columns_of
from ag_comm_bringup.sweep.lettering import add_legend, height_in, wrapped
from ag_comm_bringup.sweep.panels import (
    Styles,
    by_scenario,
    column_of,
    plot_against,
    plot_curves,
    plot_scores,
    styles_of,
)
from ag_comm_bringup.sweep.slices import Slice, slices_along
from ag_comm_bringup.sweep.study import Study
from ag_comm_bringup.sweep.tables import Cell

T = TypeVar("T")

SLICES_ON_A_PAGE = 8
_SCENARIOS_ON_A_PAGE = 24
_PAGE_IN = 10.0
_SLICE_PANEL_IN = 2.3


def finish(figure: Figure, path: Path) -> None:
    add_legend(figure)
    save_png(figure, path)


def _panels(count: int, columns: int, height: float) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / columns)
    figure = Figure((_PAGE_IN, rows * height))
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def pages(items: Sequence[T], size: int, path: Path) -> Iterator[tuple[Sequence[T], Path]]:
    """What does not fit NAME.png goes on in NAME-2.png, and so on."""
    for number, first in enumerate(range(0, len(items), size), start=1):
        yield (
            items[first : first + size],
            path.with_stem(f"{path.stem}-{number}") if first else path,
        )


@mpl.rc_context(STYLE)
def draw_general(folder: Path, study: Study, cells: Sequence[Cell]) -> None:
    styles = styles_of(cells)
    groups = list(by_scenario(cells).values())
    for page, path in pages(groups, _SCENARIOS_ON_A_PAGE, folder / "scores.png"):
        finish(scores_overview(page, styles), path)
    if study.algorithms and study.curve_episodes:
        for page, path in pages(groups, _SCENARIOS_ON_A_PAGE, folder / "curves.png"):
            finish(curves_overview(page, styles), path)
    for key in study.varied_keys:
        name = re.sub(r"[^\w.-]", "_", f"by_{key}.png")
        for lines, path in pages(slices_along(cells, key), SLICES_ON_A_PAGE, folder / name):
            finish(slices_figure(lines, styles), path)


def scores_overview(groups: Sequence[list[Cell]], styles: Styles) -> Figure:
    columns = min(len(groups), 2)
    room_in = _PAGE_IN / columns
    names = {method: wrapped(method, 0.4 * room_in) for method in styles}
    titles = [wrapped(group[0].point, 0.5 * room_in, "large") for group in groups]
    rows_in = max(map(len, groups)) * (height_in(names.values()) + 0.08)
    figure, panels = _panels(len(groups), columns, 0.9 + height_in(titles, "large") + rows_in)
    for axes, group, title in zip(panels, groups, titles, strict=True):
        methods = [names[cell.method] for cell in group]
        plot_scores(axes, group, group[0].scenario.headline, styles, methods)
        label = f"{axes.get_xlabel()}, with 95% intervals"
        axes.set(title=title, xlabel=wrapped(label, 0.5 * room_in))
    return figure


def curves_overview(groups: Sequence[list[Cell]], styles: Styles) -> Figure:
    titles = [wrapped(group[0].point, 0.4 * _PAGE_IN, "large") for group in groups]
    figure, panels = _panels(2 * len(groups), 2, 3 + height_in(titles, "large"))
    for index, (group, title) in enumerate(zip(groups, titles, strict=True)):
        scenario = group[0].scenario
        label = wrapped(column_of(scenario, scenario.headline).title, 2.2)
        for axes, against in zip(panels[2 * index :], ("seconds", "env_steps"), strict=False):
            plot_curves(axes, group, against, itemgetter(scenario.headline), styles)
            axes.set(title=title, ylabel=label)
    return figure


def slices_figure(lines: Sequence[Slice], styles: Styles) -> Figure:
    """A labelled row for each slice and a column for each figure. A column shares its scale."""
    names = list(
        dict.fromkeys(
            column.key
            for line in lines
            for cell, *_ in line.cells.values()
            for column in columns_of(cell.scenario, cell.records[0]["figures"])
        )
    )
    width = max(_SLICE_PANEL_IN * len(names), _PAGE_IN)
    room_in = width / len(names) - 0.7
    titles = [
        wrapped(f"{line.label}: means with 95% intervals", 0.85 * width, "large") for line in lines
    ]
    has_words = any(line.numbers is None for line in lines)  # which may have to stand upright
    figure = Figure((width, (2.6 + 0.8 * has_words + height_in(titles, "large")) * len(lines)))
    top_panels: dict[str, Axes] = {}
    rows = figure.subfigures(len(lines), squeeze=False)[:, 0]
    for row, line, title in zip(rows, lines, titles, strict=True):
        row.suptitle(title, x=0.005, ha="left", weight="bold")
        for index, name in enumerate(names):
            axes = row.add_subplot(1, len(names), index + 1, sharey=top_panels.get(name))
            top_panels.setdefault(name, axes)
            plot_against(axes, line, name, styles, room_in)
            axes.set_title(wrapped(column_of(line.first.scenario, name).title, room_in, "large"))
    return figure
