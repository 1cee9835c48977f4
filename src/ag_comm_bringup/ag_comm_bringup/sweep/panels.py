"""One panel of each kind, for the overviews and for a journal alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from matplotlib.axes import Axes

from ag_comm_bringup.results.summary import Column, all_columns
from ag_comm_bringup.sweep.lettering import width_in, wrapped
from ag_comm_bringup.sweep.slices import Slice
from ag_comm_bringup.sweep.statistics import overall
from ag_comm_bringup.sweep.tables import Cell
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.colours import PALETTE

Style = dict[str, Any]  # matplotlib's keywords
Styles = Mapping[str, Style]

_COLOURS = PALETTE[:6]  # the last two are too pale, and black
_GREYS = ("black", "#666666", "#aaaaaa")
_DASHES = ("--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))
_MOST_TICKS = 12


class Result(Protocol):
    """One method on one scenario: a study's cell, or an evaluation."""

    @property
    def method(self) -> str: ...
    @property
    def point(self) -> str: ...
    @property
    def scenario(self) -> Scenario: ...
    @property
    def learned(self) -> bool: ...
    @property
    def figures(self) -> list[str]: ...
    @property
    def user_rates_bps(self) -> np.ndarray: ...
    def samples(self, figure: str) -> np.ndarray: ...


R = TypeVar("R", bound=Result)


def by_scenario(results: Sequence[R]) -> dict[str, list[R]]:
    groups: dict[str, list[R]] = {}
    for result in results:
        groups.setdefault(result.point, []).append(result)
    return groups


def column_of(scenario: Scenario, figure: str) -> Column:
    known = {column.key: column for column in all_columns(scenario)}
    return known.get(figure, Column(figure, figure.replace("_", " ").capitalize(), 3))


def styles_of(results: Sequence[Result]) -> Styles:
    """Learners are coloured and solid, and the rest grey and broken. All differ in print, too."""
    learners = dict.fromkeys(each.method for each in results if each.learned)
    others = dict.fromkeys(each.method for each in results if not each.learned)
    styles: dict[str, Style] = {}
    for index, method in enumerate(learners):
        colour = _COLOURS[index % len(_COLOURS)]
        styles[method] = {"color": colour, "marker": "osD^vP*"[index % 7], "markersize": 3.5}
    shades = _GREYS if learners else _COLOURS
    for index, method in enumerate(others):
        dashes = _DASHES[index % len(_DASHES)]
        styles[method] = {
            "color": shades[index % len(shades)],
            "linestyle": dashes,
            "linewidth": 1.1,
        }
    return styles


def plot_scores(
    axes: Axes, group: Sequence[Result], figure: str, styles: Styles, names: Sequence[str]
) -> None:
    """A row for each method, with its 95% interval."""
    for row, result in enumerate(group):
        found = overall(result.samples(figure))
        style = styles[result.method]
        marks = {"color": style["color"], "marker": style.get("marker", "o")}
        axes.errorbar(found.mean, row, xerr=found.ci95, capsize=2, markersize=4, **marks)
    axes.set_yticks(range(len(group)), names)
    axes.set(xlabel=column_of(group[0].scenario, figure).title, ylim=(len(group) - 0.5, -0.5))
    axes.locator_params(axis="x", nbins=4, min_n_ticks=3)


def plot_rates(axes: Axes, group: Sequence[Result], styles: Styles) -> None:
    """The distribution, over users and episodes, of a user's mean rate."""
    shares = np.linspace(0, 1, 201)
    for index, result in enumerate(group):
        rates = np.quantile(result.user_rates_bps, shares) / 1e6
        staggered = (10 + 11 * index % 40, 40)
        axes.plot(rates, shares, label=result.method, markevery=staggered, **styles[result.method])
    if required := group[0].scenario.users.required_rate_bps:
        axes.axvline(
            required / 1e6, color="#bbbbbb", linewidth=0.7, zorder=0, label="required rate"
        )
    axes.set(xlabel="A user's mean rate (Mbit/s)", ylabel="Share of users below", ylim=(0, 1))
    axes.locator_params(axis="x", nbins=6)


def plot_against(axes: Axes, line: Slice, figure: str, styles: Styles, room_in: float) -> None:
    """`figure` against the key that varies, with 95% intervals, in a panel about `room_in` wide."""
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
    axes.set_xlabel(wrapped(line.key, room_in))
    ticks = np.array(list(places.values()), dtype=float)
    labels = [
        f"{place:g}" if line.numbers else value.replace('"', "") for value, place in places.items()
    ]
    gap_in = 0.9 * room_in * np.diff(ticks).min() / max(np.ptp(ticks), 1e-300)
    if max(map(width_in, labels)) + 0.05 < gap_in and len(ticks) <= _MOST_TICKS:
        axes.set_xticks(ticks, labels)
    elif line.numbers:
        axes.locator_params(axis="x", nbins=4)
    else:
        axes.set_xticks(ticks, [wrapped(label, 1.0) for label in labels], rotation=90)


def plot_curves(
    axes: Axes,
    cells: Sequence[Cell],
    against: str,
    score: Callable[[Mapping[str, float]], float],
    styles: Styles,
) -> None:
    """Learning curves, averaged over seeds, with the other methods as levels on the same episodes."""
    for cell in cells:
        if not cell.learned:
            episodes = cell.runs[0].curve_episodes
            first = {name: cell.samples(name)[:, :episodes].mean() for name in cell.figures}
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
    axes.set_xlabel({"seconds": "Training time (s)", "env_steps": "Simulated slots"}[against])
    axes.locator_params(axis="x", nbins=5)
