import numpy as np
import pytest

from kspfly.flight.great_circle import ahead, beside, course
from kspfly.flight.kerbin import RADIUS
from kspfly.flight.runways import ISLAND, KSC


def test_a_course_agrees_with_the_runways_survey():
    assert course(*KSC.start, *KSC.end) == pytest.approx((2461, 90.4), abs=0.5)
    latitude, longitude, _ = ISLAND.place(-4000.0, 300.0)
    found = beside(*ISLAND.start, ISLAND.heading, latitude, longitude)
    assert found == pytest.approx((-4000, 300), abs=0.01)


def test_a_great_circle_crosses_the_pole_and_the_date_line():
    assert ahead(80.0, 10.0, 0.0, RADIUS * np.radians(20)) == pytest.approx((80, -170, 180))
    there = ahead(np.array([50.0, -5.0]), 170.0, 70.0, 400_000.0)
    assert np.transpose(course(np.array([50.0, -5.0]), 170.0, *there[:2])) == pytest.approx(
        np.array([[400_000, 70]] * 2)
    )
    assert (there[1] < 0).all()
