"""Reports, in a real browser."""

import re
from pathlib import Path

import numpy as np
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import Limit, TrainingSpec, read_curve
from ag_comm_bringup.coverage.rates import rate_map
from ag_comm_bringup.results.flight import simulate
from ag_comm_bringup.web.figures import Figure
from ag_comm_bringup.web.plan_report import PlanSheet, Shift, Table, write_plan_report
from ag_comm_bringup.web.report import write_report
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.colours import PALETTE, method_colour
from browser import PHONE, Page
from hillside import NAMES, save_scenario
from support import ag_comm, wait_until

pytestmark = pytest.mark.xdist_group("browser")

SLOT_S = 5
JOIN, FAILURE = 20, 40  # slots
BASELINES = ["centroid", "circle-strongest"]


@pytest.fixture(scope="module")
def flight():
    return simulate(load_scenario("disaster", [f"time.slot_s={SLOT_S}"]), "circle")


@pytest.fixture(scope="module")
def trace(flight):
    slots = {name: each[0] for name, each in flight.trace.items() if each.ndim > 2}
    return slots | {"rate": slots["bits"] / SLOT_S}


@pytest.fixture(scope="module")
def report(flight, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(path, flight, baselines=BASELINES)
    return path


@pytest.fixture
def page(driver, report):
    opened = Page(driver, report)
    yield opened
    assert opened.errors == []


def rgba(colour):
    return [*bytes.fromhex(colour[1:]), 255]


def bps(text):
    amount, unit = re.match(r"([\d.]+) (\w?)bit/s", text).groups()
    return float(amount) * {"": 1, "k": 1e3, "M": 1e6}[unit]


def loners(trace, slot):
    """The users whom nobody else's dot covers."""
    everyone = np.vstack([trace["user_xy"][slot], trace["uav_xy"][slot]])
    apart_m = np.linalg.norm(trace["user_xy"][slot][:, None] - everyone, axis=-1)
    return np.flatnonzero(np.sort(apart_m)[:, 1] > 90)


def test_the_first_screen_says_what_happened_and_plays(page, flight, trace):
    assert page.script("return performance.getEntriesByType('resource').length") == 0
    controls = "#stage :is(button, input, select):not(#marks *), #story p, #figures .value"
    assert page.out_of_view(controls) == []
    under_s = ((trace["rate"] < 250e3) & trace["user_present"]).sum(axis=0) * SLOT_S
    story = page.text("#story")
    assert f"{np.count_nonzero(under_s)} of 30 users fell under the required 250 kbit/s" in story
    assert f"longest of all user_{under_s.argmax()} " in story
    assert "behind the best baseline, centroid" in story
    assert page.texts("#figures .value")[0] == f"{flight.result['fair_mbit']:,.1f}"

    page.find("#marks .fault").click()
    assert page.text("#clock") == "3:20.0 / 6:40"
    page.press("#timeline", "Play")
    wait_until(lambda: int(page.find("#scrubber").get_property("value")) > FAILURE + 1)


@pytest.mark.system
def test_the_map_draws_the_trace_through_a_join_and_a_failure(page, trace):
    page.find("#show-trails").click()
    for slot in (JOIN - 1, JOIN, FAILURE - 1, FAILURE):
        page.go_to_frame(slot)
        assert (
            f"with {trace['user_present'][slot].sum()} users" in page.find("#map").accessible_name
        )
        users = [user for user in loners(trace, slot) if trace["user_present"][slot, user]]
        assert len(users) >= 3
        page.find("#colouring").send_keys(Keys.END)  # by drone
        page.settle()
        for user in users:
            drawn = page.colour_at(trace["user_xy"][slot, user])
            assert drawn == rgba(PALETTE[trace["access"][slot, user]])
        page.find("#colouring").send_keys(Keys.HOME)  # by rate
        page.settle()
        for user in users:
            red, _, blue, _ = page.colour_at(trace["user_xy"][slot, user])
            assert (red > blue) == (trace["rate"][slot, user] < 250e3)
        disc = page.colour_at(trace["uav_xy"][slot, 1], shift=(-5, -3))
        assert disc == rgba(PALETTE[1] if slot < FAILURE else "#ffffff")


@pytest.mark.system
def test_the_charts_draw_the_trace_and_a_method_keeps_its_colour(page, flight, trace):
    total = page.curve("Total throughput", "circle")
    assert total[:, 0] == pytest.approx(np.arange(80) * SLOT_S, abs=0.1)
    assert total[:, 1] == pytest.approx(trace["rate"].sum(axis=1) / 1e6, abs=0.02)
    under = ((trace["rate"] < 250e3) & trace["user_present"]).sum(axis=1)
    assert page.curve("Users under", "circle")[:, 1] == pytest.approx(under, abs=0.05)
    load = page.curve("Users on each drone", "uav_1")[:, 1]
    assert load == pytest.approx((trace["access"] == 1).sum(axis=1), abs=0.05)
    other = flight.flown_by("centroid").trace["bits"][0].sum(axis=1) / SLOT_S / 1e6
    assert page.curve("Total throughput", "centroid")[:, 1] == pytest.approx(other, abs=0.02)

    means = trace["rate"].sum(axis=0) / trace["user_present"].sum(axis=0) / 1e6
    steps = np.unique(page.curve("Share of users", "circle")[:, 0])
    assert np.abs(steps[:, None] - means).min(axis=0).max() < 0.002
    for name in ("circle", *BASELINES):
        strokes = page.script(
            "return [...document.querySelectorAll(arguments[0])].map((each) => each.getAttribute('stroke'))",
            f".curve[data-name='{name}']",
        )
        assert strokes == [method_colour(name)] * 6
    assert all(text.endswith(" is better.") for text in page.texts("#scorecard .quiet"))


@pytest.mark.system
def test_choosing_someone_anywhere_chooses_them_everywhere(page, trace):
    slot = FAILURE + 3
    page.go_to_frame(slot)
    user = loners(trace, slot)[-1]
    drone = trace["access"][slot, user]
    page.click_map(trace["user_xy"][slot, user])
    chosen = page.chosen
    assert (chosen["name"], chosen["Drone"]) == (f"user_{user}", f"uav_{drone}")
    assert bps(chosen["Rate"]) == pytest.approx(trace["rate"][slot, user], rel=0.005)
    metres = [float(each.replace(",", "")) for each in re.findall(r"([\d,]+) m", chosen["Place"])]
    assert metres == pytest.approx(np.abs(trace["user_xy"][slot, user]), abs=0.51)
    drawn = page.curve("Rate in Mbit/s", f"uav_{drone}")[:, 1]
    served = trace["access"][:, user] == drone
    assert drawn == pytest.approx(trace["rate"][served, user] / 1e6, abs=0.01)
    assert page.text("#users [aria-current] th") == f"user_{user}"
    assert page.find("#distribution circle title").get_property("textContent") == f"user_{user}"

    page.press("#drones", "uav_1")
    assert (page.chosen["Phase"], page.chosen["Users"]) == ("failed", "0")
    assert not page.texts("#users [aria-current]")
    page.go_to_frame(FAILURE - 1)
    assert page.chosen["Users"] == str((trace["access"][FAILURE - 1] == 1).sum())
    assert page.chosen["Height"] == "100 m"

    worst = page.rows("#users")[0][0]
    page.keys(Keys.ESCAPE)
    page.click_at(page.chart("Time under").find_elements("css selector", ".row")[1], (0, 0))
    assert page.chosen["name"] == page.text("#shortfalls .chosen") != worst
    slot, user = int(page.find("#scrubber").get_property("value")), int(page.chosen["name"][5:])
    ring = page.colour_at(trace["user_xy"][slot, user], shift=(0, 11))
    assert max(ring[:3]) < 128 < ring[3]


@pytest.mark.system
def test_it_works_by_keyboard_alone(page, trace):
    def tab_to(selector):
        for _ in range(80):
            page.driver.switch_to.active_element.send_keys(Keys.TAB)
            if page.script("return document.activeElement.matches(arguments[0])", selector):
                return
        raise AssertionError(f"Tab never reaches {selector}")

    tab_to("#finder")
    page.keys("user_27", Keys.ENTER)
    assert page.chosen["name"] == "user_27"
    tab_to("#map")
    whole, corner = page.pixels_per_m, (-1_450, 0)
    page.keys(Keys.ARROW_RIGHT, "0", Keys.ARROW_LEFT)  # the field's west edge moves right
    assert page.colour_at(corner, "ground")[3] == 0
    page.keys("0", "+")
    assert page.pixels_per_m == pytest.approx(2 * whole, rel=1e-3)
    tab_to("#scrubber")
    page.keys(Keys.HOME, Keys.ARROW_RIGHT)
    assert page.text("#clock").startswith("0:05.0")
    assert page.chosen["Rate"] == "absent"

    tab_to("#users th:nth-child(3) button")
    means = trace["rate"].sum(axis=0) / trace["user_present"].sum(axis=0)
    for order in (means.argsort(), (-means).argsort()):
        page.keys(Keys.ENTER)
        assert [row[0] for row in page.rows("#users")] == [f"user_{user}" for user in order[:12]]
    tab_to("#users tbody button")
    page.keys(Keys.ENTER)
    assert page.chosen["name"] == f"user_{means.argmax()}"


@pytest.mark.system
def test_the_pointer_pans_and_zooms(page):
    whole = page.pixels_per_m
    ActionChains(page.driver, 0).drag_and_drop_by_offset(page.find("#map"), 60, 0).perform()
    page.settle()
    assert page.colour_at((-1_450, 0), "ground")[3] == 0
    ActionChains(page.driver, 0).move_to_element(page.find("#map")).perform()
    wheel = {"type": "mouseWheel", "x": 1_000, "y": 300, "deltaX": 0, "deltaY": -500}
    page.driver.execute_cdp_cmd("Input.dispatchMouseEvent", wheel)
    wait_until(lambda: page.pixels_per_m > 1.5 * whole)
    page.press("#zoom", "Fit")
    assert page.pixels_per_m == whole


@pytest.mark.system
def test_it_is_readable_on_a_phone_and_axe_finds_no_serious_fault(driver, report):
    page = Page(driver, report, PHONE)
    page.find("#story button").click()
    page.settle()
    page.assert_readable()
    charts = page.script("return [...document.querySelectorAll('figure:not([hidden]) > svg')]")
    assert len(charts) > 8
    assert all(re.search(r"\d", chart.get_attribute("aria-label")) for chart in charts)
    page.keys(Keys.ESCAPE)
    assert page.serious_faults() == []


@pytest.mark.system
def test_a_training_folder_has_curves_against_the_baselines_and_its_name_stays_text(driver):
    folder = Path("<img src=x onerror=alert(1)> $x^$")
    scenario = Scenario().changed("users.count=3", "time.duration_s=4")
    spec = TrainingSpec(scenario=scenario, settings={"episodes": 4}, limit=Limit(updates=30))
    Training(spec, folder).run(score=True)
    ag_comm("report", folder)
    page = Page(driver, folder / "report.html")
    assert page.errors == []
    assert page.text("#subtitle").startswith(str(folder))
    assert not page.texts("img")
    assert "levelled off" in page.text("#story")
    unseen = [point.value for point in read_curve(folder) if point.name == "unseen/fair_mbit"]
    title = "Fair Mbit on unseen episodes"
    assert page.curve(title, str(folder))[:, 1] == pytest.approx(unseen, rel=0.002)
    assert np.ptp(page.curve(title, "planner")[:, 1]) == 0


@pytest.mark.system
def test_a_site_shows_its_buildings_zones_and_coverage_and_names_stay_text(driver):
    flight = simulate(load_scenario(save_scenario(Path("input"))), "circle-strongest")
    write_report(Path("report.html"), flight, baselines=[])
    page = Page(driver, Path("report.html"))
    assert page.errors == []
    assert sorted(page.texts("#users tbody th")) == sorted(NAMES)

    def ground(x, y):
        return page.colour_at((x, y), "ground")

    wait_until(lambda: ground(50, 100)[0] < ground(50, -100)[0] - 30)  # the hall is dark
    assert ground(-100, -120)[1] < ground(-100, 120)[1] - 25  # the zone is red
    bare = ground(50, -100)
    page.find("#show-coverage").click()
    wait_until(lambda: ground(50, -100) != bare)
    assert "for a lone user" in page.text("#key")


@pytest.mark.system
def test_a_plan_shows_its_stations_links_people_and_rota(driver):
    names = '["</script><b>one", two]'
    scenario = Scenario().changed(
        "users.count=2", f"users.names={names}", "backhaul.gateways=[{at: [0, -800]}]"
    )
    stations = np.array([[-500.0, 500], [0, 0], [80, 100]])
    plan = PlanSheet(
        scenario=scenario,
        name="meadow",
        sentences=["Two drones serve <i>one</i> of two people."],
        figures=[Figure("Drones", "2", "Fewer is cheaper.")],
        station_xyz=stations,
        roles=["serves", "relay"],
        user_xy=np.array([[-500.0, 900], [300, 900]]),
        access=np.array([0, -1]),
        rate_bps=np.array([2e6, 0]),
        coverage=rate_map(scenario, stations, 20)[0],
        links=[((-500, 0), (500, 0))],
        user_notes=["", "too far"],
        rota=[Shift("airframe 0", "on station", 60, 900, 0), Shift("airframe 0", "swap", 900, 990)],
        tables=[Table("What binds", "", ["Limit", "Users"], [["range", 1]])],
    )
    write_plan_report(Path("plan.html"), plan)
    page = Page(driver, Path("plan.html"))
    assert page.errors == []
    assert page.text("#story") == plan.sentences[0]
    assert page.rows("#drones")[1] == ["station 1", "0", "100", "relay", "500", "0"]
    assert page.rows("#plan") == [
        ["range", "1"],
        ["airframe 0", "on station 0", "1:00", "15:00"],
        ["airframe 0", "swap", "15:00", "16:30"],
    ]
    assert page.colour_at((0, 0))[3] > 0 == page.colour_at((0, 100))[3]  # the link
    page.click_map((900, 900))
    assert (page.chosen["name"], page.chosen["Note"]) == ("two", "too far")
    page.click_map((-500, 300))
    assert (page.chosen["name"], page.chosen["Rate"]) == ("</script><b>one", "2 Mbit/s")
    page.keys(Keys.ESCAPE)
    assert page.serious_faults() == []
