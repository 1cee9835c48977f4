"""The picture of a flight."""

from pathlib import Path

import pytest

from ag_comm_bringup.results import charts
from ag_comm_bringup.results.flight import simulate
from ag_comm_sim.scenario_files import load_scenario
from hillside import NAMES, save_scenario


def test_the_picture_gives_heights_above_the_ground_and_names_as_text():
    flight = simulate(load_scenario(save_scenario(Path("input"))), "circle-strongest")
    figure = charts.flight_picture(flight)
    charts.save_png(figure, Path("flight.png"))
    map_, *_, heights = figure.axes
    assert [text.get_text() for text in map_.texts] == NAMES
    x, z = flight.trace["uav_xy"][0, :, 0, 0], flight.trace["uav_z"][0, :, 0]
    assert heights.lines[0].get_ydata() == pytest.approx(z - x / 10, abs=0.11)
