import numba
import numpy as np
import pytest

from kspfly.tasks.scaling import ANY, closeness, closeness_of_each, squash, squash_each


def test_the_scales_are_the_same_for_arrays_and_in_compiled_code():
    values = np.array([-5e3, -7.0, -1e-3, 0.0, 0.2, 90.0, 2e3])
    squashed = 0.5 * np.arcsinh(values.clip(-1200, 1200) / 4)
    close = np.maximum(1 - np.arcsinh(np.abs(values) / 3) / np.arcsinh(100), 0)
    both = numba.njit(lambda value: (squash(value, 4.0, 1200.0), closeness(value, 3.0, 300.0)))
    for result in (both.py_func(values), np.transpose([both(value) for value in values])):
        assert np.array(result) == pytest.approx(np.array([squashed, close]))


def test_several_at_once_are_as_each_alone_to_float32():
    @numba.njit
    def both(x):
        squashed = squash_each(((x, 4.0, 1200.0), (-x, 0.003, ANY), (0.0, 1.0, ANY)))
        return squashed + closeness_of_each(((x, 3.0, 300.0),))

    for x in (0.0, -1e-3, 1e12, *np.geomspace(1e-5, 1e5, 200)):
        alone = squash(x, 4.0, 1200.0), squash(-x, 0.003), 0.0, closeness(x, 3.0, 300.0)
        assert both(x) == pytest.approx(alone, rel=3e-7, abs=2e-7)
