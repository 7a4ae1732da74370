import numpy as np
import pytest

from kspfly.flight.angles import wrapped
from kspfly.flight.autopilot import Autopilot, bank_towards, climb_towards
from kspfly.flight.controls import Controls
from simulated import airborne

ROUGH = {"spread": 0.15, "delay_ticks": 5, "stick_bias": 0.005}


@pytest.mark.parametrize(
    ("aircraft", "altitude", "airspeed", "bank"),
    [
        ("aeris3a", 6000.0, 270.0, 170.0),
        ("aeris3a", 1500.0, 300.0, 60.0),
        ("aeris3a", 1000.0, 100.0, 60.0),
        ("airliner", 6000.0, 250.0, 60.0),
        ("airliner", 1500.0, 150.0, 45.0),
        ("stearwing-a300", 1000.0, 200.0, 45.0),
    ],
)
def test_it_recovers_then_turns_climbs_and_settles(aircraft, altitude, airspeed, bank):
    backend, now = airborne(
        8, aircraft, ROUGH, altitude=altitude, airspeed=airspeed - 10, bank=bank
    )
    autopilot = Autopilot(8, 1)
    autopilot.engage(now)
    for _ in range(1200):
        controls = autopilot.fly(
            now,
            backend.authority(),
            bank=bank_towards(now, 130.0),
            climb=climb_towards(now, altitude + 300),
            airspeed=airspeed,
        )
        now = backend.advance(Controls(controls), 5).telemetry
    assert np.abs(now["altitude"] - altitude - 300).max() < 5
    assert np.abs(wrapped(now["heading"] - 130)).max() < 1
    assert np.abs(now["airspeed"] - airspeed).max() < 1
    assert np.abs(now["pitch_rate"]).max() < 0.2
