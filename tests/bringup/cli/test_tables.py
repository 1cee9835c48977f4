"""Tables in a terminal."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ag_comm
from ag_comm_bringup.cli import console, sweep
from ag_comm_bringup.results.summary import columns_of
from support import DATA


@pytest.fixture
def on_a_terminal(capsys, monkeypatch):
    """What a call prints on a terminal of that width, less its styles."""

    def printed(width, call):
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        call()
        return re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)

    return printed


@pytest.mark.parametrize("width", [60, 80, 100])
def test_every_figure_of_a_base_and_a_backhaul_stands_whole_in_its_row(on_a_terminal, width):
    (flown,) = ag_comm.evaluate(DATA / "format-1/site/hill.yaml", "circle-strongest", episodes=2)
    result, columns = flown.result, columns_of(flown.scenario, flown.result)
    text = on_a_terminal(width, lambda: console.print_results(flown.scenario, [result], False))
    lines = text.splitlines()
    assert max(map(len, lines)) <= width
    rows = [line.split()[1:] for line in lines if line.startswith("circle-strongest ")]
    assert len(rows) == text.count("Policy") > 1
    means = [word for row in rows for word in row if not word.startswith("±")]
    assert means == [column.text(result[column.key]) for column in columns]
    assert {word for column in columns for word in column.title.split()} <= set(text.split())


def test_a_long_name_is_folded_and_the_numbers_are_not(on_a_terminal):
    rows = [["runs/" + "x" * 95, "1,234.5 ±67.8", "0.987 ±0.001"]]
    text = on_a_terminal(80, lambda: console.print_table(["Policy", "One", "Two"], rows))
    assert text.count("x") == 95
    assert re.search(r"1,234\.5 ±67\.8 +0\.987 ±0\.001", text)


def test_a_study_heads_each_score_with_its_own_figure(capsys):
    def cell(name):
        scenario, samples = ag_comm.load_scenario(name), lambda figure: np.array([[1.0, 3.0]])
        return SimpleNamespace(point=name, method="any", scenario=scenario, samples=samples)

    sweep._print(ag_comm.Sweep(Path(), [cell("paper"), cell("uplink")], []))
    assert re.search(r"Fair Mbit.*paper.*bit/s/Hz.*uplink", capsys.readouterr().out, re.DOTALL)
