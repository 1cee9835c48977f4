"""The live console, in a real browser, on a real graph."""

import json
import re
import socket
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from ag_comm_msgs.msg import Check, RunStatus, VehicleReport

from ag_comm_bringup.results.flight import Flight
from ag_comm_sim.flight.airframes import Phase
from ag_comm_sim.ros import topics
from browser import LAPTOP, PHONE, Page
from support import SMALL, assert_same_trace, figures, sets, wait_until

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]

LONG = ("time.duration_s=20000", "time.slot_s=1")


def address_of(run):
    return wait_until(lambda: re.search(r"http://127\.0\.0\.1:\S+", run.stderr), timeout=180)[0]


class Console(Page):
    def until(self, selector, text):
        wait_until(lambda: text in self.text(selector), timeout=90)

    def command(self, name, answer="accepted"):
        """Press the button that a screen reader calls `name`, and say yes if it asks."""
        button = self.find(f"button[aria-label='{name}']")
        wait_until(lambda: button.is_enabled() and button.is_displayed(), timeout=120)
        self.script("arguments[0].scrollIntoView({block: 'center'})", button)
        button.click()
        if self.find("#confirm").is_displayed():
            self.press("#confirm", "Yes")
        self.until("#answer", f"{name}: {answer}")

    def until_drone(self, drone, text):
        self.until(f".drone:nth-child({drone + 1})", text)

    @property
    def slot(self):
        minutes, seconds = self.text("#clock").split()[0].split(":")
        return 60 * int(minutes) + round(float(seconds))


def test_an_operator_commands_a_simulation_and_its_replay_shows_the_same(driver, start):
    scenario = sets("uavs.count=3", "users.count=4", "users.required_rate_bps=1e6", *LONG)
    options = ("--policy=centroid", "--standby-users=3", "--paused", "--rate=5", "--no-report")
    run = start("run", *scenario, *options, "--out=run", "--record=bag", "--console", "--json")
    page = Console(driver, address_of(run))
    page.until("#state", "paused")
    assert page.text("h1") == "paper"
    assert page.out_of_view(":is(#commands, #fleet, #stage) :is(button, input, select)") == []
    page.command("Step, the run")
    page.until("#clock", "0:01.0")

    page.command("Play, the run")
    page.command("Hold, all drones")
    page.until_drone(2, "holding")
    page.command("Resume, uav_0")
    page.command("Fail, uav_1")
    page.until("#events", "uav_1 failed")
    page.command("Hold, uav_1", answer="not done")
    page.press("#commands", "Add")
    page.click_map((-600, 700))
    page.press("#crowd", "Add the crowd")
    page.until("#events", "3 users joined")
    page.click_map((-600, 700))
    page.press("#commands", "Move")
    page.click_map((600, -700))
    page.press("#crowd", "Move the crowd")
    page.until("#events", "users moved")
    page.command("Return, uav_2")
    page.until_drone(2, "returning")
    page.command("Land, uav_2")
    page.until_drone(2, "landing")
    page.command("Pause, the run")
    page.until("#state", "paused")
    assert page.errors == []

    late = Console(driver, address_of(run), PHONE)
    late.until("#events", "uav_2 was told to land")
    late.assert_readable()
    late.resize(LAPTOP)
    assert late.serious_faults() == []
    drawn = late.curve("Total throughput", "centroid")
    late.command("Stop, the run")
    late.until("#state", "stopped")
    flown = run.result()

    flight = Flight.load(Path("run"))
    trace = {name: each[0] for name, each in flight.trace.items() if each.ndim > 2}
    assert drawn[:, 1] == pytest.approx(trace["bits"].sum(axis=1) / 1e6, abs=0.01)
    assert late.slot == flown["slots"] - 1
    assert trace["airframe_phase"][-1, :2].tolist() == [Phase.SERVING, Phase.FAILED]
    assert trace["user_present"].sum(axis=1)[[0, -1]].tolist() == [4, 7]
    assert np.linalg.norm(trace["user_xy"][-1, 4:] - (600, -700), axis=1).min() < 10

    replay = start("replay", "bag", "--console", "--rate=2", "--json")
    again = Console(driver, address_of(replay))
    again.command("Pause, the run")
    again.until("#state", "paused")
    assert again.texts(":is(#commands, #fleet) .buttons button") == [
        "Pause",
        "Play",
        "Step",
        "Stop",
    ]
    again.command("Stop, the run")
    assert figures(replay.result()) == figures(flown)
    path = again.curve("Total throughput", "centroid")
    assert path[0, 1] == pytest.approx(drawn[0, 1], abs=0.01)


