"""Time and controls: lock-step, pauses, real time, and giving the aircraft back."""

import numpy as np
import pytest

from kspfly import open_session
from kspfly.errors import InputError, StateError
from kspfly.flight.kerbin import TICK


def test_held_steps_are_exact(rig):
    game = rig("0.7.0").open()
    game.engage()
    for ticks in (1, 5, 2, 50, 5):
        before = game.state().ticks
        assert game.step(ticks=ticks).dt == pytest.approx(ticks * TICK)
        state = game.state()
        assert (state.ticks - before, state.held, state.paused) == (ticks, True, False)


@pytest.mark.parametrize("old", ["0.5.4", "0.6.0"])
def test_older_servers_are_paused_between_steps_and_leaks_are_counted(rig, old):
    game = rig(old, leak_ticks=2).open()
    start = game.engage()["time"].item()
    total = sum(game.step().dt[0] for _ in range(10))
    assert total == pytest.approx(game.now["time"].item() - start)
    state = game.wait_until(lambda state: state.ut > start + total + 1.5 * TICK)
    assert state.paused
    assert state.ut == pytest.approx(start + total + 2 * TICK)


def test_a_long_thought_turns_the_hold_into_a_pause_and_keeps_the_controls(rig):
    game = rig("0.7.0", ksp={"hold_seconds": 0.05}, leak_ticks=2).open()
    game.engage()
    game.step([0.7, 0.06, 0.01, -0.02])
    read_at = game.now["time"].item()
    state = game.wait_until(lambda state: state.paused and not state.held and state.ut > read_at)
    assert list(state.active.inputs.values()) == pytest.approx([0.06, 0.01, -0.02])
    flown = game.step()
    assert flown.valid.all()
    assert 5.5 * TICK < flown.dt[0] < 8.5 * TICK
    assert game.state().hold_timeouts == 0


def test_a_hold_that_expires_in_silence_shows_in_the_next_step(rig):
    game = rig("0.7.0", hold_timeout=0.05, unattended_speed=20).open()
    game.engage()
    start = game.step().telemetry["time"].item()
    game.wait_until(lambda state: state.ut > start + 0.5)
    flown = game.step()
    assert flown.valid.all()
    assert flown.dt[0] == pytest.approx(game.now["time"].item() - start)
    assert flown.dt[0] > 0.5


def test_a_step_gets_its_ticks_although_the_player_has_paused(rig, version):
    game = rig(version).open()
    game.engage()
    game.faults.player_pauses()
    assert game.step().dt[0] > 4.5 * TICK


def test_real_time_leaves_the_game_running_and_reports_overruns(rig, version, caplog):
    game = rig(version, unattended_speed=20).open(realtime=True)
    game.set_off()
    assert game.step(ticks=20).dt[0] > 19.5 * TICK
    overruns, read_at = game.backend.overruns, game.now["time"].item()
    state = game.wait_until(lambda state: state.ut > read_at + 0.5)
    assert not (state.paused or state.held)
    flown = game.step()
    assert flown.valid.all()
    assert flown.dt[0] > 0.5
    assert game.backend.overruns == overruns + 1
    assert "overrun" in caplog.text


@pytest.mark.parametrize("wanted", [0.0, 0.0004])
def test_sticks_in_the_dead_band_still_count_and_average_what_was_asked(rig, wanted):
    game = rig("0.7.0").open()
    pitch = game.engage()["stick_pitch"].item()
    sticks = [game.step([0.5, pitch, wanted, 0]).telemetry["stick_roll"].item() for _ in range(60)]
    assert np.abs(sticks).min() > 0.001
    assert np.mean(sticks) == pytest.approx(wanted, abs=5e-5)


def test_no_nan_reaches_the_game(rig, version):
    game = rig(version).open()
    game.engage()
    flown = game.step([np.nan, np.nan, np.inf, -7.0], ticks=3)
    assert not game.state().nan_arrived
    assert flown.telemetry.controls.ravel() == pytest.approx([0, 0, 1, -1], abs=0.002)


@pytest.mark.parametrize("realtime", [False, True])
def test_engaging_moves_nothing_and_closing_gives_the_controls_back(rig, version, realtime):
    game = rig(version, sas=True, altitude=3000, mach=0.6, paused=True).open(realtime=realtime)
    assert game.engage()["altitude"] == pytest.approx(3000, abs=5)
    assert game.step().valid.all()
    flying = game.state()
    assert (flying.active.sas, flying.active.override) == (False, True)
    game.backend.pause()  # as a bridge does when the client's stream ends, just before it closes
    game.backend.close()
    after = game.state()
    assert (after.active.sas, after.active.override) == (True, False)
    assert set(after.active.inputs.values()) == {0}
    assert after.paused
    assert not (after.held or after.loads or after.teleports)
    assert after.saves == ("kspfly-start-before",) and after.can_revert


def test_a_damaged_aircraft_is_given_back_too(rig, version):
    game = rig(version, sas=True).open(realtime=True)
    game.engage()
    game.faults.lose_part()
    assert game.step().telemetry["crashed"] == 1
    game.backend.close()
    assert (game.state().active.sas, game.state().active.override) == (True, False)


def test_closing_does_not_end_a_pause_of_the_players_own(rig, version):
    game = rig(version, ksp={"player_pause_seconds": 0.2}, leak_ticks=0).open(realtime=True)
    game.set_off()
    game.faults.player_pauses()
    assert not game.step(ticks=5000).valid.any()
    game.backend.pause()
    game.backend.close()
    assert game.state().paused
    assert not game.state().active.override
    assert "was paused for more than" in game.notice and "hung" not in game.notice


def test_a_learners_session_ends_paused_with_no_hold(rig, version):
    game = rig(version).open()
    game.reset()
    game.step()
    game.backend.close()
    assert (game.state().paused, game.state().held) == (True, False)


def test_a_parked_aircraft_cannot_be_engaged_and_is_left_alone(rig):
    game = rig("0.7.0", start="runway", sas=True).open(realtime=True)
    with pytest.raises(StateError, match="save-start"):
        game.engage()
    game.backend.close()
    state = game.state()
    assert state.active.sas
    assert not (state.paused or state.held or any(state.active.engines_lit))


@pytest.mark.parametrize(
    ("settings", "cure"),
    [({"aircraft": "airliner"}, "Leave it out"), ({"variation": {"spread": 0.1}}, "emulate --set")],
)
def test_the_simulators_settings_are_refused_by_name(rig, settings, cure):
    with pytest.raises(InputError, match=f"'{next(iter(settings))}' is not a setting.*{cure}"):
        open_session("cruise", rig("0.7.0").serve().address, **settings)
