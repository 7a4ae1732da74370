"""Aircraft that differ from their definition, to rehearse a mismatch."""

import shutil

import pytest
from pytest import approx

from kspfly.emulator import Emulator
from kspfly.errors import InputError
from support import FIXTURES

VARIED = {"spread": 0.2, "stick_bias": 0.01, "delay_ticks": 3}


def readings(vessel):
    fuel = vessel.resources.max("LiquidFuel")
    return [vessel.dry_mass, fuel, vessel.moment_of_inertia[0], vessel.max_thrust]


def test_a_varied_aircraft_starts_in_trim_and_reports_what_it_is(start, caplog):
    plain, game = start(), start(variation=VARIED)
    heavier = game.vessel.mass / plain.vessel.mass
    *weights, thrust = (
        a / b for a, b in zip(readings(game.vessel), readings(plain.vessel), strict=True)
    )
    assert 0.01 < abs(heavier - 1) < 0.2 and weights == approx([heavier] * 3, rel=1e-4)
    assert game.vessel.resources.amount("LiquidFuel") == approx(
        heavier * plain.vessel.resources.amount("LiquidFuel"), rel=1e-4
    )
    assert f"has {heavier - 1:+.1%} mass" in caplog.text
    assert f"{thrust - 1:+.1%} thrust" in caplog.text
    for altitude in (6000, 2000):
        game.run(150)
        assert game.state().active.telemetry["altitude"] == approx(altitude, abs=1)
        game.faults.place(2000, 150)


def test_each_vessel_keeps_its_own_differences_through_loads_and_restarts(start, tmp_path):
    settings = {"variation": VARIED, "aircraft_count": 2, "saves": tmp_path}
    game = start(**settings)
    drawn = [vessel.dry_mass for vessel in game.centre.vessels]
    assert drawn[0] != drawn[1] and start(**settings, seed=1).vessel.dry_mass not in drawn
    game.krpc.paused = False
    game.centre.active_vessel = game.wingmen[0]
    game.centre.save("varied")
    for each in (game, start(**settings)):
        each.load("varied")
        assert [vessel.dry_mass for vessel in each.centre.vessels] == drawn[::-1]


def test_a_stored_save_opens_with_the_variation_of_the_day(start, tmp_path):
    shutil.copy(FIXTURES / "emulator-format-2.save.json", tmp_path)
    game = start(aircraft=["mallard", "aeris3a"], saves=tmp_path, variation={"mass": 0.1})
    drawn = sorted(vessel.dry_mass for vessel in game.centre.vessels)
    game.load("emulator-format-2")
    assert sorted(vessel.dry_mass for vessel in game.centre.vessels) == approx(drawn)


def test_controls_are_late_by_the_delay_after_a_load_too(start):
    def ticks_until_it_acts(**variation):
        game = start(variation=variation)
        game.centre.save("start")
        game.load("start")
        game.run(40)
        game.faults.player_flies(roll=0.5)
        rolls = [game.run(1) or game.state().active.telemetry["stick_roll"] for _ in range(6)]
        return sum(abs(roll) < 0.1 for roll in rolls)

    assert ticks_until_it_acts(delay_ticks=3) == ticks_until_it_acts() + 3


def test_its_rates_are_noisy_within_the_bound(start):
    plain, noisy = (
        game.vessel.angular_velocity(game.planet)
        for game in (start(), start(variation={"rate_noise": 2}))
    )
    assert noisy != approx(plain, abs=0.001) and noisy == approx(plain, abs=0.035)


@pytest.mark.parametrize("name", ["extra_ticks", "authority_error"])
def test_what_cannot_apply_is_refused_by_name(name):
    with pytest.raises(InputError, match=f"'variation.{name}' cannot apply"):
        Emulator(variation={name: 2})
