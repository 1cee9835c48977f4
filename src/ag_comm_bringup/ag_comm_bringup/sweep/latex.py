"""Results as a LaTeX table."""

import math
from collections.abc import Iterator, Sequence

from ag_comm_agents.evaluation import Estimate
from ag_comm_bringup.results.summary import Column
from ag_comm_bringup.sweep.panels import Result, by_scenario, column_of
from ag_comm_bringup.sweep.statistics import overall

_USUAL_FIGURES = ("jain",)  # after the headline; more would not fit a column beside long names
_MOST_DECIMALS = 6
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_GREEK += " o pi rho varsigma sigma tau upsilon phi chi psi omega"
_AS_TEXT = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        **{letter: f"{{{letter}}}" for letter in "[]*"},  # a row's end would read these as options
        **{
            chr(0x3B1 + index): name if name == "o" else f"$\\{name}$"
            for index, name in enumerate(_GREEK.split())
        },
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
        "\n": " ",
    }
)


def latex_table(results: Sequence[Result], figures: Sequence[str] = ()) -> str:
    """A `tabular` for the booktabs package: each figure's mean, and half its 95% interval."""
    groups = by_scenario(results)
    tables = {point: _columns(group[0], figures) for point, group in groups.items()}
    width = max(map(len, tables.values()))
    lines = [
        r"% Means with half their 95% intervals. It needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{l{'r' * width}}}",
    ]
    heading: list[Column] = []
    for point, group in groups.items():
        if tables[point] != heading:  # another objective or direction has other columns
            lines.append(r"\midrule" if heading else r"\toprule")
            heading = tables[point]
            lines.append(_row(["Method", *(_stacked(column.title) for column in heading)]))
        lines.append(r"\midrule")
        if len(groups) > 1:
            lines.append(_row([rf"\multicolumn{{{width + 1}}}{{l}}{{\emph{{{_text(point)}}}}}"]))
        lines += _rows(group, heading)
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _columns(result: Result, figures: Sequence[str]) -> list[Column]:
    names = figures or (result.scenario.headline, *_USUAL_FIGURES)
    return [column_of(result.scenario, name) for name in names]


def _rows(group: Sequence[Result], columns: Sequence[Column]) -> Iterator[str]:
    entries = [_entries(group, column) for column in columns]
    for result, *row in zip(group, *entries, strict=True):
        yield _row([_text(result.method), *row])


def _entries(group: Sequence[Result], column: Column) -> list[str]:
    """All get the decimals that the narrowest interval needs not to read as zero."""
    if any(column.key not in result.figures for result in group):
        return ["--"] * len(group)
    found = [overall(result.samples(column.key)) for result in group]
    needed = [-math.floor(math.log10(each.ci95)) for each in found if each.ci95]
    decimals = max(column.decimals, min(max(needed, default=0), _MOST_DECIMALS))
    if group[0].samples(column.key).size == 1:  # one episode has no interval
        return [f"${each.mean:.{decimals}f}$" for each in found]
    return [_entry(each, decimals) for each in found]


def _entry(found: Estimate, decimals: int) -> str:
    return rf"${found.mean:.{decimals}f} \pm {found.ci95 or 0:.{decimals}f}$"


def _stacked(title: str) -> str:
    """A long heading in two lines."""
    first, _, last = title.rpartition(" ")
    if len(title) < 14 or not first:
        return _text(title)
    return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{_text(first)} \\ {_text(last)}\end{{tabular}}"


def _row(entries: Sequence[str]) -> str:
    return " & ".join(entries) + r" \\"


def _text(text: str) -> str:
    return text.translate(_AS_TEXT)
