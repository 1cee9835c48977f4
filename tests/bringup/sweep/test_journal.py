"""Named methods, figures for a journal, and results in a notebook's hands."""

import itertools
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import ag_comm
from ag_comm_bringup.results.charts import STYLE
from ag_comm_bringup.sweep import figures
from ag_comm_bringup.sweep.grid import load_study
from ag_comm_bringup.sweep.lettering import add_legend
from ag_comm_bringup.sweep.panels import by_scenario, styles_of
from ag_comm_bringup.sweep.slices import slices_along
from ag_comm_bringup.sweep.tables import Cell
from ag_comm_bringup.sweep.work import execute
from ag_comm_sim.episodes.objectives import OBJECTIVES
from support import need

BRIEF = {"time": {"duration_s": 4, "slot_s": 2}}
ODD_NAME = r"[1] 50% of $x_1^2$ & {γ} \input{a} #~<|>"
CROWDED = {
    "scenarios": [
        {
            "set": {"time.duration_s": 4, "time.slot_s": 2, "users.mobility.speed_mps": [1, 2]},
            "vary": {
                "users.count": [2, 3],
                "radio.channel": [{"model": "urban", "shadowing_db": 4}, {"model": "free_space"}],
            },
        }
    ],
    "policies": [
        {
            "policy": "circle",
            "name": "A circle whose users settle into an equilibrium in every slot",
        },
        {"policy": "centroid", "name": ODD_NAME},
        "circle-strongest",
    ],
    "episodes": 3,
}


@pytest.fixture(scope="module")
def crowded():
    """A study with both `set` and `vary`, and long names."""
    cells = [Cell([run], [execute(run).record]) for run in load_study(CROWDED)[1]]
    return ag_comm.Sweep(Path(), cells, [])


def assert_legible(figure):
    """All text lies within the figure, and none on other text."""
    drawn = []
    renderer = FigureCanvasAgg(figure).get_renderer()
    draw_text = renderer.draw_text
    figure.draw_without_rendering()
    figure.set_layout_engine("none")

    def note_and_draw(*arguments, **options):
        drawn.append(current)
        draw_text(*arguments, **options)

    def draw(text, renderer):
        nonlocal current
        current = text
        real_draw(text, renderer)

    current, real_draw = None, mpl.text.Text.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mpl.text.Text, "draw", draw)
        patch.setattr(renderer, "draw_text", note_and_draw)
        figure.draw(renderer)
    boxes = {text: text.get_window_extent(renderer) for text in drawn}
    assert len(boxes) > 5
    for text, box in boxes.items():
        assert figure.bbox.padded(1).count_contains(box.corners()) == 4, text
    for one, other in itertools.combinations(boxes, 2):
        assert not boxes[one].padded(-0.5).overlaps(boxes[other]), (one, other)


@mpl.rc_context(STYLE)
def test_the_scores_of_a_study_with_set_and_vary_do_not_overprint(crowded):
    groups = list(by_scenario(crowded.cells).values())
    assert_legible(figures.scores_overview(groups, styles_of(crowded.cells)))


@pytest.mark.system
@pytest.mark.parametrize("key", ["users.count", "radio.channel"])
def test_the_slices_of_such_a_study_do_not_overprint(crowded, key):
    lines = slices_along(crowded.cells, key)
    with mpl.rc_context(STYLE):
        overview = figures.slices_figure(lines, styles_of(crowded.cells))
        add_legend(overview)
        assert_legible(overview)
    assert_legible(ag_comm.plot(crowded, key, scenario=lines[0].label))


@pytest.mark.parametrize("kind", ["scores", "rates"])
def test_a_journals_figure_is_a_column_wide_and_legible(crowded, kind):
    figure = ag_comm.plot(crowded, kind, scenario=crowded.cells[0].point, out="figure.pdf")
    assert_legible(figure)
    content = Path("figure.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 252 ", content)  # 3.5 inches
    assert (b"/CIDFontType2" in content, b"/Type3" in content) == (True, False)


