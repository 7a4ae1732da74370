"""After our take-off, the player can still steer on the ground."""

import pytest

from kspfly.errors import StateError
from kspfly.flight.staging import Staging
from kspfly.flight.start_options import LevelStart
from kspfly.ksp import take_off

LOW = LevelStart(altitude=400, airspeed=150, heading=90)
TEAM = ("wingman_0", "lead")
ASKEW = {"start": "runway", "aircraft_count": 2, "names": TEAM[::-1], "askew": 8}


def test_an_aircraft_that_rolls_straight_is_not_steered_and_needs_no_load(rig):
    game = rig("0.6.0", start="runway")
    game.tools.save_start(Staging(), LOW)
    assert (game.state().loads, game.state().active.steering_held) == (0, False)


def test_one_that_strays_is_steered_into_its_lane_and_freed_by_a_load(rig):
    game = rig("0.7.0", **ASKEW)
    game.tools.save_start(Staging(TEAM), LOW)
    state = game.state()
    assert state.loads == 1 and state.closest > 20
    assert not any(vessel.steering_held for vessel in state.vessels)


def test_a_take_off_that_fails_is_undone(rig, monkeypatch):
    monkeypatch.setattr(take_off, "TAKE_OFF_SECONDS", 8)
    game = rig("0.5.4", **ASKEW)
    with pytest.raises(StateError, match="did not leave the ground"):
        game.tools.save_start(Staging(TEAM), LOW)
    for vessel in game.state().vessels:
        assert not (vessel.steering_held or any(vessel.engines_lit))
        assert vessel.telemetry["airspeed"] < 1
