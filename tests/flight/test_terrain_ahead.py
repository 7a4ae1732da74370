"""The look-ahead, on terrain that can be worked out on paper."""

import numpy as np
import pytest

from kspfly.flight.frames import planet_position
from kspfly.flight.kerbin import RADIUS
from kspfly.flight.telemetry import Telemetry
from kspfly.flight.terrain_ahead import TerrainWatch, outlook

METRE = np.degrees(1 / RADIUS)


def flying(**readings):
    now = Telemetry.zeros(1)
    for name, value in {"altitude": 1000, "airspeed": 100, "heading": 90, **readings}.items():
        now[name] = value
    return now


def wall_to_the_east(latitude, longitude):
    return np.where(longitude > 4000 * METRE, 2000.0, 0.0)


def test_a_wall_ahead_takes_a_climb_that_a_turn_avoids():
    top, gradient, _ = outlook(wall_to_the_east, flying(), np.array([[0.0, 90, -90]]), 100)
    assert top.tolist() == [[2100, 0, 0]]
    assert gradient[0, 0] == pytest.approx((2100 + 100 - 1000) / 4000, rel=0.15)
    assert (gradient[0, 1:] < 0).all()


def test_a_descent_counts_against_the_clearance():
    def gradient(**readings):
        now = flying(altitude=2300, **readings)
        return outlook(wall_to_the_east, now, np.zeros((1, 1)), 100).gradient.item()

    assert gradient() < 0 < gradient(vertical_speed=-40)


@pytest.mark.parametrize("place", [(0, 179.9), (89.8, 20), (-60, -179.99)])
def test_a_track_keeps_its_length_over_a_pole_and_the_date_line(place):
    asked = []

    def terrain(latitude, longitude):
        asked.append(planet_position(latitude, longitude, 0)[0, 0])
        assert np.abs(longitude).max() <= 180
        return 0 * latitude

    outlook(terrain, flying(latitude=place[0], longitude=place[1], heading=10), np.zeros((1, 1)), 0)
    assert asked[0][0] == pytest.approx(planet_position(*place, 0))
    assert np.linalg.norm(np.diff(asked[0], axis=0), axis=-1).sum() == pytest.approx(9000, abs=1)


def test_the_terrain_is_asked_for_once_a_second_and_never_from_above_every_peak():
    asked = []

    def terrain(latitude, longitude):
        asked.append(latitude)
        return 0 * latitude

    lookout = TerrainWatch(terrain, 100)
    for step in range(80):
        lookout.look(flying(time=step / 8, altitude=20_000 if step > 39 else 0), np.zeros((1, 1)))
    assert len(asked) == 5