def test_a_distribution_is_that_of_the_users_mean_rates():
    leaving = {"events": [{"at_s": 2, "users": [0]}, {"at_s": 0, "users": [1]}]}
    found = ag_comm.evaluate(
        "paper", "circle", episodes=3, overrides=BRIEF | leaving, trace="t.npz"
    )
    bits = np.load("t.npz")["bits"]  # [E, slots, K]
    rates = np.concatenate([bits[:, 0, 0] / 2, bits[:, :, 2:].mean(axis=1).ravel() / 2]) / 1e6
    (line,) = ag_comm.plot(found, "rates").axes[0].lines
    assert line.get_xdata()[[0, 100, 200]] == pytest.approx(
        [rates.min(), np.median(rates), rates.max()]
    )


def test_the_table_has_each_mean_with_its_interval():
    found = ag_comm.evaluate("paper", ["circle", "centroid"], episodes=3, overrides=BRIEF)
    row = re.search(r"Mine & \$(.*?) \\pm (.*?)\$", ag_comm.latex(found, names=["Theirs", "Mine"]))
    samples = found[1].figures["fair_mbit"]
    half = 4.303 * samples.std(ddof=1) / 3**0.5  # Student's t for 3 episodes
    assert [float(each) for each in row.groups()] == pytest.approx([samples.mean(), half], abs=0.05)


@pytest.mark.system
def test_latex_sets_the_table_with_every_name_as_text(crowded):
    need(shutil.which("pdflatex") and shutil.which("pdftotext"), "pdflatex or pdftotext is missing")
    Path("table.tex").write_text(ag_comm.latex(crowded, ["fair_mbit", "min_user_mbit"]))
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\tiny\input{table}\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], text=True)
    assert all(part in text for part in ("[1] 50% of $x", r"\input{a}", "γ", "±"))


def test_results_become_data_frames(crowded):
    episodes, summary = crowded.to_frame(), crowded.summary()
    means = episodes.groupby(["scenario", "method"], sort=False)["jain"].mean()
    assert means.tolist() == pytest.approx(summary[summary["figure"] == "jain"]["mean"].tolist())
    cell = crowded.cells[0]
    alone = ag_comm.evaluate(cell.scenario, ["centroid", "circle"], episodes=3).to_frame()
    assert alone[alone["policy"] == "circle"]["jain"].tolist() == episodes["jain"][:3].tolist()


def test_overrides_may_be_a_dictionary():
    typed = ["users.count=7", "users.mobility.speed_mps=[1, 3]", "radio.channel.shadowing_db=0"]
    given = {
        "users": {"count": np.int64(7), "mobility.speed_mps": np.array([1, 3])},
        "radio.channel.shadowing_db": None,
    }
    assert ag_comm.load_scenario("city", given) == ag_comm.load_scenario("city", typed)


def test_a_name_stands_for_what_is_set_and_keeps_what_is_varied():
    scenario = {"name": "Short", "set": {"time.duration_s": 4}, "vary": {"users.count": [2, 3]}}
    runs = load_study({"scenarios": [scenario], "policies": [{"policy": "circle", "name": "O"}]})[1]
    assert list(map(str, runs)) == ["O on Short users.count=2", "O on Short users.count=3"]


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ({"policies": [{"policy": "circle", "name": "centroid"}, "centroid"]}, "two methods"),
        ({"scenarios": [{"name": "A"}, {"name": "A", "scenario": "city"}]}, "two scenarios"),
        ({"journal": {"figures": ["jains"]}}, "did you mean 'jain'"),
        ({"plugins": ["nowhere"]}, "No module named 'nowhere'"),
        ({"scenarios": [{"set": {"objective": "of_a_notebook"}}]}, "into a module"),
    ],
)
def test_a_bad_study_is_refused(study, words):
    def utility(rate):
        return rate

    utility.__module__ = "__main__"
    OBJECTIVES.register("of_a_notebook")(utility)
    with pytest.raises(ag_comm.InputError, match=words):
        load_study({"policies": ["circle"]} | study)


def test_a_plot_says_what_there_is_to_choose_from(crowded):
    with pytest.raises(ag_comm.InputError, match=r"scores, rates, users\.count, radio\.channel"):
        ag_comm.plot(crowded, "curves")
    with pytest.raises(ag_comm.InputError, match=r"scenario is None; choose from paper time"):
        ag_comm.plot(crowded)