def test_a_stalled_reloaded_or_closed_browser_changes_nothing(driver, start, recorded):
    run = start(
        "run", *SMALL, "--seed=3", "--rate=4", "--paused", "--out=run", "--no-report", "--console"
    )
    address = urlsplit(address_of(run))
    page = Console(driver, address.geturl())
    page.until("#state", "paused")

    console = run.child("console")
    console.suspend()
    page.until("#state", "no connection")
    assert "stale" in page.find("body").get_attribute("class")
    console.resume()

    for body in ({"service": "world/reset"}, {"service": "world/stop", "uavs": [1]}, [1]):
        with pytest.raises(urllib.error.HTTPError, match="400"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                address._replace(path="/command").geturl(), json.dumps(body).encode()
            )
    with socket.create_connection((address.hostname, address.port)) as stalled:
        # It asks for far more than the socket's buffers hold, and reads none of it.
        stalled.sendall(f"GET /?{address.query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 20)
        page.command("Play, the run")
        driver.refresh()
        driver.get("about:blank")
        run.finish(timeout=120)
    assert_same_trace("run/trace.npz", recorded[0] / "run/trace.npz")


def test_a_pack_swap_is_confirmed_from_the_page(driver, start):
    base = "base={at: [450, 0], spare_uavs: 0, swap_s: 10000}"
    scenario = sets("uavs.count=1", "users.count=1", "uavs.endurance_min=4", base, *LONG)
    run = start("run", *scenario, "--policy=centroid", "--rate=50", "--no-report", "--console")
    page = Console(driver, address_of(run))
    page.command("Confirm swap, uav_0")
    page.until("#events", "uav_0 got a fresh pack")
    page.command("Stop, the run")
    run.finish()


def test_a_drone_with_an_autopilot_is_watched_until_it_is_down(driver, start):
    scenario = ("test-field", *sets("uavs.count=1", "users.count=1"), "--policy=centroid")
    options = ("--stand-in=px4", "--arm", "--rate=5", "--paused", "--no-report")
    run = start("run", *scenario, *options, "--console")
    page = Console(driver, address_of(run))
    page.until("#state", "paused")
    line = page.text(".drone")
    assert re.search(r"battery \d+%, [\d.]+ V\sGPS \S.*, \d+ satellites\slink [\d.]+ s old", line)
    assert re.search(r"Preflight: (\d+) of \1 checks passed", line)
    assert not page.texts("[aria-label='Fail, uav_0'], [aria-label='Add a crowd']")
    page.command("Play, the run")
    page.command("Return, all drones")
    run.finish(timeout=120)
    page.until("#state", "finished")
    assert re.search(r"\b0 m up", page.text(".drone"))


def test_failed_checks_and_the_autopilots_messages_show_as_text_and_go_stale(driver, start, probe):
    latched = topics.LATCHED
    status = probe.node.create_publisher(RunStatus, "/world/status", latched)
    status.publish(RunStatus(backend="mavlink", policy="<i>mine</i>", scenario_name="<u>field</u>"))
    reports = probe.node.create_publisher(VehicleReport, "/uav_1/report", latched)
    page = Console(driver, address_of(start("node", "console")))
    report = VehicleReport(
        battery=0.42,
        voltage=float("nan"),
        link_age=0.25,
        checks=[
            Check(name="link", state=Check.PASSED),
            Check(name="fence", state=Check.FAILED, detail="none is <b>set</b>"),
        ],
        notices=["booted", "<img src=x onerror=alert(1)>"],
        notice_severities=[6, 2],
    )

    def fresh_line():
        reports.publish(report)
        line = page.text(".drone:nth-child(2)")
        return "battery" in line and "stale" not in line and line

    line = wait_until(fresh_line)
    for text in ("battery 42%\n", "1 of 2 checks passed, 1 failed", "fence: none is <b>set</b>"):
        assert text in line
    assert f"Autopilot: {report.notices[1]}" in line
    assert page.text("h1") == "<u>field</u>"
    assert "not heard yet" in page.text(".drone:nth-child(1)")
    page.until(".drone.stale:nth-child(2)", "stale")
    assert page.serious_faults() == []
    assert page.errors == []
