"""The page in headless Chromium: a long report, a large map, and what the live console costs.

`python -m benchmarks console` runs all parts. CONSOLE_PARTS=commands,speed chooses some.
"""

import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from ag_comm_msgs.msg import Order, RunStatus
from selenium.webdriver import Chrome

from ag_comm_bringup.results.flight import simulate
from ag_comm_bringup.web.report import write_report
from ag_comm_sim.ros import topics
from ag_comm_sim.scenario import Scenario
from benchmarks.measure import COMMAND, show, size

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import Page, chromium
from probe import Probe

_REQUIRED = "users.required_rate_bps=30e3"
_ROUNDS = 3

# The times between paints over three seconds, in ms.
_PAINT_GAPS = """
const done = arguments[0], times = [];
const next = (now) => {
  times.push(now);
  if (now - times[0] < 3000) requestAnimationFrame(next);
  else done(times.slice(1).map((each, index) => each - times[index]));
};
requestAnimationFrame(next);
"""


def processor_s(pid: int) -> float:
    process = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


@contextmanager
def running(*arguments: object) -> Iterator[tuple[psutil.Process, str]]:
    """A run and its console's address. Unless it has ended, it is interrupted."""
    out = Path(tempfile.mkdtemp(dir=".")) / "run"
    with tempfile.NamedTemporaryFile("r") as errors, Path(errors.name).open("w") as sink:
        words = [*COMMAND, "run", "--no-report", f"--out={out}", *map(str, arguments)]
        child = subprocess.Popen(words, stdout=sink, stderr=sink)
        try:
            found = None
            while "--console" in arguments and child.poll() is None and not found:
                time.sleep(0.05)
                found = re.search(r"http://\S+", Path(errors.name).read_text())
            yield psutil.Process(child.pid), found[0] if found else ""
        finally:
            child.send_signal(signal.SIGINT)
            child.wait()


def await_state(page: Page, state: str) -> None:
    while state not in page.find("#state").text:
        time.sleep(0.2)


def smoothness(page: Page) -> str:
    before = processor_s(page.driver.service.process.pid)
    gaps = page.driver.execute_async_script(_PAINT_GAPS)
    cost_ms = (processor_s(page.driver.service.process.pid) - before) / len(gaps) * 1e3
    return f"{1e3 / statistics.mean(gaps):.0f} paints/s; {cost_ms:.0f} ms of processor each"


def long_report(driver: Chrome) -> None:
    changes = ("uavs.count=8", "users.count=200", "time.duration_s=14400", _REQUIRED)
    # Slots of 2 s already give more frames than the page keeps.
    flight = simulate(Scenario().changed(*changes, "time.slot_s=2"), "circle-strongest")
    path = Path("long.html")
    write_report(path, flight, baselines=[])  # each would add 50 kB
    show("a report of 4 hours at 8×200", f"{path.stat().st_size / 1e6:.1f} MB", "15")
    began, before = time.perf_counter(), processor_s(driver.service.process.pid)
    Page(driver, path)
    spent_s = processor_s(driver.service.process.pid) - before
    show("  opens in", f"{time.perf_counter() - began:.1f} s; {spent_s:.1f} s of processor", "3")


def large_map(driver: Chrome) -> None:
    changes = ("uavs.count=20", "users.count=1000", "time.duration_s=60", "time.slot_s=0.05")
    scenario = Scenario().changed(*changes, "users.required_rate_bps=5e3")
    write_report(Path("large.html"), simulate(scenario, "circle-strongest"), baselines=[])
    page = Page(driver, Path("large.html"))
    page.press("#timeline", "Play")
    show("playing a report at 20×1,000", smoothness(page), "30 paints/s")


def large_console(driver: Chrome) -> None:
    with running(*size(20, 1_000), "--policy=circle", f"--set={_REQUIRED}", "--console") as run:
        page = Page(driver, run[1])
        await_state(page, "playing")
        time.sleep(3)
        show("the console at 20×1,000", smoothness(page), "30 paints/s")


def commands(driver: Chrome) -> None:
    """From the click to the drone's order, as another process hears it on the drone's own topic."""
    for name, options in (
        ("kinematic, 8×200", size(8, 200)),
        ("stand-in autopilots", ("test-field", "--stand-in=px4", "--arm", "--rate=2")),
    ):
        with Probe() as probe, running(*options, "--console") as run:
            page = Page(driver, run[1])
            await_state(page, "playing")
            heard: list[tuple[bool, float]] = []
            probe.node.create_subscription(
                Order,
                "/uav_0/order",
                lambda order, heard=heard: heard.append((order.hold, time.time())),
                topics.LATCHED,
            )
            delays = []
            for hold in [True, False] * 11:
                label = "Hold" if hold else "Resume"
                clicked_s = page.script(
                    "const button = arguments[0]; setTimeout(() => button.click(), 100); return Date.now() / 1e3 + 0.1",
                    page.find(f"[aria-label='{label}, uav_0']"),
                )
                probe.until(lambda hold=hold, heard=heard: heard and heard[-1][0] == hold)
                delays.append((heard[-1][1] - clicked_s) * 1e3)
            delays = delays[2:]  # the first waits for our own subscription to connect
            found = f"median {statistics.median(delays):.0f} ms, worst {max(delays):.0f} ms"
            show(f"a command, {name}", found, "200")


def pace(driver: Chrome, options: tuple[str, ...]) -> tuple[float, float]:
    """The seconds that the slots took by the clock, and of the graph's own process."""
    with Probe() as probe, running(*options, "--rate=max", "--paused") as (run, address):
        statuses = probe.statuses()
        probe.until(lambda: statuses and statuses[-1].state == RunStatus.PAUSED, timeout=300)
        graph = next((each for each in run.children() if "ground" in each.cmdline()), run)
        if address:
            await_state(Page(driver, address), "paused")
        before = sum(graph.cpu_times()[:2])
        probe.call("/world/resume")
        probe.until(lambda: statuses[-1].state == RunStatus.FINISHED, timeout=600)
        spent_s = sum(graph.cpu_times()[:2]) - before
    driver.get("about:blank")
    return statuses[-1].wall_time, spent_s


def speed(driver: Chrome) -> None:
    """The graph as fast as it goes, without a console and with its page open, by turns."""
    for uavs, users, seconds in ((2, 10, 400), (8, 200, 30)):
        alone = (*size(uavs, users), f"--set=time.duration_s={seconds}")
        rounds = [
            [pace(driver, alone), pace(driver, (*alone, "--console"))] for _ in range(_ROUNDS)
        ]
        without, watched = np.median(rounds, axis=0)
        found = "{:.1%} by the clock; {:.1%} by processor time".format(*(1 - without / watched))
        show(f"speed lost with the page open, {uavs}×{users}", found, "10%")


def main() -> None:
    parts = {
        each.__name__: each for each in (long_report, large_map, large_console, commands, speed)
    }
    with chromium() as driver:
        for name in os.environ.get("CONSOLE_PARTS", ",".join(parts)).split(","):
            parts[name](driver)
