"""Figures at a column's width, as PDF and SVG. They have no titles, since a caption says that."""

import io
import re
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ag_comm_agents.training.training_spec import CurvePoint
from ag_comm_bringup.results.charts import STYLE
from ag_comm_bringup.sweep.latex import latex_table
from ag_comm_bringup.sweep.lettering import add_legend, height_in, wrapped
from ag_comm_bringup.sweep.panels import (
    Result,
    Styles,
    by_scenario,
    column_of,
    plot_against,
    plot_curves,
    plot_rates,
    plot_scores,
    styles_of,
)
from ag_comm_bringup.sweep.slices import Slice, slices_along
from ag_comm_bringup.sweep.study import Study
from ag_comm_bringup.sweep.tables import Cell
from ag_comm_sim.support.errors import note
from ag_comm_sim.support.files import write_atomically

FOLDER_NAME = "journal"

_MOST_OF_A_KIND = 24
_HEIGHT_IN = 2.2
_STYLE = STYLE | {
    "font.size": 8,
    "pdf.fonttype": 42,  # publishers refuse matplotlib's usual Type 3 fonts
    "svg.fonttype": "path",  # so that a converter without the font cannot shift the text
    "svg.hashsalt": "ag-comm",
    "lines.linewidth": 1.2,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "savefig.dpi": 300,
    "savefig.bbox": "standard",
}


class JournalFigure(Figure):
    """It keeps its fonts when you save it yourself, and shows itself in a notebook."""

    def savefig(self, *arguments: object, **options: Any) -> None:
        with mpl.rc_context(_STYLE):
            super().savefig(*arguments, **options)  # type: ignore[arg-type]

    def write(self, path: Path) -> None:
        kind = path.suffix[1:].lower()
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
        with write_atomically(path) as file:
            self.savefig(file, format=kind, metadata=undated)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=160)
        return picture.getvalue()


def _one_panel(width_in: float, height: float = _HEIGHT_IN) -> tuple[JournalFigure, Axes]:
    figure = JournalFigure((width_in, height))
    return figure, figure.add_subplot()


@mpl.rc_context(_STYLE)
def scores_figure(
    group: Sequence[Result], name: str, styles: Styles, width_in: float
) -> JournalFigure:
    methods = [wrapped(result.method, 0.42 * width_in) for result in group]
    figure, axes = _one_panel(width_in, 0.55 + len(group) * (height_in(methods) + 0.07))
    plot_scores(axes, group, name, styles, methods)
    axes.set_xlabel(wrapped(axes.get_xlabel(), 0.5 * width_in))
    return figure


@mpl.rc_context(_STYLE)
def rates_figure(group: Sequence[Result], styles: Styles, width_in: float) -> JournalFigure:
    figure, axes = _one_panel(width_in)
    plot_rates(axes, group, styles)
    add_legend(figure)
    return figure


@mpl.rc_context(_STYLE)
def curves_figure(
    group: Sequence[Cell], name: str, styles: Styles, width_in: float
) -> JournalFigure:
    figure, axes = _one_panel(width_in)
    plot_curves(axes, group, "seconds", itemgetter(name), styles)
    _label(axes, column_of(group[0].scenario, name).title)
    add_legend(figure)
    return figure


@mpl.rc_context(_STYLE)
def training_figure(curve: Sequence[CurvePoint], title: str, width_in: float) -> JournalFigure:
    figure, axes = _one_panel(width_in)
    axes.plot([point.seconds for point in curve], [point.value for point in curve], marker=".")
    axes.set_xlabel("Training time (s)")
    _label(axes, title)
    return figure


@mpl.rc_context(_STYLE)
def slice_figure(line: Slice, name: str, styles: Styles, width_in: float) -> JournalFigure:
    figure, axes = _one_panel(width_in)
    plot_against(axes, line, name, styles, width_in - 0.8)
    _label(axes, column_of(line.first.scenario, name).title)
    if any(label.get_rotation() for label in axes.get_xticklabels()):
        figure.set_figheight(_HEIGHT_IN + 0.9)
    add_legend(figure)
    return figure


def _label(axes: Axes, title: str) -> None:
    axes.set_ylabel(wrapped(title, _HEIGHT_IN - 0.6))


def write_journal(study_folder: Path, study: Study, cells: Sequence[Cell]) -> None:
    folder = study_folder / FOLDER_NAME
    folder.mkdir(exist_ok=True)
    with write_atomically(folder / "table.tex") as file:
        file.write(latex_table(cells, study.journal.figures).encode())
    for name, figure in _figures(study, cells):
        figure.write(folder / f"{name}.pdf")
        figure.set_layout_engine("none")  # working it out again would take as long as drawing
        figure.write(folder / f"{name}.svg")


def _figures(study: Study, cells: Sequence[Cell]) -> Iterator[tuple[str, JournalFigure]]:
    styles, width_in = styles_of(cells), study.journal.width_in
    groups = by_scenario(cells)
    for ending, group in zip(_endings(list(groups)), groups.values(), strict=False):
        headline = group[0].scenario.headline
        yield f"scores{ending}", scores_figure(group, headline, styles, width_in)
        yield f"rates{ending}", rates_figure(group, styles, width_in)
        if study.algorithms and study.curve_episodes:
            yield f"curves{ending}", curves_figure(group, headline, styles, width_in)
    for key in study.varied_keys:
        lines = slices_along(cells, key)
        for ending, line in zip(_endings([each.label for each in lines]), lines, strict=False):
            figure = slice_figure(line, line.first.scenario.headline, styles, width_in)
            yield f"by_{_for_a_file(key)}{ending}", figure


def _endings(labels: Sequence[str]) -> list[str]:
    """What tells the files of one kind apart."""
    if len(labels) == 1:
        return [""]
    if len(labels) > _MOST_OF_A_KIND:
        note(f"{FOLDER_NAME}/ has {_MOST_OF_A_KIND} figures of a kind; ag_comm.plot draws the rest")
    numbered = enumerate(labels[:_MOST_OF_A_KIND], start=1)
    return [f"-{number}-{_for_a_file(label)[-60:]}" for number, label in numbered]


def _for_a_file(text: str) -> str:
    r"""Without what \includegraphics stumbles over."""
    return re.sub(r"[^A-Za-z0-9-]+", "_", text).strip("_")
