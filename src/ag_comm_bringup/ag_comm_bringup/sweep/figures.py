"""The figures that suit any study."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ag_comm_bringup.results.charts import STYLE, save_png
from ag_comm_bringup.results.summary import COLUMNS, columns_of
from ag_comm_bringup.sweep.slices import Slice, slices_along
from ag_comm_bringup.sweep.statistics import overall
from ag_comm_bringup.sweep.study import Study
from ag_comm_bringup.sweep.tables import Cell

Style = dict[str, Any]  # matplotlib's keywords
Styles = Mapping[str, Style]
T = TypeVar("T")

TITLES = {"objective": "Objective"} | {column.key: column.title for column in COLUMNS}
_SCENARIOS_ON_A_PAGE = 24
SLICES_ON_A_PAGE = 8
_GREYS = (("black", "--"), ("#666666", ":"), ("#666666", "-."), ("#aaaaaa", "--"), ("#aaaaaa", ":"))


def styles_of(cells: Sequence[Cell]) -> Styles:
    """Learners are coloured and solid; what was only evaluated is grey and broken."""
    learners = dict.fromkeys(cell.method for cell in cells if cell.runs[0].job)
    others = dict.fromkeys(cell.method for cell in cells if not cell.runs[0].job)
    styles: dict[str, Style] = {}
    for index, method in enumerate(learners):
        styles[method] = {
            "color": f"C{index % 10}",
            "marker": "osD^vP*"[index % 7],
            "markersize": 4,
        }
    for index, method in enumerate(others):
        styles[method] = dict(
            zip(("color", "linestyle"), _GREYS[index % len(_GREYS)], strict=True), linewidth=1.1
        )
    return styles


def plot_against(axes: Axes, line: Slice, figure: str, styles: Styles) -> None:
    """`figure` against the key that varies, with 95% intervals."""
    places = line.numbers or {value: index for index, value in enumerate(line.cells)}
    for method, style in styles.items():
        points = [
            (place, overall(cell.samples(figure)))
            for value, place in places.items()
            for cell in line.cells[value]
            if cell.method == method and figure in cell.figures
        ]
        if points:
            axes.errorbar(
                [place for place, _ in points],
                [found.mean for _, found in points],
                [found.ci95 or 0.0 for _, found in points],
                label=method,
                capsize=2,
                **style,
            )
    labels = [
        f"{place:g}" if line.numbers else value.replace('"', "") for value, place in places.items()
    ]
    axes.set_xticks(list(places.values()), labels)
    if sum(map(len, labels)) > 25:
        axes.tick_params(axis="x", labelrotation=30)
    axes.set(xlabel=line.key, title=TITLES[figure])


def plot_curves(
    axes: Axes,
    cells: Sequence[Cell],
    against: str,
    score: Callable[[Mapping[str, float]], float],
    styles: Styles,
) -> None:
    """Learning curves, averaged over seeds, with the other methods as levels on the same episodes."""
    for cell in cells:
        run = cell.runs[0]
        if not run.job:
            first = {
                name: cell.samples(name)[:, : run.curve_episodes].mean() for name in cell.figures
            }
            axes.axhline(score(first), label=cell.method, **styles[cell.method])
        elif curves := [record["curve"] for record in cell.records if record["curve"]]:
            points = np.array(
                [
                    [(each[against], score(each)) for each in row]
                    for row in zip(*curves, strict=False)
                ]
            )
            x = points[..., 0].mean(axis=1)
            y = points[..., 1]  # [points, seeds]
            axes.plot(x, y.mean(axis=1), label=cell.method, **styles[cell.method])
            axes.fill_between(
                x,
                y.min(axis=1),
                y.max(axis=1),
                color=styles[cell.method]["color"],
                alpha=0.15,
                linewidth=0,
            )
    axes.set_xlabel({"seconds": "training time (s)", "env_steps": "simulated slots"}[against])


def finish(figure: Figure, path: Path) -> None:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        columns = 4 if max(map(len, entries)) < 25 else 2
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
    save_png(figure, path)


def _panels(count: int, columns: int, height: float) -> tuple[Figure, list[Axes]]:
    rows = -(-count // columns)
    figure = Figure((10, rows * height + 1))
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
    by_scenario: dict[str, list[Cell]] = {}
    for cell in cells:
        by_scenario.setdefault(cell.runs[0].point, []).append(cell)
    groups = list(by_scenario.values())
    for page, path in pages(groups, _SCENARIOS_ON_A_PAGE, folder / "scores.png"):
        finish(_scores(page, styles), path)
    if study.algorithms and study.curve_episodes:
        for page, path in pages(groups, _SCENARIOS_ON_A_PAGE, folder / "curves.png"):
            finish(_curves(page, styles), path)
    for key in dict.fromkeys(key for axes in study.scenarios for key in axes.vary):
        name = re.sub(r"[^\w.-]", "_", f"by_{key}.png")
        for lines, path in pages(slices_along(cells, key), SLICES_ON_A_PAGE, folder / name):
            finish(slices_figure(lines, styles), path)


def _scores(groups: Sequence[list[Cell]], styles: Styles) -> Figure:
    figure, panels = _panels(len(groups), min(len(groups), 2), 0.8 + 0.22 * len(styles))
    for axes, group in zip(panels, groups, strict=True):
        headline = group[0].scenario.headline
        for row, cell in enumerate(group):
            found = overall(cell.samples(headline))
            colour = styles[cell.method]["color"]
            axes.errorbar(found.mean, row, xerr=found.ci95, fmt="o", capsize=2, color=colour)
        axes.set_yticks(range(len(group)), [cell.method for cell in group])
        axes.set(
            title=group[0].runs[0].point,
            xlabel=f"{TITLES[headline]}, with 95% intervals",
            ylim=(len(group) - 0.5, -0.5),
        )
    return figure


def _curves(groups: Sequence[list[Cell]], styles: Styles) -> Figure:
    figure, panels = _panels(2 * len(groups), 2, 3 + 0.1 * len(styles) / len(groups))
    for index, group in enumerate(groups):
        headline = group[0].scenario.headline
        for axes, against in zip(panels[2 * index :], ("seconds", "env_steps"), strict=False):
            plot_curves(axes, group, against, itemgetter(headline), styles)
            axes.set(title=group[0].runs[0].point, ylabel=TITLES[headline])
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
    figure = Figure((max(2.3 * len(names), 10), 2.7 * len(lines) + 0.6))
    top_panels: dict[str, Axes] = {}
    for row, line in zip(figure.subfigures(len(lines), squeeze=False)[:, 0], lines, strict=True):
        row.suptitle(f"{line.label}: means with 95% intervals", x=0.005, ha="left", weight="bold")
        for index, name in enumerate(names):
            axes = row.add_subplot(1, len(names), index + 1, sharey=top_panels.get(name))
            top_panels.setdefault(name, axes)
            plot_against(axes, line, name, styles)
    return figure
