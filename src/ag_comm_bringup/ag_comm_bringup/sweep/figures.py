"""The figures that suit any study."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ag_comm_bringup.results.charts import STYLE, save_png
from ag_comm_bringup.results.summary import COLUMNS, columns_of
from ag_comm_bringup.sweep.statistics import overall
from ag_comm_bringup.sweep.study import Study
from ag_comm_bringup.sweep.tables import Cell

Styles = Mapping[str, dict[str, Any]]

TITLES = {column.key: column.title for column in COLUMNS}
_MOST_PANELS = 24
_GREYS = (("black", "--"), ("#666666", ":"), ("#666666", "-."), ("#aaaaaa", "--"), ("#aaaaaa", ":"))


def styles_of(cells: Sequence[Cell]) -> Styles:
    """Learners are coloured and solid; what was only evaluated is grey and broken."""
    learners = dict.fromkeys(cell.method for cell in cells if cell.runs[0].job)
    others = dict.fromkeys(cell.method for cell in cells if not cell.runs[0].job)
    styles: dict[str, dict[str, Any]] = {}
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


def plot_against(axes: Axes, cells: Sequence[Cell], key: str, figure: str, styles: Styles) -> None:
    """`figure` against the scenario's `key`, with 95% intervals on the learners."""
    value_of = attrgetter(f"scenario.{key}")
    for method, style in styles.items():
        if own := sorted((cell for cell in cells if cell.method == method), key=value_of):
            found = [overall(cell.samples(figure)) for cell in own]
            bars = [each.ci95 or 0.0 for each in found] if "marker" in style else None
            axes.errorbar(
                [value_of(cell) for cell in own],
                [each.mean for each in found],
                bars,
                label=method,
                capsize=2,
                **style,
            )
    axes.set(xlabel=key, title=TITLES[figure], xticks=sorted({value_of(cell) for cell in cells}))


def plot_curves(
    axes: Axes,
    cells: Sequence[Cell],
    against: str,
    score: Callable[[Mapping[str, Any]], Any],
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
            x, y = points[..., 0].mean(axis=1), points[..., 1]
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


@mpl.rc_context(STYLE)
def draw_general(folder: Path, study: Study, cells: Sequence[Cell]) -> None:
    styles, points = styles_of(cells), dict[str, list[Cell]]()
    for cell in cells:
        points.setdefault(cell.runs[0].point, []).append(cell)
    shown = dict(list(points.items())[:_MOST_PANELS])

    figure, panels = _panels(len(shown), min(len(shown), 2), 0.8 + 0.22 * len(styles))
    for axes, (point, group) in zip(panels, shown.items(), strict=True):
        headline = group[0].runs[0].scenario.headline
        for row, cell in enumerate(group):
            found = overall(cell.samples(headline))
            axes.errorbar(
                found.mean,
                row,
                xerr=found.ci95,
                fmt="o",
                capsize=2,
                color=styles[cell.method]["color"],
            )
        axes.set_yticks(range(len(group)), [cell.method for cell in group])
        axes.set(
            title=point,
            xlabel=f"{TITLES[headline]}, with 95% intervals",
            ylim=(len(group) - 0.5, -0.5),
        )
    finish(figure, folder / "scores.png")

    if study.algorithms and study.curve_episodes:
        figure, panels = _panels(2 * len(shown), 2, 3 + 0.1 * len(styles) / len(shown))
        for index, (point, group) in enumerate(shown.items()):
            headline = group[0].runs[0].scenario.headline
            for axes, against in zip(panels[2 * index :], ("seconds", "env_steps"), strict=False):
                plot_curves(axes, group, against, itemgetter(headline), styles)
                axes.set(title=point, ylabel=TITLES[headline])
        finish(figure, folder / "curves.png")

    for key in dict.fromkeys(key for axes in study.scenarios for key in axes.vary):
        line = along(cells, key)
        if len({cell.runs[0].point for cell in line}) > 1:
            names = [
                column.key for column in columns_of(line[0].scenario, line[0].records[0]["figures"])
            ]
            figure, panels = _panels(len(names), min(len(names), 3), 3)
            for axes, name in zip(panels, names, strict=True):
                plot_against(axes, line, key, name, styles)
            finish(figure, folder / f"by_{key}.png")


def along(cells: Sequence[Cell], key: str) -> list[Cell]:
    """The largest family of cells whose scenarios differ in the number `key` alone."""
    families: dict[str, list[Cell]] = {}
    for cell in cells:
        section = tree = cell.scenario.model_dump()
        *path, last = key.split(".")
        for name in path:
            section = section[name]
        if isinstance(section.pop(last), int | float):
            families.setdefault(str(tree), []).append(cell)
    return max(families.values(), key=len, default=[])
