"""`ag_comm.plot` and `ag_comm.latex`"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

import numpy as np

from ag_comm.arguments import Place, writable
from ag_comm.evaluating import Evaluation
from ag_comm.sweeping import Sweep
from ag_comm.training import Trained
from ag_comm_agents.training.training_spec import read_curve
from ag_comm_agents.training.unseen import UNSEEN_PREFIX
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError, suggest

if TYPE_CHECKING:
    from ag_comm_bringup.sweep.journal import JournalFigure
    from ag_comm_bringup.sweep.panels import Result
    from ag_comm_bringup.sweep.tables import Cell

Scored: TypeAlias = Sweep | Evaluation | Sequence[Evaluation]
T = TypeVar("T")

_FORMATS = (".pdf", ".svg", ".png")


def plot(
    results: Scored | Trained,
    kind: str | None = None,
    *,
    figure: str | None = None,
    scenario: str | None = None,
    names: Sequence[str] = (),
    width_in: float = 3.5,
    out: Place | None = None,
    force: bool = False,
) -> "JournalFigure":
    """A matplotlib figure at a journal's column width, which is also saved if `out` is given.

    `kind` is "scores", "rates", or for a study "curves" or a key that it varies. `figure` is the
    headline figure by default. `scenario` picks among a study's; `names` names evaluated policies.
    """
    path = writable(out, force)
    if path and path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: end it in one of {', '.join(_FORMATS)}")
    if isinstance(results, Trained):
        drawn = _training(results, kind or "curves", width_in)
    else:
        drawn = _comparison(_results(results, names), kind or "scores", figure, scenario, width_in)
    if path:
        drawn.write(path)
    return drawn


def latex(results: Scored, figures: Sequence[str] = (), *, names: Sequence[str] = ()) -> str:
    """A LaTeX table of means and 95% intervals, by default of the headline figure and Jain's index."""
    from ag_comm_bringup.sweep.latex import latex_table

    found = _results(results, names)
    wanted = [figures] if isinstance(figures, str) else figures
    for name in wanted:
        _require_figure(name, found)
    return latex_table(found, wanted)


def _training(trained: Trained, kind: str, width_in: float) -> "JournalFigure":
    from ag_comm_bringup.sweep.journal import training_figure
    from ag_comm_bringup.sweep.panels import column_of

    _choose("kind", kind, {"curves": None})
    curve = [each for each in read_curve(trained.policy.parent) if UNSEEN_PREFIX in each.name]
    title = column_of(trained.scenario, trained.scenario.headline).title
    return training_figure(curve, title, width_in)


def _comparison(
    results: Sequence["Result"], kind: str, figure: str | None, point: str | None, width_in: float
) -> "JournalFigure":
    from ag_comm_bringup.sweep import journal
    from ag_comm_bringup.sweep.panels import by_scenario, styles_of
    from ag_comm_bringup.sweep.slices import slices_along

    cells = [cast("Cell", each) for each in results if not isinstance(each, _Evaluated)]
    keys = (key for cell in cells for each in cell.runs[0].grid_points for key in each.values)
    slices = {key: lines for key in dict.fromkeys(keys) if (lines := slices_along(cells, key))}
    has_curves = any(record.get("curve") for cell in cells for record in cell.records)
    _choose("kind", kind, dict.fromkeys(["scores", "rates", *["curves"] * has_curves, *slices]))
    styles = styles_of(results)
    if kind in slices:
        line = _choose("scenario", point, {each.label: each for each in slices[kind]})
        name = _require_figure(figure or line.first.scenario.headline, [line.first])
        return journal.slice_figure(line, name, styles, width_in)
    group = _choose("scenario", point, by_scenario(results))
    name = _require_figure(figure or group[0].scenario.headline, group)
    if kind == "curves":
        return journal.curves_figure(cast("list[Cell]", group), name, styles, width_in)
    if kind == "rates":
        return journal.rates_figure(group, styles, width_in)
    return journal.scores_figure(group, name, styles, width_in)


def _choose(what: str, given: str | None, choices: dict[str, T]) -> T:
    if given is None and len(choices) == 1:
        return next(iter(choices.values()))
    if given not in choices:
        raise InputError(f"{what} is {given!r}; {suggest(given or '', choices)}")
    return choices[given]


def _require_figure(name: str, results: Sequence["Result"]) -> str:
    _choose("figure", name, {figure: None for each in results for figure in each.figures})
    return name


@dataclass(frozen=True)
class _Evaluated:
    """An evaluation, in the form of a study's cell."""

    evaluation: Evaluation
    method: str
    point: str
    learned: bool = False

    @property
    def scenario(self) -> Scenario:
        return self.evaluation.scenario

    @property
    def figures(self) -> list[str]:
        return list(self.evaluation.figures)

    @property
    def user_rates_bps(self) -> np.ndarray:
        rates = self.evaluation.user_rates_bps
        return rates[np.isfinite(rates)]

    def samples(self, figure: str) -> np.ndarray:
        return self.evaluation.figures[figure][None]


def _results(results: Scored, names: Sequence[str]) -> Sequence["Result"]:
    if isinstance(results, Sweep):
        if names:
            raise InputError("a study names its methods itself, with the key `name`")
        return results.cells
    if isinstance(results, Evaluation):
        results = [results]
    if len(names) not in (0, len(results)):
        raise InputError(
            f"expected {len(results)} names, one for each policy, but got {len(names)}"
        )
    scenarios = list(dict.fromkeys(each.scenario.model_dump_json() for each in results))
    return [
        _Evaluated(each, name, f"scenario {1 + scenarios.index(each.scenario.model_dump_json())}")
        for each, name in zip(results, names or [each.policy for each in results], strict=True)
    ]
