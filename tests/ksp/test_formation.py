"""Formations in the game. `emulator.formation` of the results flies for longer."""

import re
import threading
from contextlib import ExitStack

import numpy as np
import pytest

from kspfly.emulator import starts
from kspfly.emulator.game import Game
from kspfly.errors import InputError, StateError
from kspfly.flight import relative
from kspfly.flight.staging import Staging
from kspfly.flight.start_options import LevelStart
from kspfly.flight.telemetry import Telemetry
from kspfly.rpc.client import RemoteBridge
from kspfly.rpc.game import RemoteGame
from kspfly.session.interface import SessionRequest
from kspfly.session.rollout import rollout
from kspfly.tasks.airborne import staging_of
from support import kspfly, running, settings_flags

TEAM = ("wingman_0", "wingman_1", "lead")
IN_PLACE = {"aircraft_count": 3, "names": ("lead", "wingman_0", "wingman_1"), "spacing": 85}
PARKED = IN_PLACE | {"start": "runway", "spacing": 60}
SCRIPTED = ("--policy", "scripted")
LOW = LevelStart(altitude=500, airspeed=170, heading=90)


def from_lead(telemetry):
    """(wingmen, 3) m ahead, right and up."""
    places, velocities = relative.positions(telemetry)[0], relative.velocities(telemetry)[0]
    return (places[:-1] - places[-1]) @ relative.track_axes(places[-1], velocities[-1]).T


@pytest.mark.slow
def test_unlike_aircraft_parked_out_of_order_take_off_join_up_and_reset_apart(rig):
    game = rig(
        "0.5.4", straggle_ticks=100, **PARKED | {"names": ("wingman_1", "lead", "wingman_0")}
    )
    game.faults.lose_part("lead")  # which is then the lightest, and starts behind
    staging = staging_of("formation", {"shape": "echelon"})
    assert "Saved 'kspfly-start-team3'" in game.tools.save_start(staging, LOW)
    echelon = np.array([[-60, 60, 0], [-120, 120, 0]])
    now = game.open(TEAM).engage()
    assert from_lead(now) == pytest.approx(echelon, abs=6)
    assert now["altitude"] == pytest.approx(500, abs=50)

    now = game.reset()  # each falls until the game has unpacked the last
    assert from_lead(now)[:, :2] == pytest.approx(echelon[:, :2], abs=20)
    assert np.abs(now["vertical_speed"]).max() < 10
    assert game.state().closest > 20


@pytest.mark.slow
def test_jets_with_slow_and_quick_engines_take_off_together(rig):
    team = ("wingman_0", "wingman_1", "wingman_2", "lead")
    jets = ["aeris3a", "stearwing-a300", "ravenspear-mk1", "mallard"]
    game = rig("0.7.0", start="runway", names=team[::-1], aircraft=jets[::-1])
    assert "Saved" in game.tools.save_start(staging_of("formation", {"wingmen": 3}), LOW)
    assert game.state().closest > 20


@pytest.mark.parametrize(
    ("version", "emulated", "message"),
    [
        ("0.5.4", {"spacing": 600}, "'wingman_0' is parked 300 m from the active vessel"),
        ("0.7.0", {"spacing": 30}, r"'wingman_\d' and 'lead' are only 15 m apart"),
        ("0.6.0", {"names": ("lead", "wingman_0", "two")}, "no vessel called 'wingman_1'"),
        ("0.6.0", {"names": ("lead", "wingman_0", "wingman_0")}, "2 vessels called 'wingman_0'"),
    ],
)
def test_a_bad_line_up_is_named_before_any_engine_is_lit(rig, version, emulated, message):
    game = rig(version, **PARKED | emulated)
    with pytest.raises(StateError, match=message):
        game.tools.save_start(Staging(TEAM), LOW)
    assert not any(any(vessel.engines_lit) for vessel in game.state().vessels)
    (failure,) = [
        one for one in game.tools.diagnose(Staging(TEAM), False).findings if one.verdict == "failed"
    ]
    assert re.search(message, failure.detail)


@pytest.mark.slow
def test_an_aircraft_that_cannot_roll_is_named_and_not_run_into(rig, monkeypatch):
    def with_a_dry_lead(*arguments):
        fleet = parked(*arguments)
        fleet.states["fuel"][0] = 0.0
        return fleet

    parked = starts._parked
    monkeypatch.setattr(starts, "_parked", with_a_dry_lead)
    game = rig("0.7.0", **PARKED)
    with pytest.raises(StateError, match="'lead' did not leave the ground"):
        game.tools.save_start(Staging(TEAM), LOW)
    assert game.state().paused
    assert game.state().closest > 20


