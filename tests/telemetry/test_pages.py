"""Both pages, in headless Chromium."""

import io
import os
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from kspfly import open_session
from kspfly.telemetry import report
from kspfly.telemetry.log import FlightLog
from recorded import AWKWARD, fly, record
from support import PATIENCE, kspfly, running

# Playwright itself adds --headless and a fresh --user-data-dir.
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
expect.set_options(timeout=PATIENCE * 250)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    is_root = os.name == "posix" and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=FLAGS, chromium_sandbox=not is_root
        )


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a dialog, or a request beyond the page's own server."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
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


def seek(page, seconds):
    page.locator("#slider").evaluate(
        "(slider, to) => { slider.value = to; slider.oninput() }", seconds
    )


def chart(page, title):
    return page.locator("#charts figure", has=page.locator("b", has_text=title)).locator("output")


def test_a_report_replays_a_formation_round_the_planet(page, tmp_path):
    log = record(tmp_path, "parade", policy=AWKWARD, name=AWKWARD, step_seconds=10, steps=1500)
    page.goto(report.write_report([log], tmp_path / "report.html").as_uri())
    expect(page.locator("#clock")).to_have_text("0:00.0")
    for seconds, shown in ((3770, "1:02:50.0"), (14_000, "3:53:20.0")):  # the first is at the pole
        seek(page, seconds)
        expect(page.locator("#clock")).to_have_text(shown)
        expect(chart(page, "Nearest")).to_have_text("60.0 m")
        assert_the_parade_shows(page)
    assert page.locator("#aircraft-picker button").first.text_content() == AWKWARD
    assert AWKWARD in page.locator("#summary").text_content()
    assert page.locator("img").count() == 0
    page.click("#play")
    expect(page.locator("#clock")).not_to_have_text("3:53:20.0")


def test_a_report_compares_logs_and_picks_episodes(page, tmp_path):
    for policy, altitude in (("low", 3000), ("high", 7000)):
        settings = {"target_altitude": altitude, "start": {"altitude": 0}, "episode_seconds": 1}
        record(tmp_path / policy, "cruise", episodes=2, policy=policy, **settings)
    record(tmp_path / "other", "relay", most=3)
    kspfly("report", "low", "high", "other", "--out", "all.html", cwd=tmp_path)
    page.goto((tmp_path / "all.html").as_uri())
    expect(page.locator("#summary tbody td:first-child")).to_have_text(
        ["1. low", "2. high", "3. relay"]
    )
    expect(chart(page, "Altitude")).to_have_text("3,000 m")
    page.select_option("#log", "1")
    expect(chart(page, "Altitude")).to_have_text("7,000 m")
    page.select_option("#episode", "1")
    expect(page.locator("#aircraft-picker")).to_contain_text("1. low, episode 1")
    page.select_option("#log", "2")
    expect(page.locator("#views")).to_be_hidden()
    seek(page, 2)
    expect(chart(page, "total")).to_have_text("18.00")


