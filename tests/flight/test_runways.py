import numpy as np
import pytest

from kspfly.flight.runways import ISLAND, KSC, Runway


def test_the_games_runways_have_their_surveyed_lengths_and_headings():
    assert (KSC.length, KSC.heading) == pytest.approx((2461, 90.4), abs=0.5)
    assert (ISLAND.length, ISLAND.heading) == pytest.approx((1225, 89.3), abs=0.5)
    assert ISLAND.reversed().heading == pytest.approx(269.3, abs=0.1)
    assert KSC.locate(*KSC.end) == pytest.approx((KSC.length, 0), abs=1e-6)


def test_places_and_offsets_are_each_others_reverse_and_right_is_right():
    north = Runway(start=(60, 179.99), end=(60.2, 179.99), elevation=0)
    along, right = np.array([-15_000.0, 0, 900]), np.array([3000.0, -19, 21])
    latitude, longitude, heading = north.place(along, right)
    assert np.allclose(north.locate(latitude, longitude), (along, right))
    assert longitude[0] < 0 and np.cos(np.radians(heading)).min() > 0.999
    assert north.holds(latitude, longitude).tolist() == [False, True, False]
