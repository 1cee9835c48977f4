"""Fitting names of any length into a figure, so that nothing overprints."""

import math
import textwrap
from collections.abc import Iterable

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

_HANDLE_EMS = 5.0  # a legend's line, and the gaps on both sides of its text
_MOST_COLUMNS = 6
_LINE_EMS = 1.25
_ROW_GAP_EMS = 0.5


def em_in(size: str = "medium") -> float:
    """The font's size in inches."""
    return FontProperties(size=size).get_size_in_points() / 72


def width_in(text: str, size: str = "medium") -> float:
    """Of its longest line."""
    font = FontProperties(size=size)
    lines = text.split("\n")
    points = (text_to_path.get_text_width_height_descent(each, font, False)[0] for each in lines)
    return max(points) / 72


def height_in(texts: Iterable[str], size: str = "medium") -> float:
    """Of the one with the most lines."""
    return max(text.count("\n") + 1 for text in texts) * _LINE_EMS * em_in(size)


def wrapped(text: str, most_in: float, size: str = "medium") -> str:
    """`text` in lines of at most that width, broken between words where it can be."""
    result = text
    letters = len(text)
    while (width := width_in(result, size)) > most_in and letters > 1:
        letters = max(1, min(letters - 1, int(letters * most_in / width) + 1))
        result = textwrap.fill(text, letters, break_on_hyphens=False)
    return result


def add_legend(figure: Figure) -> None:
    """One for all panels, below them. The figure grows by its height."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if not entries:
        return
    width, height = figure.get_size_inches()
    size = mpl.rcParams["legend.fontsize"]
    handle_in = _HANDLE_EMS * em_in(size)
    labels = [wrapped(label, 0.97 * width - handle_in, size) for label in entries]
    widths = np.array([width_in(label, size) + handle_in for label in labels])
    counts = range(1, min(len(labels), _MOST_COLUMNS) + 1)
    fitting = (n for n in counts if sum(map(max, np.array_split(widths, n))) <= width)
    columns = max(fitting, default=1)
    rows = math.ceil(len(labels) / columns)
    figure.set_figheight(height + rows * (height_in(labels, size) + _ROW_GAP_EMS * em_in(size)))
    figure.legend(list(entries.values()), labels, loc="outside lower center", ncols=columns)
