"""The live page, in headless Chromium."""

import re
import threading

import pytest
from playwright.sync_api import expect

from browsing import (
    assert_it_fits_the_screen,
    assert_the_parade_shows,
    pixels,
    seconds_shown,
    seek,
)
from kspfly import open_session
from kspfly.rpc.client import RemoteBridge
from kspfly.rpc.telemetry_client import Observer
from kspfly.telemetry import report
from kspfly.telemetry.feed import Frames
from kspfly.telemetry.live import LivePage
from kspfly.telemetry.log import FlightLog
from recorded import AWKWARD, fly
from support import PATIENCE, running


@pytest.fixture
def live(server):
    with LivePage(Observer(RemoteBridge(server.address)), "the bridge") as live:
        yield live.url


@pytest.mark.slow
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


def test_watch_draws_routes_as_they_are_flown(page, server, live):
    with open_session("routing", server.address) as session:
        page.goto(live)
        session.reset(seed=0)
        frames = []
        for steps, shown in ((1, "0:00.2"), (4, "0:01.0")):
            for _ in range(steps):
                session.step("planner")
            expect(page.locator("#clock")).to_have_text(shown)
            frames.append(pixels(page, "#board"))
    assert (frames[0] != frames[1]).any(axis=-1).sum() > 500


@pytest.mark.slow
def test_a_game_between_two_polls_shows_and_stays_with_its_outcome(page, server, live):
    def game(seed):
        with open_session("battlespace", server.address) as session:
            steps = fly(session, seed=seed)
        won, lost = steps[-1].details["scores"][0, :2]
        outcome = "Red won" if won else "Blue won" if lost else "Tie"
        return f"{outcome} at 0:{(len(steps) - 1) / 10:04.1f}"

    page.set_viewport_size({"width": 640, "height": 800})
    page.clock.install()
    with open_session("parade", server.address) as older:
        fly(older, 5)
        page.goto(live)
        expect(page.locator("#clock")).to_have_text("0:00.5")
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 30)
        first = game(1)
        page.clock.resume()
        expect(page.locator("#outcome")).to_have_text(first)
        expect(page.locator("#state")).to_have_text("ENDED")
        assert_it_fits_the_screen(page)
        page.clock.fast_forward(10_000)
        expect(page.locator("#notice")).to_contain_text("1 more is still open")
        expect(page.locator("#outcome")).to_have_text(first)

        second, third = game(2), game(4)
        expect(page.locator("#earlier")).to_contain_text(re.compile(f"{second}.*{first}"))
        expect(page.locator("#outcome")).to_have_text(third)
        end = seconds_shown(page)
        page.locator("#events button").first.click()
        assert 0 < seconds_shown(page) < end


@pytest.mark.slow
def test_looking_back_is_not_called_live(phone, server, live):
    with open_session("parade", server.address) as session:
        fly(session, 5)
        phone.goto(live)
        expect(phone.locator("#clock")).to_have_text("0:00.5")
        assert_it_fits_the_screen(phone)
        phone.click("#back")
        expect(phone.locator("#state")).to_have_text("REPLAY")
        fly(session)
        session.reset()
        session.step("level")
        assert seconds_shown(phone) == 0.4
        phone.click("#follow")
        expect(phone.locator("#clock")).to_have_text("0:00.1")
        expect(phone.locator("#earlier")).to_contain_text("episode 1: Completed")


@pytest.mark.slow
def test_a_page_that_falls_behind_says_so_and_skips_ahead(page, server):
    class Congested(Observer):
        """Its first stream gets stuck, as one does behind a long queue."""

        streams = 0

        def watch(self, session_id, world=0):
            self.streams += 1
            if self.streams > 1:
                cleared.wait(PATIENCE)
                yield from super().watch(session_id, world)
                return
            yield next(super().watch(session_id, world))
            while not cleared.wait(0.2):
                yield Frames({})

    cleared = threading.Event()
    with (
        LivePage(Congested(RemoteBridge(server.address)), "the bridge") as live,
        open_session("parade", server.address, steps=200) as session,
    ):
        fly(session, 5)
        page.goto(live.url)
        expect(page.locator("#clock")).to_have_text("0:00.5")
        with page.expect_request(re.compile("/watch")):
            for _ in range(100):
                session.step("level")
            expect(page.locator("#state")).to_have_text("BEHIND")
        cleared.set()
        expect(page.locator("#clock")).to_have_text("0:10.5")
        expect(page.locator("#state")).not_to_have_text("BEHIND")
        page.keyboard.press("Shift+ArrowLeft")
        assert seconds_shown(page) == 9.5


@pytest.mark.slow
def test_both_pages_show_a_trip_down_to_its_touchdown(page, server, live, tmp_path):
    def share_of(selector, colour):
        return (pixels(page, selector) == colour).all(axis=-1).mean()

    def assert_the_landing_shows():
        expect(page.locator("#phase")).to_have_text("stopped")
        expect(page.locator("#touchdown")).to_contain_text(f"Touched down at {along:,.0f} m,")
        expect(page.locator("#touchdown")).to_contain_text(f"sinking {sink:.1f} m/s")
        expect(page.locator("#outcome")).to_contain_text("Landed at")
        expect(page.locator("#events .touchdown").first).to_contain_text("touched down, sinking")
        assert share_of("#chase", (0x30, 0x36, 0x3F)) > 0.1  # the runway
        assert share_of("#profile", (0x39, 0x55, 0x3F)) > 0.01  # the terrain
        assert share_of("#runway", (0xFF, 0xD4, 0x3B)) > 0  # the touchdown

    with open_session("trip", server.address, practice={"final": 1}) as session:
        page.goto(live)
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


@pytest.mark.slow
def test_both_pages_name_each_of_a_mixed_flights_aircraft(phone, server, live, tmp_path):
    settings = {"wingmen": 4, "aircraft_by_role": {"wingman_1": "generated"}}
    models = ["aeris3a", re.compile(r"generated-\d+"), *["aeris3a"] * 3]
    with open_session("formation", server.address, **settings) as session:
        fly(session, 2)
        phone.goto(live)
        expect(phone.locator("#aircraft-picker small")).to_have_text(models)
        assert_it_fits_the_screen(phone)
    (log,) = (tmp_path / "logs").glob("*.parquet")
    phone.goto(report.write_report([log], tmp_path / "mixed.html").as_uri())
    expect(phone.locator("#aircraft-picker small")).to_have_text(models)
