"""Reports, in a real browser."""

import base64
import io
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import Limit, TrainingSpec
from ag_comm_bringup.results import charts
from ag_comm_bringup.results.flight import simulate
from ag_comm_bringup.results.page import write_report
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from hillside import NAMES, save_scenario
from support import ag_comm, need, wait_until


@pytest.fixture(scope="module")
def browser():
    need(
        shutil.which("chromium") and shutil.which("chromedriver"), "needs chromium and chromedriver"
    )
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "disable-component-update",
    ):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def visit(browser, path):
    browser.get(Path(path).absolute().as_uri())
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    return lambda name: browser.find_element(By.ID, name)


def test_a_runs_report_plays_scrubs_and_compares(browser, recorded):
    folder, flown = recorded
    element = visit(browser, folder / "run/report.html")
    assert element("fair_mbit").text == f"{flown['fair_mbit']:,.1f}"
    assert len(element("comparison").find_elements(By.CSS_SELECTOR, "tbody tr")) == 6
    wait_until(lambda: int(element("scrubber").get_property("value")) > 1, timeout=10)

    pictures = []
    for key, time in ((Keys.END, "19.8 s"), (Keys.HOME, "0.0 s")):
        element("scrubber").send_keys(key)
        assert element("readout").text.startswith(time)
        pictures.append(browser.execute_script("return document.getElementById('map').toDataURL()"))
    assert pictures[0] != pictures[1]
    element("play").click()
    assert element("play").text == "Pause"


def test_a_bags_report_has_the_runs_figures(recorded):
    ag_comm("report", recorded[0] / "bag", "--out=bag.html")
    tables = (
        tuple(re.findall(r"<table.*?</table>", path.read_text(), re.DOTALL))
        for path in (Path("bag.html"), recorded[0] / "run/report.html")
    )
    assert len(set(tables)) == 1


def test_late_joiners_are_drawn_at_their_rate_while_present():
    flight = simulate(load_scenario("disaster", ["time.slot_s=10"]), "circle")
    drawn = np.array([bar.get_height() for bar in charts.user_chart(flight).axes[0].patches])
    bits = flight.trace["bits"][0]
    assert drawn[:24] == pytest.approx(bits[:, :24].sum(axis=0) / 400e6)
    assert drawn[24:] == pytest.approx(bits[:, 24:].sum(axis=0) / 300e6)  # they join at 100 s
    assert np.percentile(drawn, 5) * 1e3 == pytest.approx(flight.result["p5_rate_kbps"])


def test_a_training_folders_report_has_curves_and_keeps_its_name_as_text(browser):
    folder = Path("<img src=x onerror=alert(1)> $x^$")
    scenario = Scenario().changed("users.count=3", "time.duration_s=4")
    Training(
        TrainingSpec(scenario=scenario, settings={"episodes": 4}, limit=Limit(updates=110)), folder
    ).run()
    ag_comm("report", folder)
    element = visit(browser, folder / "report.html")
    assert browser.find_element(By.TAG_NAME, "h1").text == str(folder)
    assert not browser.find_elements(By.TAG_NAME, "img")
    assert "training time" in element("learning").text


@pytest.mark.system
def test_a_report_on_a_site_shows_it_and_keeps_names_as_text(browser):
    flight = simulate(load_scenario(save_scenario(Path("input"))), "circle-strongest")
    write_report(Path("report.html"), flight)
    element = visit(browser, "report.html")
    cells = element("users").find_elements(By.CSS_SELECTOR, "td:first-child")
    assert [cell.text for cell in cells] == NAMES
    assert len(element("comparison").find_elements(By.CSS_SELECTOR, "tbody tr")) > 2
    uri = element("map").value_of_css_property("background-image")
    image = Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2].rstrip('")'))))

    def colour_at(x, y):
        column, row = (x + 200) * 2.5, (200 - y) * 2.5
        return np.mean(image.crop((column - 15, row - 15, column + 15, row + 15)), axis=(0, 1))

    assert colour_at(50, 100)[0] < colour_at(50, -100)[0] - 30  # the hall is dark
    assert colour_at(-100, -120)[1] < colour_at(-100, 120)[1] - 30  # the zone is red


def test_the_picture_gives_heights_above_the_ground_and_names_as_text():
    flight = simulate(load_scenario(save_scenario(Path("input"))), "circle-strongest")
    figure = charts.flight_picture(flight)
    charts.save_png(figure, Path("flight.png"))
    map_, *_, heights = figure.axes
    assert [text.get_text() for text in map_.texts] == NAMES
    x, z = flight.trace["uav_xy"][0, :, 0, 0], flight.trace["uav_z"][0, :, 0]
    assert heights.lines[0].get_ydata() == pytest.approx(z - x / 10, abs=0.11)
