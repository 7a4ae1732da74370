import itertools
import math

import numpy as np
import pytest

from kspfly.flight.angles import angle


def test_the_quick_arctangent_is_the_librarys():
    on_axes = itertools.product([-1.0, 0.0, 1.0], repeat=2)
    for y, x in [*on_axes, *np.random.default_rng(0).normal(size=(500, 2))]:
        assert angle(y, x) == pytest.approx(math.degrees(math.atan2(y, x)), abs=1e-10)
    assert angle(-0.0, -0.0) == 0