def test_a_team_does_not_fly_away_from_the_active_vessel(rig):
    game = rig("0.7.0", aircraft_count=4, names=("Rover", *TEAM))
    with pytest.raises(StateError, match="Switch to 'lead'"):
        game.tools.save_start(Staging(TEAM), LOW)


def test_a_bridge_joins_a_team_up_in_the_slots_that_it_is_sent(rig):
    game = rig("0.7.0", **IN_PLACE)
    remote = RemoteGame(RemoteBridge(game.serve().address))
    start = LevelStart(altitude=6000, mach=0.85, heading=90)
    with pytest.raises(InputError, match="three offsets"):
        remote.save_start(Staging(TEAM, slots=np.full((2, 3), np.nan)), start)
    remote.save_start(staging_of("formation", {"spacing": 80}), start)
    wider = np.array([[-80, 80, 0], [-80, -80, 0]])
    assert from_lead(game.open(TEAM).engage()) == pytest.approx(wider, abs=8)


@pytest.mark.slow
def test_a_seat_can_be_claimed_during_a_slow_load(rig):
    game = rig("0.7.0", **IN_PLACE)
    game.tools.save_start(Staging(TEAM), None)
    game.faults.slow_loads(3)
    bridge = RemoteBridge(game.serve(attach_seconds=2).address)
    with bridge.open(SessionRequest("formation", {}, seats=TEAM[:1])) as first:
        resetting = threading.Thread(target=first.reset)
        resetting.start()
        game.wait_until(lambda state: state.loading or state.loads)
        with bridge.join(first.info.id, ["wingman_1"]) as second:
            assert second.latest.alive.all()
        resetting.join()


@pytest.mark.slow
def test_the_flight_goes_on_when_a_wingmans_process_is_killed(rig, tmp_path):
    game = rig("0.7.0", **IN_PLACE)
    flags = ("--address", game.serve(seat_seconds=60).address, "--speed", 1)
    with ExitStack() as processes:

        def take_seat(seat, *more):
            command = running("fly", "formation", "--seat", seat, *flags, *more, cwd=tmp_path)
            return processes.enter_context(command)

        first = take_seat("wingman_0", *SCRIPTED)
        first.wait_for("wingman_1 is now flown by the scripted pilot")
        for _ in range(2):
            second = take_seat("wingman_1")
            second.wait_for("altitude")
            first.wait_for("wingman_1 is now flown by a client")
            second.process.kill()
            first.wait_for("wingman_1 is now flown by the scripted pilot")
    assert game.state().closest > 40


@pytest.mark.slow
def test_wingmen_follow_the_player_and_leave_their_game_alone(rig, tmp_path, monkeypatch):
    game = rig("0.7.0", sas=False, **IN_PLACE | {"names": ("Mine", "wingman_0", "wingman_1")})
    staging = staging_of("formation", {"lead": "player"})
    assert game.tools.diagnose(staging, flight_check=False).healthy
    game.faults.player_pauses(False)
    game.faults.player_flies_level()
    disturbances, before = [], game.state()

    def watched_tick(self):
        if self.active.inputs.override or any(self.active.inputs.sticks):
            disturbances.append("controls")
        tick(self)

    tick = Game._tick
    monkeypatch.setattr(Game, "_tick", watched_tick)
    monkeypatch.setattr(Game, "pause", lambda self, paused: disturbances.append("pause"))
    flags = settings_flags({"lead": "player", "episode_seconds": 10})
    bridge = ("--address", game.serve().address)
    said = kspfly("fly", "formation", *bridge, *flags, *SCRIPTED, cwd=tmp_path).stdout
    after = game.state()
    assert "Finished after 10" in said
    assert float(re.search(r"worst_final_error ([\d.]+)", said)[1]) < 15
    assert (disturbances, after.loads) == ([], before.loads)
    assert set(after.saves) - set(before.saves) == {"kspfly-start-before"}
    assert not (after.teleports or after.held)
    assert [one.override for one in after.vessels] == [False, True, True]  # the bridge flies on
    monkeypatch.undo()


def test_the_lead_keeps_the_flight_that_it_finds(rig):
    game = rig("0.5.4", **IN_PLACE, altitude=2000, mach=0.4)
    request = SessionRequest("formation", {"manoeuvres": "straight", "episode_seconds": 20})
    with RemoteBridge(game.serve().address).open(request) as session:
        *_, last = rollout(session, "scripted", 0, {"engage": True})
    assert Telemetry(last.details["telemetry"][0, -1])["mach"] == pytest.approx(0.4, abs=0.01)
