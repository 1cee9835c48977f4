"""Figures 3 to 9 of Ding et al., drawn from a study's own results."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from ag_comm_agents.game import anarchy_map
from ag_comm_bringup.results.charts import STYLE, draw_map
from ag_comm_bringup.results.flight import simulate
from ag_comm_bringup.sweep.figures import SLICES_ON_A_PAGE, finish, pages
from ag_comm_bringup.sweep.panels import Styles, plot_against, plot_curves, styles_of
from ag_comm_bringup.sweep.slices import Slice, slices_along
from ag_comm_bringup.sweep.store import Store
from ag_comm_bringup.sweep.tables import Cell

_LINES = {
    5: ("users.count", "jain", "Jain's index", "users"),
    6: ("uavs.count", "jain", "Jain's index", "UAVs"),
    7: ("users.count", "total_mbit", "Total throughput (Mbit)", "users"),
    8: ("users.count", "min_user_mbit", "The worst user's throughput (Mbit)", "users"),
}
_GAMES = ((0.25, 0.51, 0.02), (0.51, 0.25, 0.02), (0.5, 0.5, 0.01))  # l21, l22, step


def _summed_reward(figures: Mapping[str, float]) -> float:
    """Two UAVs each earn the fair throughput, and the users the total. Penalties are left out."""
    return 2 * figures["fair_mbit"] + figures["total_mbit"]


def _line_figure(number: int, lines: Sequence[Slice], styles: Styles) -> Figure:
    """One of figures 5 to 8, with a panel for each slice of the study."""
    _, name, title, label = _LINES[number]
    figure = Figure((6.4, 0.2 + 3.5 * len(lines)))
    for axes, line in zip(figure.subplots(len(lines), squeeze=False)[:, 0], lines, strict=True):
        plot_against(axes, line, name, styles, room_in=5.5)
        scenario = line.first.scenario
        fixed = (
            f"{scenario.uavs.count} UAVs" if label == "users" else f"{scenario.users.count} users"
        )
        which = f"\n{line.label}" if len(lines) > 1 else ""
        axes.set(title=f"Figure {number}. {title}, with {fixed}{which}", xlabel=label)
        if number == 8:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(
                lambda value, _: f"{value:g}" if f"{value:e}"[0] in "25" else ""
            )
    return figure


@mpl.rc_context(STYLE)
def draw_paper(folder: Path, cells: Sequence[Cell], store: Store) -> None:
    styles = styles_of(cells)
    smallest = [
        cell for cell in cells if (cell.scenario.uavs.count, cell.scenario.users.count) == (2, 2)
    ]
    figure = Figure((9, 4))
    figure.suptitle(
        "Figure 3. Summed reward of all agents at 2×2: mean on unseen episodes, range over seeds"
    )
    for axes, against in zip(
        figure.subplots(1, 2, sharey=True), ("seconds", "env_steps"), strict=True
    ):
        plot_curves(axes, smallest, against, _summed_reward, styles)
    finish(figure, folder / "figure3.png")

    if learned := [cell.runs[0] for cell in smallest if cell.runs[0].training]:
        figure = Figure((9, 3.4))
        figure.suptitle(f"Figure 4. {learned[0].method} at 2×2: UAVs from ○ to △, users ●")
        for episode, axes in enumerate(figure.subplots(1, 3)):
            draw_map(
                axes,
                simulate(
                    learned[0].scenario,
                    str(store.policy_path(learned[0])),
                    learned[0].eval_seed,
                    episode,
                ),
            )
            axes.set_title(f"episode {episode}")
        finish(figure, folder / "figure4.png")

    for number, (key, *_) in _LINES.items():
        first_page = folder / f"figure{number}.png"
        for lines, path in pages(slices_along(cells, key), SLICES_ON_A_PAGE, first_page):
            finish(_line_figure(number, lines, styles), path)

    figure = Figure((9, 3.2))
    figure.suptitle("Figure 9. The price of anarchy of the 2×2 access game")
    for axes, (l21, l22, step) in zip(figure.subplots(1, 3), _GAMES, strict=True):
        grid, prices = anarchy_map(l21, l22, step)
        mesh = axes.pcolormesh(grid, grid, prices.T, vmin=0.55, vmax=1)
        axes.set(
            title=f"l21 {l21}, l22 {l22}: least {prices.min():.4f}",
            xlabel="l11",
            ylabel="l12",
            aspect="equal",
        )
    figure.colorbar(mesh, ax=figure.axes, shrink=0.8)
    finish(figure, folder / "figure9.png")