def test_a_report_says_what_it_leaves_out(page, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MAX_REPLAY_ROWS", 20)
    log = record(tmp_path, "parade", episodes=3, worlds=3)
    page.goto(report.write_report([log], tmp_path / "report.html").as_uri())
    expect(page.locator("#notice")).to_contain_text("thinned")
    expect(page.locator("#episodes tbody tr")).to_have_count(6)
    expect(page.locator("#episodes-note")).to_contain_text(re.compile("first 2 of 3 .* 1 of 6 "))


def test_watch_follows_sessions_and_says_when_the_bridge_is_gone(page, server, tmp_path):
    with running("watch", "--address", server.address, cwd=tmp_path) as watch:
        page.goto(f"http://{watch.address()}")
        expect(page.locator("#notice")).to_contain_text("Nothing is flying")
        parade = open_session("parade", server.address, name=AWKWARD)
        fly(parade, 10)
        expect(page.locator("#clock")).to_have_text("0:01.0")
        assert_the_parade_shows(page)

        fly(cruise := open_session("cruise", server.address), 3)
        expect(page.locator("#clock")).to_have_text("0:00.3")
        page.select_option("#session", parade.info.id)
        parade.step("level")
        expect(page.locator("#clock")).to_have_text("0:01.1")
        assert page.locator("#aircraft-picker button").first.text_content() == AWKWARD

        server.stop()
        expect(page.locator("#notice")).to_contain_text("The bridge is gone")
        parade.close()
        cruise.close()
    expect(page.locator("#notice")).to_contain_text("has stopped")


@pytest.mark.parametrize("task", ["battlespace", "dogfight"])
def test_a_report_shows_hits_when_they_happen(page, tmp_path, task):
    with open_session(task, log_dir=tmp_path) as session:
        step, seconds = session.reset(seed=3), 0.0
        while not step.reward_terms[..., :2].any():
            step, seconds = session.step("aimed"), seconds + session.info.spec.step_seconds
    page.goto(report.write_report([session.log_path], tmp_path / "report.html").as_uri())
    expect(page.locator("#clock")).to_have_text("0:00.0")
    flashes = [(np.abs(pixels(page, "#board") - (255, 224, 102)).max(axis=-1) < 20).sum()]
    seek(page, seconds + 1)
    expect(page.locator("#clock")).not_to_have_text("0:00.0")
    flashes.append((np.abs(pixels(page, "#board") - (255, 224, 102)).max(axis=-1) < 20).sum())
    assert flashes[0] == 0 and flashes[1] > 5


def test_watch_draws_routes_as_they_are_flown(page, server, tmp_path):
    with (
        running("watch", "--address", server.address, cwd=tmp_path) as watch,
        open_session("routing", server.address) as session,
    ):
        page.goto(f"http://{watch.address()}")
        session.reset(seed=0)
        frames = []
        for steps, shown in ((1, "0:00.2"), (4, "0:01.0")):
            for _ in range(steps):
                session.step("planner")
            expect(page.locator("#clock")).to_have_text(shown)
            frames.append(pixels(page, "#board"))
    assert (frames[0] != frames[1]).any(axis=-1).sum() > 500


@pytest.mark.slow
def test_a_report_draws_the_goals_as_they_change(page, tmp_path):
    with open_session("cruise", log_dir=tmp_path) as session:
        session.reset(seed=0)
        for step in range(100):
            session.step("autopilot")
            if step == 50:
                session.command(altitude=6500, heading=300)
    page.goto(report.write_report([session.log_path], tmp_path / "goals.html").as_uri())
    captions = page.locator("#charts .target")
    for seconds, altitude, heading in [(1, "6,000 m", "90.0°"), (9, "6,500 m", "300.0°")]:
        expect(captions.first).to_be_visible()
        seek(page, seconds)
        expect(captions.nth(0)).to_have_text(f"goal {altitude}")
        expect(captions.nth(2)).to_have_text(f"goal {heading}")
    red, green, blue = np.moveaxis(pixels(page, "#charts figure:first-child canvas"), -1, 0)
    rows, columns = np.nonzero((red > 150) & (blue > 150) & (green < 130))
    assert rows[columns.argmin()] - rows[columns.argmax()] > 20


@pytest.mark.slow
def test_both_pages_show_a_trip_down_to_its_touchdown(page, server, tmp_path):
    def share_of(selector, colour):
        return (pixels(page, selector) == colour).all(axis=-1).mean()

    def assert_the_landing_shows():
        expect(page.locator("#phase")).to_have_text("stopped")
        expect(page.locator("#touchdown")).to_contain_text(f"Touched down at {along:,.0f} m,")
        expect(page.locator("#touchdown")).to_contain_text(f"sinking {sink:.1f} m/s")
        assert share_of("#chase", (0x30, 0x36, 0x3F)) > 0.1  # the runway
        assert share_of("#profile", (0x39, 0x55, 0x3F)) > 0.01  # the terrain
        assert share_of("#runway", (0xFF, 0xD4, 0x3B)) > 0  # the touchdown

    with (
        running("watch", "--address", server.address, cwd=tmp_path) as watch,
        open_session("trip", server.address, practice={"final": 1}) as session,
    ):
        page.goto(f"http://{watch.address()}")
        step = session.reset(seed=0)
        expect(page.locator("#phase")).to_contain_text("km to go")
        expect(page.locator("#touchdown")).to_contain_text("No touchdown yet")
        while step.alive.any():
            step = session.step("autopilot")
        along, sink = step.details["touchdown"][0, [2, 4]]
        assert_the_landing_shows()
    (log,) = (tmp_path / "logs").glob("*.parquet")
    last = FlightLog(log).table().to_pylist()[-1]
    assert (last["ground_contact"], last["touchdown_along"]) == (1, along)
    page.goto(report.write_report([log], tmp_path / "trip.html").as_uri())
    expect(page.locator("#touchdown")).to_contain_text("No touchdown yet")
    seek(page, last["elapsed"])
    assert_the_landing_shows()
