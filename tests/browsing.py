"""Fixtures and helpers for the tests of the report and the live page, in headless Chromium."""

import io
import os
import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from support import PATIENCE

# Playwright itself adds --headless and a fresh --user-data-dir.
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
expect.set_options(timeout=PATIENCE * 250)


# Each canvas keeps what was last written on it, as [text, x, y].
KEEP_TEXTS = """
const { fillText } = CanvasRenderingContext2D.prototype;
const width = Object.getOwnPropertyDescriptor(HTMLCanvasElement.prototype, "width");
CanvasRenderingContext2D.prototype.fillText = function (...written) {
  (this.canvas.texts ??= []).push(written);
  fillText.apply(this, written);
};
Object.defineProperty(HTMLCanvasElement.prototype, "width", {
  ...width, set(value) { this.texts = []; width.set.call(this, value); },
});
"""


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    is_root = os.name == "posix" and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=FLAGS, chromium_sandbox=not is_root
        )


@contextmanager
def new_page(browser, width, height, **options):
    """Fails the test on a script's error, a dialog, or a request beyond the page's own server."""
    page, faults = browser.new_page(viewport={"width": width, "height": height}, **options), []
    page.add_init_script(KEEP_TEXTS)
    page.set_default_timeout(PATIENCE * 250)
    own = re.compile(r"file:.*\.html|http://127\.0\.0\.1:|data:")
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("request", lambda request: own.match(request.url) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


def pixels(page, selector):
    return np.array(Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("RGB"), int)


def assert_the_parade_shows(page):
    """The blue wingman is well to the right of the orange lead, and both bank right."""
    red, _, blue = np.moveaxis(pixels(page, "#chase"), -1, 0)
    wingman = np.nonzero((red < 80) & (blue > 2.8 * red) & (blue > 180))[1]
    lead = np.nonzero((red > 150) & (blue < 85))[1]
    assert min(len(wingman), len(lead)) > 30
    assert np.median(wingman) - np.median(lead) > 80
    ground = np.nonzero((pixels(page, "#display") == (0x8A, 0x5A, 0x2B)).all(axis=-1))
    assert np.corrcoef(ground)[0, 1] < -0.2


def drawn(page):
    """Waits until what was last asked for is on the screen."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def texts(page, selector):
    """What is written on a canvas, and where."""
    drawn(page)
    written = page.locator(selector).evaluate("(canvas) => canvas.texts")
    return {str(text): (x, y) for text, x, y in written}


def seek(page, seconds):
    page.locator("#slider").evaluate(
        "(slider, to) => { slider.value = to; slider.oninput() }", seconds
    )
    drawn(page)


def seconds_shown(page):
    drawn(page)
    minutes, seconds = page.locator("#clock").text_content().split(":")
    return 60 * int(minutes) + float(seconds)


def chart(page, title):
    return page.locator("#charts figure", has=page.locator("b", has_text=title))


def reading(page, title):
    return chart(page, title).locator("output")


def assert_it_fits_the_screen(page):
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    about = page.locator("#about").bounding_box()
    assert about["width"] > 250 and about["height"] < 60
