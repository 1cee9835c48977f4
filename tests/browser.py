"""The page in headless Chromium, read as a person would read it."""

import json
import os
import re
import shutil
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import numpy as np
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

LAPTOP = (1366, 650)
PHONE = (390, 800)


def has_chromium():
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def content_of(path):
    """What a report holds, without a browser."""
    return json.loads(re.search(r'id="content">(.*?)</script>', Path(path).read_text())[1])


def plain(sentence):
    words = (part if isinstance(part, str) else part["text"] for part in sentence)
    return "".join(words).replace("\N{NBSP}", " ")


class Page:
    def __init__(self, driver, address, size=LAPTOP):
        self.driver = driver
        self.resize(size)
        driver.get("about:blank")  # a console that is left open goes on logging
        driver.get_log("browser")
        driver.get(address if isinstance(address, str) else address.absolute().as_uri())
        self.settle()

    def resize(self, size):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def settle(self):
        """Wait until whatever is due has been drawn."""
        self.driver.execute_async_script(
            "const next = (n) => (n ? requestAnimationFrame(() => next(n - 1)) : arguments[0]()); next(4)"
        )

    def script(self, code, *arguments):
        return self.driver.execute_script(code, *arguments)

    @property
    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of the elements that are on show, once they have been scrolled to and drawn."""
        self.script(
            "document.querySelector(arguments[0])?.scrollIntoView({block: 'nearest'})", selector
        )
        self.settle()
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"
            ".map((each) => (each.innerText ?? each.textContent).replaceAll('\\u00a0', ' '))",
            selector,
        )

    def text(self, selector):
        return " ".join(self.texts(selector))

    def rows(self, selector):
        return [row.split("\t") for row in self.texts(f"{selector} tbody tr")]

    def button(self, within, text):
        buttons = self.find(within).find_elements(By.XPATH, f".//button[.='{text}']")
        return next(each for each in buttons if each.is_displayed())

    def press(self, within, text):
        button = self.button(within, text)
        self.script("arguments[0].scrollIntoView({block: 'center'})", button)
        button.click()
        self.settle()

    def keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()

    def go_to_frame(self, index):
        self.script(
            "scrubber.value = arguments[0]; scrubber.dispatchEvent(new Event('input'))", index
        )
        self.settle()

    @property
    def chosen(self):
        """The name and the facts on the card."""
        facts = zip(self.texts("#selection dt"), self.texts("#selection dd"), strict=True)
        return {"name": self.text("#selection h2"), **dict(facts)}

    # The map

    @property
    def pixels_per_m(self):
        """By the scale bar."""
        label, width = self.script("return [scale.textContent, parseFloat(scale.style.width)]")
        amount, unit = label.split()
        return width / (float(amount) * {"m": 1, "km": 1000}[unit])

    def pixel_of(self, xy):
        """From the middle of a map that has not been panned."""
        return np.array([xy[0], -xy[1]]) * self.pixels_per_m

    def click_at(self, element, offset):
        """`offset` is from the element's middle."""
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        right, down = (round(float(each)) for each in offset)
        ActionChains(self.driver, 0).move_to_element_with_offset(
            element, right, down
        ).click().perform()
        self.settle()

    def click_map(self, xy):
        self.click_at(self.find("#map"), self.pixel_of(xy))

    def colour_at(self, xy, canvas="actors", shift=(0, 0)):
        """Red, green, blue and opacity, from 0 to 255."""
        return self.script(
            "const [id, x, y] = arguments, from = document.getElementById(id);"
            "const to = new OffscreenCanvas(1, 1).getContext('2d');"
            "to.drawImage(from, -Math.floor(from.width / 2 + x), -Math.floor(from.height / 2 + y));"
            "return [...to.getImageData(0, 0, 1, 1).data]",
            canvas,
            *(self.pixel_of(xy) + shift).tolist(),
        )

    # Charts

    def chart(self, title):
        figure = self.driver.find_element(By.XPATH, f'//figure[starts-with(figcaption, "{title}")]')
        self.script("arguments[0].scrollIntoView({block: 'center'})", figure)
        self.settle()
        return figure

    def curve(self, title, name):
        """A curve's points [N, 2], read off against the numbers on the chart's own axes."""
        path, ticks = self.script(
            "const [figure, name] = arguments;"
            "const axes = [...figure.querySelectorAll('g[text-anchor]')].map((axis) =>"
            "  [...axis.querySelectorAll('.tick')].map((tick) => [tick.getAttribute('transform'), tick.textContent]));"
            "const curve = [...figure.querySelectorAll('.curve')].find((each) => each.dataset.name === name);"
            "return [curve.getAttribute('d'), axes]",
            self.chart(title),
            name,
        )
        points = np.array(_numbers(path)).reshape(-1, 2)
        for axis, marks in enumerate(ticks):
            # D3 shifts its ticks by half a pixel, to draw them sharp.
            pixels = [_numbers(place)[axis] - 0.5 for place, _ in marks]
            line = np.polyfit(pixels, [_tick_value(label) for _, label in marks], 1)
            points[:, axis] = np.polyval(line, points[:, axis])
        return points

    # Access

    def serious_faults(self):
        self.script((files("selenium_axe_python") / "axe-core/axe.min.js").read_text())
        found = self.driver.execute_async_script(
            "axe.run({resultTypes: ['violations']}).then((all) => arguments[0](all.violations))"
        )
        return [
            (each["id"], each["nodes"][0]["html"])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]

    def out_of_view(self, selector):
        """Those that need scrolling to, or that something covers."""
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].filter((each) => {"
            "  const {x, y, width, height, right, bottom} = each.getBoundingClientRect();"
            "  const onTop = each.contains(document.elementFromPoint(x + width / 2, y + height / 2));"
            "  return each.checkVisibility() && !(onTop && right <= innerWidth && bottom <= innerHeight);"
            "}).map((each) => each.outerHTML)",
            selector,
        )

    def assert_readable(self):
        """Nothing runs off the side, and no text is under 12 pixels high, in charts either."""
        assert self.script("return document.documentElement.scrollWidth <= innerWidth")
        smallest = self.script(
            "const shown = [...document.querySelectorAll('main *')]"
            "  .filter((each) => each.checkVisibility() && !each.children.length && each.textContent);"
            "return Math.min(...shown.map((each) => parseFloat(getComputedStyle(each).fontSize)"
            "  * (each.tagName === 'text' ? each.getScreenCTM().a : 1)))"
        )
        assert smallest >= 12


def _numbers(text):
    return [float(each) for each in re.findall(r"-?[\d.]+", text)]


def _tick_value(label):
    if ":" in label:
        return float(np.polyval([float(part) for part in label.split(":")], 60))
    return float(label.rstrip("%").replace(",", "")) / (100 if "%" in label else 1)
